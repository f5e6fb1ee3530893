"""Read and write the links and other markup in a line, and make a line safe to put in a note."""

import re
from urllib.parse import quote, unquote

from msgspec import Struct

from hippod.lang.text import nfc, printable, regex

WIKILINK = r"!?\[\[[^\[\]\n]{1,500}\]\]"
MARKDOWN_LINK = (
    r"!?\[[^\[\]\n]{0,500}\]\((?:<[^<>\n]{1,1000}>|(?:[^()\n]|\([^()\n]{0,99}\)){1,1000})\)"
)
_CODE = r"``[^\n]{1,1000}?``|`[^`\n]{1,1000}`"
_URL = r"\b[a-z]{2,10}://\S+"
# Bare links count only where they cannot be `C#`, `issue#12` or a tag.
_ANCHOR = r"[^\s,;，；。|·)）]{1,200}"
_BARE = rf"(?<![\w./-])[\w./-]{{1,200}}\.md#{_ANCHOR}"
_AFTER_POINTER = r"(?:(?<=→ )|(?<=→)|(?<=-> )|(?<=\| ))"
_BARE_AS_TARGET = rf"{_AFTER_POINTER}[\w./-]{{2,200}}#(?!\d){_ANCHOR}"
_LINK = regex(f"{_CODE}|({WIKILINK})|({MARKDOWN_LINK})|{_URL}|({_BARE}|{_BARE_AS_TARGET})")
_BARE_FILE = regex(rf"{_AFTER_POINTER}[\w./-]{{1,200}}\.md(?![\w#]|\.\w)")
_SCHEME = regex(r"[a-z][a-z0-9+.-]{1,20}:", re.IGNORECASE)
_DRIVE = regex(r"(?<![^/])[A-Za-z]:/")  # starts an absolute path of Windows
_QUOTED_DRIVE = regex(r"^(/[A-Za-z])%3A/")
_BREAKS_WIKILINK = regex(r"[\[\]|#^`%<>]|\s·\s")

_CODE_SPAN = regex(r"(`[^`]+`)")
_MARKUP = regex(r"[*_~=<\[]")
_EMPHASIS = regex(
    r"\*\*|~~|(?<![\w*])[*_](?=[^\W_])([^*_]{1,200})(?<=\S)[*_](?![\w*])"
    r"|(?<!\S)==(?=\w)|(?<=\w)==(?!\S)"
    r"|</?(?:b|i|u|em|strong|br|details|summary|kbd|sub|sup|p|div)\s?/?>"
)
_WEB_LINK = regex(r"!?\[([^\[\]]{0,200})\]\([^()\s]{0,500}\)")
_ACTIVE_IN_ENTRY = regex(r"<(?=[!/?\w])|%(?=%)|\[(?=\[)|\](?=\()|`")
_OPENS_A_BLOCK = regex(r"^(?:[-*+>#|•]+\s+|\[.\]\s+|\d{1,3}[.)]\s+)+")
_ACTIVE_ANYWHERE = regex(r"[\\\[\]<>`*|^$~]|(?<!\w)[#_]|_(?!\w)|%(?=%)|=(?==)")
# No other code is let through: a plug-in such as Dataview would run it as a query.
_ESCAPED_COMMAND = regex(r"(?<!\\)\\`(hippod [a-z0-9 -]+)\\`")
_AUTOLINK = regex(r":(?=//)|(?<=\bwww)\.")


class Link(Struct, frozen=True):
    """A link leads to a note, or to a heading or block in one. `markup` is how it is written."""

    markup: str
    note: str  # empty for a link inside the same note
    anchor: str  # a heading, `^block`, or empty
    label: str
    bare: bool = False  # its end is unknown, so the anchor may be only a heading's first word


def find_links(text: str) -> list[Link]:
    """Find the links to files. Those in code spans and those to the web are left out."""
    if "[" not in text and "#" not in text:
        return []
    links = (_link_in(match) for match in _LINK.finditer(text))
    return [link for link in links if link and not _SCHEME.match(link.note)]


def find_bare_files(text: str) -> list[Link]:
    """Find the targets of index rows such as `keywords → file.md`, which in prose are no links."""
    names = _BARE_FILE.findall(_LINK.sub("\0", text)) if ".md" in text else []
    return [Link(name, name, "", name, bare=True) for name in names]


