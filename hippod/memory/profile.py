"""Read what the profile says about hippod's own behaviour, and keep its do-not-record list.

The list must never fail open. So each device remembers the rules that it saw last. A rule that
goes from a list that is still there is lifted. Rules that go together with the list are held:
they stay in force until they are back in the list, or the user lets them go in the review.
"""

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from datetime import tzinfo
from functools import lru_cache
from pathlib import Path

import msgspec
from msgspec import Struct

from hippod.base import storage
from hippod.base.errors import FileError
from hippod.base.model import Place, Problem, Section
from hippod.cache.files import barred_any_in
from hippod.lang.locale import find_zone
from hippod.lang.text import bare
from hippod.markdown.blocks import Kind, cells, parse, split_lines
from hippod.markdown.entries import is_placeholder
from hippod.markdown.outline import Placed, heading_text, outline
from hippod.vault import receipts
from hippod.vault.devices import fingerprint_key, read_label
from hippod.vault.layout import Layout
from hippod.vault.reader import read_bytes, readings

KEPT_LIST_FILE = "do-not-record.json"
_WRITTEN_RULES = (Kind.ITEM, Kind.PARAGRAPH, Kind.ROW, Kind.CONFLICT, Kind.CODE)
_CODE_FENCES = ("```", "~~~")
_FENCES = (*_CODE_FENCES, "<<<<<<<", "=======", ">>>>>>>")
_NONCE_BYTES = 16


class Profile(Struct, frozen=True):
    """This is what the profile says now."""

    listed: tuple[str, ...] = ()  # the do-not-record list, as written
    zone: tzinfo | None = None
    has_list: bool = False  # whether the list's heading is there, with or without rules
    is_torn: bool = False  # it holds zero bytes, so part of it may be missing
    other_lines: frozenset[str] = frozenset()


class KeptList(Struct, frozen=True):
    """This is what a device remembers of the do-not-record list."""

    listed: tuple[str, ...] = ()
    held: tuple[str, ...] = ()  # gone without the user's word, and still in force
    loss: str = ""  # tells the review's question on one loss from that on the next

    @property
    def rules(self) -> tuple[str, ...]:
        """Return every rule that is in force."""
        return self.listed + self.held


def read_profile(layout: Layout, size_limit: int) -> Profile:
    """Read the profile. Raises FileError if that fails, since nothing may be recorded then."""
    name = layout.places[Place.PROFILE]
    try:
        data = read_bytes(layout.locate(name), name, size_limit) or b""
    except FileError as error:
        cause = f"{error.message} It holds the do-not-record list."
        raise FileError(name, cause, "Nothing is filed or searched until then.") from None
    if not _parsed(data).has_list:
        with suppress(FileError):  # an editor may be halfway through a save
            data = read_bytes(layout.locate(name), name, size_limit, settled=True) or b""
    return _parsed(data)


def follow_list(kept: KeptList, profile: Profile) -> KeptList:
    """Work out the rules in force from those that were, and from what the profile says now."""
    gone = [rule for rule in kept.listed if rule not in profile.listed]
    if profile.has_list and not profile.is_torn:
        # A rule that still stands in the file was not removed: a heading has cut it off.
        gone = [rule for rule in gone if rule in profile.other_lines]
    held = _not_among((*kept.held, *gone), profile.listed)
    if not held:
        return KeptList(profile.listed)
    is_new_loss = not set(held) <= set(kept.held)
    return KeptList(profile.listed, held, os.urandom(4).hex() if is_new_loss else kept.loss)


def load_kept_list(state: Path) -> KeptList | None:
    """Return the list as this device saw it last, or None if that is not known."""
    sealed = storage.load(state / KEPT_LIST_FILE, bytes)
    if not sealed:
        return None
    try:
        opened = _scrambled(sealed[_NONCE_BYTES:], sealed[:_NONCE_BYTES])
        return msgspec.json.decode(opened, type=KeptList)
    except (msgspec.DecodeError, UnicodeError):
        return None


def save_kept_list(state: Path, kept: KeptList) -> None:
    """Store the list so that no search of the disk, and no copy without the key, shows a term."""
    nonce = os.urandom(_NONCE_BYTES)
    storage.save(state / KEPT_LIST_FILE, nonce + _scrambled(msgspec.json.encode(kept), nonce))


def held_list_problem(layout: Layout, kept: KeptList) -> Problem:
    """Describe a list that has gone and is still in force, without quoting it."""
    cause = (
        f"The do-not-record list is no longer under the heading “{_heading(layout)}”, or only "
        f"in part. Its missing rules ({len(kept.held)}) stay in force."
    )
    remedy = "Put them back, or run `hippod review` and tick whether they come back or go."
    return Problem(layout.places[Place.PROFILE], f"{cause} {remedy}")


