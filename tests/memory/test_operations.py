"""The one place that applies operations checks them, and applies a group whole or not at all."""

from datetime import date
from functools import partial

import pytest
from msgspec.structs import replace

from hippod.base.errors import RefusedError
from hippod.base.model import Edit, Place, Section, Target, Trust
from hippod.memory.draft import drafting
from hippod.memory.operations import Erase, Merge, Move, Replace, Retire, Reword, Rewrite, SetLevel
from hippod.memory.workspace import Options
from hippod.vault.receipts import Reason
from tests.support import made_up_key, snapshot


@pytest.fixture
def change(vault):
    """Run a function on a draft with one line of hippod's and one of a person's, and save it."""
    vault.add_by_hand("long_term", "Tools", "- Uses Helix")
    vault.save("chat", findings="The user lives in Leipzig.")
    ws = Options(str(vault.root), today=date.fromisoformat(vault.today)).open()
    ours, theirs = vault.entry("lives in")["id"], vault.entry("Helix")["id"]

    def run(function):
        def in_a_draft():
            with drafting(ws) as draft:
                function(draft, draft.get(ours), draft.get(theirs))
                draft.save("test")
                return draft.problems

        return ws.run(in_a_draft)

    yield run
    ws.close()


ON_THEIR_LINE = [
    lambda ours, theirs: Retire(theirs.id, Reason.EXPIRED),
    lambda ours, theirs: Replace(theirs.id, by=ours.id),
    lambda ours, theirs: Merge(ours.id, theirs.id),
    lambda ours, theirs: Move(theirs.id, Target(Place.SHORT_TERM, Section.TO_CONFIRM)),
    lambda ours, theirs: SetLevel(theirs.id, Trust.F1),
    lambda ours, theirs: Reword(replace(theirs, text="Uses Vim")),
    lambda ours, theirs: Erase(theirs.id),
]


@pytest.mark.parametrize("operation", ON_THEIR_LINE)
def test_someone_elses_line_changes_only_on_the_users_word(vault, change, operation):
    before = snapshot(vault.root)
    [problem] = change(lambda draft, *lines: draft.apply_each([operation(*lines)]))
    assert "Someone else wrote" in problem.message and snapshot(vault.root) == before
    change(lambda draft, *lines: draft.apply([operation(*lines)], by_user=True))
    assert "- Uses Helix\n" not in vault.text("long_term")


def test_a_group_with_one_refused_operation_leaves_no_trace(vault, change):
    def retire_and_leak(draft, ours, theirs):
        leak = Reword(replace(theirs, text=f"The key is {made_up_key()}"))
        with pytest.raises(RefusedError, match="may not copy"):
            draft.apply([Retire(ours.id, Reason.ASKED), leak], by_user=True)
        assert draft.owns(draft.get(ours.id))

    before = snapshot(vault.root)
    change(retire_and_leak)
    assert snapshot(vault.root) == before


def test_a_file_is_rewritten_only_on_the_users_word(vault, change):
    def rewrite(draft, _ours, theirs, **word):
        before = draft.notes.lines(theirs.path)
        after = [line.replace("Helix", "Kakoune") for line in before]
        draft.apply([Rewrite(Edit(theirs.path, before, after))], **word)

    with pytest.raises(RefusedError):
        change(rewrite)
    assert "Helix" in vault.text("long_term")
    change(partial(rewrite, by_user=True))
    assert "Uses Kakoune" in vault.text("long_term")


def test_a_memory_file_cannot_be_changed_as_if_it_were_a_note(vault, change):
    with pytest.raises(ValueError, match="only an operation"):
        change(lambda draft, _ours, theirs: draft.notes.set(theirs.path, ["# Emptied"]))
    assert "Helix" in vault.text("long_term")
