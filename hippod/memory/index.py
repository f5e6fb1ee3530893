"""Keep the index and its overflow pages in step with memory and logs."""

from pathlib import PurePosixPath

from hippod.base.errors import FileError
from hippod.base.model import FileKind, Place, Problem
from hippod.cache.files import CachedFile
from hippod.markdown import index_page
from hippod.markdown.entries import Entry
from hippod.markdown.inline import link_to
from hippod.memory.draft import Draft
from hippod.memory.intake import topic_keywords
from hippod.memory.sources import log_link
from hippod.memory.view import Memory
from hippod.memory.workspace import Workspace

_TOPICS_PAGE = "topics"
_RECENT_LOGS_KEPT = 3  # on the index even when the topics alone would fill it


def update_index(draft: Draft) -> None:
    """Bring the index up to date. Only the pages of months that have changed are read."""
    ws = draft.ws
    try:
        lines = draft.notes.lines(ws.layout.index) or [f"# {PurePosixPath(ws.layout.index).stem}"]
        topics = _topic_rows(draft, lines)
        rows, pages = _rows_and_pages(ws, lines, topics)
        draft.notes.set(ws.layout.index, index_page.with_rows(lines, rows))
        _update_pages(draft, pages, topics)
    except FileError as error:
        draft.problems.append(Problem.of(error))


def _rows_and_pages(
    ws: Workspace, index: list[str], topics: list[str]
) -> tuple[list[str], list[str]]:
    """Return the rows that fit on the index, and the names of the pages that take the rest."""
    budgets = ws.settings.budgets
    by_hand = index_page.by_hand(index_page.with_rows(index, [index_page.row("any", "row")]))

    def fitting(rows: list[str], *beside: str) -> list[str]:
        others = [*by_hand, *beside]
        return rows[: index_page.fitting(rows, others, budgets.index_lines, budgets.index_chars)]

    logs = _log_rows(ws, ws.files.newest_logs(budgets.index_lines + 1))
    if fitting(topics + logs) == topics + logs:
        return topics + logs, []
    pages, recent = index_page.periods(ws.files.months()), logs[:_RECENT_LOGS_KEPT]
    if fitting(topics, *recent, _pages_row(ws, pages)) != topics:
        pages.insert(0, _TOPICS_PAGE)
        topics = fitting(topics, *recent, _pages_row(ws, pages))
    last = _pages_row(ws, pages)
    return [*topics, *fitting(logs, *topics, last), last], pages


def _update_pages(draft: Draft, pages: list[str], topics: list[str]) -> None:
    ws = draft.ws
    months = ws.files.take_stale_months()
    stale = {*months, *(month[:4] for month in months)}  # a page holds a month or a year
    existing = {file.path: file for file in ws.files.of_kind(FileKind.INDEX)}
    paths = {page: f"{ws.layout.index_pages}/{_page_name(ws, page)}.md" for page in pages}
    for page, path in paths.items():
        if page == _TOPICS_PAGE:
            _set_page(draft, path, topics)
        elif path not in existing or existing[path].problem or page in stale:
            _set_page(draft, path, _log_rows(ws, ws.files.logs_between(page, page)))
    for path in existing.keys() - {ws.layout.index, *paths.values()}:
        _set_page(draft, path, [])


def _set_page(draft: Draft, path: str, rows: list[str]) -> None:
    """Set a page's rows. A page without rows goes, unless someone has written on it."""
    title = [f"# {PurePosixPath(path).stem}", ""]
    try:
        lines = index_page.with_rows(draft.notes.lines(path) or title, rows)
        draft.notes.set(path, None if lines == title else lines)
    except FileError as error:
        draft.problems.append(Problem.of(error))


def _page_name(ws: Workspace, page: str) -> str:
    return f"{PurePosixPath(ws.layout.index).stem}-{page}"


def _pages_row(ws: Workspace, pages: list[str]) -> str:
    folder = PurePosixPath(ws.layout.index_pages).name
    links = " ".join(link_to(_page_name(ws, page)) for page in pages)
    return index_page.row(ws.say("index.more", folder=folder), links)


def _log_rows(ws: Workspace, logs: list[CachedFile]) -> list[str]:
    return [index_page.row(f.keywords or str(f.day), log_link(ws.layout, f.path)) for f in logs]


def _topic_rows(memory: Memory, index: list[str]) -> list[str]:
    """Return a row for each long-term section and project; the old rows if a file is unreadable."""
    long_term, projects = memory.file(Place.LONG_TERM), memory.file(Place.PROJECT)
    if memory.unread & {long_term.path, projects.path}:
        notes = [path.removesuffix(".md") for path in (long_term.path, projects.path)]
        notes.append(memory.ws.layout.project_pages)
        return [row for row in index_page.generated_rows(index) if any(n in row for n in notes)]
    sections: dict[str, list[Entry]] = {}
    for entry in long_term.entries():
        sections.setdefault(long_term.heading_above(entry), []).append(entry)
    by_project: dict[str | None, list[Entry]] = {}
    for entry in projects.entries():
        by_project.setdefault(entry.target.project, []).append(entry)
    topics = []  # the keywords, the file and the heading of each
    for heading, entries in sections.items():
        topics.append((topic_keywords(memory.ws, heading, entries), long_term.path, heading))
    for name in memory.projects():
        if page := memory.page_of(name):
            topics.append((memory.keywords(page), page, ""))
        else:
            heading = projects.project_heading(name)
            words = topic_keywords(memory.ws, heading, by_project.get(name, []))
            topics.append((words, projects.path, heading))
    return [
        index_page.row(words, link_to(path.removesuffix(".md"), heading))
        for words, path, heading in topics
        if words
    ]
