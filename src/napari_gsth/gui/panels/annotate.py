"""The Annotate tab: intervals, groups, the choice among them, and undo."""

from qtpy.QtCore import QSignalBlocker, Qt
from qtpy.QtGui import QKeySequence, QShortcut
from qtpy.QtWidgets import QScrollArea, QTableWidgetItem, QWidget

from ..controls import Fold, Message, Table, button, page, row
from ..layers.scene import Scene
from ..seen import Seen
from ..workbench import Workbench
from .groups import Groups
from .intervals import Intervals


class Annotate(QScrollArea):
    def __init__(self, bench: Workbench, scene: Scene) -> None:
        super().__init__()
        self._bench = bench
        self.intervals, self.groups, self.only = Intervals(bench), Groups(bench, scene), AnalyseOnly(bench)
        self.undo_button = button(
            "Undo", "Take back the last change to an annotation.", lambda: bench.session.step(-1)
        )
        self.redo_button = button("Redo", "Make that change again.", lambda: bench.session.step(1))
        for fold in (self.intervals, self.groups, self.only):
            fold.set_open(True)
        page(self.intervals, self.groups, self.only, row(self.undo_button, self.redo_button), parent=self)
        self.bind_undo(self)
        bench.session.changed.connect(self._enable)
        self._enable()

    def bind_undo(self, widget: QWidget) -> None:
        """The undo keys work within this widget. On the canvas they stay napari's, for painting."""
        for keys, control in (
            (QKeySequence.StandardKey.Undo, self.undo_button),
            (QKeySequence.StandardKey.Redo, self.redo_button),
        ):
            shortcut = QShortcut(QKeySequence(keys), widget)
            shortcut.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
            shortcut.activated.connect(control.click)

    def _enable(self) -> None:
        session = self._bench.session
        self.undo_button.setEnabled(session.can_step(-1))
        self.redo_button.setEnabled(session.can_step(1))
        self.intervals.setEnabled(session.outputs.n_frames > 0)


class AnalyseOnly(Fold):
    """Ticks that stand for the `selection` section of the settings."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__("Analyse only", "Limit the analysis to some intervals, or to some groups of cells.")
        self._bench, self._seen = bench, Seen()
        self._rows: list[tuple[str, str]] = []
        self.table = Table("With no interval ticked, every frame is analysed; with no group, every cell.")
        self.table.setSelectionMode(Table.SelectionMode.NoSelection)
        self.table.itemChanged.connect(self._tick)
        self.add(Message("Tick the names to analyse, then press Run all."), self.table)
        bench.session.changed.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        annotations, chosen = self._bench.session.annotations, self._bench.session.settings.selection
        known = {
            "intervals": annotations.interval_names,
            "groups": [group.name for group in annotations.groups],
        }
        if not self._seen.changed("names", *map(tuple, known.values()), chosen.intervals, chosen.groups):
            return
        # A ticked name stays listed after it is deleted, so that the analysis does not widen unnoticed.
        self._rows = [
            (kind, name) for kind in known for name in dict.fromkeys([*known[kind], *getattr(chosen, kind)])
        ]
        self.table.fill(
            ("Name", "Kind"),
            [(name, kind[:-1] if name in known[kind] else "deleted") for kind, name in self._rows],
        )
        with QSignalBlocker(self.table):
            for number, (kind, name) in enumerate(self._rows):
                state = Qt.CheckState.Checked if name in getattr(chosen, kind) else Qt.CheckState.Unchecked
                self.table.cell(number, 0).setCheckState(state)
        self.setVisible(bool(self._rows))

    def _tick(self, item: QTableWidgetItem) -> None:
        kind, name = self._rows[item.row()]
        settings = self._bench.session.settings
        names = [one for one in getattr(settings.selection, kind) if one != name]
        if item.checkState() == Qt.CheckState.Checked:
            names.append(name)
        self._bench.session.set_settings(settings.updated({"selection": {kind: names}}))
