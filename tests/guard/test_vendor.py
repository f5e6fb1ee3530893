import sys
import uuid
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest
from platformdirs import user_cache_path

from benchmarks.leak_corpus import ALNUM, HEX, vendor_tokens
from hippod.guard import vendor
from hippod.guard.finding import MASK, Certainty
from hippod.guard.gate import Gate


def rare_token(seed: int) -> str:
    """In a format that only the vendor rules know."""
    return "dop_v1_" + "".join(Random(seed).choices(HEX, k=64))


def test_vendor_rules_find_rarer_tokens_against_chinese_from_many_threads(gate: Gate) -> None:
    texts = [f"用户给了{rare_token(seed)}，先用着" for seed in range(8)]
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(gate.mask, texts)) == {f"用户给了{MASK}，先用着"}
    assert gate.findings(texts[0])[0].certainty is Certainty.CERTAIN
    assert "kingfisher_sdk" not in sys.modules


def test_a_random_string_that_no_rule_knows_is_no_finding(gate: Gate) -> None:
    assert gate.findings("Request req_" + "".join(Random(1).choices(ALNUM, k=24))) == []


def test_warming_fills_the_cache_folder() -> None:
    vendor.warm()
    assert any((user_cache_path("hippod") / "vendor-rules").iterdir())


def test_without_the_child_a_candidate_is_a_likely_finding(
    gate: Gate, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(sys, "executable", "/nonexistent/python")
    (finding,) = gate.findings(f"Pasted {rare_token(1)}")
    assert (finding.kind, finding.certainty) == ("token", Certainty.LIKELY)


def test_ordinary_identifiers_and_common_tokens_start_no_child(
    gate: Gate, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(vendor, "scan", lambda _: pytest.fail("the vendor rules were asked"))
    digest = "".join(Random(1).choices(HEX, k=40))
    text = f"commit {digest}, run {uuid.UUID(digest[:32])}, parseHTTP2SettingsFrameV3, a-slug-2026"
    assert gate.findings(text) == []
    assert all(gate.findings(token) for token in vendor_tokens(Random(1)).values())
