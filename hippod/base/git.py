"""Find the git repository around a folder by reading git's files, which is quicker than git."""

import os
import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from msgspec import Struct

_MAX_FILE_BYTES = 1_000_000
_MAX_LOCAL_CLONES = 5  # clones of clones can form a circle
_SECTION = re.compile(r'\s*\[\s*([\w.-]+)(?:\s+"(.*?)")?\s*\]')
_URL = re.compile(r'\s*url\s*=\s*(?:"(.*?)"|(.*?))\s*(?:\s[#;].*)?$', re.IGNORECASE)
_WITH_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*://(?:.*@)?([^/:]+)(?::\d*)?/([^?#]*)", re.IGNORECASE)
_LIKE_SCP = re.compile(r"(?:[^/]*@)?([^/:]+):(.*)")
# Azure DevOps and Bitbucket put these into only one of a repository's two addresses.
_ROUTING = re.compile(r"^(?:v3|scm)/(?=.+/)|(?<=/)_git/")


class Repository(Struct, frozen=True):
    """A git repository is described here as it is seen from one of its working folders."""

    top: Path  # of this checkout, which may be a worktree
    main: Path  # of the checkout that the worktrees belong to
    origin: str  # the same for all clones: `host/owner/name`, or the path of a local one
    mark: str  # of this very clone, wherever it moves and whatever its remote becomes

    @property
    def is_local(self) -> bool:
        """Tell whether the repository has no remote, so that only its path identifies it."""
        return os.path.isabs(self.origin)


def repository_around(folder: Path, home: Path) -> Repository | None:
    """Return the nearest repository at or above a real path.

    The search ends below `home`: a repository of dotfiles does not own every folder there.
    """
    for top in (folder, *folder.parents):
        if top == home:
            break
        if common := _common_folder(top):
            return Repository(top, _checkout(common), _origin(common), _mark(common))
    return None


def _common_folder(top: Path) -> Path | None:
    """Return the git folder that a checkout shares with its worktrees, if `top` is a checkout."""
    own = top / ".git"
    if not os.path.isdir(own):
        pointer = _read(own)
        if not pointer.startswith("gitdir:"):
            return None
        own = top / pointer.removeprefix("gitdir:").strip()
    return Path(os.path.realpath(own / _read(own / "commondir").strip()))


def _checkout(common: Path) -> Path:
    """Return the working folder of a git folder, or the git folder itself if it is bare."""
    return common.parent if common.name in (".git", ".bare") else common


def _mark(common: Path) -> str:
    """Return what tells a git folder from every other on this device.

    A new folder often gets the inode of a deleted one, so the time when git made it counts too.
    Git never rewrites `description`, which only a template of the user's own may lack.
    """
    mark = ""
    with suppress(OSError):
        mark = str(common.stat().st_ino)
        made = common / ("description" if (common / "description").exists() else "objects/info")
        mark += f":{made.stat().st_mtime_ns}"
    return mark


def _origin(common: Path) -> str:
    """Return where a repository comes from, following clones of local folders to their source."""
    for _ in range(_MAX_LOCAL_CLONES):
        url = _remote_url(_read(common / "config"))
        if not url:
            break
        is_path = url.startswith("file://") or os.path.isabs(url)
        if not is_path and (address := _address(url)):
            return address
        source = _checkout(common) / os.path.expanduser(unquote(url).removeprefix("file://"))
        common = _common_folder(source) or Path(os.path.realpath(source))
    return _checkout(common).as_posix()


def _remote_url(config: str) -> str | None:
    """Return the address of the remote `origin`, or else of the first remote."""
    urls: dict[str, str] = {}
    remote = None
    for line in config.splitlines():
        if section := _SECTION.match(line):
            remote = section[2] if section[1].lower() == "remote" else None
        elif remote and (url := _URL.match(line)):
            urls.setdefault(remote, url[1] or url[2] or "")
    return urls.get("origin") or next(iter(urls.values()), None)


def _address(url: str) -> str | None:
    """Spell an ssh or https address in one way, without user, password and port."""
    match = _WITH_SCHEME.match(url) or _LIKE_SCP.match(url)
    if match is None:
        return None
    host, path = match[1].lower(), unquote(match[2]).lower().strip("/").removesuffix(".git")
    return f"{host.removeprefix('ssh.').removeprefix('www.')}/{_ROUTING.sub('', path)}"


def _read(path: Path) -> str:
    """Return the text of a small file, or nothing if it is no file or cannot be read."""
    try:
        if not path.is_file():
            return ""
        with open(path, "rb") as file:
            return os.fsdecode(file.read(_MAX_FILE_BYTES)).replace("\0", "").lstrip("\ufeff")
    except OSError:
        return ""
