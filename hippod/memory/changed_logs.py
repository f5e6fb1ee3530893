"""Keep old imports working until the importers have moved."""

from hippod.memory.filing import file_changed_logs as file_changed_logs
