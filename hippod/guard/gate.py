"""The one gate in front of everything that hippod stores or prints."""

import hashlib
from collections.abc import Iterable

from msgspec import Struct

from hippod.guard import barring, injection, private, secrets
from hippod.guard.finding import MASK, Finding, Hit
from hippod.guard.never import NeverList
from hippod.guard.view import View, replace_spans
from hippod.markdown.blocks import Block, Document, Kind, parse, split_lines

_FINGERPRINT_BYTES = 6


class Screened(Struct, frozen=True):
    document: Document  # safe to cache: nothing barred is left in it
    findings: tuple[Finding, ...]
    injections: tuple[int, ...]  # line numbers
    forbidden: tuple[int, ...]  # line numbers of do-not-record matches


class Gate:
    """Judges text by secrets, the do-not-record list, private marks and injections.

    `key` keeps fingerprints from being tried against guesses by someone who lacks it.
    `dismissed` holds the fingerprints of false alarms, which are no findings.
    """

    def __init__(
        self, never: NeverList, key: bytes, dismissed: frozenset[str] = frozenset()
    ) -> None:
        self._never = never
        self._key = hashlib.blake2s(key).digest()  # of the length that keyed BLAKE2 takes
        self._dismissed = dismissed

    def findings(self, text: str) -> list[Finding]:
        """The secrets in a text, in order. They never overlap."""
        return self._findings(View(text))

    def mask(self, text: str) -> str:
        """The text with `MASK` for each secret, and as many lines as before."""
        return _masked(text, self.findings(text))

    def allows(self, text: str) -> bool:
        """Whether hippod may write this text."""
        view = View(text)
        return not (
            self._never.spans(view)
            or private.tagged_lines(view)
            or private.marked_lines(view)
            or injection.lines(view)
            or self._findings(view)
        )

    def censor(self, text: str) -> str:
        """A message or path with `MASK` for each secret and do-not-record match."""
        view = View(text)
        spans = [(finding.start, finding.end) for finding in self._findings(view)]
        return replace_spans(text, spans + [view.source(*s) for s in self._never.spans(view)], MASK)

    def screen(self, text: str) -> Screened:
        """Parse a note, barring the blocks that must stay out of memory."""
        view = View(text)
        findings = tuple(self._findings(view))
        masked = _masked(text, findings)
        verdicts = barring.Verdicts(
            secret={finding.line for finding in findings},
            injection=injection.lines(view),
            forbidden={line for span in self._never.spans(view) for line in view.lines(*span)},
            tagged=private.tagged_lines(view),
            marked=private.marked_lines(view),
        )
        document = parse(masked)
        blocks = document.blocks
        if verdicts:
            blocks = barring.bar(blocks, split_lines(masked), verdicts)
        return Screened(
            Document(blocks, self._allowed_fields(document.front, blocks), document.problem),
            findings,
            tuple(sorted(verdicts.injection)),
            tuple(sorted(verdicts.forbidden)),
        )

    def _findings(self, view: View) -> list[Finding]:
        found = (self._finding(view, hit) for hit in secrets.find(view))
        return [finding for finding in found if finding.fingerprint not in self._dismissed]

    def _finding(self, view: View, hit: Hit) -> Finding:
        start, end = view.source(hit.start, hit.end)
        fingerprint = self._fingerprint(view.plain[hit.start : hit.end])
        return Finding(hit.kind, hit.certainty, start, end, view.line(hit.start), fingerprint)

    def _fingerprint(self, value: str) -> str:
        data = value.encode("utf-8", "surrogatepass")
        return hashlib.blake2s(data, key=self._key, digest_size=_FINGERPRINT_BYTES).hexdigest()

    def _allowed_fields(self, front: dict[str, str], blocks: tuple[Block, ...]) -> dict[str, str]:
        """YAML may unfold or unescape a value into something that no single line showed."""
        if not front:
            return front
        header = [block for block in blocks if block.kind is Kind.FRONT_MATTER]
        shown = "\n".join(block.text for block in header if not block.barred)
        intact = not any(block.barred for block in header)
        return {
            key: value
            for key, value in front.items()
            if (value in shown and key in shown.lower())
            or (intact and self.allows(f"{key}: {value}"))
        }


def _masked(text: str, findings: Iterable[Finding]) -> str:
    return replace_spans(text, [(finding.start, finding.end) for finding in findings], MASK)
