"""Download a search model from Hugging Face, and remove it. Nothing else here uses the network."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from hippod.base import storage
from hippod.base.errors import RefusedError
from hippod.meaning import bert
from hippod.meaning.asking import UnusableModelError
from hippod.meaning.models import (
    ENGLISH,
    GRAPHS,
    MULTILINGUAL,
    RECORD_FILE,
    TOKENIZER,
    Installation,
    Model,
    describe,
    graph_in,
    is_folder,
    own_folder,
)
from hippod.meaning.vectors import Encoder

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # it is read when the library loads

import huggingface_hub as hub

# The files of the two usual models, as they were measured. Any other is asked which it has.
_WEIGHTS = {ENGLISH: GRAPHS[0], MULTILINGUAL: bert.WEIGHTS}


def install(name: str) -> None:
    """Fetch a model, build its graph if it comes without one, try it, and record its files.

    Raises RefusedError if that fails. A download that broke off is not taken for a model.
    """
    folder = own_folder(name)
    record = folder / RECORD_FILE
    before = storage.load(record, Installation)
    try:
        if is_folder(name):
            tokenizer, graph = Path(name, TOKENIZER), graph_in(Path(name))
            graph = graph or _build(Path(name, bert.WEIGHTS), Path(name, bert.CONFIG), folder)
        else:
            tokenizer, graph = _download(name, damaged=bool(before and before.files))
        Encoder(Model(name, str(graph), str(tokenizer), ""))
    except Exception as error:  # the hub, safetensors and the runtime share no kind of error
        if isinstance(error, UnusableModelError):
            _delete_downloads(name)  # or the next try would take the same files
        reason = " ".join(str(error).split())[:300].rstrip(".") or type(error).__name__
        remedy = "Check that folder." if is_folder(name) else "Check the network, and try again."
        raise RefusedError(f"The model {name} cannot be installed: {reason}.", remedy) from None
    storage.save(record, Installation((describe(graph, folder), describe(tokenizer, folder))))


def remove(name: str) -> bool:
    """Delete what `install` made, and tell whether there was any. A user's own folder stays."""
    folder = own_folder(name)
    if not folder.exists():
        return False
    _delete_downloads(name)
    shutil.rmtree(folder)
    return True


def _download(name: str, damaged: bool) -> tuple[Path, Path]:
    """Return the model's tokenizer and graph."""

    def fetch(file: str) -> Path:
        return Path(hub.hf_hub_download(name, file))

    if damaged:
        _delete_downloads(name)
    tokenizer = fetch(TOKENIZER)
    storage.save(own_folder(name) / RECORD_FILE, Installation())
    weights = _WEIGHTS.get(name)
    if weights is None:
        offered = hub.list_repo_files(name)
        weights = next((graph for graph in GRAPHS if graph in offered), bert.WEIGHTS)
    if weights != bert.WEIGHTS:
        return tokenizer, fetch(weights)
    return tokenizer, _build(fetch(bert.WEIGHTS), fetch(bert.CONFIG), own_folder(name))


def _build(weights: Path, config: Path, folder: Path) -> Path:
    graph = folder / "model.onnx"
    storage.write_private(graph, bert.build_graph(weights, config))
    return graph


def _delete_downloads(name: str) -> None:
    """Delete the files that hippod fetches. Other programs may keep more of the same model."""
    if is_folder(name):
        return
    for file in (*GRAPHS, TOKENIZER, bert.WEIGHTS, bert.CONFIG):
        if isinstance(path := hub.try_to_load_from_cache(name, file), str):
            with suppress(FileNotFoundError):
                os.unlink(os.path.realpath(path))
                os.unlink(path)
