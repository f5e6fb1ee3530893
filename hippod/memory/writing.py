"""Keep old imports working until the importers have moved."""

from hippod.memory.sharing import NotTheWriterError as NotTheWriterError
from hippod.memory.sharing import other_writer as other_writer
