"""Keep old imports working until the importers have moved."""

from hippod.memory.editing import Notes as Notes
