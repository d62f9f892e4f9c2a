"""Named groups of cells, made by drawing round them."""

from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np
from napari.layers import Vectors
from qtpy.QtCore import QTimer
from qtpy.QtWidgets import QLabel, QTableWidgetItem

from ...annotations import CellGroup
from ..controls import Fold, Table, button, line_edit, row
from ..layers.scene import Scene
from ..seen import Seen
from ..workbench import Workbench


class Groups(Fold):
    def __init__(self, bench: Workbench, scene: Scene) -> None:
        super().__init__(
            "Groups of cells", "Named sets of cells, such as a nucleus or one side of the brain."
        )
        self._bench, self._scene, self._seen = bench, scene, Seen()
        self.name = line_edit("such as left side", "The group's name. Drawing again under it adds cells.")
        self.draw_button = button(
            "Draw", "Draw round cells on the movie. In a volume, every plane counts.", self._draw
        )
        self.draw_button.setCheckable(True)
        self.table = Table(
            "Click one to see it on the cells, with its mean trace and tuning. Double-click to rename."
        )
        self.table.itemChanged.connect(self._rename)
        self.table.cellClicked.connect(lambda number: bench.selection.choose_group(self._groups[number]))
        self.delete_button = button("Delete", "Delete the selected groups.", self.delete)
        self.add(row(QLabel("Name"), self.name, self.draw_button), self.table, self.delete_button)
        bench.changed.connect(self.refresh)
        bench.viewer.layers.events.removed.connect(self._follow_lasso)
        self.refresh()

    @property
    def _groups(self) -> tuple[CellGroup, ...]:
        return self._bench.session.annotations.groups

    def refresh(self) -> None:
        self.draw_button.setEnabled(self._bench.session.outputs.cells is not None)
        if self._seen.changed("groups", self._groups):
            self._fill()

    def _follow_lasso(self) -> None:
        self.draw_button.setChecked(self._scene.shelf.get("lasso") is not None)

    def delete(self) -> None:
        rows = self.table.selected_rows()
        self._bench.session.annotate(
            groups=tuple(one for number, one in enumerate(self._groups) if number not in rows)
        )

    def _fill(self) -> None:
        self.table.fill(("Name", "Cells"), [(group.name, len(group.labels)) for group in self._groups], [0])
        self.delete_button.setVisible(bool(self._groups))
        self.status.setText(str(len(self._groups) or ""))

    def _rename(self, item: QTableWidgetItem) -> None:
        groups, name = list(self._groups), item.text().strip()
        if not name or name in [group.name for group in groups]:
            self._bench.message.warn("Each group needs a name of its own.")
            self._fill()
            return
        groups[item.row()] = groups[item.row()].model_copy(update={"name": name})
        self._bench.session.annotate(groups=tuple(groups))

    def _draw(self) -> None:
        """The outline is a Vectors layer, since napari compiles for seconds before its first Shapes layer."""
        self._scene.finish()
        geometry, viewer = self._scene.backdrop.geometry, self._bench.viewer
        if not self.draw_button.isChecked() or geometry is None:
            self._scene.shelf.drop("lasso")
            return
        viewer.dims.ndisplay = 2
        style = {
            "edge_color": "white",
            "edge_width": self._scene.cells.width / 8,
            "vector_style": "line",
        }
        layer = self._scene.shelf.put(
            "lasso", Vectors(name="Draw round cells", ndim=2, **style, **geometry.place(2))
        )
        viewer.layers.selection.active = layer
        layer.mouse_pan, layer.cursor = False, "cross"
        layer.mouse_drag_callbacks.append(self._follow_mouse)
        self._bench.message.say("Hold the mouse button down, and draw round the cells.")

    def _follow_mouse(self, layer: Vectors, event: Any) -> Iterator[None]:
        outline = [layer.world_to_data(event.position)]
        yield
        while event.type == "mouse_move":
            outline.append(layer.world_to_data(event.position))
            layer.data = np.stack([outline, np.roll(outline, -1, axis=0) - outline], axis=1)
            yield
        # napari is still at work on the layer, so it cannot be removed yet.
        QTimer.singleShot(0, lambda: self.enclose(np.array(outline)))

    def enclose(self, outline: np.ndarray) -> None:
        from skimage.measure import points_in_poly

        self._scene.shelf.drop("lasso")
        if (cells := self._bench.session.outputs.cells) is not None:
            self._add(cells.numbers[points_in_poly(cells.positions[:, -2:], outline)].tolist())

    def _add(self, labels: list[int]) -> None:
        if not labels:
            self._bench.message.warn("No cell's centre lies inside that outline. Draw again.")
            return
        groups = {group.name: group.labels for group in self._groups}
        numbered = (f"group {number}" for number in count(len(groups) + 1))
        name = self.name.text().strip() or next(one for one in numbered if one not in groups)
        groups[name] = tuple(sorted({*groups.get(name, ()), *labels}))
        self._bench.session.annotate(
            groups=tuple(CellGroup(name=key, labels=some) for key, some in groups.items())
        )
        self._bench.selection.colour_cells("groups")
        self._bench.message.say(f"The group “{name}” has {len(groups[name])} cells.")
