"""Judge every text before hippod stores or prints it.

The detectors judge lines. The gate turns that into verdicts on blocks, and on what they hold.
"""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from hippod.base.model import HIPPOD_ID
from hippod.guard import secrets, wording
from hippod.guard.finding import MASK, Finding, Sighting
from hippod.guard.never import NeverList
from hippod.guard.view import View, replace_spans
from hippod.guard.wording import Points
from hippod.lang import packs
from hippod.lang.text import regex
from hippod.markdown.blocks import Barred, Block, Document, Kind, parse, split_lines
from hippod.markdown.entries import LEVEL, SEPARATOR
from hippod.markdown.outline import Node, nest
from hippod.markdown.own_lines import FORMAT_VERSION, without_frame

# The marks that hippod puts around a person's words: see `_texts_in`.
_DAY = r"\d{4}-\d\d-\d\d"
_LINK = r"\[\[[^\[\]]*\]\]"
_BULLET = regex(r"^\s*(?:> )?[-*+] (?:\[.\] )?")
_LINKS = regex(rf"{_LINK}(?: {_LINK})*")
_ENTRY_ID = regex(rf" \^{HIPPOD_ID}$")
_PROMPT = regex(r"(.*) <!-- prompt [a-z0-9]{8} -->")
_REQUEST = regex(r"(?:\[F1\] \[remember\]|\[F0\]) (?:\[project: ([^\[\]]*)\] )?(.*)")
_INDEX_ROW = regex(rf"(.*) → ({_LINK}(?: {_LINK})*) \^i-\w{{4}}")
_CHANGE = regex(rf"[^:]*: (.*) <!-- hippod:{FORMAT_VERSION} (\{{.*\}}) -->")
_ORIGIN = regex(rf" \((?:({_LINK}(?: {_LINK})*)(?:, {_DAY})?|{_DAY})\)(?: → |$)")
_REPORT_MARK = regex(r" (?:\^q-[a-z0-9]+-[a-z]+|`[hm]-[a-z0-9]{8}`)$")
_REPORT_LINE = regex(r"> - [“„].*[”“](?: — [^:：=]*)?$|- \[x\] .* — \*\*[^*]+\*\*$")
_AROUND_QUOTATION = regex(r"[“”„]| → ")
_ESCAPE = regex(r"\\(?=[^\w\s]|_)")

_CACHED_LINES = 4_096
_FINGERPRINT_BYTES = 6

_EMPTIED = (Barred.DO_NOT_RECORD, Barred.PRIVATE)


class Screened(Struct, frozen=True):
    """Holds a note that has passed the gate, with what was found in it."""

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
        # A write asks about each line several times: for its patch, its journal and its undo.
        self._judged = lru_cache(_CACHED_LINES)(self._judge)

    def findings(self, text: str) -> list[Finding]:
        """Return the secrets in a text, in order. They never overlap."""
        return self._findings(View(text))

    def mask(self, text: str) -> str:
        """Return the text with `MASK` for each secret, and as many lines as before."""
        return _masked(text, self.findings(text))

    def allows(self, text: str) -> bool:
        """Tell whether hippod may write this text."""
        return self._judged(text)

    def _judge(self, text: str) -> bool:
        view = View(text)
        return not (
            self._forbidden(view)
            or wording.tagged_lines(view)
            or any(_worded(view))
            or self._findings(view)
        )

    def censor(self, text: str) -> str:
        """Return a message or path with `MASK` for each secret and do-not-record match."""
        view = View(text)
        spans = [(finding.start, finding.end) for finding in self._findings(view)]
        return replace_spans(text, spans + [view.source(*s) for s in self._never.spans(view)], MASK)

    def screen(self, text: str) -> Screened:
        """Parse a note, barring the blocks that must stay out of memory."""
        view = View(text)
        findings = tuple(self._findings(view))
        masked = _masked(text, findings)
        worded = _worded(view)
        verdicts = _Verdicts(
            secret={finding.line for finding in findings},
            injection=worded.injected,
            forbidden=self._forbidden(view),
            tagged=wording.tagged_lines(view),
            marked=worded.marked,
        )
        document = parse(masked)
        blocks = document.blocks
        if verdicts:
            blocks = _bar(blocks, verdicts)
        return Screened(
            Document(blocks, self._allowed_fields(document.front, blocks), document.problem),
            findings,
            tuple(sorted(verdicts.injection)),
            tuple(sorted(verdicts.forbidden)),
        )

    def _forbidden(self, view: View) -> set[int]:
        lines = {line for span in self._never.spans(view) for line in view.lines(*span)}
        return _without_our_marks(view, lines, self._never.spans)

    def _findings(self, view: View) -> list[Finding]:
        if not (found := self._secrets(view)):
            return []
        lines = _without_our_marks(view, {finding.line for finding in found}, self._secrets)
        return [finding for finding in found if finding.line in lines]

    def _secrets(self, view: View) -> list[Finding]:
        found = (self._finding(view, sighting) for sighting in secrets.find(view))
        return [finding for finding in found if finding.fingerprint not in self._dismissed]

    def _finding(self, view: View, sighting: Sighting) -> Finding:
        start, end = view.source(sighting.start, sighting.end)
        fingerprint = self._fingerprint(view.plain[sighting.start : sighting.end])
        return Finding(
            sighting.kind, sighting.certainty, start, end, view.line(sighting.start), fingerprint
        )

    def _fingerprint(self, value: str) -> str:
        data = value.encode("utf-8", "surrogatepass")
        return hashlib.blake2s(data, key=self._key, digest_size=_FINGERPRINT_BYTES).hexdigest()

    def _allowed_fields(self, front: dict[str, str], blocks: tuple[Block, ...]) -> dict[str, str]:
        """Drop barred front matter. YAML may unescape a value into what no line showed."""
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


