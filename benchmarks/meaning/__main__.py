"""Score search by meaning and the prompt hook, on the part of each set that was not fitted on.

    python -m benchmarks.meaning [--locomo FILE] [--prefeval FILE] [--prompts FILE]

Both usual models must be installed. Only mean scores are printed.
"""

import json
import statistics
import sys
from pathlib import Path

from msgspec.structs import replace

from benchmarks.harness import Hippod, markdown_table, seconds_taken, wait_for
from benchmarks.meaning import sets
from benchmarks.recall import Case
from hippod.base import channel
from hippod.config.settings import Search
from hippod.memory.workspace import Workspace

_TIMED = 30


def recall_row(name: str, language: str, cases: list[Case]) -> list[object]:
    limit = 10 if name == "LoCoMo" else 5
    by_words, by_both = [], []
    with sets.scratch_vault(language) as (_, ws):
        plain = Workspace(ws.layout.root, replace(ws.settings, search=Search("off")))
        for case in cases:
            sets.fill(ws, case)
            by_both += sets.found(ws, case, limit)
            by_words += sets.found(plain, case, limit)
    means = [f"{statistics.mean(shares):.1%}" for shares in (by_words, by_both)]
    return [name, len(by_both), limit, *means]


def _payload(hippod: Hippod, session: str, prompt: str) -> str:
    event = {"hook_event_name": channel.PROMPT_EVENT, "cwd": str(hippod.vault)}
    return json.dumps(event | {"session_id": session, "prompt": prompt})


def said(hippod: Hippod, session: str, prompt: str) -> str:
    """Ask the real daemon as the hook does, without a process for each prompt."""
    request = b"claude-code\n" + _payload(hippod, session, prompt).encode()
    answer = channel.ask(channel.socket_of(str(hippod.vault)), channel.PROMPT, request, 30)
    return json.loads(answer)["hookSpecificOutput"]["additionalContext"] if answer else ""


def hook_row(language: str, prompts: list[str]) -> list[object]:
    lessons = sets.lessons(sets.REPORT)
    with sets.scratch_vault(language) as (hippod, ws):
        sets.teach(ws, [pair["lesson"] for _, pair in lessons])
        with hippod.daemon():
            wait_for(Path(channel.socket_of(str(hippod.vault))).exists, "the socket")
            brought: dict[str, list[bool]] = {"direct": [], "indirect": []}
            for number, (name, pair) in enumerate(lessons):
                text = said(hippod, f"lesson {number}", pair["prompt"])
                brought[name].append(pair["lesson"][:40] in text)
            spoke = sum(bool(said(hippod, str(n), prompt)) for n, prompt in enumerate(prompts))
            ratio = _beside_bare_start(hippod, [pair["prompt"] for _, pair in lessons[:_TIMED]])
    counts = [f"{sum(each)} of {len(each)}" for each in brought.values()]
    return [language, *counts, f"{spoke / len(prompts):.1%} of {len(prompts)}", ratio]


def _beside_bare_start(hippod: Hippod, prompts: list[str]) -> str:
    script = (str(Path(sys.executable).with_name("hippod")),)
    installed = replace(hippod, program=script)
    bare, whole = [], []
    for number, prompt in enumerate(prompts):
        payload = _payload(hippod, f"timed {number}", prompt)
        bare.append(seconds_taken(lambda: hippod.home.run([sys.executable, "-c", "pass"])))
        whole.append(seconds_taken(lambda p=payload: installed.run("hook", "codex", stdin=p)))
    hook, start = statistics.median(whole), statistics.median(bare)
    return f"{hook * 1000:.0f} ms, {hook / start:.1f} times"


def main() -> None:
    args = sets.arguments(__doc__)
    if args.prompts:
        prompts = sets.real_prompts(args.prompts, sets.REPORT)
        header = ["Vault", "Direct", "Indirect", "Unrelated", "Beside a bare Python start"]
        print(markdown_table(header, [hook_row(language, prompts) for language in ("en", "de")]))
    rows = [recall_row(*named) for named in sets.question_sets(args, sets.REPORT)]
    print(markdown_table(["Set", "Questions", "Hits", "Keywords", "With the model"], rows))


if __name__ == "__main__":
    main()
