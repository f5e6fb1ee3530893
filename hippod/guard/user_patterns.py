"""Regular expressions from the do-not-record list, which must not be able to hang the daemon.

Python's engine backtracks and cannot be interrupted. So a pattern is taken only if the number of
ways in which it can try one place has a modest bound, and it is run on short stretches.
"""

import importlib
import re
import unicodedata
import warnings
from collections.abc import Iterator
from typing import Any

from hippod.guard.view import Span, View

_WRITTEN = re.compile(
    r"(?:^|(?<=[\s,;:，；：、(]))`?/((?:\\.|[^/\\])++)/[imsxug]{0,4}`?(?=$|[\s,;，；、).])"
)
_STRETCH = 400  # characters searched at once
_OVERLAP = 100  # so a match of up to this length is found in a line of any length
_MOST_WAYS = 40 * _STRETCH  # one open repeat that can give way, with room for choices beside it
_MOST_STEPS = 1_000
_SAMPLE = "".join(map(chr, range(256))) + "中"

# The standard library's own parser and compiler: no other reading of a pattern can be trusted.
_parser: Any = importlib.import_module("re._parser")
_compiler: Any = importlib.import_module("re._compiler")


class RefusedError(Exception):
    """Says why, without quoting the pattern."""


def split(rule: str) -> tuple[list[str], str]:
    """The `/patterns/` in a rule, and the rest of it."""
    return _WRITTEN.findall(rule), _WRITTEN.sub(",", rule)


def compile_safely(source: str) -> re.Pattern[str]:
    source = unicodedata.normalize("NFKC", source)
    try:
        with warnings.catch_warnings(action="ignore"):  # they would quote the pattern
            # An open repeat at either end changes nothing about which lines match.
            source = re.sub(r"^\^?\.\*\??(?!\+)|(?<!\\)\.\*\$?$", "", source)
            pattern = re.compile(source, re.IGNORECASE)
            ways = _ways(_parser.parse(source))
    except (re.error, OverflowError, RecursionError):
        raise RefusedError("it is not a valid regular expression") from None
    if ways > _MOST_WAYS:
        raise RefusedError("its nested or adjacent repeats could take too long")
    if pattern.search(""):
        raise RefusedError("it matches every line")
    return pattern


def spans(pattern: re.Pattern[str], view: View) -> Iterator[Span]:
    """Matches within single lines. `^` also matches after a bullet."""
    for line in re.finditer(r"(?m)^[ \t]*+(?:[-*+] )?(.*\S)", view.folded):
        start, end = line.span(1)
        for first in range(start, max(start + 1, end - _OVERLAP), _STRETCH - _OVERLAP):
            for match in pattern.finditer(view.folded[first : min(end, first + _STRETCH)]):
                if match[0]:
                    yield first + match.start(), first + match.end()


def _ways(nodes: Any) -> int:
    """An upper bound on the ways in which a sequence can match at one place."""
    ways = 1
    for index, (operator, argument) in enumerate(nodes):
        if not operator.name.endswith("_REPEAT"):
            ways *= _node_ways(operator.name, argument)
        elif not _has_one_end(argument, nodes[index + 1 : index + 2]):
            ways *= _repeat_ways(*argument)
    return ways


def _node_ways(name: str, argument: Any) -> int:
    if name == "BRANCH":
        return sum(_ways(branch) for branch in argument[1])
    if name in ("SUBPATTERN", "ASSERT", "ASSERT_NOT"):
        return _ways(argument[-1])
    if name == "ATOMIC_GROUP":
        return _ways(argument)
    return _MOST_WAYS + 1 if name.startswith("GROUPREF") else 1


def _repeat_ways(least: int, most: int, body: Any) -> int:
    if least > _MOST_STEPS or (most > 1 and not body.getwidth()[0]):
        return _MOST_WAYS + 1
    most = min(most, max(least, _STRETCH))
    inner = min(_ways(body), _MOST_WAYS + 1)
    ways: int = (most - least + 1) * inner**most
    return ways


def _has_one_end(repeat: Any, following: Any) -> bool:
    """Whether a repeat of one character is followed by one that it cannot match, as in `\\d+-`."""
    if len(following) and following[0][0].name.endswith("_REPEAT") and following[0][1][0]:
        following = following[0][1][2]
    own, next_one = _characters(repeat[2]), _characters(following)
    return bool(own and next_one and own.isdisjoint(next_one))


def _characters(nodes: Any) -> set[str]:
    """Of a single character or class, the sample characters that it matches."""
    if len(nodes) != 1 or nodes[0][0].name not in ("LITERAL", "IN"):
        return set()
    found = set(_compiler.compile(nodes, re.IGNORECASE).findall(_SAMPLE))
    # The sample says too little about ranges beyond it.
    ranges = nodes[0][1] if nodes[0][0].name == "IN" else []
    wide = any(kind.name == "RANGE" and bounds[1] > 255 for kind, bounds in ranges)
    return found | {"中"} if wide or not found else found
