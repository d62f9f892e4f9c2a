"""The Curate tab: napari's own tools on the Cells layer, rejection, and cells from other layers."""

from napari.layers import Labels, Shapes
from qtpy.QtWidgets import QLabel, QScrollArea

from ...errors import InputError
from ...pipeline import teaching
from ...pipeline.extraction import Cells
from .. import dialogs
from ..controls import Choice, Message, button, page, row
from ..layers.drawn import cells_in
from ..layers.scene import Scene
from ..workbench import Workbench
from .cell_list import ACCEPT_KEY, REJECT_KEY, CellList


class Curate(QScrollArea):
    def __init__(self, bench: Workbench, scene: Scene) -> None:
        super().__init__()
        self._bench, self._scene = bench, scene
        self.picked, self.hint, self.rejected = Message(), Message(), Message()
        self.reject_button = button(
            "Reject", "Leave the picked cell out of the analysis, or take it back in.", self.reject
        )
        self.merge_button = button(
            "Merge with others",
            "Press this, then click the cells that are part of the picked one.",
            self.merge,
        )
        self.paint_button = button(
            "Paint a new cell", "Press this, then click or paint a cell that was missed.", self.paint
        )
        self.erase_button = button(
            "Erase cells", "Press this, then click each outline that is no cell.", self.erase
        )
        self.done_button = button(
            "Done", "Put the tool down, so that a click picks a cell again.", self.finish
        )
        self.layer = Choice("A Labels or Shapes layer in which you drew or loaded cells.")
        self.use_button = button(
            "Use", "Copy that layer's cells, in place of the present ones.", self.use_layer
        )
        self.list = CellList(bench)
        self.raw_button = button(
            "Raw and neuropil",
            "Plot the picked cell as the camera saw it, with its surroundings in blue.",
            lambda: bench.plot_wanted.emit("raw"),
        )
        self.motion_button = button(
            "Check the motion", "Measure how much motion is left in the steady movie.", bench.check_motion
        )
        self.learn_button = button(
            "Learn from my cells…",
            "Correct part of the field, then have the rest segmented that way. Needs the extra 'learn'.",
            self.learn,
        )
        page(
            self.picked,
            self.list,
            row(self.reject_button, self.merge_button),
            row(self.paint_button, self.erase_button, self.done_button),
            self.hint,
            row(self.raw_button, self.motion_button),
            self.rejected,
            self.learn_button,
            row(QLabel("Cells from a layer"), self.layer, self.use_button),
            parent=self,
        )
        bench.changed.connect(self.refresh)
        events = bench.viewer.layers.events
        for event in (events.inserted, events.removed, events.renamed):
            event.connect(self._list_layers)
        self.refresh()

    def refresh(self) -> None:
        session, cell = self._bench.session, self._bench.selection.cell
        rejected = session.annotations.rejected
        editable = session.has_movie and session.outputs.cells is not None
        self.picked.say(self._describe(cell))
        self.reject_button.setText("Restore" if cell in rejected else "Reject")
        self.reject_button.setEnabled(cell is not None)
        self.merge_button.setEnabled(editable and cell is not None)
        for tool in (self.paint_button, self.erase_button, self.done_button, self.learn_button):
            tool.setEnabled(editable)
        self.rejected.say(f"Rejected: {len(rejected):,}. Run all leaves them out." if rejected else "")
        self.raw_button.setEnabled(session.outputs.raw is not None)
        self.motion_button.setEnabled(session.has_movie and session.outputs.motion is not None)
        self._list_layers()

    def reject(self) -> None:
        session, cell = self._bench.session, self._bench.selection.cell
        assert cell is not None
        session.annotate(rejected=tuple(sorted({*session.annotations.rejected} ^ {cell})))

    def paint(self) -> None:
        layer, annotations = self._editable_layer(), self._bench.session.annotations
        cells = self._bench.session.outputs.cells
        assert cells is not None
        # The number of an erased cell may live on in a group or a rejection.
        used = [layer.data.max(), cells.numbers.max(), *annotations.rejected]
        used += [max(group.labels, default=0) for group in annotations.groups]
        layer.preserve_labels = True
        self._take_tool(
            layer, "paint", int(max(used)) + 1, "Paint the cell. Press the button again for the next."
        )

    def erase(self) -> None:
        layer = self._editable_layer()
        layer.preserve_labels = False
        self._take_tool(layer, "fill", 0, "Click each cell to erase.")

    def merge(self) -> None:
        layer, cell = self._editable_layer(), self._bench.selection.cell
        assert cell is not None
        layer.preserve_labels = False
        self._take_tool(layer, "fill", cell, f"Click each cell that is part of cell {cell}.")

    def finish(self) -> None:
        self._editable_layer().mode = "pan_zoom"
        self.hint.say("")
        self._bench.about_to_read.emit()

    def use_layer(self) -> None:
        self._scene.finish()
        session, layer, movie = self._bench.session, self.layer.key, self._scene.backdrop.anchor
        assert movie is not None
        with self._bench.message.refusals():
            if self._bench.worker.busy:
                raise InputError("Wait for the present work, or cancel it.")
            labels, notes = cells_in(layer, movie)
            self._bench.about_to_read.emit()
            question = "This discards the present cells, with your edits, rejections and groups."
            if not session.has_work_on_cells or dialogs.ask(self, question, "Use the layer"):
                session.replace_cells(labels)
                layer.visible = False
                self._bench.run("traces", then=lambda: self._bench.message.warn("\n".join(notes)))

    def learn(self) -> None:
        """Save a model of the cells as they are now, and segment the rest of the field with it."""
        bench, session = self._bench, self._bench.session
        if bench.worker.busy:
            return
        bench.about_to_read.emit()
        question = (
            "Where is every cell outlined rightly, and nothing else? Zoom in on that part first. "
            "Its cells are kept, and the rest of the field is segmented again."
        )
        if (part := dialogs.ask(self, question, "In view", "In the whole field")) is None:
            return
        path = dialogs.save_path(self, "Name the model", bench.suggested_path("-cells.npz"), ".npz")
        if path is None:
            return
        session.keep_cells()
        box, pipeline = self._scene.backdrop.box_in_view() if part == "In view" else None, session.pipeline

        def work() -> Cells | None:
            teaching.learn_from_cells(pipeline, path, box)
            return teaching.found_with(pipeline, path) if box else None

        def use(found: Cells | None) -> None:
            bench.about_to_read.emit()  # the user may have gone on correcting
            session.use_model(path, found, box)
            bench.run("traces", then=lambda: bench.message.say(f"Saved the model as {path}"))

        bench.worker.start(work, use)

    def _editable_layer(self) -> Labels:
        self._bench.about_to_read.emit()
        self._scene.finish()
        layer = self._scene.cells.show_cells()
        assert isinstance(layer, Labels)
        return layer

    def _take_tool(self, layer: Labels, mode: str, label: int, hint: str) -> None:
        self._bench.selection.colour_cells("")  # the colours would hide the strokes
        self._scene.finish()
        self._bench.viewer.layers.selection.active = layer
        layer.visible, layer.n_edit_dimensions = True, layer.ndim if mode == "fill" else 2
        layer.selected_label, layer.mode = label, mode
        self.hint.say(f"{hint} Ctrl+Z on the movie takes a stroke back.")

    def _describe(self, cell: int | None) -> str:
        result = self._bench.session.result
        if self._bench.session.outputs.cells is None:
            return "There are no cells yet. Find them under Steps, or take them from a layer."
        if cell is None:
            return "Click a cell to pick it, and to see its trace."
        known = [] if result is None else result.cells.loc[result.cells["label"] == cell].to_dict("records")
        name = f" ({known[0]['name']})" if known and "name" in known[0] else ""
        return f"Cell {cell}{name} is picked. {REJECT_KEY} rejects it, and {ACCEPT_KEY} accepts it."

    def _list_layers(self) -> None:
        theirs = [
            layer
            for layer in self._bench.viewer.layers
            if isinstance(layer, Labels | Shapes) and not self._scene.shelf.holds(layer)
        ]
        self.layer.offer({layer: layer.name for layer in theirs})
        for control in (self.layer, self.use_button):
            control.setEnabled(bool(theirs) and self._bench.session.has_movie)
