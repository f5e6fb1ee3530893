"""Find the words of a message that the user typed, without what was injected or pasted.

An agent's program writes into messages in the user's name, and the "I" of a pasted text is
somebody else. A transcript does not say where a paste ends. Where nothing marks the end, the rest
of the message goes too, because a stranger's statement in memory is worse than a missed one.
"""

import re
from collections.abc import Iterator
from datetime import datetime

from hippod.agents.turns import LeftOut, Turn
from hippod.lang.phrases import pattern, phrases
from hippod.lang.text import printable

# A text that opens like this was written by the program, to its end.
_INJECTED = (
    "<bash-",
    "<command-",
    "<goal>",
    "<local-command-",
    "<session-start-hook>",
    "<task-notification>",
    "<teammate-message",
    "<tick>",
    "<user-prompt-submit-hook>",
    "# AGENTS.md instructions",
    "Another language model started to solve",
    "Base directory for this skill:",
    "Caveat: The messages below",
    "This session is being continued from",
    "[Previous conversation summary]",
    "[Request interrupted",
)
_HOOK_FEEDBACK = r"[\w:]{1,40} hook (?:feedback|blocking error|additional context|success)"
_SLASH_COMMAND = r"/[\w:-]{1,80}"
# Codex in an editor puts the open files and the selection first, then this heading.
_REQUEST_HEADING = r"(?m)^#{1,3} My request(?: for Codex)?:"
# The programs' tags have compound names, apart from these.
_SIMPLE_TAGS = "attachment|context|document|email|file|goal|image|instructions|private|rules|skill"
_TAG = rf"[a-z]{{1,30}}[-_][\w-]{{1,60}}|tick|timestamp|{_SIMPLE_TAGS}"
_OPENING = rf"(?i)<({_TAG})(?:\s[^<>]{{0,1000}}+)?>"
_CLOSING = rf"(?i)</({_TAG})>"
# Stands for a private passage, so that no later cut can part its text from its opening tag.
PRIVATE_PASSAGE = "<private>…</private>"

# No typed words are looked for beyond this; it bounds the work for one message.
_MAX_CHARACTERS = 100_000
# In UTF-8 bytes, which weigh Chinese and English about alike: some 500 words, and some 80.
_LONGEST_TYPED = 3000
_LONGEST_LEAD_IN = 500
# The words that introduce pasted text stand within this many characters before it.
_INTRODUCTION = 160
# Nobody types more colons, quotations and lines into one message, and each costs a search for cues.
_MAX_PASTE_STARTS = 150

_BLOCK = "\0"  # stands where a block with a clear end was; no message holds this character
_QUOTES = {'"': '"', "“": "”", "„": '“”"', "«": "»", "»": "«", "「": "」", "『": "』"}
_PASTE_MARKER = r"(?i)\[(?:pasted|image|\.\.\.truncated)\b[^\[\]\n]{0,60}+\]"
_FENCE = r'`{3,}+|~{3,}+|"{3}'
_MACHINE_LINE = r"""(?x)
    \s{0,40}+ (?: > | \$[ ] | @@[ ] | diff[ ]--git | Traceback[ ]\( | File[ ]" | at[ ]\S{1,200}:\d
      | at[ ]\S{1,200}[ ]?\( | [\w.]{1,80}(?:Error|Exception): | \{" | \|.{0,500}\|$
      | \[?(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\b
      | \[?\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d(?::\d\d|\]) | \[?\d\d?:\d\d:\d\d
      | \[[\d./, ]{0,14}\d\d?:\d\d[^\]]{0,8}\] | [A-Z][a-z]{2}[ ]{1,2}\d\d?[ ]\d\d:\d\d:\d\d )
"""
# A heading with text below it, or a rule with text below it.
_DOCUMENT = r"(?m)^(?:#{1,6} [^\n]{1,200}+|-{3,80}+|={3,80}+)\n\s{0,20}+\S"
_SPEAKER = r"(?m)^(\w[\w .]{0,24}+)[:：]"
# Where pasted text can begin: after a colon, at an opening quotation mark, on a new line.
_PASTE_START = (
    r"(?P<colon>：|:(?![\d/\\]))|(?P<quote>[“„«»「『]|(?<![A-Za-z0-9.!?])\")|(?<![\n\0])\n"
)
_SENTENCE_END = r"[.!?](?<!\b[A-Z][a-z]\.)(?<!\bMrs\.)\s++(?=\S)|[。！？\n\0]\s*+(?=\S)"
# What may stand between a verb such as "wrote" and the quoted text: up to five words.
_AFTER_REPORTING = r"(?: [^\s:]{1,20}){0,5}[ ,]{0,2}"
# The lists of `pasted.toml` by which a sentence is judged to introduce a paste.
_CUES = (
    "speech",
    "own_speech",
    "own_words",
    "tasks",
    "material",
    "pointers",
    "presenting",
    "sources",
)


