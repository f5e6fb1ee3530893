"""The one gate in front of everything that hippod stores or prints."""

import hashlib

from msgspec import Struct

from hippod.guard import secrets
from hippod.guard.finding import MASK, Finding
from hippod.guard.never import NeverList
from hippod.guard.view import View, replace_spans
from hippod.markdown.blocks import Document, parse


class Screened(Struct, frozen=True):
    document: Document
    findings: tuple[Finding, ...]
    injections: tuple[int, ...]
    forbidden: tuple[int, ...]


class Gate:
    def __init__(
        self, never: NeverList, key: bytes, dismissed: frozenset[str] = frozenset()
    ) -> None:
        self._never = never
        self._key = hashlib.blake2s(key).digest()
        self._dismissed = dismissed

    def findings(self, text: str) -> list[Finding]:
        view = View(text)
        found = []
        for hit in secrets.find(view):
            value = view.plain[hit.start : hit.end].encode("utf-8", "surrogatepass")
            mark = hashlib.blake2s(value, key=self._key, digest_size=6).hexdigest()
            span = view.source(hit.start, hit.end)
            found.append(Finding(hit.kind, hit.certainty, *span, view.line(hit.start), mark))
        return [finding for finding in found if finding.fingerprint not in self._dismissed]

    def mask(self, text: str) -> str:
        return replace_spans(text, [(f.start, f.end) for f in self.findings(text)], MASK)

    def allows(self, text: str) -> bool:
        return not self.findings(text) and not self._never.matches(text)

    def censor(self, text: str) -> str:
        view = View(self.mask(text))
        return replace_spans(view.text, [view.source(*s) for s in self._never.spans(view)], MASK)

    def screen(self, text: str) -> Screened:
        return Screened(parse(self.mask(text)), tuple(self.findings(text)), (), ())
