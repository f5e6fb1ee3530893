"""Keep old imports working until the importers have moved."""

from hippod.memory.revision import move_to_projects as move_to_projects
from hippod.memory.revision import refile as refile
