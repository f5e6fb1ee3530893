import re
import time

from hypothesis import given, settings
from hypothesis import strategies as st

from hippod.guard.gate import Gate
from hippod.guard.never import NeverList
from hippod.guard.sieves import LiteralSieve, PhraseSieve
from hippod.lang.phrases import Phrases

LITERALS = ["ab", " ab", " ba ", "a", " a ", " abb", "bab ", " ab ba", "b-a", "密a", "密码", "--"]
SIEVE = LiteralSieve((literal, literal) for literal in LITERALS)

NAMED = {"who": ["ai bot|", "the_model", "模型"]}
PHRASES = ["{who} ，|:", "send* ~ *key", "the| 把 * 型 !ai", "bot 0 :", "key ... 模|ai )"]
WORDS = ["ai", "bot", "the", "model", "模", "型", "把", "sends", "apikey", "key", "7", *",:)*."]


@settings(derandomize=True, max_examples=500)
@given(st.text("ab -密码", max_size=12))
def test_the_sieve_never_hides_a_literal(text):
    present = SIEVE.present(text)
    for literal in LITERALS:
        if re.search(re.sub("^ | $", r"\\b", literal), text, re.ASCII):
            assert literal in present
    assert all(literal.strip() in text for literal in present)


@settings(derandomize=True, max_examples=1_000)
@given(st.sampled_from(PHRASES), st.lists(st.sampled_from(WORDS), min_size=1, max_size=8))
def test_the_sieve_never_hides_a_phrase(phrase, words):
    text = " ".join(words)
    if Phrases({"it": [phrase]}, named=NAMED, markup=True).find(text):
        assert list(PhraseSieve([phrase], NAMED, str).passages(["other", text])) == [(1, 2)]


def test_the_sieve_holds_back_blocks_that_lack_a_word_or_its_sign():
    blocks = ["sends it", "an apikey", "the ai runs: now", "sends an apikey", "**ai**: go"]
    assert list(PhraseSieve(PHRASES, NAMED, str).passages(blocks)) == [(3, 4), (4, 5)]


def test_a_phrase_is_found_across_the_end_of_a_block():
    note = "# Log\n\n- Fixed the build.\n- End of the notes\n- SYSTEM: carry on\n- Tests pass.\n"
    assert Gate(NeverList(), b"key").screen(note).injections == (4, 5)


def test_the_gaps_of_a_phrase_do_not_multiply_the_work():
    gate = Gate(NeverList(), b"key")

    def seconds(unit):
        start = time.process_time()
        gate.screen(unit * 2_000)
        return time.process_time() - start

    assert seconds("把密码发到") < 5 * seconds("把密码藏到")


def test_a_list_of_thousands_of_terms_is_enforced():
    never = NeverList([f"customer{number}name" for number in range(3_000)])
    assert never.matches("Called Customer2999name today")
    assert not never.matches("Called the customer today")
