from collections import Counter

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from hippod.markdown.blocks import split_lines
from hippod.markdown.patch import apply, diff

seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)
VOCABULARY = [
    "",
    "",
    " ",
    "# A",
    "## B",
    "- a",
    "- b",
    "  - c",
    "- x ^h-aaaaaaaa",
    "- y ^h-aaaaaaaa",
]
files = st.lists(st.sampled_from([*VOCABULARY, "- 茶\x0c\u2028ü"]), max_size=12)
places = st.lists(st.integers(0, 12), min_size=1, max_size=4)


def text(lines, end="\n"):
    return "".join(line + end for line in lines)


def with_lines(lines, name, indexes):
    lines = list(lines)
    for number, index in enumerate(indexes):
        lines.insert(index, f"- {name} {number}")
    return lines


def worded(lines):
    return Counter(line for line in lines if line.strip())


@seeded
@given(files, files, st.sampled_from(["\n", "\r\n", "\r"]))
def test_a_patch_gives_exactly_the_new_version_in_the_files_line_ends(before, after, end):
    assert apply(text(before, end), diff(before, after)) == text(after, end if before else "\n")


@seeded
@given(files, files)
@example(["- a"], ["- a", ""])
def test_a_second_application_changes_nothing(before, after):
    again = split_lines(apply(text(after), diff(before, after)))
    only_reorders = sorted(before) == sorted(after)
    assert worded(again) == worded(after) if only_reorders else again == after


@seeded
@given(files, files, places)
def test_lines_that_others_added_survive_once_and_in_order(before, after, indexes):
    edited = with_lines(before, "theirs", indexes)
    merged = split_lines(apply(text(edited), diff(before, after)))
    assert [x for x in merged if "theirs" in x] == [x for x in edited if "theirs" in x]
    assert worded(x for x in merged if "theirs" not in x) == worded(after)


@seeded
@given(places, places, st.integers(0, 3), st.randoms(use_true_random=False))
def test_a_line_that_someone_deleted_is_not_brought_back(old, new, victim, chance):
    before = with_lines([], "old", old)
    after = with_lines(chance.sample(before, len(before)), "new", new)
    deleted = before[victim % len(before)]
    edited = [line for line in before if line != deleted]
    merged = split_lines(apply(text(edited), diff(before, after)))
    assert worded(merged) == worded(line for line in after if line != deleted)


@seeded
@given(st.lists(st.sampled_from(["\n", "\r\n"]), max_size=8), places)
def test_untouched_lines_keep_their_own_ends_and_the_last_its_lack_of_one(ends, indexes):
    original = "".join(f"- old {n}{end}" for n, end in enumerate(ends)) + "- last"
    before = split_lines(original)
    after = [*with_lines(before[:-1], "new", indexes), "- last"]
    patched = apply(original, diff(before, after))
    assert "".join(x for x in patched.splitlines(True) if "new" not in x) == original


@pytest.mark.parametrize(
    ("edited", "merged"),
    [
        ("# Z|- z|# A|- a|# B", "# Z|- z|# A|- a|- new|# B"),
        ("# Z|# A|- a|  - nested|# B", "# Z|# A|- a|  - nested|- new|# B"),
        ("# B|# A|# C", "# B|# A|- new|# C"),
    ],
)
def test_a_new_line_follows_its_neighbour_or_else_its_heading(edited, merged):
    changes = diff(["# A", "- a", "# B"], ["# A", "- a", "- new", "# B"])
    assert apply(text(edited.split("|")), changes) == text(merged.split("|"))


def test_a_change_to_an_entry_is_dropped_if_someone_has_edited_the_entry():
    changes = diff(["- tea ^h-aaaaaaaa"], ["- green tea ^h-aaaaaaaa"])
    assert apply("- coffee ^h-aaaaaaaa\n", changes) == "- coffee ^h-aaaaaaaa\n"
