"""Replace the secrets in the two writable folders, and nothing around them."""

from msgspec import Struct

from hippod.actions.core.intake import leaks_of
from hippod.actions.core.workspace import Workspace, action
from hippod.actions.core.writing import require_writer
from hippod.actions.erasing import readable_texts
from hippod.actions.scan import scan_vault
from hippod.actions.sync import reconcile
from hippod.markdown.blocks import split_lines
from hippod.model import Problem
from hippod.vault.state import Leak
from hippod.vault.writer import Edit, Plan


class Redaction(Struct, frozen=True):
    findings: list[Leak]  # those that it replaces
    elsewhere: list[Leak]  # in notes that hippod may not change
    problems: list[Problem]
    changed: list[str]


@action
def redact(ws: Workspace, *, dry_run: bool = False) -> Redaction:
    everywhere = scan_vault(ws).findings
    findings, edits, problems = [], [], []
    for path, text, problem in readable_texts(ws):
        if found := leaks_of(ws.gate.censor(path), ws.gate.findings(text)):
            if problem:
                problems.append(problem)
            else:
                findings += found
                edits.append(Edit(path, split_lines(text), split_lines(ws.gate.mask(text))))
    elsewhere = [leak for leak in everywhere if leak not in findings]
    if dry_run or not edits:
        return Redaction(findings, elsewhere, problems, [])
    require_writer(ws)
    changed = [ws.gate.censor(path) for path in ws.writer.commit(Plan(edits), guarded=False)]
    reconcile(ws)
    return Redaction(findings, elsewhere, problems, sorted(changed))
