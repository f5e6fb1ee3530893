"""Do the things that differ between operating systems.

What differs by a line or two is in this file. For the rest, `posix.py` and `windows.py` have the
same public names, and this package offers those of the running system. No other module uses
`fcntl`, `ctypes` or `sys.platform`. Even the prompt hook imports this package, so the costly
imports stand inside the functions that need them.
"""

from __future__ import annotations

import os
import sys
import time
from contextlib import suppress
from functools import lru_cache

if sys.platform == "win32":
    from hippod.base.system.windows import *  # noqa: F403
else:
    from hippod.base.system.posix import *  # noqa: F403

TYPE_CHECKING = False  # as in `typing`, which is costly too
if TYPE_CHECKING:
    from datetime import tzinfo
    from pathlib import Path
    from typing import BinaryIO

IS_WINDOWS = sys.platform == "win32"
IS_MACOS = sys.platform == "darwin"
SERVICE_MANAGER = {"win32": "task-scheduler", "darwin": "launchd"}.get(sys.platform, "systemd")

_ZONE_SECONDS = 10
_DATALESS = 0x40000000  # macOS's flag for a file that iCloud has evicted
_GUARDED_IN_HOME = (
    "Documents",
    "Desktop",
    "Downloads",
    "Library/Mobile Documents",
    "Library/CloudStorage",
)


def create(staged: Path, target: Path) -> None:
    """Give the staged file its name. Raises FileExistsError if someone else was first."""
    try:
        os.link(staged, target)
    except FileExistsError:
        raise
    except OSError:  # FAT and some network drives have no hard links
        if target.exists():
            raise FileExistsError(target) from None
        staged.replace(target)


def flush(file: BinaryIO) -> None:
    """Wait until an open file's content is on the disk."""
    file.flush()
    _sync(file.fileno())


def flush_path(path: Path) -> None:
    """Wait until a file's content or a folder's names are on the disk, if they still exist."""
    # Windows flushes only what is open for writing. It refuses a folder, which NTFS journals.
    access = os.O_RDWR if IS_WINDOWS else os.O_RDONLY
    passed_over = (FileNotFoundError, PermissionError) if IS_WINDOWS else (FileNotFoundError,)
    with suppress(*passed_over):
        descriptor = os.open(path, access)
        try:
            _sync(descriptor)
        finally:
            os.close(descriptor)


def is_mounted_read_only(folder: Path) -> bool:
    """Tell whether the folder's disk refuses every write. On Windows only a write can tell."""
    return sys.platform != "win32" and bool(os.statvfs(folder).f_flag & os.ST_RDONLY)


def is_evicted(path: str, status: object) -> bool:
    """Tell whether iCloud has taken a file's content off the disk, given its `os.stat`.

    On Windows, OneDrive and iCloud fetch a file as soon as it is read.
    """
    is_dataless = bool(getattr(status, "st_flags", 0) & _DATALESS)
    return not IS_WINDOWS and (is_dataless or path.endswith(".icloud"))


def has_placeholder(path: Path) -> bool:
    """Tell whether a missing file is only evicted. Older macOS leaves `.NAME.icloud` for it."""
    return IS_MACOS and os.path.lexists(path.with_name(f".{path.name}.icloud"))


def is_closed_to_services(folder: Path) -> bool:
    """Tell whether macOS keeps a background service out of the folder until it is allowed in."""
    from pathlib import Path

    guarded = [Path("/Volumes"), *(Path.home().resolve() / name for name in _GUARDED_IN_HOME)]
    return IS_MACOS and any(map(folder.is_relative_to, guarded))


def obsidian_folders() -> list[str]:
    """Return the folders in which Obsidian may keep its list of vaults."""
    if IS_WINDOWS:
        from platformdirs import user_config_dir

        folders = [user_config_dir(roaming=True)]
    elif IS_MACOS:
        folders = ["~/Library/Application Support"]
    else:
        usual = os.environ.get("XDG_CONFIG_HOME", "").strip() or "~/.config"
        folders = [
            usual,
            "~/.var/app/md.obsidian.Obsidian/config",
            "~/snap/obsidian/current/.config",
        ]
    return [os.path.join(os.path.expanduser(folder), "obsidian") for folder in folders]


def home_variables(home: Path) -> dict[str, str]:
    """Return the environment variables that give a process another home folder."""
    variables = {"HOME": str(home)}
    if IS_WINDOWS:
        variables["USERPROFILE"] = str(home)
        variables["WIN_PD_OVERRIDE_APPDATA"] = str(home / "AppData/Roaming")  # for platformdirs
        variables["WIN_PD_OVERRIDE_LOCAL_APPDATA"] = str(home / "AppData/Local")
    return variables


def usable_cores() -> int:
    """Count the processor cores on which this process may run."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def return_free_memory() -> None:
    """Hand freed memory back to the system. The GNU C library keeps it otherwise."""
    if sys.platform == "linux":
        import ctypes

        with suppress(AttributeError):  # another C library
            ctypes.CDLL(None).malloc_trim(0)


def local_zone() -> tzinfo:
    """Return the system's time zone as it is now, since a laptop may have travelled."""
    return _zone_during(int(time.time() // _ZONE_SECONDS), os.environ.get("TZ"))


@lru_cache(maxsize=1)
def _zone_during(_period: int, _variable: str | None) -> tzinfo:
    """Look the zone up, which takes milliseconds. The arguments only make the cache expire."""
    import warnings
    from datetime import UTC, datetime

    import tzlocal

    if sys.platform != "win32":
        time.tzset()
    with (
        suppress(KeyError, ValueError, OSError),  # a POSIX rule such as `TZ=UTC+8` names no zone
        warnings.catch_warnings(action="ignore"),  # they would end up in a hook's output
    ):
        return tzlocal.reload_localzone()
    return datetime.now().astimezone().tzinfo or UTC


def _sync(descriptor: int) -> None:
    if sys.platform == "darwin":  # its fsync stops at the drive's cache
        import fcntl

        with suppress(OSError):  # network drives refuse it
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)
