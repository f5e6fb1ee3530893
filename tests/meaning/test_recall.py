"""Search by meaning without a daemon."""

import sqlite3
from contextlib import closing
from datetime import date

import pytest

from hippod.agents.mcp_server import McpTools
from hippod.memory.sources import recalls
from hippod.memory.workspace import Options
from tests.support import files_holding, made_up_key
from tests.tiny_model import TOPICS, setting, tiny_model

QUESTION = "Where should we eat tonight?"


@pytest.fixture
def model(vault, tmp_path):
    folder = tiny_model(tmp_path / "model")
    vault.configure(setting(folder))
    return folder


def texts(vault, *arguments):
    return [hit["text"] for hit in vault.json("recall", *arguments)["hits"]]


def stored(vault):
    """The serial of each stored vector, by its line."""
    with closing(sqlite3.connect(vault.folders.cache / "cache.sqlite")) as db:
        query = "SELECT text, serial FROM vectors LEFT JOIN passages ON id = passage"
        return dict(db.execute(query))


def test_a_line_is_found_without_a_shared_word_and_only_with_a_model(vault, tmp_path):
    vault.write_log("chat", notes=["No seafood for me", "The labrador is called Bruno"])
    assert texts(vault, QUESTION) == []
    vault.configure(setting(tiny_model(tmp_path / "model")))
    assert texts(vault, QUESTION) == ["No seafood for me"]


def test_a_number_is_found_only_as_it_is_written(vault, model):
    lines = ["Staging listens on 5433 since the move to the new host", "Port ports port 5432"]
    vault.write_log("chat", notes=lines)
    assert texts(vault, "5433") == lines[:1]
    assert texts(vault, "what is on port 5433?")[0] == lines[0]


def test_filters_hold_for_what_is_found_by_meaning(vault, model):
    vault.write_log("2026-09-01-old", notes="No seafood for me")
    vault.write_log("new", notes="Shrimp were fine", project="atlas")
    assert texts(vault, QUESTION, "--since", "2026-10-01") == ["Shrimp were fine"]
    assert texts(vault, QUESTION, "--until", "2026-09-30") == ["No seafood for me"]
    assert texts(vault, QUESTION, "--project", "atlas") == ["Shrimp were fine"]


def test_sync_makes_the_vectors_and_a_deleted_line_loses_its_own(vault, model):
    vault.save("chat", notes=["No seafood for me", "Walked the dog"])
    assert vault.json("status")["model"]["waiting"] == 0 and "Walked the dog" in stored(vault)
    vault.save("chat", notes=["Walked the dog"])
    assert None not in stored(vault) and texts(vault, QUESTION) == []


def test_what_the_guard_bars_gets_no_vector(vault, model):
    vault.save(
        "chat", notes=["<private>No seafood for me</private>", f"The key is {made_up_key()}"]
    )
    assert not any("seafood" in text or made_up_key() in text for text in stored(vault))
    assert texts(vault, QUESTION) == []


@pytest.mark.parametrize("how", ["purge", "private"])
def test_a_vector_goes_with_its_line(vault, model, how):
    vault.save("chat", notes=["No seafood for me", "Walked the dog"])
    with closing(sqlite3.connect(vault.folders.cache / "cache.sqlite")) as db:
        query = "SELECT vector FROM vectors WHERE serial = ?"
        [(vector,)] = db.execute(query, (stored(vault)["No seafood for me"],))
    if how == "purge":
        vault.json("purge", "seafood", "--yes")
    else:
        vault.save("chat", notes=["<private>No seafood for me</private>", "Walked the dog"])
    assert texts(vault, QUESTION) == [] and not files_holding("seafood", vault.folders.cache)
    assert not any(vector in file.read_bytes() for file in vault.folders.cache.iterdir())


def test_another_model_makes_all_vectors_anew(vault, model):
    vault.save("chat", notes=["No seafood for me", "Walked the dog"])
    tiny_model(model, ["eat dog", *[topic.replace("dog", "x") for topic in TOPICS[1:]]])
    assert texts(vault, QUESTION) == ["Walked the dog"]


@pytest.mark.parametrize("file", ["model.onnx", "tokenizer.json"])
@pytest.mark.parametrize("harm", ["cut", "gone"])
def test_a_broken_model_is_named_and_keywords_still_work(vault, model, file, harm):
    vault.save("chat", notes="No seafood for me")
    (model / file).write_bytes((model / file).read_bytes()[:50])
    if harm == "gone":
        (model / file).unlink()
    result = vault.run("recall", "seafood")
    assert result.code == 0 and "No seafood" in result.out and str(model) in result.err
    status = vault.json("status")
    assert not status["model"]["installed"] and str(model) in status["problems"][-1]["message"]


def test_a_recall_is_counted_on_this_device_and_is_no_source(vault, model):
    vault.json("remember", "I never eat seafood", "--confirmed")
    before = vault.entry("seafood")
    assert texts(vault, "Which restaurant for dinner?")[0] == before["text"]
    assert recalls(Options(str(vault.root)).open()).days[before["id"]] == 1
    vault.json("sync")
    assert vault.entry("seafood") == before


def test_remember_names_a_neighbour_in_meaning_and_leaves_it_alone(vault, model, monkeypatch):
    monkeypatch.chdir(vault.root)
    vault.add_by_hand("long_term", "Stable facts", "- Owns a labrador", "- Speaks Polish")
    options = Options(str(vault.root), today=date.fromisoformat(vault.today))
    answer = McpTools(options).remember("Got a puppy", confirmed=True, kind="fact")
    assert [entry["text"] for entry in answer["nearest"]] == ["Owns a labrador"]
    vault.review()
    assert vault.entry("labrador") and vault.entry("puppy")
