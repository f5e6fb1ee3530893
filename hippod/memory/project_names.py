"""Know which project a folder belongs to, and which one a name or a title means.

The register in the vault says which repository is which project, and what a renamed project is
called now. It holds hashes of the repositories' addresses, never the addresses.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import count
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from hippod.base import storage
from hippod.base.errors import FileError
from hippod.base.git import repository_around
from hippod.base.model import GENERAL, Edit, Place
from hippod.cache.files import CachedFile
from hippod.config.folders import expand
from hippod.lang import packs
from hippod.lang.text import bare, nfc, printable, regex, short_hash
from hippod.lang.words import has_chinese
from hippod.memory.workspace import Workspace

T = TypeVar("T")
REGISTER_FILE = "projects.json"
_CHECKOUTS_FILE = "checkouts.json"
_MAX_NAME_CHARS = 50
_CHECKOUTS_KEPT = 50  # of one repository; agents make a worktree for each task
# These would end a tag, a link or a quoted value, or start a remark in a heading.
_NOT_IN_A_NAME = regex(r"(?:[^\w.+/-]|_(?=_))+")


class Register(Struct, frozen=True):
    """The register is the content of `projects.json` in the vault."""

    repositories: dict[str, str] = {}  # the project of each origin's hash
    aliases: dict[str, str] = {}  # the project that each former or further name stands for


class Checkouts(Struct, frozen=True):
    """This is what one device knows of the repositories that agents have worked in."""

    repositories: dict[str, str] = {}  # as in the register, which may not have them yet
    aliases: dict[str, str] = {}  # likewise
    folders: dict[str, list[bytes]] = {}  # by the same hashes
    clones: dict[str, str] = {}  # the hash under which each clone was last met, by its mark


class Origin(Struct, frozen=True):
    """An origin is a repository, or a folder without git that the user has named."""

    key: str
    top: Path
    names: tuple[str, ...]  # that its project may go by, the most likely first
    owner: str  # tells it from another of the same name
    local_key: str  # its key for as long as it had no remote
    mark: str = ""  # of the clone, if it is a repository


class ProjectNames:
    """This is a view of the register and of the projects in memory. Use it inside an action."""

    def __init__(self, ws: Workspace, in_memory: Sequence[str] | None = None) -> None:
        """`in_memory` names the projects that have a section, if the cache may lag behind."""
        self._ws = ws
        names = _cached_projects(ws) if in_memory is None else in_memory
        self._in_memory = {name_key(name): name for name in names}
        self.register = _load(ws.layout.locate(register_path(ws)), Register) or Register()
        self.checkouts = _load(_checkouts_file(ws), Checkouts) or Checkouts()
        self._aliases = {name_key(old): new for old, new in self.further.items()}
        self._repositories = self.checkouts.repositories | self.register.repositories

    @property
    def further(self) -> dict[str, str]:
        """Return the project that each former or further name stands for."""
        shared = self.register.aliases  # it also tells which projects were renamed since
        own = self.checkouts.aliases
        return {old: new for old, new in own.items() if new not in shared} | shared

    def origin_of(self, folder: Path) -> Origin | None:
        """Return the repository or named folder that a folder lies in. The vault is neither."""
        folder, vault = real(folder), real(self._ws.layout.root)
        origin = repository_origin(folder) or self._former_checkout(folder)
        origin = origin or self._named_folder(folder)
        if origin and folder.is_relative_to(vault) and vault.is_relative_to(origin.top):
            return None
        return origin

    def of_origin(self, origin: Origin) -> str:
        """Return the origin's project. A new origin takes a name that no other one has."""
        if key := self._known_key(origin):
            return self._project_of(key)
        wanted = sorted(origin.names, key=lambda name: name_key(name) not in self._in_memory)
        free = (name for name in _choices(wanted, origin) if self._is_free(name, origin))
        return self.canonical(next(free))

    def meet(self, origin: Origin) -> str | None:
        """Note on this device that an agent works in an origin, and return its project.

        The project is None if the guard bars its name.
        """
        ws, known, project = self._ws, self.checkouts, self.of_origin(origin)
        # A clone may have been pointed at a remote that has a project already. If that is empty,
        # it becomes another name of the clone's. Otherwise the clone keeps its former key.
        other = self._project_of(origin.key) or project
        is_apart = other != project and name_key(other) in self._in_memory
        key = known.clones.get(origin.mark, origin.key) if is_apart else origin.key
        seen, clone = self.checkouts_of(key), {origin.mark: key} if origin.mark else {}
        is_noted = origin.top in seen and clone.items() <= known.clones.items()
        if is_noted and known.repositories.get(key) == project:
            return project
        if not ws.gate.allows(project):
            return None
        # A log may call the project after its remote as well as after its folder.
        is_first = project not in self._repositories.values()
        further = [n for n in origin.names if is_first and name_key(n) != name_key(project)]
        aliases = {n: project for n in further if not self.is_known(n) and ws.gate.allows(n)}
        if other != project and not is_apart:
            aliases[other] = project
        tops = [top for top in seen if top != origin.top]
        tops = [*tops[:1], *tops[1:][-_CHECKOUTS_KEPT:], origin.top]  # the first one stays
        folders = [os.fsencode(top) for top in tops if ws.gate.allows(printable(str(top)))]
        self.checkouts = Checkouts(
            known.repositories | {key: project},
            known.aliases | aliases,
            known.folders | {key: folders},
            known.clones | clone,
        )
        with suppress(OSError):  # a full disk must not stop a reader
            storage.save(_checkouts_file(ws), self.checkouts)
        return project

    def checkouts_of(self, key: str) -> list[Path]:
        """Return the folders in which this device has seen an origin. They may be gone."""
        return [Path(os.fsdecode(folder)) for folder in self.checkouts.folders.get(key, ())]

    def canonical(self, name: str) -> str:
        """Return the project that a name means: its present name, as memory spells it."""
        if "/" in name and name_key(name) not in self._known | self._aliases:  # `acme/shop`
            last = name.rstrip("/").rpartition("/")[2].removesuffix(".git")
            name = last if name_key(last) in self._known | self._aliases else name
        name = self._aliases.get(name_key(name), name)
        return self._known.get(name_key(name), name)

    def meant(self, name: str, folder: Path | None) -> str:
        """Return the project that an agent means. To it, its repository's name is its own."""
        origin = self.origin_of(folder) if folder else None
        if origin and name_key(name) in map(name_key, origin.names):
            return self.of_origin(origin)
        return self.canonical(name)

    def of_log(self, path: str, topic: str) -> str | None:
        """Return the known project that a log's file name or else its topic names first."""
        if is_conversation(topic):  # "Claude Code" does not name a project `code`
            return None
        stem = path.rpartition("/")[2].removesuffix(".md")
        return next(iter(self._all_named_in(stem) or self._all_named_in(topic)), None)

    def in_memory(self) -> list[str]:
        """Name the projects that have entries."""
        return list(self._in_memory.values())

    def is_known(self, name: str) -> bool:
        """Tell whether memory or the register has a project of this name."""
        return name_key(self.canonical(name)) in self._known

    def named_in(self, text: str) -> str | None:
        """Return the known project that a text names, or None if it names none or several."""
        found = self._all_named_in(text)
        return found[0] if len(found) == 1 else None

    def folders_of(self, project: str) -> list[Path]:
        """Return the project's checkouts that this device has seen and still has."""
        keys = [key for key in self._repositories if self._project_of(key) == project]
        seen = dict.fromkeys(folder for key in keys for folder in self.checkouts_of(key))
        origins = (self.origin_of(folder) for folder in seen if os.path.isdir(folder))
        return [each.top for each in origins if each and self.of_origin(each) == project]

    @cached_property
    def _known(self) -> dict[str, str]:
        names = (self._aliases.get(name_key(name), name) for name in self._repositories.values())
        return {name_key(name): name for name in names} | self._in_memory

    @cached_property
    def _spellings(self) -> dict[str, str]:
        """Map each name, as it would stand among the bare words of a text, to its project."""
        spellings = {}
        for name in (*self.further, *self._known.values()):
            if name != GENERAL and len(name_key(name)) > 1:
                edge = "" if has_chinese(name) else " "
                for form in (bare(name), name_key(name)):
                    spellings[f"{edge}{form}{edge}"] = self.canonical(name)
        return spellings

    def _all_named_in(self, text: str) -> list[str]:
        words = f" {bare(text)} "
        found = sorted((name for name in self._spellings if name in words), key=words.index)
        projects = []
        for name in found:
            # "shop" is not named by the words "shop api", if those are a project too.
            if not any(name in other for other in found if other != name):
                projects.append(self._spellings[name])
        return list(dict.fromkeys(projects))

    def _project_of(self, key: str) -> str:
        return self.canonical(self._repositories.get(key, ""))

    def _known_key(self, origin: Origin) -> str | None:
        """Return the key by which an origin has a project, which may be from before a change.

        A clone stays in its project when its remote changes, and brings the new remote along.
        """
        clones = self.checkouts.clones
        keys = [key for key in (clones.get(origin.mark), origin.key) if key in self._repositories]
        for key in keys:
            if key and name_key(self._project_of(key)) in self._in_memory:
                return key
        if keys:
            return keys[0]
        holders = set()  # the keys under which something was met at this path
        for key in self._repositories:
            for top in self.checkouts_of(key):
                there = repository_origin(top) if os.path.isdir(top) else None
                if there and there.key == origin.key and clones.get(there.mark) == key:
                    return key
                if top == origin.top:
                    holders.add(key)
        # A named folder may have become a repository, unless another has been here meanwhile.
        is_own = holders <= {origin.local_key} and origin.local_key not in clones.values()
        return origin.local_key if is_own and origin.local_key in self._repositories else None

    def _named_folder(self, folder: Path) -> Origin | None:
        """Find the nearest folder that has a project's name, or that the settings list."""
        home = real(Path.home())
        listed = listed_folders(self._ws.settings.agents.folders)
        for top in (folder, *folder.parents):
            if home.is_relative_to(top):
                break
            key, name = _key(top.as_posix()), usable_name(top.name)
            origin = Origin(key, top, (name,), usable_name(top.parent.name), key)
            has_name = self.is_known(name) and self._is_free(name, origin)
            is_listed = top in listed and not any(top.glob("*/.git"))  # `~/code` is no project
            if key in self._repositories or has_name or is_listed:
                return origin
        return None

    def _is_free(self, name: str, origin: Origin) -> bool:
        """Tell whether no other origin has the project, but for this one before it was moved."""
        project = self.canonical(name)
        if name_key(project) == name_key(GENERAL):
            return False
        holders = [key for key, own in self._repositories.items() if self.canonical(own) == project]
        if origin.key == origin.local_key:
            holders = [key for key in holders if not self._has_moved(key)]
        return not holders

    def _has_moved(self, key: str) -> bool:
        """Tell whether an origin that only its path identified has left that path."""
        return any(
            _key(top.as_posix()) == key and not os.path.isdir(top) for top in self.checkouts_of(key)
        )

    def _former_checkout(self, folder: Path) -> Origin | None:
        """Find the origin of a folder that is gone, as a worktree is when its task is done."""
        if os.path.isdir(folder):
            return None
        for key, name in self._repositories.items():
            for top in self.checkouts_of(key):
                if folder.is_relative_to(top):
                    return Origin(key, top, (name,), "", key)
        return None


