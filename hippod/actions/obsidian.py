"""The vaults that Obsidian knows on this machine."""

import json
from pathlib import Path

from platformdirs import user_config_path

_OTHER_HOMES = (
    ".var/app/md.obsidian.Obsidian/config/obsidian",  # Flatpak
    "snap/obsidian/current/.config/obsidian",
)


def known_vaults() -> list[Path]:
    """The most recently opened first."""
    homes = (user_config_path("obsidian"), *(Path.home() / home for home in _OTHER_HOMES))
    opened = {}
    for home in homes:
        try:
            for vault in json.loads((home / "obsidian.json").read_bytes())["vaults"].values():
                opened[Path(vault["path"])] = float(vault.get("ts", 0))
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            continue
    return [path for path in sorted(opened, key=lambda path: -opened[path]) if path.is_dir()]
