"""The barcode and the diagram, tied to the selection."""

import pandas as pd

from ...controls import Choice, Fold, Message
from ...plots.persistence import Barcode, Diagram
from ...plots.style import Ink
from ...seen import Seen
from ...workbench import Workbench

_SPACES = {
    "diagram": "Of the space in which loops were tested",
    "trajectory_diagram": "Of the trajectory (not tested)",
}


class Bars(Fold):
    def __init__(self, bench: Workbench) -> None:
        super().__init__("Barcode and diagram", "The persistent homology behind the loops.", quiet=True)
        self._bench, self._seen, self._table = bench, Seen(), pd.DataFrame()
        self.space = Choice(
            "Loops are sought in the scattering features. The trajectory's own bars are not tested.",
            self.refresh,
        )
        self.space.offer(_SPACES)
        self.barcode, self.diagram, self.message = Barcode(), Diagram(), Message()
        self.add(self.space, self.barcode, self.message, self.diagram)
        for plot in (self.barcode, self.diagram):
            plot.picked.connect(self._choose)
        bench.changed.connect(self.refresh)
        self.refresh()

    def set_ink(self, ink: Ink) -> None:
        self.barcode.set_ink(ink)
        self.diagram.set_ink(ink)

    def refresh(self) -> None:
        result, selection = self._bench.session.result, self._bench.selection
        self.setVisible(result is not None)
        if self._seen.changed("bars", result, self.space.key, selection.loop, selection.state) and result:
            self._table = table = pd.DataFrame(
                {"loop": 0, "state": -1} | dict(getattr(result, self.space.key).items())
            )
            chosen = table["loop"] == (selection.loop.id if selection.loop else -1)
            flags = {
                "finding": table["loop"].isin([loop.id for loop in result.loops if loop.significant]),
                "chosen": chosen | (table["state"] == selection.state),
                "named": (table["loop"] > 0) | (table["state"] >= 0),
            }
            self.message.say("")
            for plot in (self.barcode, self.diagram):
                plot.show_bars(table.assign(**flags))

    def _choose(self, row: int) -> None:
        result, bar = self._bench.session.result, self._table.loc[row]
        assert result is not None
        if bar["loop"] > 0:
            self._bench.selection.choose_loop(next(loop for loop in result.loops if loop.id == bar["loop"]))
        elif bar["state"] >= 0:
            self._bench.selection.choose_state(int(bar["state"]))
        else:
            kind = "state" if bar["dimension"] == 0 else "tested loop"
            self.message.say(f"That bar is no {kind}. Noise makes bars too, some of them long.")
