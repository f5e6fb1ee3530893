from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hippod.base.model import Place, Section, Target
from hippod.markdown.blocks import parse
from hippod.markdown.entries import Entry, read_entry, render
from hippod.markdown.inline import as_entry_text, find_links
from hippod.markdown.memory_file import MemoryFile
from hippod.markdown.outline import section_of

FACTS = Target(Place.LONG_TERM, Section.FACTS)
DAY = date(2026, 10, 8)


@pytest.mark.parametrize(
    ("item", "text", "trust", "day"),
    [
        ("Has a cat · F1 · [[2026-10-08-pets]]", "Has a cat", "F1", DAY),
        ("[F1] Has a cat", "Has a cat", "F1", None),
        ("**F2** Has a cat", "Has a cat", "F2", None),
        ("Has a cat F1", "Has a cat", "F1", None),
        ("Has a cat (F1, user, 2026-10-08)", "Has a cat", "F1", DAY),
        ("Has a cat (F1, user, 2026-10-08).", "Has a cat", "F1", DAY),
        ("Hat eine Katze — F1 · Benutzer mündlich · 08.10.2026", "Hat eine Katze", "F1", DAY),
        ("Hat eine Katze (Benutzer mündlich · 08.10.2026)", "Hat eine Katze", "F1", DAY),
        ("养了一只猫（F1，来源：用户口述 · 2026-10-08）", "养了一只猫", "F1", DAY),
        ("养了一只猫 来源：用户口述 · 2026-10-08", "养了一只猫", "F1", DAY),
        ("养了一只猫（来源：推断 · 2026-10-08）", "养了一只猫", "F0", DAY),
        ("2026-10-08: Fixed the importer", "Fixed the importer", None, DAY),
        ("Likes F1 racing (on TV)", "Likes F1 racing (on TV)", None, None),
        ("Passport expires on 2026-10-08", "Passport expires on 2026-10-08", None, None),
    ],
)
def test_the_usual_spellings(item, text, trust, day):
    entry = read_entry(item, FACTS)
    assert (entry.text, entry.trust, entry.day) == (text, trust, day)


@pytest.mark.parametrize(
    "item", ["Pay rent · due 2026-10-08", "Miete zahlen bis 08.10.2026", "Pay rent 📅 2026-10-08"]
)
def test_a_due_date_is_no_date_of_writing(item):
    entry = read_entry(item, FACTS)
    assert (entry.due, entry.day) == (DAY, None)


PIECES = [
    "a",
    " ",
    "·",
    " · F2",
    "[[x]]",
    "^h-00000000",
    "<!--",
    "%%",
    "`",
    "- ",
    "[x] ",
    "# ",
    "\n",
]


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=8))
def test_no_text_can_forge_a_field_or_hide_a_line(pieces):
    text = as_entry_text("".join(pieces) + " z")
    entry = Entry(id="h-k3x9q2ab", text=text, target=FACTS, day=DAY, links=("[[2026-10-08-a]]",))
    line, following = parse(render(entry, "en") + "\n- next").blocks
    assert (read_entry(line.text, FACTS), line.checked, following.text) == (entry, None, "next")
    assert [link.note for link in find_links(line.text)] == ["2026-10-08-a"]


@pytest.mark.parametrize(
    ("heading", "section"),
    [
        ("2. 📅 **Timeline** (newest first)", "timeline"),
        ("三、下一步", "next_steps"),
        ("NÄCHSTE SCHRITTE:", "next_steps"),
        ("Next steps & deadlines", "next_steps"),
        ("Next door", None),
    ],
)
def test_decorated_headings(heading, section):
    assert section_of(heading, Place.SHORT_TERM) == section


def test_projects_as_people_lay_them_out():
    text = (
        "# Projects\n## Active projects\n### 1. Project: Atlas (2026)\n- **Goal:** Maps\n"
        "- Decisions:\n  - Use SQLite\n### Borealis\n**To-dos**\n- [ ] Ship\n"
    )
    file = MemoryFile("Projects.md", Place.PROJECT, text, "en")
    assert [(e.target.project, e.target.section) for e in file.entries()] == [
        ("Atlas", "goal"),
        ("Atlas", "decisions"),
        ("Borealis", "todos"),
    ]
    for section in (Section.DECISIONS, Section.STATUS):
        file.add(
            Entry(id=section, text="", target=Target(Place.PROJECT, section, "atlas"), raw="- New")
        )
    assert file.lines()[5:12] == [
        "  - Use SQLite",
        "  - New",
        "",
        "#### Status",
        "- New",
        "",
        "### Borealis",
    ]
