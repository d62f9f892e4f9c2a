"""The figures of the optional analyses."""

from pathlib import Path
from typing import Any

from qtpy.QtGui import QShowEvent
from qtpy.QtWidgets import QScrollArea

from ...io.atomic import replacing_file
from ..controls import Choice
from ..selection import Seen
from ..workbench import Workbench

PNG_DPI = 300


class Figures(QScrollArea):
    """They are drawn when first looked at, as matplotlib takes a while."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench, self._seen = bench, Seen()
        self.figures: dict[str, Any] = {}
        self.setWidgetResizable(True)
        self.controls = Choice("The figure to show.", self.refresh)
        self.controls.setMinimumContentsLength(16)
        bench.changed.connect(self.refresh)

    def showEvent(self, event: QShowEvent | None) -> None:
        self.refresh()

    def refresh(self) -> None:
        result = self._bench.session.result
        if not self.isVisible() or result is None:
            return
        from matplotlib.backends.backend_qtagg import FigureCanvasQTAgg

        from ...report.toolbox import toolbox_figures

        if self._seen.changed("figures", result):
            self.figures = dict(toolbox_figures(result))
            self.controls.offer({title: title for title in self.figures})
        figure = self.figures.get(self.controls.key)
        if self._seen.changed("figure", figure) and figure is not None:
            self.setWidget(FigureCanvasQTAgg(figure))

    def save(self, path: Path) -> None:
        with replacing_file(path) as scratch:
            self.figures[self.controls.key].savefig(scratch, dpi=PNG_DPI)