def unwrapped(text: str) -> str:
    """Return the part of one text block that came from the user's input box."""
    text = printable(re.sub(r"\r\n?", "\n", text)).strip("\ufeff \t\n")
    if text.startswith(_INJECTED) or re.match(_HOOK_FEEDBACK, text):
        return ""
    text = _without_elements(re.split(_REQUEST_HEADING, text)[-1]).strip()
    return "" if text.startswith(_INJECTED) or re.fullmatch(_SLASH_COMMAND, text) else text


def typed_turn(key: str, message: str, at: datetime | None, line: int) -> Turn:
    """Make a turn of the user's own words in a message, and note whether some were pasted."""
    text = without_pasted(message)
    if not text:
        return Turn(key, "", at, line, LeftOut.PASTED)
    return Turn(key, text, at, line, had_paste=text.split() != message.split())


def without_pasted(text: str) -> str:
    """Return the user's own words in a message, which may be none."""
    text = _without_fences(text[:_MAX_CHARACTERS])
    lines = re.sub(_PASTE_MARKER, _BLOCK, text).split("\n")
    text = "\n".join(_BLOCK if re.match(_MACHINE_LINE, line) else line for line in lines)
    text = text[_paste_end(text) : _document_start(text)]
    text = "".join(_outside_introduced(text))
    text = re.sub(r"\n{3,}", "\n\n", text.replace(_BLOCK, "")).strip()
    return text if len(text.encode()) <= _LONGEST_TYPED else _lead_in(text)


def _without_elements(text: str) -> str:
    """Remove the program's tags with their content.

    A tag that is never closed hides the rest if it opens a line; elsewhere it is a mention.
    """
    last_closing = {found[1]: found.start() for found in re.finditer(_CLOSING, text)}
    kept, done = [], 0
    for tag in re.finditer(_OPENING, text):
        name, is_closed = tag[1], last_closing.get(tag[1], -1) >= tag.end()
        is_private = name.lower() == "private"
        opens_line = tag.start() == 0 or text[tag.start() - 1] == "\n"
        if tag.start() < done or not (is_closed or is_private or opens_line):
            continue
        kept += [text[done : tag.start()], PRIVATE_PASSAGE if is_private else ""]
        if tag[0].endswith("/>"):
            done = tag.end()
        else:
            closing = f"</{name}>"
            done = text.index(closing, tag.end()) + len(closing) if is_closed else len(text)
    return "".join([*kept, text[done:]])


def _line_pattern(name: str) -> re.Pattern[str]:
    return pattern("pasted", name, r"\b{}\b", re.IGNORECASE | re.MULTILINE)


def _cues_in(sentence: str) -> set[str]:
    """Return the names of the lists in `pasted.toml` of which a sentence has a phrase."""
    cues = set(phrases("pasted", *_CUES).find(sentence))
    for _, verb in phrases("pasted", "reporting").spans(sentence):
        if re.fullmatch(_AFTER_REPORTING, sentence[verb.end :]):
            cues.add("speech")
    return cues


