"""Find a vault, and tell where things are in it.

Paths are strings as they appear in output: relative to the vault, with `/`, in NFC. Only a log
folder outside the vault gives absolute ones. `Layout.locate` turns them into real paths.
"""

import os
import unicodedata
from pathlib import Path

from msgspec import Struct, structs

from hippod.base import system
from hippod.base.errors import HippodError
from hippod.base.model import Place
from hippod.config.folders import expand
from hippod.config.settings import Names, Settings
from hippod.lang import packs
from hippod.lang.text import fold, nfc

OWN_FOLDER = "hippod"
USUAL_MEMORY = Names().memory
_LIBRARY_FILES = ("index", "long_term", "short_term", "projects")


class Layout(Struct, frozen=True, kw_only=True):
    """A layout holds the paths of one vault's files and folders."""

    root: Path
    language: str
    memory: str
    rules: str
    manual: str
    places: dict[Place, str]
    assistant_profile: str | None
    project_pages: str  # the folder for the projects that have outgrown their section
    index: str
    sessions: str
    changes: str  # the folder of the change logs
    scratch: str
    references: str
    briefs: str
    log_folders: tuple[str, ...]  # further ones, which are only read

    @property
    def own(self) -> str:
        """Return the folder of hippod's own files, such as the receipts and the writer marker."""
        return f"{self.memory}/{OWN_FOLDER}"

    @property
    def index_pages(self) -> str:
        """Return the folder of the pages for what does not fit on the index."""
        return self.index.rpartition(".")[0] or f"{self.index}-pages"

    def memory_files(self) -> dict[str, Place]:
        """Return the place of each memory file by its path, without the projects' pages."""
        files = {path: place for place, path in self.places.items()}
        return files | ({self.assistant_profile: Place.PROFILE} if self.assistant_profile else {})

    def is_project_page(self, path: str) -> bool:
        """Tell whether a note lies where the projects' own pages are."""
        folder, _, name = path.rpartition("/")
        return folder == self.project_pages and name.endswith(".md")

    def place_of(self, path: str) -> Place | None:
        """Return the place of a memory file or a project's page, and None for any other file."""
        return Place.PROJECT if self.is_project_page(path) else self.memory_files().get(path)

    def name_of(self, path: str | Path) -> str:
        """Turn a real path into the form that output and cache use."""
        return _name_of(path, self.root)

    def locate(self, path: str) -> Path:
        """Return the file on disk, whose name may be in another Unicode form."""
        direct = self.root / path
        if path.isascii() or os.path.lexists(direct):
            return direct
        found = self.root
        for part in Path(path).parts:  # the first part of an absolute path takes the root's place
            spellings = (found / part, found / unicodedata.normalize("NFD", part))
            found = next(filter(os.path.lexists, spellings), None) or _child(found, part)
        return found

    def may_write(self, path: Path) -> bool:
        """Tell whether a path lies in the memory or briefs folder, with symlinks resolved."""
        real = Path(os.path.realpath(path))
        folders = (Path(os.path.realpath(self.locate(f))) for f in (self.memory, self.briefs))
        return any(self.root in f.parents and real.is_relative_to(f) for f in folders)


def inside(path: str, folder: str) -> bool:
    """Tell whether a path lies below a folder."""
    return path.startswith(folder + "/")


def find_vault(
    chosen: str | None, settings: Settings, config_file: Path, here: Path = Path()
) -> Path:
    """Return the named vault, else the one around the folder `here`, else the usual one."""
    if named := chosen or os.environ.get("HIPPOD_VAULT"):
        return expand(named, here).resolve()
    if around := _vault_around(here, settings):
        return around
    if settings.vault:
        return expand(settings.vault, config_file.parent).resolve()
    raise HippodError("No vault is set.", "Run `hippod init VAULT`, or pass `--vault PATH`.")


def has_memory(root: Path, settings: Settings) -> bool:
    """Tell whether a folder is a vault with a memory folder."""
    name = memory_folder(root, settings)
    folder = _descend(root, name)
    # Other tools keep a lower-case `.agent` folder in repositories; that alone is no vault.
    exact = folder == root / name
    return os.path.isdir(folder) and (exact or detect_language(root, settings) is not None)


def memory_folder(root: Path, settings: Settings) -> str:
    """Name the memory folder: the one in the settings, or else the one that holds the memory.

    Raises HippodError if several hold it equally, such as a folder and its copy.
    """
    usual = settings.names.memory
    if usual != USUAL_MEMORY or os.path.lexists(root / usual / OWN_FOLDER):
        return usual
    try:
        shown = sorted(e.name for e in os.scandir(root) if e.name[0] != "." and e.is_dir())
    except OSError:
        return usual
    scores = {name: _memory_score(_child(root, name), settings) for name in (usual, *shown)}
    best = [name for name, score in scores.items() if score == max(scores.values())]
    if usual in best:
        return usual
    if len(best) > 1:
        cause = f"The folders `{best[0]}` and `{best[1]}` of {root} both hold a memory."
        raise HippodError(cause, "Move one out of the vault, or set `names.memory`.")
    return best[0]


