"""The answer: in plain words first, then the colours' key, then a fold for each topic."""

import re

from qtpy.QtWidgets import QScrollArea

from ....result import Result
from ...controls import Fold, Message, page
from ...layers.scene import Scene
from ...plots.style import Ink
from ...seen import Seen
from ...setting_names import in_window_words
from ...workbench import Workbench
from .analyses import Covariates, Ensembles, Events, Others, States
from .key import ColourKey
from .loops import Loops
from .topic import statements


class Findings(QScrollArea):
    def __init__(self, bench: Workbench, scene: Scene) -> None:
        super().__init__()
        self._bench, self._seen = bench, Seen()
        self.stale, self.finding, self.sentences = Message(), Message(), Message()
        font = self.finding.font()
        font.setBold(True)
        self.finding.setFont(font)
        self.key, self.loops = ColourKey(bench, scene), Loops(bench, scene)
        self.covariates, self.events, self.ensembles = Covariates(bench), Events(bench), Ensembles(bench)
        self.states = States(bench)
        topics = self.covariates, self.loops, self.events, self.ensembles, self.states
        self.others = Others(bench, [topic.topic for topic in topics])
        self.warnings = Message()
        self.warning_fold = Fold(
            "Notes on this run", "How the recording was read, and what was left out.", self.warnings
        )
        words = self.stale, self.finding, self.sentences
        page(*words, self.key, *topics, self.others, self.warning_fold, parent=self)
        bench.changed.connect(self.refresh)
        self.refresh()

    def set_ink(self, ink: Ink) -> None:
        self.key.set_ink(ink)
        self.loops.bars.set_ink(ink)

    def refresh(self) -> None:
        session = self._bench.session
        if session.is_stale:
            self.stale.warn("Out of date: the settings, the cells or the trials have changed. Press Run all.")
        elif session.result is not None and not session.is_current:
            self.stale.say("The loops are up to date. Press Run all for the changed toolbox.")
        else:
            self.stale.say("")
        if self._seen.changed("result", session.result):
            self._show_result(session.result)
            self.ensureVisible(0, 0)

    def _show_result(self, result: Result | None) -> None:
        strongest = statements(result)[0][1] if result else "Press Run all to see what the activity does."
        headline, *rest = re.split(r"(?<=\.) (?=[A-Z\d])", strongest, maxsplit=1)
        self.finding.say(headline)
        if result is not None:
            rest += [loop.sentence for loop in result.loops if loop.significant or loop.artefact]
            rest += _scope(result)
        self.sentences.say(re.sub(r"\bp ([=≤]) ", "p\N{NBSP}\\1\N{NBSP}", "\n".join(rest)))  # on one line
        warnings = result.summary.warnings if result else []
        self.warnings.say(in_window_words("\n\n".join(warnings)))
        self.warning_fold.status.setText(str(len(warnings)))
        self.warning_fold.setVisible(bool(warnings))


def _scope(result: Result) -> list[str]:
    """What the finding was limited to."""
    chosen = result.settings.selection
    limits = {"intervals": chosen.intervals, "groups": chosen.groups}
    return [
        f"Only these {what} were analysed: {', '.join(names)}." for what, names in limits.items() if names
    ]
