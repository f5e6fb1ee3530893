"""Find the search model that the settings choose, and tell whether it is whole."""

import hashlib
import os
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from msgspec import Struct

from hippod.base import storage
from hippod.config.settings import Settings
from hippod.lang.text import short_hash

ENGLISH = "Xenova/all-MiniLM-L6-v2"  # the ONNX build of the model of sentence-transformers
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_OTHER_NAMES = {
    "all-MiniLM-L6-v2": ENGLISH,
    "sentence-transformers/all-MiniLM-L6-v2": ENGLISH,
    "paraphrase-multilingual-MiniLM-L12-v2": MULTILINGUAL,
}
# Where a model keeps its graph, the smallest first.
GRAPHS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
TOKENIZER = "tokenizer.json"
RECORD_FILE = "installed.json"

_LIBRARIES = ("onnxruntime", "onnx", "tokenizers", "safetensors")

State = Literal["off", "not installed", "ready", "incomplete", "changed", "unusable"]


class Model(Struct, frozen=True):
    """A model is two usable files. Its `stamp` changes with them, and then so do all vectors."""

    name: str
    graph: str
    tokenizer: str
    stamp: str


class ModelFile(Struct, frozen=True):
    """This describes one installed file of a model. Its `path` starts from the record's folder."""

    path: str
    size: int
    modified: int
    sha256: str


class Installation(Struct, frozen=True):
    """This is the record of `model install`: graph and tokenizer, or neither until it is done."""

    files: tuple[ModelFile, ...] = ()


class Choice(Struct, frozen=True):
    """This says which model the settings choose, and its state. Only a ready one has `model`."""

    name: str | None
    state: State
    model: Model | None = None
    problem: str | None = None


def hub_home() -> Path:
    """Return Hugging Face's folder as its library does, which takes too long to import."""
    cache = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    return Path(os.environ.get("HF_HOME") or f"{cache}/huggingface").expanduser().absolute()


def missing_library() -> str | None:
    """Name a library that the model needs, if hippod had to be installed without it."""
    return next((name for name in _LIBRARIES if find_spec(name) is None), None)


def own_folder(name: str) -> Path:
    """Return where the record of a model stands, with any graph that was built for it."""
    slug = short_hash(name) if is_folder(name) else name.replace("/", "--")
    return hub_home() / "assets" / "hippod" / slug


def is_folder(name: str) -> bool:
    """Tell whether a model's name is a folder of the user's, and not a name on the hub."""
    return os.path.isabs(name)


def chosen_name(settings: Settings, language: str) -> str | None:
    """Return the hub's name or the folder of the chosen model, or None if search is to use none."""
    name = settings.search.model
    if name == "off":
        return None
    if name == "auto":
        return ENGLISH if language == "en" else MULTILINGUAL
    return _OTHER_NAMES.get(name) or os.path.expanduser(name)


def graph_in(folder: Path) -> Path | None:
    """Return the ONNX graph in a model's folder, if it has one."""
    return next((folder / graph for graph in GRAPHS if (folder / graph).is_file()), None)


def choose(settings: Settings, language: str) -> Choice:
    """Look for the chosen model. That costs a few looks at files, and never uses the network."""
    name = chosen_name(settings, language)
    if name is None:
        return Choice(None, "off")
    try:
        if is_folder(name) and (graph := graph_in(Path(name))):
            return _in_place(name, graph, Path(name, TOKENIZER))
        if (own_folder(name) / RECORD_FILE).exists():
            return _installed(name)
    except OSError as error:
        return faulty(name, "incomplete", f"cannot be read at {error.filename}: {error.strerror}")
    if settings.search.model == "auto":
        return Choice(name, "not installed")
    return faulty(name, "not installed", "is missing")


def faulty(name: str, state: State, fault: str) -> Choice:
    """Describe a model that cannot be used, with what follows and what to do."""
    remedy = "Check that folder, then run" if is_folder(name) else "Run"
    cause = f"The search model {name} {fault}, so only keywords are searched."
    return Choice(name, state, problem=f"{cause} {remedy} `hippod model install`.")


def describe(file: Path, record_folder: Path) -> ModelFile:
    """Note a file's size and checksum, and its place in a way that survives a move of the hub."""
    status = file.stat()
    path = os.path.relpath(file, record_folder) if file.is_relative_to(hub_home()) else str(file)
    return ModelFile(path, status.st_size, status.st_mtime_ns, _checksum(file, status))


def _in_place(name: str, *files: Path) -> Choice:
    marks = [f"{status.st_size} {status.st_mtime_ns}" for status in map(os.stat, files)]
    graph, tokenizer = map(str, files)
    return Choice(name, "ready", Model(name, graph, tokenizer, short_hash(name, *marks)))


def _installed(name: str) -> Choice:
    folder = own_folder(name)
    record = storage.load(folder / RECORD_FILE, Installation)
    if record is None or not record.files:
        return faulty(name, "incomplete", "was not installed to the end")
    for file in record.files:
        path = folder / file.path
        status = path.stat()
        if status.st_size < file.size:
            return faulty(name, "incomplete", f"has only a part of its {path.name}")
        is_untouched = (status.st_size, status.st_mtime_ns) == (file.size, file.modified)
        if not is_untouched and _checksum(path, status) != file.sha256:
            return faulty(name, "changed", f"has another {path.name} than was installed")
    graph, tokenizer = (str(folder / file.path) for file in record.files)
    stamp = short_hash(*[file.sha256 for file in record.files])
    return Choice(name, "ready", Model(name, graph, tokenizer, stamp))


def _checksum(path: Path, status: os.stat_result) -> str:
    return _checksum_of_version(path, (status.st_size, status.st_mtime_ns, status.st_ctime_ns))


@lru_cache(maxsize=8)
def _checksum_of_version(path: Path, _version: tuple[int, ...]) -> str:
    """Read a file once for each of its versions, since the daemon looks at the model often."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
