import pytest

from hippod.markdown.blocks import Kind, cells, parse


def shapes(text):
    return [(block.kind, block.text) for block in parse(text).blocks]


def test_list_items_know_their_depth_box_and_lines():
    blocks = parse("1) one\n\t- [x] two\n      goes on\n2、三\n").blocks
    assert [(b.text, b.depth, b.checked, b.line, b.end) for b in blocks] == [
        ("one", 0, None, 1, 1),
        ("two goes on", 1, True, 2, 3),
        ("三", 0, None, 4, 4),
    ]


def test_a_document_inside_a_fence_is_code():
    assert {kind for kind, _ in shapes("````md\n# Fake\n```\n- item\n````\n")} == {Kind.CODE}


def test_comments_are_apart_from_the_text_but_not_in_code_spans():
    assert shapes("- a <!-- b\nc --> `<!-- d -->`\n%%e%%") == [
        (Kind.COMMENT, "b"),
        (Kind.ITEM, "a"),
        (Kind.COMMENT, "c"),
        (Kind.PARAGRAPH, "`<!-- d -->`"),
        (Kind.COMMENT, "e"),
    ]


def test_wrapped_prose_is_joined_and_label_lines_are_not():
    text = "It was\nwrapped.\n**Date:** today\n**Status:** done\n---\n"
    assert [text for _, text in shapes(text)] == [
        "It was wrapped.",
        "**Date:** today",
        "**Status:** done",
    ]


def test_tables():
    assert [kind for kind, _ in shapes("a | b\n--|--\n1 | 2\n")] == [Kind.TABLE_HEAD, Kind.ROW]
    assert cells("| [[a|b]] | `c|d` | e\\|f |") == ["[[a|b]]", "`c|d`", "e\\|f"]


def test_front_matter_stays_as_typed():
    front = parse("---\nProject: [[Atlas]]\nzip: 01234\non: no\n---\n").front
    assert front == {"project": "Atlas", "zip": "01234", "on": "no"}


def test_text_between_two_rules_is_body():
    assert shapes("---\nKeep me.\n\n---\n") == [(Kind.PARAGRAPH, "Keep me.")]


@pytest.mark.parametrize(
    "header", ["a: b: c", "a: &x [1]\nb: *x", "a: " + "[" * 30_000, "a: " + "x " * 40_000]
)
def test_broken_or_hostile_front_matter_is_named_and_the_body_read(header):
    document = parse(f"---\n{header}\n---\n- item\n")
    assert "front matter" in document.problem
    assert document.blocks[-1].text == "item"
