"""A user who asks why something was not remembered finds their own words."""

import pytest

PROMPT = "Always run ruff before you commit. Did the deploy to the canary cluster go through?"


@pytest.fixture
def log(vault):
    path = vault.save("chat", project="shop", requests=f'User said: "{PROMPT}"')
    assert "canary" not in vault.entry("ruff", trust="F1")["text"]
    return path


def test_the_unfiled_half_of_a_prompt_is_found_and_has_no_level(vault, log):
    for question in ("canary", "deploy to the canary cluster before you commit"):
        hits = vault.json("recall", question)["hits"]
        assert [hit["trust"] for hit in hits if PROMPT in hit["text"]] == [None]


def test_the_filed_half_is_shown_once_as_its_entry(vault, log):
    [hit] = vault.json("recall", "ruff")["hits"]
    assert hit["id"] == vault.entry("ruff", trust="F1")["id"]


def test_why_takes_words_and_says_where_unfiled_ones_stand(vault, log):
    assert vault.json("why", "run ruff")["id"] == vault.entry("ruff", trust="F1")["id"]
    missed = vault.run("why", "the canary cluster").err
    assert log.name in missed and "was not filed" in missed
    assert "hippod recall" in vault.run("why", "purple elephants").err