def _without_fences(text: str) -> str:
    """Put a mark in place of each fenced block. One that is never closed takes the rest."""
    kept, fence, done = [], "", 0
    for mark in re.finditer(_FENCE, text):
        if not fence:
            kept += [text[done : mark.start()], _BLOCK]
            fence = mark[0]
        elif mark[0].startswith(fence):
            fence, done = "", mark.end()
    return "".join(kept) + ("" if fence else text[done:])


def _paste_end(text: str) -> int:
    """Return the start of a line such as "Translate the above", which follows a paste; else 0."""
    for _, reference in phrases("pasted", "back_references").spans(text):
        before = text[: reference.start]
        return 0 if _BLOCK in before else before.rfind("\n") + 1
    return 0


def _dialogue(text: str) -> re.Match[str] | None:
    """Find the first line of a chat: unlike the labels of a form, its speakers come back."""
    turns = list(re.finditer(_SPEAKER, text))
    return turns[0] if 1 < len({turn[1] for turn in turns}) < len(turns) else None


def _document_start(text: str) -> int:
    """Return where a mail, a letter, a chat or a document begins, else the end of the text."""
    starts = [
        _line_pattern("mail_headers").search(text),
        re.search(_DOCUMENT, text),
        _dialogue(text),
    ]
    greeting = _line_pattern("greetings").search(text)
    # A user may greet the agent, but does so first, and signs nothing.
    if greeting and (
        greeting.start() > 0 or _line_pattern("closings").search(text, greeting.end())
    ):
        starts.append(greeting)
    return min((found.start() for found in starts if found), default=len(text))


def _outside_introduced(text: str) -> Iterator[str]:
    """Yield the pieces of a text around what is introduced as a paste, as by "Tom wrote:"."""
    done = 0
    for number, mark in enumerate(re.finditer(_PASTE_START, text)):
        if mark.start() < done:
            continue
        if number >= _MAX_PASTE_STARTS:
            yield _lead_in(text[done:])
            return
        start = _sentence_start(text, max(done, mark.start() - _INTRODUCTION), mark.start())
        sentence = text[start : mark.start()]
        if _introduces(sentence, is_marked=mark.lastgroup is not None):
            # The sentence is the user's, unless it quotes or pretends itself ("imagine I am ...").
            is_own = not phrases("pasted", "speech").find(sentence)
            end = mark.end() if mark["colon"] else mark.start()
            yield f"{text[done:end]}\n\n" if is_own else text[done:start]
            done = _introduced_end(text, mark.start() if mark["quote"] else mark.end())
    yield text[done:]


def _sentence_start(text: str, earliest: int, end: int) -> int:
    ends = re.compile(_SENTENCE_END).finditer(text, earliest, end)
    return max((found.end() for found in ends), default=earliest)


def _introduces(sentence: str, *, is_marked: bool) -> bool:
    """Tell whether somebody else's text follows. A line break needs clearer words than a colon."""
    if not sentence.strip() or _BLOCK in sentence:
        return False
    cues = _cues_in(sentence)
    if is_marked and "speech" in cues and "own_speech" not in cues:
        return True
    if "own_words" in cues:
        return False
    if is_marked:
        return "tasks" in cues or ("material" in cues and bool(cues & {"pointers", "sources"}))
    return "pointers" in cues and ("tasks" in cues or {"material", "presenting"} <= cues)


def _introduced_end(text: str, start: int) -> int:
    """Return the end of the block or quotation that begins at `start`, else that of the text."""
    first = re.compile(r"\S").search(text, start)
    if first is None or first[0] == _BLOCK:
        return start
    if first[0] not in _QUOTES:
        return len(text)
    closing = re.compile(f"[{_QUOTES[first[0]]}]").search(text, first.end())
    return closing.end() if closing else len(text)


def _lead_in(text: str) -> str:
    """Return the short question that opens a message too long to have been typed, if it has one."""
    first = text.partition("\n\n")[0]
    is_short = len(first.encode()) <= _LONGEST_LEAD_IN
    is_addressed = first.endswith(("?", "？", ":", "：")) or "own_words" in _cues_in(first)
    return first if is_short and is_addressed else ""
