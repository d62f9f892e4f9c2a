"""What every fold of the findings has: a sentence, a table whose rows can be chosen, and a count."""

from collections.abc import Callable
from typing import Any

from qtpy.QtWidgets import QPushButton

from ....annotations import Interval
from ....result import Result
from ...controls import Fold, Message, button
from ...listing import Listing
from ...seen import Seen
from ...workbench import Workbench


def statements(result: Result) -> list[tuple[str, str]]:
    """The topic and the words of each, the strongest first. A result of format 1 speaks only of loops."""
    return result.summary.statements or [("loops", result.summary.finding)]


class Topic(Fold):
    """The fold of the strongest statement is open at first."""

    def __init__(
        self, bench: Workbench, topic: str, title: str, tooltip: str, choose: Callable[[Any], object]
    ) -> None:
        super().__init__(title, tooltip)
        self.bench, self.topic, self.seen = bench, topic, Seen()
        self.sentence, self.table = Message(), Listing(tooltip, most_rows=5)
        self.table.chosen.connect(choose)
        self.add(self.sentence, self.table)
        self.hide()
        bench.changed.connect(self.refresh)

    def fill(self, result: Result) -> int | None:
        """Fill the table, and return the number of findings; or None where the topic was not looked into."""
        raise NotImplementedError

    def chosen(self) -> object:
        """The key of the row that the selection is on, or None."""
        raise NotImplementedError

    def matters(self, result: Result) -> bool:
        """Whether the fold is open at first."""
        return statements(result)[0][0] == self.topic and len(self.table.keys) > 0

    def refresh(self) -> None:
        session = self.bench.session
        if self.seen.changed("result", result := session.result, session.annotations.notes):
            count = None if result is None else self.fill(result)
            self.setVisible(count is not None)
            self.status.setText(f"{count:,}" if count else "none")
            self.sentence.say("" if result is None else self._words(result))
        if self.seen.changed("opened", result) and result is not None:
            self.set_open(self.matters(result))
        if self.seen.changed("chosen", result, self.chosen()):
            self.table.mark(self.chosen())

    def figure_button(self, text: str, tooltip: str, key: str) -> QPushButton:
        return button(text, tooltip, lambda: self.bench.plot_wanted.emit(key))

    def mark_intervals(self, intervals: tuple[Interval, ...], what: str) -> None:
        session = self.bench.session
        session.annotate(intervals=tuple(dict.fromkeys(session.annotations.intervals + intervals)))
        self.bench.message.say(f"Marked {len(intervals):,} {what}. They are listed under Annotate.")

    def _words(self, result: Result) -> str:
        """What is said of the topic, apart from what heads the page."""
        part, said = self.bench.session.parts.get(self.topic), statements(result)
        if self.topic in dict(said):
            return " ".join(text for topic, text in said[1:] if topic == self.topic)
        return part.sentence if part else ""