class _Verdicts(Struct, frozen=True):
    """Holds the numbers of the lines that are barred, for each reason."""

    secret: set[int]
    injection: set[int]
    forbidden: set[int]
    tagged: set[int]
    marked: set[int]

    def __bool__(self) -> bool:
        return any((self.secret, self.injection, self.forbidden, self.tagged, self.marked))


def _texts_in(line: str) -> list[str] | None:
    """Return the texts that a line joins with hippod's marks, or None if it has no such marks.

    Next to a mark, harmless words can read as a secret: "it is in 1Password · to confirm". Only
    marks of a fixed wording are left out. All else on the line is in one of the texts, so dressing
    a line up as hippod's hides nothing.
    """
    line = line.rstrip()
    body = _BULLET.sub("", line)
    if prompt := _PROMPT.fullmatch(body):
        return [without_frame(prompt[1])]
    if request := _REQUEST.fullmatch(body):
        return [request[1] or "", request[2]]
    if row := _INDEX_ROW.fullmatch(body):
        return [row[1], row[2]]
    if "<!-- hippod:" in body and (change := _CHANGE.fullmatch(body)):
        return _change_texts(body.partition(": ")[0], change[1], change[2])
    if _REPORT_MARK.search(body) or _REPORT_LINE.match(line):
        return _AROUND_QUOTATION.split(_ESCAPE.sub("", _REPORT_MARK.sub("", body)))
    return _entry_texts(body)


def _entry_texts(body: str) -> list[str] | None:
    text, *fields = _ENTRY_ID.sub("", body).split(SEPARATOR)
    links = [field for field in fields if _LINKS.fullmatch(field)]
    added = [field for field in fields if field not in links and not _mark().fullmatch(field)]
    words = SEPARATOR.join([text, *added])
    return None if words == body else [words, *re.findall(_LINK, "".join(links))]


def _change_texts(decision: str, sides: str, record: str) -> list[str] | None:
    try:
        values = msgspec.json.decode(record, type=dict[str, str])
    except msgspec.DecodeError:
        return None
    texts = [decision, *values, *(_ESCAPE.sub("", part) for part in _ORIGIN.split(sides) if part)]
    for value in values.values():
        first, _, nested = value.partition("\n")
        texts += [*(_entry_texts(_BULLET.sub("", first)) or [first]), nested]
    return texts


@cache
def _mark() -> re.Pattern[str]:
    """Return the pattern of an entry's fixed fields: level, date, deadline and "to confirm"."""
    due, disputed = (
        "|".join(map(re.escape, packs.merged("vault", f"entries.{key}")))
        for key in ("due", "to_confirm")
    )
    return re.compile(rf"{LEVEL}|(?:(?:{due}) )?{_DAY}|{disputed}")