def without_links(text: str) -> str:
    """Replace each link to a file with its label."""

    def label(match: re.Match[str]) -> str:
        return link.label if (link := _link_in(match)) else match[0]

    return _LINK.sub(label, text) if "[" in text else text


def link_to(note: str, heading: str = "") -> str:
    """Write a link to a note, given by name, by path from the vault root or by absolute path.

    `note` has no `.md`.
    """
    anchor = "#" + " ".join(re.sub(r"[\[\]|#^:%`<>]", " ", heading).split()) if heading else ""
    note = f"/{note}" if _DRIVE.match(note) else note
    if note.startswith("/") or _BREAKS_WIKILINK.search(note):
        label = " ".join(_BREAKS_WIKILINK.sub(" ", note.rpartition("/")[2]).split())
        scheme = "file://" if note.startswith("/") else ""
        address = _QUOTED_DRIVE.sub(r"\1:/", quote(note))
        return f"[{label}]({scheme}{address}.md{quote(anchor, safe='#')})"
    return f"[[{note}{anchor}]]"


def retargeted(link: Link, path: str) -> str:
    """Write the same link, with its label and heading, to another file."""
    note = path.removesuffix(".md") + (".md" if link.note.endswith(".md") else "")
    if link.bare or link.markup.lstrip("!").startswith("[["):
        return link.markup.replace(link.note, note, 1)
    anchor = f"#{quote(link.anchor)}" if link.anchor else ""
    return f"{link.markup.partition('](')[0]}]({quote(note)}{anchor})"


def without_markup(text: str) -> str:
    """Return a line without emphasis, HTML styling and the addresses of its Markdown links.

    Inline code and wikilinks stay as they are.
    """
    if not _MARKUP.search(text):
        return text
    parts = _CODE_SPAN.split(_WEB_LINK.sub(r"\1", text) if "](" in text else text)
    parts[::2] = [_EMPHASIS.sub(_without_emphasis, part) for part in parts[::2]]
    return "".join(parts)


def as_entry_text(text: str) -> str:
    """Turn a text into one line that cannot forge an entry's fields, link, or hide what follows."""
    line = " ".join(printable(without_links(text)).split())
    line = _OPENS_A_BLOCK.sub("", re.sub(r" ?· | ·$", ", ", line)).rstrip(", ")
    parts = _CODE_SPAN.split(line)
    parts[::2] = [_ACTIVE_IN_ENTRY.sub(_escape_once, part) for part in parts[::2]]
    return "".join(parts)


def inert(text: str) -> str:
    """Turn a text into one line that shows as typed, with no link, tag, box, HTML or block ID."""
    line = _ACTIVE_ANYWHERE.sub(r"\\\g<0>", " ".join(printable(text).split()))
    return _AUTOLINK.sub(r"\\\g<0>", line)


def inert_but_commands(text: str) -> str:
    """Escape a text as `inert` does, but let a hippod command in backticks show as code."""
    return _ESCAPED_COMMAND.sub(r"`\1`", inert(text))


def code_span(text: str) -> str:
    """Show a text as inline code that nothing in it can end."""
    return "`" + " ".join(printable(text).split()).replace("`", "'").replace("|", "¦") + "`"


def _link_in(match: re.Match[str]) -> Link | None:
    """Return the link that `_LINK` has matched, or None if it matched code or a web address."""
    wikilink, markdown, bare = match.groups()
    if wikilink:
        target, _, label = wikilink.lstrip("!")[2:-2].replace("\\|", "|").partition("|")
    elif markdown:
        label, _, address = markdown.lstrip("!")[1:-1].partition("](")
        address = re.sub(r"""\s["'].*["']$""", "", address.strip()).strip("<>")
        note, _, anchor = address.removeprefix("file://").partition("#")
        note = nfc(unquote(note))
        return Link(markdown, note[1:] if _DRIVE.match(note, 1) else note, unquote(anchor), label)
    elif bare:
        target, label = bare.rstrip(".!?:"), bare
    else:
        return None
    note, _, anchor = target.partition("#")
    return Link(match[0], note.strip(), anchor.strip(), label or target, bare=bool(bare))


def _without_emphasis(match: re.Match[str]) -> str:
    return match[1] or (" " if match[0].startswith("<br") else "")


def _escape_once(match: re.Match[str]) -> str:
    """Disarm one character of markup, unless it is escaped already."""
    if match[0] in "%[]":
        return match[0] + " "
    escaped = match.string[match.start() - 1 : match.start()] == "\\"
    return match[0] if escaped else "\\" + match[0]
