"""Find and erase what must not be kept: `scan`, `redact`, `purge` and `dismiss`."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from hippod.base.errors import HippodError, RefusedError
from hippod.cli.app import (
    Call,
    command,
    counted,
    is_interactive,
    progress_bar,
    safe,
    tell,
    tell_problems,
)
from hippod.commands.scan import Scanned, scan_paths, scan_vault
from hippod.lang import packs
from hippod.memory.workspace import Workspace
from hippod.vault.devices import Leak, folders_for, load_state
from hippod.vault.layout import build_layout

_NEEDS_YES = "Nothing was changed. To go ahead without being asked, add `--yes`."
_TYPED = (
    "hippod does not change an agent's transcript. Once a secret in one is rotated, run"
    " `hippod dismiss --rotated` with its fingerprint, the last word of its line above."
)


@command("scan", "scan notes/ README.md")
@click.argument("paths", metavar="[PATH...]", nargs=-1, type=Path)
def scan_command(call: Call, paths: tuple[Path, ...]) -> int:
    """Look for secrets in the vault, or in any files and folders.

    For the vault, it also lists those that you typed to an agent and that its transcript still
    holds. It changes no file, and exits with 1 if it finds one.
    """
    scanned = _scan_paths(call, paths) if paths else _scan_vault(call.open())
    count = len(scanned.findings)
    summary = (
        f"Found {counted(count, 'secret')}. Rotate each one." if count else "No secrets found."
    )
    advice = [_TYPED] if not paths and any(leak.in_transcript for leak in scanned.findings) else []
    call.show(scanned, [*_leak_lines(scanned.findings), summary, *advice])
    tell_problems(scanned.problems)
    return int(count > 0)


@command("redact", "redact --yes")
@click.option("--yes", is_flag=True, help="Do not ask first.")
def redact_command(call: Call, yes: bool) -> int:
    """Erase the secrets in the memory and briefs folders.

    Only a secret's own characters are replaced. This cannot be undone.
    """
    from hippod.commands.erasing import redact

    ws = call.open()
    result = redact(ws, dry_run=True)
    for title, leaks in (
        ("To be replaced by [REDACTED]:", result.findings),
        ("Not hippod's to change; remove these by hand:", result.elsewhere),
    ):
        if leaks:
            click.echo("\n".join([title, *_leak_lines(leaks)]), err=call.as_json)
    tell_problems(result.problems)
    if not result.findings:
        call.show(result, ["There is nothing for hippod to redact."])
        return 0
    if not _agrees("Replace them for good?", yes=yes):
        call.show(result, [_NEEDS_YES])
        return 1
    result = redact(ws)
    done = f"Redacted {counted(len(result.findings), 'secret')}."
    call.show(result, [f"{done} Copies in git or in the cloud remain, so rotate each one."])
    return 0


@command("purge", 'purge "Project Falcon"')
@click.argument("text", required=False)
@click.option("--listed", is_flag=True, help="Erase all that the do-not-record list matches.")
@click.option("--yes", is_flag=True, help="Do not ask first.")
def purge_command(call: Call, text: str | None, listed: bool, yes: bool) -> int:
    """Erase a phrase from memory, logs, backups, journal and cache.

    This cannot be undone. It exits with 1 if a last search still finds the phrase.
    """
    from hippod.commands.erasing import purge

    if listed == (text is not None):
        raise click.UsageError("Give either TEXT or --listed.")
    ws = call.open()
    found = purge(ws, text, dry_run=True)
    preview = [f"  {safe(path)}: {counted(count, 'line')}" for path, count in found.files.items()]
    preview += [f"  the backup {safe(archive)}" for archive in found.backups]
    for line in ["It stands in:", *preview] if preview else ["No note of hippod's holds it."]:
        click.echo(line, err=call.as_json)
    if not _agrees("Erase it for good?", yes=yes):
        call.show(found, [_NEEDS_YES])
        return 1
    done = purge(ws, text)
    beyond = [*(f"your own note {safe(path)}" for path in done.elsewhere), *done.out_of_reach]
    left = [f"  {safe(problem.path)}: {safe(problem.message)}" for problem in done.problems]
    verdict = ["Erased."] if done.done else ["Not all of it is gone. This is left:", *left]
    call.show(done, [*verdict, "hippod cannot reach:", *(f"  {place}" for place in beyond)])
    return 0 if done.done else 1


@command("dismiss", "dismiss 3f9a1c07be42")
@click.argument("fingerprint")
@click.option("--rotated", is_flag=True, help="It is a real one in a transcript, and was rotated.")
def dismiss_command(call: Call, fingerprint: str, rotated: bool) -> None:
    """Mark a finding as a false alarm, or as rotated."""
    from hippod.commands.sync import dismiss, mark_rotated, reconcile

    if not re.fullmatch("[0-9a-f]{12}", fingerprint):
        raise HippodError("That is no fingerprint.", "`hippod scan` prints one for each finding.")
    ws = call.open()
    if not rotated:
        dismiss(ws, [fingerprint])
    elif not mark_rotated(ws, [fingerprint]):
        remedy = "`hippod scan` lists them. Erase a secret in a note with `hippod redact`."
        raise RefusedError("No open finding in a transcript has that fingerprint.", remedy)
    reconcile(ws)
    call.show({"dismissed": fingerprint}, [])
    if rotated:
        tell("Marked as rotated. It still stays out of memory.")
    else:
        tell("Marked as a false alarm; it will not be reported again.")


def _agrees(question: str, *, yes: bool) -> bool:
    """Tell whether the user agrees: by `--yes`, or when asked on a terminal."""
    return yes or (is_interactive() and click.confirm(question, err=True))


def _scan_vault(ws: Workspace) -> Scanned:
    from hippod.agents.capture import recheck_secrets  # a scan of other files does not need it

    recheck_secrets(ws)
    return scan_vault(ws)


def _scan_paths(call: Call, paths: Sequence[Path]) -> Scanned:
    """Scan any files. If there is a vault, its dismissed false alarms stay dismissed."""
    try:
        settings = call.options.settings()
        vault = call.options.root(settings)
    except HippodError:
        return scan_paths(paths, progress=progress_bar)
    folders = folders_for(build_layout(vault, settings, packs.DEFAULT))
    return scan_paths(paths, vault, load_state(folders.state).dismissed, progress_bar)


def _leak_lines(leaks: Sequence[Leak]) -> Iterator[str]:
    for leak in leaks:
        what = safe(f"{leak.kind} ({leak.certainty})", "red")
        yield f"{safe(leak.path)}:{leak.line}: {what}  {safe(leak.fingerprint, dim=True)}"
