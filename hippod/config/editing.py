"""Change single settings, keeping the rest of the file and its comments."""

from collections.abc import Mapping
from pathlib import Path

import tomlkit

from hippod.config.loading import read_settings_text
from hippod.storage import write_private


def store_settings(path: Path, values: Mapping[str, object]) -> None:
    """`values` has dotted keys. Nothing is written if they are set already."""
    before = read_settings_text(path)
    document = tomlkit.parse(before)
    for key, value in values.items():
        table, _, name = key.rpartition(".")
        holder = document.setdefault(table, tomlkit.table()) if table else document
        if holder.get(name) != value:
            holder[name] = value
    after = tomlkit.dumps(document)
    if after != before:
        write_private(path.resolve(), after.encode())
