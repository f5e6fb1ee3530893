"""The user's do-not-record list, as something to match text against."""

from collections.abc import Sequence

from hippod.guard.phrase import phrase_spans
from hippod.guard.view import Span, View


class NeverList:
    def __init__(self, rules: Sequence[str] = ()) -> None:
        self.problems: list[str] = []
        self._rules = rules

    def __bool__(self) -> bool:
        return bool(self._rules)

    def matches(self, text: str) -> bool:
        return bool(self.spans(View(text)))

    def spans(self, view: View) -> list[Span]:
        return [span for rule in self._rules for span in phrase_spans(view.plain, rule)]
