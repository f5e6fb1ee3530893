"""`hippod model`, against a hub of the test's own on loopback."""

import hashlib
import json
import math
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from safetensors.numpy import save_file

from hippod.config.settings import Search, Settings
from hippod.meaning.models import choose
from hippod.meaning.vectors import Encoder
from tests.tiny_model import setting, tiny_model, write_tokenizer


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """The folder whose files the hub serves under any model's name."""
    folder = tiny_model(tmp_path / "served")
    (folder / "model.onnx").rename(folder / "model_quantized.onnx")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            file = folder / self.path.rpartition("/")[2]
            data = file.read_bytes() if file.is_file() else b""
            self.send_response(200 if data else 404)
            self.send_header("X-Repo-Commit", "a" * 40)
            self.send_header("ETag", f'"{hashlib.sha256(data).hexdigest()}"')
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data if self.command == "GET" else b"")

        def do_HEAD(self):
            self.do_GET()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
        for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
            monkeypatch.delenv(name)
        yield folder
        server.shutdown()


def model(vault, verb):
    """In a process of its own, since the hub's library reads its variables once."""
    return json.loads(vault.process("model", verb, "--json").stdout)


def test_a_model_is_installed_mended_and_removed(vault, hub, tmp_path):
    vault.save("chat", notes="No seafood for me")
    assert vault.json("status")["model"]["state"] == "not installed"
    assert model(vault, "install")["state"] == "ready"
    assert vault.json("recall", "where to eat?")["hits"]

    [graph] = (tmp_path / "hub").rglob("*.onnx")
    whole = graph.read_bytes()
    for data, state in ((whole[:-9], "incomplete"), (whole[:-1] + b"\x01", "changed")):
        graph.resolve().chmod(0o600)
        graph.write_bytes(data)
        assert vault.json("status")["model"]["state"] == state
        assert "all-MiniLM-L6-v2" in vault.run("recall", "seafood").err
    assert model(vault, "install")["state"] == "ready" and graph.read_bytes() == whole

    assert model(vault, "remove")["state"] == "not installed"
    assert not any(whole == f.read_bytes() for f in (tmp_path / "hub").rglob("*") if f.is_file())
    assert not vault.json("status")["problems"]


def test_a_download_that_breaks_off_is_named(vault, hub):
    (hub / "model_quantized.onnx").unlink()
    assert "cannot be installed" in model(vault, "install")["error"]
    assert vault.json("status")["model"]["state"] == "incomplete"


def test_a_folder_of_the_users_is_never_deleted(vault, tmp_path):
    vault.configure(setting(tiny_model(tmp_path / "mine")))
    assert vault.run("model", "remove").code == 1 and (tmp_path / "mine/model.onnx").exists()


@pytest.mark.parametrize("name", ["..", "./model", "a/b/c", ""])
def test_a_name_that_is_no_model_and_no_folder_is_refused(vault, name):
    vault.configure(setting(name))
    assert "search.model" in vault.json("model", "remove", code=2)["error"]


def random_bert(size=16, inner=32):
    shapes = {"attention.output.dense": (size, size), "output.dense": (size, inner)}
    shapes |= {f"attention.self.{part}": (size, size) for part in ("query", "key", "value")}
    shapes |= {"intermediate.dense": (inner, size)}
    shapes |= {"attention.output.LayerNorm": (size,), "output.LayerNorm": (size,)}
    shapes = {f"encoder.layer.0.{name}": shape for name, shape in shapes.items()}
    shapes |= {f"embeddings.{x}_embeddings": (8, size) for x in ("word", "position", "token_type")}
    shapes |= {"embeddings.LayerNorm": (size,)}
    chance, tensors = np.random.default_rng(1), {}
    for name, shape in shapes.items():
        tensors[f"{name}.weight"] = chance.normal(len(shape) == 1, 0.3, shape).astype(np.float32)
        tensors[f"{name}.bias"] = chance.normal(0, 0.1, shape[0]).astype(np.float32)
    return tensors


def bert_by_the_book(tensors, ids, heads):
    def linear(x, name):
        name = f"encoder.layer.0.{name}"
        return x @ tensors[f"{name}.weight"].T + tensors[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True)
        return x * tensors[f"{name}.LayerNorm.weight"] + tensors[f"{name}.LayerNorm.bias"]

    rows = {"word": ids, "position": slice(len(ids)), "token_type": 0}
    x = sum(tensors[f"embeddings.{kind}_embeddings.weight"][at] for kind, at in rows.items())
    x = norm(x, "embeddings")
    parts = [linear(x, f"attention.self.{part}") for part in ("query", "key", "value")]
    attended = []
    for query, key, value in zip(*[np.split(part, heads, 1) for part in parts], strict=True):
        odds = np.exp(query @ key.T / math.sqrt(query.shape[1]))
        attended.append(odds / odds.sum(1, keepdims=True) @ value)
    x = x + linear(np.hstack(attended), "attention.output.dense")
    x = norm(x, "encoder.layer.0.attention.output")
    inner = linear(x, "intermediate.dense")
    inner = inner * (1 + np.vectorize(math.erf)(inner / math.sqrt(2))) / 2
    return norm(x + linear(inner, "output.dense"), "encoder.layer.0.output").mean(0)


def test_the_graph_built_from_safetensors_computes_bert(vault, tmp_path):
    folder, tensors = tmp_path / "bert", random_bert()
    write_tokenizer(folder, ["a", "b", "c"])
    save_file(tensors, folder / "model.safetensors")
    config = {"model_type": "bert", "hidden_act": "gelu", "hidden_size": 16}
    config |= {"num_hidden_layers": 1, "num_attention_heads": 2, "layer_norm_eps": 1e-12}
    (folder / "config.json").write_text(json.dumps(config))
    vault.configure(setting(folder))
    assert vault.json("model", "install")["state"] == "ready"
    ours = Encoder(choose(Settings(search=Search(str(folder))), "en").model).encode("c a b a")
    theirs = bert_by_the_book(tensors, [3, 1, 2, 1], heads=2)
    assert ours @ theirs / np.linalg.norm(theirs) > 0.999
