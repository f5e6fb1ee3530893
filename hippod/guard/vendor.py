"""Find the vendors' tokens: the common formats at once, and the rest through Kingfisher's rules.

Those rules take 45 MB that a process cannot give back, and most notes never call for them. So they
run in a child process, which runs this module and lives only while it is needed.
"""

import atexit
import contextlib
import json
import re
import string
import sys
import threading
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache

from hippod.base.channel import Child
from hippod.guard.finding import Certainty, Sighting
from hippod.guard.values import HEX, UUID, is_dummy, is_random
from hippod.guard.view import Span, View, byte_classes

_FORMATS = {
    "github-token": r"gh[pousr]_[A-Za-z0-9]{30,255}|github_pat_\w{40,255}",
    "gitlab-token": r"gl(?:pat|dt|rt|ptt|cbt|soat)-[\w-]{20,255}(?:\.\w\w\.\w{9}|\.\w{9}\b)?",
    "anthropic-key": r"sk-ant-[a-z]{2,8}\d\d-[\w-]{20,255}",
    "openai-key": r"sk-(?:proj|svcacct|admin)-[\w-]{20,255}|sk-[A-Za-z0-9]{20}T3BlbkFJ\w{20}",
    "api-key": r"sk-(?:[a-z0-9]{2,8}-){0,2}[A-Za-z0-9]{20,255}(?:[_-][\w-]{8,255})?",
    "stripe-key": r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,255}|whsec_[A-Za-z0-9]{24,255}",
    "aws-access-key": r"A[KS]IA[A-Z0-9]{16}(?![A-Za-z0-9])",
    "google-key": r"AIza[\w-]{35}|GOCSPX-[\w-]{28}|ya29\.[\w-]{30,2000}",
    "slack-token": r"(?:xox[abeoprs]|xapp)-\d[A-Za-z0-9-]{18,255}",
    "huggingface-token": r"hf_[A-Za-z0-9]{30,64}",
    "npm-token": r"npm_[A-Za-z0-9]{36}",
    "pypi-token": r"pypi-AgE[\w-]{50,1000}",
    "sendgrid-key": r"SG\.[\w-]{22}\.[\w-]{43}",
    "telegram-token": r"\d{8,10}:AA[\w-]{32,34}",
    "jwt": r"eyJ[\w-]{8,2000}+\.eyJ[\w-]{4,8000}+\.[\w-]{16,2000}",
    "aliyun-access-key": r"LTAI[A-Za-z0-9]{12,24}",
    "tencent-secret-id": r"AKID[A-Za-z0-9]{32}",
    "private-key": r"AGE-SECRET-KEY-1[A-Z0-9]{58}",
    "tailscale-key": r"tskey-[a-z]{3,8}-\w{8,20}-\w{20,80}",
    "tavily-key": r"tvly-(?:[a-z]{3,4}-)?[A-Za-z0-9]{32,60}",
    "mailgun-key": r"(?<![_-])key-[0-9a-f]{32}\b",
    "mailchimp-key": r"[0-9a-f]{32}-us\d\d?\b",
    "discord-token": r"[MNO][A-Za-z0-9]{23,27}\.[\w-]{6}\.[\w-]{27,40}",
    "webhook": r"(?<=hooks\.slack\.com/services/)T\w{8,12}/B\w{8,12}/\w{20,40}"
    r"|(?<=/api/webhooks/)\d{17,20}/[\w-]{60,80}|(?<=/bot/v2/hook/)[\w-]{36}",
}
# A format that is this plain also fits slugs, unless its body looks generated.
_PLAIN_FORMATS = frozenset({"api-key", "openai-key"})
# Key IDs whose secret half has no prefix, and is usually pasted close by.
_OTHER_HALF = {"aws-access-key": 40, "aliyun-access-key": 30, "tencent-secret-id": 32}