def open_layout(root: Path, settings: Settings) -> Layout:
    """Return the layout of a vault. Raises HippodError if it or its memory folder is missing."""
    if not root.is_dir():
        remedy = "Check the path and that its disk is mounted, or run `hippod init` there."
        raise HippodError(f"The vault {root} does not exist.", remedy)
    if not has_memory(root, settings):
        cause = f"The vault {root} has no memory folder `{settings.names.memory}`."
        raise HippodError(cause, "Restore it, or run `hippod init` to set one up.")
    language = settings.language or detect_language(root, settings) or packs.DEFAULT
    return build_layout(root, settings, language)


def detect_language(root: Path, settings: Settings) -> str | None:
    """Return the language of which the vault has the most file names, or None if it has none."""
    scores = {}
    for code in packs.codes():
        layout = build_layout(root, settings, code)
        paths = {*layout.places.values(), layout.index, layout.sessions, layout.scratch}
        paths |= {path.rpartition("/")[0] for path in paths} - {layout.memory}
        scores[code] = sum(os.path.lexists(layout.locate(path)) for path in paths)
        if scores[code] == len(paths):
            return code  # no other can have more
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] else None


def build_layout(root: Path, settings: Settings, language: str) -> Layout:
    """Return a layout with the names as they are on disk, and the language's for missing files."""
    names = _names(settings, language) | {"memory": memory_folder(root, settings)}
    memory = _descend(root, names["memory"])
    library = _descend(memory, names["library"])
    profiles = _descend(memory, names["profile_folder"])

    def at(folder: Path, role: str) -> str:
        return nfc(_descend(folder, names[role]).relative_to(root).as_posix())

    has_assistant = "assistant_profile" in names
    further = [expand(folder, root).resolve() for folder in settings.log_folders]
    # An agent with outdated rules still saves its logs under the usual name.
    stray = root / USUAL_MEMORY / names["library"] / names["sessions"]
    if stray.is_dir() and not (memory.exists() and memory.samefile(root / USUAL_MEMORY)):
        further.append(stray)
    return Layout(
        root=root,
        language=language,
        memory=at(root, "memory"),
        rules=at(root, "rules"),
        manual=at(memory, "manual"),
        places={
            Place.PROFILE: at(profiles, "profile"),
            Place.LONG_TERM: at(library, "long_term"),
            Place.SHORT_TERM: at(library, "short_term"),
            Place.PROJECT: at(library, "projects"),
        },
        assistant_profile=at(profiles, "assistant_profile") if has_assistant else None,
        project_pages=at(library, "project_pages"),
        index=at(library, "index"),
        sessions=at(library, "sessions"),
        changes=at(library, "changes"),
        scratch=at(memory, "scratch"),
        references=at(memory, "references"),
        briefs=at(root, "briefs"),
        log_folders=tuple(_name_of(folder, root) for folder in further),
    )


def _name_of(path: str | Path, root: Path) -> str:
    return nfc(system.slashed(path).removeprefix(system.slashed(os.path.join(root, ""))))


def _memory_score(folder: Path, settings: Settings) -> tuple[bool, int]:
    """Rate a folder as the memory folder: by hippod's own files, then by its memory files."""
    try:
        children = set(map(fold, os.listdir(folder)))
    except OSError:
        return False, 0
    count = 0
    for code in packs.codes():
        names = _names(settings, code)
        if fold(names["library"].split("/")[0]) in children:
            files = [f"{names['library']}/{names[role]}" for role in _LIBRARY_FILES]
            files.append(f"{names['profile_folder']}/{names['profile']}")
            count = max(count, sum(os.path.lexists(_descend(folder, file)) for file in files))
    # One file could be anybody's, or stem from an agent that followed outdated rules.
    return (OWN_FOLDER in children, count) if count > 1 else (False, 0)


def _names(settings: Settings, language: str) -> dict[str, str]:
    """Return the language's names of files and folders, with those from the settings in place."""
    chosen = {role: name for role, name in structs.asdict(settings.names).items() if name}
    names: dict[str, str] = packs.data(language, "vault")["names"] | chosen
    return names


def _vault_around(here: Path, settings: Settings) -> Path | None:
    """Return the nearest vault at or above a folder, if there is one."""
    try:
        here = here.absolute()
    except OSError:  # the working folder has been deleted
        return None
    # Looking into every folder's folders would be slow, and could take a backup for a vault.
    signs = (settings.names.memory, settings.names.rules, ".obsidian")
    for folder in (here, *here.parents):
        has_sign = any(os.path.lexists(_descend(folder, name)) for name in signs)
        if has_sign and has_memory(folder, settings):
            return folder
    return None


def _descend(folder: Path, relative: str) -> Path:
    """Follow a relative path from a folder, whatever the letter case and Unicode form on disk."""
    for name in Path(relative).parts:
        folder = _child(folder, name)
    return folder


def _child(folder: Path, name: str) -> Path:
    """Find a child of a folder, whatever its letter case and Unicode form."""
    if not os.path.lexists(folder / name):
        try:
            wanted = fold(name)
            return folder / min(child for child in os.listdir(folder) if fold(child) == wanted)
        except (OSError, ValueError):
            pass
    return folder / name
