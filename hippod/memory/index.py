"""Keep the index and its overflow pages in step with memory and logs."""

from collections.abc import Sequence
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

_TOPICS_PAGE = "topics"
_RECENT_LOGS_KEPT = 3  # on the index even when the topics alone would fill it


def update_index(draft: Draft) -> None:
    """Bring the index up to date. Only the pages of months that have changed are read."""
    try:
        _IndexUpdate(draft).update()
    except FileError as error:
        draft.problems.append(Problem.of(error))


class _IndexUpdate:
    """One update of the index, which adds its edits to a draft."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._ws = draft.ws
        self._stem = PurePosixPath(draft.ws.layout.index).stem

    def update(self) -> None:
        """Set the rows of the index, and of the pages for what does not fit on it."""
        ws, notes = self._ws, self._draft.notes
        lines = notes.lines(ws.layout.index) or [f"# {self._stem}"]
        beside = index_page.by_hand(index_page.with_rows(lines, [index_page.row("any", "row")]))
        topics = self._topic_rows(lines)
        logs = self._log_rows(ws.files.newest_logs(ws.settings.budgets.index_lines + 1))
        rows, pages = topics + logs, list[str]()
        if self._fitting(rows, beside) < len(rows):
            rows, pages = self._overflowing(topics, logs, beside)
        notes.set(ws.layout.index, index_page.with_rows(lines, rows))
        self._update_pages(pages, topics)

    def _overflowing(
        self, topics: list[str], logs: list[str], beside: list[str]
    ) -> tuple[list[str], list[str]]:
        pages = index_page.periods(self._ws.files.months())
        recent = logs[:_RECENT_LOGS_KEPT]
        if self._fitting(topics, [*beside, *recent, self._pages_row(pages)]) < len(topics):
            pages.insert(0, _TOPICS_PAGE)
            topics = topics[: self._fitting(topics, [*beside, *recent, self._pages_row(pages)])]
        last = self._pages_row(pages)
        return [*topics, *logs[: self._fitting(logs, [*beside, *topics, last])], last], pages

    def _fitting(self, rows: Sequence[str], beside: Sequence[str]) -> int:
        budgets = self._ws.settings.budgets
        return index_page.fitting(rows, beside, budgets.index_lines, budgets.index_chars)

    def _pages_row(self, pages: Sequence[str]) -> str:
        folder = PurePosixPath(self._ws.layout.index_pages).name
        links = " ".join(link_to(f"{self._stem}-{page}") for page in pages)
        return index_page.row(self._ws.say("index.more", folder=folder), links)

    def _page_path(self, page: str) -> str:
        return f"{self._ws.layout.index_pages}/{self._stem}-{page}.md"

    def _update_pages(self, pages: Sequence[str], topics: list[str]) -> None:
        files = self._ws.files
        stale = {name for month in files.take_stale_months() for name in (month, month[:4])}
        existing = {file.path: file for file in files.of_kind(FileKind.INDEX)}
        for page in pages:
            path = self._page_path(page)
            if page == _TOPICS_PAGE:
                self._set_page(path, topics)
            elif path not in existing or existing[path].problem or page in stale:
                self._set_page(path, self._log_rows(files.logs_between(page, page)))
        kept = {self._ws.layout.index, *map(self._page_path, pages)}
        for path in existing.keys() - kept:
            self._set_page(path, [])

    def _set_page(self, path: str, rows: list[str]) -> None:
        """Set a page's rows. A page without rows goes, unless someone has written on it."""
        title = [f"# {PurePosixPath(path).stem}", ""]
        try:
            lines = index_page.with_rows(self._draft.notes.lines(path) or title, rows)
            self._draft.notes.set(path, None if lines == title else lines)
        except FileError as error:
            self._draft.problems.append(Problem.of(error))

    def _log_rows(self, logs: Sequence[CachedFile]) -> list[str]:
        layout = self._ws.layout
        return [index_page.row(f.keywords or str(f.day), log_link(layout, f.path)) for f in logs]

    def _topic_rows(self, index: list[str]) -> list[str]:
        draft = self._draft
        long_term, projects = draft.file(Place.LONG_TERM), draft.file(Place.PROJECT)
        if draft.unread & {long_term.path, projects.path}:
            notes = [path.removesuffix(".md") for path in (long_term.path, projects.path)]
            notes.append(self._ws.layout.project_pages)
            return [row for row in index_page.generated_rows(index) if any(n in row for n in notes)]
        sections: dict[str, list[Entry]] = {}
        for entry in long_term.entries():
            sections.setdefault(long_term.heading_above(entry), []).append(entry)
        rows = [self._section_row(long_term.path, *section) for section in sections.items()]
        by_project: dict[str | None, list[Entry]] = {}
        for entry in projects.entries():
            by_project.setdefault(entry.target.project, []).append(entry)
        for name in draft.projects():
            if page := draft.page_of(name):
                link = link_to(page.removesuffix(".md"))
                rows.append(index_page.row(words, link) if (words := draft.keywords(page)) else "")
            else:
                heading = projects.project_heading(name)
                rows.append(self._section_row(projects.path, heading, by_project.get(name, [])))
        return [row for row in rows if row]

    def _section_row(self, path: str, heading: str, entries: list[Entry]) -> str:
        words = topic_keywords(self._ws, heading, entries)
        return index_page.row(words, link_to(path.removesuffix(".md"), heading)) if words else ""