_LONG_RUN = 16  # no token is shorter
_RUNS = byte_classes({"a": string.ascii_lowercase + string.digits + "_-"})
_PREFIX_REACH = 16  # a prefix such as `123456789:` stands outside the run
_LONGEST_WORD = 24
_REACH = 120  # vendors' names and labels stand this close to a token
_WORDS = re.compile(
    r"(?:[A-Z]?[a-z]{2,19}+(?![a-z])|[A-Z]{2,15}+\b|[\dA-Z]{0,15}+[_-]++|\d{1,15}+$)++"
)
_CHUNK_END = re.compile(r"[\w.:/+=-]{0,12000}", re.ASCII)
_HEX_WITH_PREFIX = re.compile(
    r"(?:[a-z]\w{1,14}_|[a-z]{2,3}-|[A-Z]{2,5}-|[a-z]+-(?=\w{64}.))[0-9a-f]{8}[\w-]{22,}"
)
_NO_CREDENTIAL = re.compile(
    r"(?:sha\d+[-:]|\w\+|base64,|ssh-[\w-]+ |nistp\d+ |://(?!\S*hook)[^\s?]*)[\w+/=-]*$", re.ASCII
)
_PUNCTUATION = re.compile(r"[^\w\s:/+=.~-]|[.:](?!\w)", re.ASCII)
# Public values, and what other detectors judge with more care for notes.
_IGNORED_RULES = re.compile(r"-id\b|-pub|generic-|curl-|-connection-string|\.private-key")

_ANSWER_SECONDS = 60  # the first answer includes compiling the rules, some 5 s on an idle machine

Matches = list[tuple[str, str]]  # rule name and secret


class _VendorProcess:
    """Starts, asks and ends the child process, for any number of threads."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._child = Child(__name__, _ANSWER_SECONDS)
        self._broken = False

    def ask(self, excerpts: list[str]) -> list[Matches] | None:
        """Return the child's answer, or None if it fails twice."""
        with self._lock:
            for _ in range(0 if self._broken else 2):
                try:
                    answer = json.loads(self._child.ask(json.dumps(excerpts).encode()))
                    return [[(rule, secret) for rule, secret in matches] for matches in answer]
                except ValueError:
                    self._child.stop()
            self._broken = True
            return None

    def release(self) -> None:
        """End the child, and forget that it failed."""
        with self._lock:
            self._child.stop()
            self._broken = False


_process = _VendorProcess()


def long_runs(view: View) -> list[Span]:
    """Return the long runs of a token's characters that are not just joined words."""
    classes, runs, end = view.narrow.translate(_RUNS) + b" ", [], 0
    while (start := classes.find(b"a" * _LONG_RUN, end)) >= 0:
        end = classes.find(b" ", start)
        if not _WORDS.fullmatch(view.plain, start, end):
            runs.append((start, end))
    return runs


def find(view: View, runs: list[Span]) -> Iterator[Sighting]:
    """Yield the tokens in the common formats, given the text's `long_runs`."""
    searched = 0
    for start, end in runs:
        if end > searched:
            first = max(searched, view.around(start, end, _PREFIX_REACH)[0])
            chunk = _CHUNK_END.match(view.plain, end)
            searched = chunk.end() if chunk else end
            for sighting in _known_formats(view, first, searched):
                yield sighting
                yield from _other_half(view, sighting)


def find_rarer(view: View, runs: list[Span], settled: list[Sighting]) -> Iterator[Sighting]:
    """Yield the tokens that only the vendor rules know, outside the ordered sightings."""
    runs = [run for run in runs if not _is_in(run, settled) and _may_be_token(view, *run)]
    if runs:
        yield from _by_vendor_rules(view, runs)


def scan(excerpts: list[str]) -> list[Matches] | None:
    """Return what the rules find in each excerpt, or None if they cannot run."""
    return _process.ask(excerpts)


def release() -> None:
    """End the child, if there is one. The next scan starts another, even after a failure."""
    _process.release()


atexit.register(release)


def can_run() -> bool:
    """Tell whether Kingfisher is installed and loads. It has no wheel for some systems."""
    import subprocess  # imported here: only `doctor` asks

    trial = [sys.executable, "-P", "-c", "import kingfisher_sdk"]  # so that we stay small
    return subprocess.run(trial, stdin=subprocess.DEVNULL, capture_output=True).returncode == 0


def warm() -> None:
    """Compile the rules into the cache folder, so that no later scan waits for that."""
    scan([])
    release()


