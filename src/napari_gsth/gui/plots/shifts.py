"""How far the tissue moved in each frame, and which frames are bad."""

import numpy as np

from ...io.movies.movie import Movie
from ...pipeline.sources import spacing
from ..colourings.colours import Legend, distinct_colour, rgba_of
from ..controls import tip
from ..workbench import Workbench
from .legend import qcolour
from .style import ClickableView, Dots
from .time_axis import TimePlot, thinned_curve


class Shifts(TimePlot):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        pane = self.add_time_pane(ClickableView())
        self.key = pane.addLegend(offset=(4, 1), colCount=6)
        self.on_screen_only.append(self.key)
        self.curves = {axis: thinned_curve(pane) for axis in ("x", "y", "z", "bend", "left")}
        self.bad = Dots(symbol="x", size=8, pen=None, brush=self.ink.marker)
        pane.addItem(self.bad)
        pane.setLimits(minYRange=1)
        self.setToolTip(
            tip(
                "The shift that was undone in each frame, and how far the tissue bent. "
                "Curate > Check the motion adds what is left after that."
            )
        )
        bench.changed.connect(self.refresh)

    def recolour(self) -> None:
        for index, curve in enumerate(self.curves.values()):
            curve.setPen(self.ink.pen(qcolour(distinct_colour(index))))
        self.key.setLabelTextColor(self.ink.text)
        self._show_shifts()

    def legends(self) -> list[Legend]:
        names = tuple(label.text for _, label in self.key.items)
        colours = {name: distinct_colour(index) for index, name in enumerate(self.curves)}
        swatches = [colours.get(name, rgba_of(self.ink.marker)) for name in names]
        return [Legend("swatches", "Motion", np.array(swatches), names)]

    def refresh(self) -> None:
        outputs = self.bench.session.outputs
        self.refresh_axis()
        if self.seen.changed("shifts", outputs.motion, outputs.motion_left, outputs.recording):
            self._show_shifts()

    def _show_shifts(self) -> None:
        outputs = self.bench.session.outputs
        motion, left, recording = outputs.motion, outputs.motion_left, outputs.recording
        self.key.clear()
        for item in (*self.curves.values(), self.bad):
            item.setData([], [])
        if motion is None or recording is None:
            return
        sized = isinstance(recording, Movie) and recording.pixel_size_um
        step = spacing(recording, motion.shifts.shape[1]) if sized else np.ones(1)
        self.panes[0].setLabel("left", f"Shift ({'µm' if sized else 'px'})")
        lines = dict(zip("xyz", (motion.shifts * step).T[::-1], strict=False))
        if motion.warps is not None:
            lines["bend"] = motion.bend_px * step[-1]
        if left is not None:
            lines["left"] = np.hypot(np.linalg.norm(left.shifts * step, axis=1), left.bend_px * step[-1])
        for name, values in lines.items():
            self.curves[name].setData(values)
            self.key.addItem(self.curves[name], name)
        if len(bad := np.flatnonzero(motion.bad_frames)):
            self.bad.setData(bad, np.zeros(len(bad)))
            self.key.addItem(self.bad, "bad frame")
