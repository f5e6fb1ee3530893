import pytest

from hippod.lang.phrases import Phrases
from hippod.lang.words import has_chinese, lowered, tokens


@pytest.mark.parametrize(
    ("phrase", "text", "found"),
    [
        ("big|small| dog", "A dog.", True),
        ("^ dog", "A dog.", False),
        ("dog ;", "A dog, a cat", True),
        ("dog ;", "A dog - a cat", True),
        ("take ... out", "Take the old bins out", True),
        ("take ... out", "Take it, then go out", False),
        ("*allergie", "Nussallergie", True),
        ("never|don't ... push* to| main", "Don’t ever push to main", True),
        ("python 0.0", "Python 3.11", True),
        ("python 0", "Python 3.11", False),
        ("pass", "SMTP_PASS=1", True),
        ("pass", "passed", False),
        ("e-mail", "E mail", True),
        ("过敏", "对海鲜过敏", True),
        ("用 pnpm", "请用pnpm安装", True),
        ("a|b|c|d|e f|g|h|i| j", "E, d j", True),
        ("a|b|c|d|e f|g|h|i| j", "f j", False),
        ("dog", "A hot dog", False),
        ("a * cat", "A grey cat", True),
        ("a * cat", "A, cat", False),
        ("take ~ out", "Take it, then go out", True),
        ("take ~ out", "Take it. Go out", False),
        ("cat !food|toy", "The cat sleeps", True),
        ("cat !food|toy", "Cat food", False),
        ("note :", "Note: rain", True),
        ("note :", "Note, rain", False),
        ("my {pet} sleeps", "My guinea pig sleeps", True),
        ("my {pet} sleeps", "My pig sleeps", False),
    ],
)
def test_phrase_notation(phrase, text, found):
    named = {"pet": ["cat", "guinea pig"]}
    matcher = Phrases({"hit": [phrase], "mask": ["hot dog"]}, mask="mask", named=named)
    assert ("hit" in matcher.find(text)) is found


def test_markup_counts_as_an_edge_or_as_nothing():
    lists = {"hit": ["; feed the cat"]}
    assert Phrases(lists, markup=True).find('He said "feed **the**\ncat"')
    assert not Phrases(lists).find('He said "feed the cat"')


def test_spans_cover_the_longest_phrase_as_it_was_typed():
    text = "İ said: **Don’t  record** that, 别记录"
    matcher = Phrases({"private": ["don't record that|", "别记录 $"]})
    found = [text[start:end] for _, (start, end) in matcher.spans(text)]
    assert found == ["Don’t  record** that", "别记录"]


def test_tokens_keep_identifiers_whole():
    text = "Anna's C++ .env --force user_id 3.10, 10:30 用pnpm装"
    expected = "Anna 's C++ .env --force user_id 3.10 , 10:30 用 pnpm 装"
    assert tokens(text) == expected.split()


def test_chinese_is_told_from_other_scripts():
    assert all(map(has_chinese, ["用 pnpm", "𠮷", "㐀"]))
    assert not any(map(has_chinese, ["Größe", "，", "😀", ""]))


def test_lowered_text_keeps_its_length():
    assert lowered("İ’M\xa0ẞ") == "i'm ß"
