"""Keep old imports working until the importers have moved."""

from hippod.memory.comparing import near_in_meaning as near_in_meaning
from hippod.memory.comparing import nearest_to_each as nearest_to_each