def require_known_list(profile: Profile, layout: Layout, cache_file: Path) -> None:
    """Raise FileError if the list has gone, for a device that does not remember what it held."""
    is_readable = profile.has_list and not profile.is_torn
    if is_readable or profile.listed or not _may_have_had_list(layout, cache_file):
        return
    cause = (
        "It has no do-not-record list, and this device cannot tell what an earlier one barred. "
        "Nothing is filed or searched until it is back."
    )
    remedy = (
        f"Restore the file, or add the heading `## {_heading(layout)}` with the terms below it; "
        "with none, nothing is barred."
    )
    raise FileError(layout.places[Place.PROFILE], cause, remedy)


def list_lines(text: str, held: Iterable[str]) -> set[int]:
    """Return the numbers of a profile's lines that are rules, also under another heading."""
    numbers: set[int] = set()
    for item in _placed(text):
        if item.target.section is Section.DO_NOT_RECORD or _rule(item) in held:
            numbers.update(range(item.block.line, item.block.end + 1))
    return numbers


def _may_have_had_list(layout: Layout, cache_file: Path) -> bool:
    if label := read_label(layout):
        return label.has_list
    # The first release left no label, but a list matches itself, and its cache shows that.
    barred = barred_any_in(cache_file, layout.places[Place.PROFILE])
    if barred is None:
        return layout.locate(f"{layout.own}/{receipts.FILE_NAME}").exists()
    return barred


@lru_cache(maxsize=1)  # it is read before every action, and seldom changes
def _parsed(data: bytes) -> Profile:
    texts = [note.text for note in readings(data)]
    is_torn = bool(data) and not texts
    if is_torn:
        data = data.replace(b"\0", b"")
        texts = [note.text for note in readings(data)]
    if b"\0" not in data:
        # One stray byte makes a UTF-8 file read as a code page, which would respell its terms.
        texts.append(data.decode("utf-8-sig", "replace"))
    placed = [item for text in dict.fromkeys(texts) for item in _placed(text)]
    in_list = [item for item in placed if item.target.section is Section.DO_NOT_RECORD]
    rules = [rule for rule in map(_rule, in_list) if not is_placeholder(rule)]
    has_other_reading = len(set(texts)) > 1  # which spells the term without a stray byte
    listed = [rule for rule in rules if not (has_other_reading and "\ufffd" in rule)]
    zones = (find_zone(item.value) for item in placed if item.target.section is Section.TIME_ZONE)
    return Profile(
        tuple(dict.fromkeys(listed)),
        next(filter(None, zones), None),
        bool(in_list),
        is_torn,
        frozenset(map(_rule, placed)).difference(rules),
    )


def _placed(text: str) -> list[Placed]:
    """Outline a profile. One that an agent has wrapped in a code fence is read without it."""
    placed = list(outline(parse(text).blocks, Place.PROFILE))
    if any(item.target.section is Section.DO_NOT_RECORD for item in placed):
        return placed
    lines = ("" if line.lstrip().startswith(_CODE_FENCES) else line for line in split_lines(text))
    return list(outline(parse("\n".join(lines)).blocks, Place.PROFILE))


def _rule(item: Placed) -> str:
    """Return the rule that a block would be in the list, or an empty string."""
    kind, text = item.block.kind, item.value
    if text.startswith(_FENCES) or kind not in _WRITTEN_RULES:
        return ""
    if kind is Kind.ROW and not item.level:
        return next((cell for cell in cells(text) if not cell.isdecimal()), "")
    return text.removeprefix("- ")


def _not_among(rules: tuple[str, ...], listed: tuple[str, ...]) -> tuple[str, ...]:
    """Leave out the rules that are listed, be it in another case or without their date."""
    if not rules:
        return ()
    from hippod.guard.never import without_provenance  # a search needs no guard otherwise

    known = {bare(without_provenance(rule)) for rule in listed}
    return tuple(r for r in dict.fromkeys(rules) if bare(without_provenance(r)) not in known)


def _scrambled(data: bytes, nonce: bytes) -> bytes:
    """Combine data with a stream made from the user's key. Doing it twice gives the data back."""
    stream = hashlib.shake_256(fingerprint_key() + nonce).digest(len(data))
    return (int.from_bytes(data) ^ int.from_bytes(stream)).to_bytes(len(data))


def _heading(layout: Layout) -> str:
    return heading_text(Place.PROFILE, Section.DO_NOT_RECORD, layout.language)
