"""Tell the user what needs their attention, where no tick could settle it."""

import os
from collections.abc import Iterator
from datetime import datetime, timedelta

from hippod.base.model import Place
from hippod.cache.files import CachedFile
from hippod.memory.agent_changes import AgentChanges
from hippod.review.briefs import secret_kind
from hippod.review.checks import Check, ReviewItem, Survey, is_monthly
from hippod.vault import listing
from hippod.vault.receipts import Happened

_BACKUP_DAYS = 31
_AGENT_NOTICES = {
    "added": "noted.agent_filed",
    "changed": "noted.agent_filed",
    "replaced": "noted.agent_replaced",
    "removed": "noted.agent_retired",
}


def _secrets(survey: Survey) -> Iterator[ReviewItem]:
    ws = survey.ws
    for leak in ws.state().open_leaks():
        key = "noted.typed_secret" if leak.in_transcript else "noted.secret"
        text = ws.say(key, kind=secret_kind(ws, leak.kind), id=leak.fingerprint)
        line = survey.memory.line_after(leak.path, leak.line)
        yield ReviewItem("secret", "noted", text, leak.path, line or None, leak.fingerprint)


SECRETS = Check("secrets", rank=1, tell=_secrets)


def _changes_by_agents(survey: Survey) -> Iterator[ReviewItem]:
    """Name what agents did unasked. An addition outside the profile is only listed as filed."""
    memory = survey.memory
    events = memory.ledger.since_review(before=memory.today)
    changes = AgentChanges(survey.ws, {entry.id: entry for entry in memory.entries()})
    keys = dict.fromkeys(event.entry for event in events if event.what is Happened.BY_AGENT)
    found = list(filter(None, map(changes.of, keys)))
    successors = {change.successor.id for change in found if change.successor}
    for change in found:
        entry = change.entry
        is_plain = change.what == "added" and entry.target.place is not Place.PROFILE
        is_told_with_another = entry.id in successors and change.what == "changed"
        if entry.barred or is_plain or is_told_with_another or changes.was_asked_for(change):
            continue
        text = entry.text
        if change.successor and not change.successor.barred:
            text += f" → {change.successor.text}"
        notice = survey.ws.say(_AGENT_NOTICES[change.what], text=text, id=entry.id)
        yield ReviewItem("agent_change", "noted", notice, entry.path, entry.line or None, entry.id)


CHANGES_BY_AGENTS = Check("changes_by_agents", rank=2, tell=_changes_by_agents)


def _barred_lines(survey: Survey) -> Iterator[ReviewItem]:
    say = survey.ws.say
    for file in survey.ws.files.flagged():
        for number in file.forbidden:
            line = survey.memory.line_after(file.path, number)
            yield ReviewItem("do_not_record", "proposed", say("noted.forbidden"), file.path, line)
        if _is_recent(survey, file):
            for number in file.injections:
                line = survey.memory.line_after(file.path, number)
                yield ReviewItem("injection", "noted", say("noted.injection"), file.path, line)


BARRED_LINES = Check("barred_lines", rank=3, tell=_barred_lines)


def _unread_files(survey: Survey) -> Iterator[ReviewItem]:
    ws = survey.ws
    for file in ws.files.with_problems():
        kind = "oversized" if file.size > ws.size_limit else "problem"
        if not file.digest or _is_recent(survey, file):  # an old log's front matter is let be
            yield ReviewItem(kind, "noted", ws.say(f"noted.{kind}"), file.path, reason=file.problem)
    if megabytes := ws.state().large_batch_mb:
        text = ws.say("noted.large_batch", size=megabytes)
        yield ReviewItem("oversized", "noted", text, ws.layout.memory)


UNREAD_FILES = Check("unread_files", rank=4, tell=_unread_files)


def _silence(survey: Survey) -> Iterator[ReviewItem]:
    days = survey.ws.settings.review.silent_days
    first, last = survey.day - timedelta(days - 1), survey.day + timedelta(1)
    if not survey.ws.files.logs_between(str(first), str(last)):
        yield ReviewItem("no_logs", "noted", survey.ws.say("noted.no_logs", days=days))


SILENCE = Check("silence", rank=5, tell=_silence)


def _stale_scratch(survey: Survey) -> Iterator[ReviewItem]:
    ws = survey.ws
    for path, status in sorted(listing.walk(ws.layout, ws.layout.scratch), key=lambda f: f[0]):
        if isinstance(status, OSError) or not ws.files.get(path) or path.endswith(".gitkeep"):
            continue
        age = (survey.day - datetime.fromtimestamp(status.st_mtime, ws.zone).date()).days
        if age > ws.settings.review.scratch_days:
            yield ReviewItem("stale_scratch", "noted", ws.say("noted.scratch", days=age), path)


STALE_SCRATCH = Check("stale_scratch", rank=900, tell=_stale_scratch)


def _backup(survey: Survey) -> Iterator[ReviewItem]:
    if not is_monthly(survey.memory):
        return
    ws = survey.ws
    made = [when.date() for path, when in ws.state().backups.items() if os.path.exists(path)]
    if recent := [day for day in made if 0 <= (survey.day - day).days <= _BACKUP_DAYS]:
        yield ReviewItem("backup", "noted", ws.say("noted.backup_recent", day=max(recent)))
    else:
        key = "backup_git" if (ws.layout.root / ".git").exists() else "backup_missing"
        yield ReviewItem("backup", "noted", ws.say(f"noted.{key}"))


BACKUP = Check("backup", rank=910, tell=_backup)


def _is_recent(survey: Survey, file: CachedFile) -> bool:
    return file.day is None or (survey.day - file.day).days <= survey.ws.settings.short_term.days
