"""Download a search model from Hugging Face, build its ONNX graph if it has none, and remove it."""

import json
import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper
from safetensors import safe_open

from hippod.base import storage
from hippod.base.errors import RefusedError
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

_SAFETENSORS = "model.safetensors"
_CONFIG = "config.json"
_RUNTIME_OPERATORS = "com.microsoft"
_OPSET, _IR_VERSION = 20, 9
_STEPS = 127
_PRODUCT_STEPS = 63  # with all 127, the sums of products overflow on processors without VNNI
_ROWS_AT_ONCE = 8192
# The files of the two usual models, as they were measured. Any other is asked which it has.
_WEIGHTS = {ENGLISH: GRAPHS[0], MULTILINGUAL: _SAFETENSORS}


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
            graph = graph or _build(Path(name, _SAFETENSORS), Path(name, _CONFIG), folder)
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
        weights = next((graph for graph in GRAPHS if graph in offered), _SAFETENSORS)
    if weights != _SAFETENSORS:
        return tokenizer, fetch(weights)
    return tokenizer, _build(fetch(_SAFETENSORS), fetch(_CONFIG), own_folder(name))


def _build(weights: Path, config_file: Path, folder: Path) -> Path:
    """Write a model's graph into the folder. Raises ValueError if the model is no plain BERT."""
    config = json.loads(config_file.read_bytes())
    kind = (config.get("model_type"), config.get("hidden_act"))
    positions = config.get("position_embedding_type", "absolute")
    if kind != ("bert", "gelu") or positions != "absolute":
        raise ValueError("it has no ONNX file, and is no plain BERT")
    graph = folder / "model.onnx"
    with safe_open(weights, "numpy") as tensors:
        storage.write_private(graph, _BertGraph(tensors, config).build())
    return graph


def _delete_downloads(name: str) -> None:
    """Delete the files that hippod fetches. Other programs may keep more of the same model."""
    if is_folder(name):
        return
    for file in (*GRAPHS, TOKENIZER, _SAFETENSORS, _CONFIG):
        if isinstance(path := hub.try_to_load_from_cache(name, file), str):
            with suppress(FileNotFoundError):
                os.unlink(os.path.realpath(path))
                os.unlink(path)


class _BertGraph:
    """This builds the ONNX graph of a plain BERT from its safetensors.

    The graph reads one text at a time, so it needs no padding and no mask. Its large weights are
    stored as bytes, which makes it a quarter of the size and about three times as fast. Each
    private method adds to the graph, and returns the name of its result.
    """

    def __init__(self, tensors: Any, config: dict[str, Any]) -> None:
        self._tensors = tensors
        self._config = config
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def build(self) -> bytes:
        """Return the content of the graph's file."""
        states = self._embeddings("input_ids")
        for number in range(self._config["num_hidden_layers"]):
            states = self._layer(states, f"encoder.layer.{number}")
        ids = helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, "tokens"])
        shape: list[int | str] = [1, "tokens", self._config["hidden_size"]]
        output = helper.make_tensor_value_info(states, TensorProto.FLOAT, shape)
        graph = helper.make_graph(self._nodes, "bert", [ids], [output], self._constants)
        opsets = [helper.make_opsetid("", _OPSET), helper.make_opsetid(_RUNTIME_OPERATORS, 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)
        return bytes(model.SerializeToString())

    def _embeddings(self, ids: str) -> str:
        table = self._tensors.get_tensor("embeddings.word_embeddings.weight")
        starts = range(0, len(table), _ROWS_AT_ONCE)
        parts = [_as_bytes(table[start : start + _ROWS_AT_ONCE], _STEPS) for start in starts]
        rows, scales = (self._constant(np.concatenate(part)) for part in zip(*parts, strict=True))
        words = self._node("Cast", self._node("Gather", rows, ids), to=TensorProto.FLOAT)
        words = self._node("Mul", words, self._node("Gather", scales, ids))
        places = self._read("embeddings.position_embeddings.weight")
        places = places + self._read("embeddings.token_type_embeddings.weight")[0]
        length = self._node("Shape", ids, start=1)
        used = self._node("Slice", self._constant(places), self._constant(np.array([0])), length)
        return self._sum_normalised(words, used, "embeddings")

    def _layer(self, states: str, name: str) -> str:
        parts = [f"{name}.attention.self.{part}" for part in ("query", "key", "value")]
        attended = self._node(
            "MultiHeadAttention",
            *[self._linear(states, part) for part in parts],
            domain=_RUNTIME_OPERATORS,
            num_heads=self._config["num_attention_heads"],
        )
        attended = self._linear(attended, f"{name}.attention.output.dense")
        states = self._sum_normalised(attended, states, f"{name}.attention.output")
        inner = self._node("Gelu", self._linear(states, f"{name}.intermediate.dense"))
        outer = self._linear(inner, f"{name}.output.dense")
        return self._sum_normalised(outer, states, f"{name}.output")

    def _linear(self, states: str, name: str) -> str:
        rows, scales = _as_bytes(self._read(f"{name}.weight"), _PRODUCT_STEPS)
        weights = self._constant(rows.T), self._constant(scales.ravel())
        bias = self._constant(self._read(f"{name}.bias"))
        operator = "DynamicQuantizeMatMul"
        return self._node(operator, states, *weights, "", bias, domain=_RUNTIME_OPERATORS)

    def _sum_normalised(self, first: str, second: str, name: str) -> str:
        weights = [self._read(f"{name}.LayerNorm.{part}") for part in ("weight", "bias")]
        return self._node(
            "LayerNormalization",
            self._node("Add", first, second),
            *map(self._constant, weights),
            epsilon=self._config["layer_norm_eps"],
        )

    def _read(self, name: str) -> NDArray[np.float32]:
        return np.asarray(self._tensors.get_tensor(name), np.float32)

    def _constant(self, values: NDArray[Any]) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(values, name))
        return name

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"result{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name


def _as_bytes(rows: NDArray[Any], steps: int) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Round each row to whole steps of a scale of its own, and return the steps and the scales."""
    largest = np.abs(rows).max(axis=1, keepdims=True).astype(np.float32)
    scales = np.maximum(largest, np.float32(1e-12)) / np.float32(steps)
    return np.rint(rows / scales).astype(np.int8), scales
