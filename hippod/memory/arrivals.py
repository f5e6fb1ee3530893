"""Keep old imports working until the importers have moved."""

from hippod.memory.sharing import project_for as project_for
