import pytest

from hippod.base.model import Trust
from hippod.markdown.blocks import parse
from hippod.markdown.entries import split_levels
from hippod.markdown.inline import without_markup
from hippod.markdown.outline import Caption, nest


def holders(text, *caption_of):
    nodes = nest(parse(text).blocks, *caption_of)
    return {node.block.text: node.parent and node.parent.block.text for node in nodes}


def test_headings_hold_sections_and_items_what_is_indented():
    text = "# A\n## B\n- c\n  - d\n\n  e\n\nf\n## G\n| h |\n|---|\n| i |\n"
    assert holders(text) == {
        "A": None,
        "B": "A",
        "c": "B",
        "d": "c",
        "e": "c",
        "f": "B",
        "G": "A",
        "| h |": "G",
        "| i |": "| h |",
    }
    assert [node.end for node in nest(parse(text).blocks)][:3] == [9, 6, 5]


def test_a_lead_in_holds_one_list_and_a_title_all_up_to_the_next():
    def caption_of(block):
        return {"T": Caption.TITLE, "L": Caption.LEAD_IN}.get(block.text[0])

    found = holders("T1\n\nL\n- a\n- b\n\nProse\n\nT2\n- c\n", caption_of)
    assert found == {
        "T1": None,
        "L": "T1",
        "a": "L",
        "b": "L",
        "Prose": "T1",
        "T2": None,
        "c": "T2",
    }


def test_a_key_of_the_front_matter_holds_its_values():
    found = holders("---\ntags:\n- a\ntitle: b\n---\n")
    assert (found["- a"], found["title: b"]) == ("tags:", None)


def test_markup_goes_and_code_stays():
    assert without_markup("**a** _b_ [c](http://d) `**e**` f_g_h") == "a b c `**e**` f_g_h"


@pytest.mark.parametrize("line", ["[F1] Likes tea", "F1: Likes tea", "Likes tea (F1, user)"])
def test_a_level_is_split_off(line):
    text, levels = split_levels(line)
    assert (text.strip(), levels) == ("Likes tea", {Trust.F1})