def _is_in(run: Span, sightings: list[Sighting]) -> bool:
    index = bisect_left(sightings, run[1], key=lambda sighting: sighting.start)
    return index > 0 and sightings[index - 1].end > run[0] + _LONG_RUN // 2


@cache
def _formats() -> re.Pattern[str]:
    named = "|".join(f"({source})" for source in _FORMATS.values())
    return re.compile(rf"(?:(?<![A-Za-z0-9])|(?<=/bot)|(?<=\\n))(?:{named})", re.ASCII)


def _known_formats(view: View, start: int, end: int) -> Iterator[Sighting]:
    for match in _formats().finditer(view.plain, start, end):
        kind = list(_FORMATS)[(match.lastindex or 1) - 1]
        slug = kind in _PLAIN_FORMATS and len(_body(match[0])) < _LONGEST_WORD
        if not is_dummy(match[0]) and (not slug or _has_random_part(match[0])):
            yield Sighting(kind, *match.span())


def _body(run: str) -> str:
    return max(re.split("[_-]", run), key=len)


def _has_random_part(run: str) -> bool:
    return is_random(_body(run) if len(_body(run)) >= _LONG_RUN else run)


def _other_half(view: View, sighting: Sighting) -> Iterator[Sighting]:
    if length := _OTHER_HALF.get(sighting.kind):
        half = re.compile(rf"(?<![\w/+])[\w/+]{{{length}}}(?![\w/+])", re.ASCII)
        match = half.search(view.plain, sighting.end, sighting.end + _REACH)
        if match and is_random(match[0]) and not HEX.fullmatch(match[0]):
            yield Sighting(sighting.kind, *match.span(), Certainty.LIKELY)


def _may_be_token(view: View, start: int, end: int) -> bool:
    """Tell whether a run is worth loading the vendor rules: hashes, IDs and slugs are not."""
    run = view.plain[start:end]
    if run.startswith(("sha256-", "sha384-", "sha512-")):
        return False
    if len(run) < 20 or HEX.fullmatch(run) or UUID.fullmatch(run) or is_dummy(run):
        return False
    if not _HEX_WITH_PREFIX.fullmatch(run):
        body = _body(run)
        if len(body) < 12 or HEX.fullmatch(body) or not _has_random_part(run):
            return False
    return not _NO_CREDENTIAL.search(view.plain, view.around(start, end, _REACH)[0], start)


def _by_vendor_rules(view: View, runs: list[Span]) -> Iterator[Sighting]:
    places = [view.around(start, end, _REACH) for start, end in runs]
    answers = scan([_excerpt(view, *place) for place in places])
    if answers is None:  # better a false alarm than a token copied
        yield from (Sighting("token", start, end, Certainty.LIKELY) for start, end in runs)
        return
    for place, matches in zip(places, answers, strict=True):
        for rule, secret in dict.fromkeys(matches):
            value = secret.strip(" \n\"'`;")
            start = view.plain.find(value, *place)
            if value and start >= 0 and not _IGNORED_RULES.search(rule):
                yield Sighting(_slug(rule), start, start + len(value))


def _excerpt(view: View, start: int, end: int) -> str:
    """Return the text, and a copy in which no punctuation or Chinese touches a token."""
    text = view.plain[start:end].encode("ascii", "replace").decode()
    return f"{text}\n\n{_PUNCTUATION.sub(' ', text)}\n"


def _slug(rule: str) -> str:
    return re.split("[./]", rule.rstrip(".0123456789"))[-1]


def _serve() -> None:
    """Be the child process: answer each line of JSON with one, until the input closes."""
    # Only these two: Kingfisher's other classes talk to the vendors.
    from kingfisher_sdk import Rules, Scanner
    from platformdirs import user_cache_path

    rule_cache = user_cache_path("hippod") / "vendor-rules"
    with contextlib.suppress(OSError):  # without a cache, loading is only slower
        rule_cache.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    scanner = Scanner(Rules(cache_dir=rule_cache), base64=False)
    for request in sys.stdin:
        answer = [
            [(found.rule_id, found.secret) for found in scanner.scan(excerpt) if found.visible]
            for excerpt in json.loads(request)
        ]
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    _serve()