def _worded(view: View) -> wording.Worded:
    """Judge a text by its wording. A comment of hippod's is no sign of a hidden order."""
    injected, marked = wording.judge(view)
    injected = _without_our_marks(view, injected, lambda text: wording.judge(text).injected)
    return wording.Worded(injected, marked)


def _without_our_marks(view: View, numbers: set[int], find: Callable[[View], object]) -> set[int]:
    """Return those of the lines in which `find` still finds something without hippod's marks."""
    lines = split_lines(view.text) if numbers else []
    standing = set()
    for number in numbers:
        texts = _texts_in(lines[number - 1])
        if texts is None or any(find(View(text)) for text in texts):
            standing.add(number)
    return standing


def _masked(text: str, findings: Iterable[Finding]) -> str:
    return replace_spans(text, [(finding.start, finding.end) for finding in findings], MASK)


def _bar(blocks: tuple[Block, ...], verdicts: _Verdicts) -> tuple[Block, ...]:
    """Set `barred`, and empty what may not be kept. Of two reasons, the stricter one stands."""
    nodes = nest(blocks)
    marked = _on(nodes, verdicts.marked)
    meant: set[Node] = set()
    for mark in marked:
        # Inside what an earlier mark announced, reading on from each mark takes quadratic time.
        if not (mark in meant and meant.issuperset(nodes[mark.index + 1 : mark.index + 2])):
            meant.update(_meant_by(mark, nodes))
    hidden = [*_on(nodes, verdicts.tagged), *marked, *meant]
    reasons = {node.index: Barred.SECRET for node in _on(nodes, verdicts.secret)}
    reasons |= dict.fromkeys(_with_parts(_on(nodes, verdicts.injection), None), Barred.INJECTION)
    reasons |= dict.fromkeys(_with_parts(hidden, 1), Barred.PRIVATE)
    # A title names one topic of a log, which goes on to others.
    reasons |= dict.fromkeys(_with_parts(_on(nodes, verdicts.forbidden), 2), Barred.DO_NOT_RECORD)
    return tuple(_barred(block, reasons.get(index)) for index, block in enumerate(blocks))


def _barred(block: Block, reason: Barred | None) -> Block:
    if reason is None:
        return block
    return replace(block, barred=reason, text="" if reason in _EMPTIED else block.text)


def _on(nodes: list[Node], lines: set[int]) -> list[Node]:
    """Return the nodes whose blocks stand on any of the lines."""
    return [n for n in nodes if not lines.isdisjoint(range(n.block.line, n.block.end + 1))]


def _with_parts(nodes: Iterable[Node], top_level: int | None) -> Iterator[int]:
    """Yield the indexes of blocks and all that they hold.

    A heading takes its section along only from `top_level` down.
    """
    done = 0
    for node in sorted(nodes, key=lambda node: node.index):
        if node.index >= done:
            block = node.block
            alone = block.kind is Kind.HEADING and (not top_level or block.depth < top_level)
            done = node.index + 1 if alone else node.end
            yield from range(node.index, done)


def _meant_by(mark: Node, nodes: list[Node]) -> Iterator[Node]:
    """Yield the other blocks that a mark such as "Off the record:" refers to."""
    points = wording.points(mark.block.text)
    after = nodes[mark.index + 1 : mark.index + 2]
    beside_text = after and after[0].block.line == mark.block.line  # a mark in a comment
    if not points or beside_text or mark.block.kind is Kind.HEADING:
        return
    if Points.BACK in points:
        if mark.parent and mark.parent.block.kind is mark.block.kind is Kind.ITEM:
            yield mark.parent
            return
        if mark.index and _is_text(nodes[mark.index - 1]):
            yield nodes[mark.index - 1]
    if Points.AHEAD in points and after and not mark.children:
        if mark.block.kind is not Kind.ITEM:
            yield from _run(after[0], nodes)
        elif _is_text(after[0]):
            yield after[0]


def _run(first: Node, nodes: list[Node]) -> Iterator[Node]:
    """Yield a block, and the rest of the list, quote or code that it starts."""
    yield first
    if first.block.kind in (Kind.HEADING, Kind.PARAGRAPH):
        return
    for index in range(first.end, len(nodes)):
        block = nodes[index].block
        if block.kind not in (first.block.kind, Kind.COMMENT) and not block.indent:
            return
        yield nodes[index]


def _is_text(node: Node) -> bool:
    return node.block.kind not in (Kind.HEADING, Kind.FRONT_MATTER)
