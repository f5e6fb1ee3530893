"""Keep old imports working until the importers have moved."""

from hippod.memory.sources import item_id as item_id