def repository_origin(folder: Path) -> Origin | None:
    """Describe the repository that a real path lies in, if there is one."""
    repository = repository_around(folder, real(Path.home()))
    if repository is None:
        return None
    *_, owner, name = ["", *repository.origin.removesuffix(".git").split("/")]
    names = (name,) if repository.is_local else (repository.main.name.removesuffix(".git"), name)
    key, local_key = _key(repository.origin), _key(repository.main.as_posix())
    usable = tuple(map(usable_name, names))
    return Origin(key, repository.top, usable, usable_name(owner), local_key, repository.mark)


def real(folder: Path) -> Path:
    """Return a folder's whole path, with symlinks resolved."""
    return Path(os.path.realpath(folder))


def listed_folders(names: Iterable[str]) -> list[Path]:
    """Return the real paths of the folders that a setting lists."""
    return [real(expand(name, Path.home())) for name in names]


@lru_cache(maxsize=1_024)
def name_key(name: str) -> str:
    """Return what is equal for all spellings of a name, such as `web-shop` and "WebShop"."""
    return bare(name).replace(" ", "")


def usable_name(name: str) -> str:
    """Make a folder's name fit for a heading, a tag and front matter."""
    words = _NOT_IN_A_NAME.sub(" ", printable(nfc(name)))[:_MAX_NAME_CHARS].strip(" ._-")
    return words.replace(" - ", " ") if bare(words) else "project"


def is_conversation(topic: str) -> bool:
    """Tell whether a topic is the title that hippod gives the log of a conversation."""
    titles = (packs.say(code, "log.conversation", agent="|").split("|") for code in packs.codes())
    return any(topic.startswith(start) and end in topic for start, end in titles)


def note_name(path: str) -> str:
    """Return the name by which Obsidian knows a note."""
    return path.rpartition("/")[2].removesuffix(".md")


def cached_pages(ws: Workspace) -> list[CachedFile]:
    """Return the projects' pages as the cache knows them. The `topic` of each is its project."""
    return ws.files.memory_files_in(ws.layout.project_pages)


def memory_paths(ws: Workspace) -> list[str]:
    """Return the path of every file that holds entries, the projects' pages last."""
    return [*ws.layout.memory_files(), *(page.path for page in cached_pages(ws))]


def register_path(ws: Workspace) -> str:
    """Return where the register stands in the vault."""
    return f"{ws.layout.own}/{REGISTER_FILE}"


def register_edit(ws: Workspace, register: Register) -> Edit:
    """Return the edit that stores a register."""
    path = register_path(ws)
    return Edit(path, ws.lines(path), msgspec.json.format(storage.as_json(register)).splitlines())


def renamed(ws: Workspace, old: str, new: str) -> Edit:
    """Return the edit by which a project's repositories and names pass to another name."""
    register = ProjectNames(ws).register

    def moved(names: dict[str, str]) -> dict[str, str]:
        return {key: new if name_key(to) == name_key(old) else to for key, to in names.items()}

    aliases = moved(register.aliases) | {old: new}
    aliases = {name: to for name, to in aliases.items() if name_key(name) != name_key(new)}
    return register_edit(ws, Register(moved(register.repositories), aliases))


def forget_checkouts(state: Path, is_unwanted: Callable[[str], bool]) -> None:
    """Take the unwanted names and folders out of what this device knows of repositories."""
    known = _load(state / _CHECKOUTS_FILE, Checkouts)
    if known is None:
        return
    kept = Checkouts(
        {key: name for key, name in known.repositories.items() if not is_unwanted(name)},
        {old: new for old, new in known.aliases.items() if not is_unwanted(f"{old}\n\n{new}")},
        {
            key: [folder for folder in folders if not is_unwanted(os.fsdecode(folder))]
            for key, folders in known.folders.items()
        },
        known.clones,
    )
    storage.save(state / _CHECKOUTS_FILE, kept)


def _cached_projects(ws: Workspace) -> list[str]:
    entries = ws.files.entries(ws.layout.places[Place.PROJECT])
    names = [entry.target.project for entry in entries] + [page.topic for page in cached_pages(ws)]
    return list(dict.fromkeys(filter(None, names)))


def _checkouts_file(ws: Workspace) -> Path:
    return ws.folders.state / _CHECKOUTS_FILE


def _choices(names: list[str], origin: Origin) -> Iterator[str]:
    """Yield the names that a new project could take, the best first and without end."""
    yield from names
    yield f"{origin.owner}-{names[0]}"
    yield from (f"{names[0]}-{number}" for number in count(2))


def _key(origin: str) -> str:
    return short_hash(origin, length=12)


def _load(path: Path, kind: type[T]) -> T | None:
    with suppress(OSError, FileError):
        return storage.load(path, kind)
    return None
