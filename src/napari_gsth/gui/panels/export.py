"""The Export tab."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from qtpy.QtWidgets import QScrollArea

from ...errors import InputError
from ...io.exports.graphml import write_graphml
from ...io.exports.rois import write_rois
from ...io.exports.video import write_video
from .. import dialogs
from ..controls import Choice, Fold, button, page, row
from ..film import Film
from ..layers.scene import Scene
from ..plots.saving import SUFFIXES
from ..seen import Seen
from ..workbench import Workbench
from .nwb import NwbForm

Views = dict[str, Callable[[Path], None]]
"""For each title, a function that brings the view on screen, at its proper size, and saves it.

A slow one leaves the saving to the worker.
"""


class Export(QScrollArea):
    def __init__(self, bench: Workbench, scene: Scene, views: Views) -> None:
        super().__init__()
        self._bench, self._scene, self._views, self._seen = bench, scene, views, Seen()
        self.plot = Choice("The view to save, as it is now zoomed and coloured.")
        self.span = Choice("Which frames the video shows.")
        self.nwb = NwbForm()
        actions: dict[str, tuple[str, str, Callable[[], object]]] = {
            "save_as": (
                "Save the result as…",
                "Write the result folder in another place.",
                lambda: bench.save(elsewhere=True),
            ),
            "report": (
                "Open the report",
                "Save the result, and show its report in the browser.",
                self._open_report,
            ),
            "plot": (
                "Save the picture…",
                "As SVG, PDF or PNG, with the keys to its colours.",
                self._save_plot,
            ),
            "video": (
                "Save the video…",
                "The movie with the cells' colours and their legend, as MP4.",
                self._save_video,
            ),
            "rois": ("Cells as ImageJ ROIs…", "A zip file for ImageJ's ROI Manager.", self._save_rois),
            "graph": (
                "Cell graph as GraphML…",
                "With each cell's place, phase and participation.",
                self._save_graph,
            ),
            "nwb": (
                "Write the NWB file…",
                "Cells, traces and intervals, with the facts above.",
                self._save_nwb,
            ),
        }
        self.buttons = buttons = {
            key: button(text, tooltip, partial(self._refusing, action))
            for key, (text, tooltip, action) in actions.items()
        }
        self.nwb_fold = Fold(
            "NWB", "Neurodata Without Borders, for DANDI and other archives.", self.nwb, buttons["nwb"]
        )
        page(
            row(buttons["save_as"], buttons["report"]),
            row(self.plot, buttons["plot"]),
            row(self.span, buttons["video"]),
            *(buttons["rois"], buttons["graph"], self.nwb_fold),
            parent=self,
        )
        bench.changed.connect(self.refresh)
        bench.worker.busy_changed.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        session, selection = self._bench.session, self._bench.selection
        result, loop = session.result, selection.loop
        if self._seen.changed("recording", session.opened):
            self.nwb.forget_subject()
        there = {
            "Tissue": True,
            "Traces": True,
            "Tuning": bool(result and result.covariates),
            "Motion": session.outputs.motion is not None,
        }
        self.plot.offer({title: title for title in self._views if there.get(title, result is not None)})
        spans = {"all": "Every frame"} | ({"lap": "The average lap"} if loop and loop.lap_frames else {})
        self.span.offer(spans | ({"chosen": "The chosen frames"} if selection.frames is not None else {}))
        for control in self.buttons.values():
            control.setEnabled(session.outputs.recording is not None and not self._bench.worker.busy)

    def _refusing(self, action: Callable[[], object]) -> None:
        with self._bench.message.refusals():
            self._bench.about_to_read.emit()
            action()

    def _path(self, title: str, ending: str, *suffixes: str) -> Path | None:
        return dialogs.save_path(self, title, self._bench.suggested_path(ending + suffixes[0]), *suffixes)

    def _open_report(self) -> None:
        def show() -> None:
            assert self._bench.session.folder is not None
            dialogs.open_in_browser(self._bench.session.folder / "report.html")

        if not self._bench.session.is_saved:
            self._bench.save(then=show)
        else:
            show()

    def _save_plot(self) -> None:
        title = self.plot.key
        if self._bench.session.is_stale:
            raise InputError("The result is out of date. Press Run all first.")
        if path := self._path("Save the picture", f"-{title.lower()}", *SUFFIXES):
            self._views[title](path)
            if not self._bench.worker.busy:
                self._bench.message.say(f"Wrote {path}")

    def _save_video(self) -> None:
        film = Film(self._bench, self._scene, self.span.key)
        path = self._path("Save the video", "", ".mp4")
        self._bench.export(path, lambda path: write_video(film.pictures(), path, film.frames_a_second))

    def _save_rois(self) -> None:
        session = self._bench.session
        labels, rejected = session.labels, session.annotations.rejected
        if labels is None:
            raise InputError("There are no outlines of cells. Open a movie, and find its cells first.")
        self._bench.export(
            self._path("Save the ROIs", "-rois", ".zip"), lambda path: write_rois(labels, path, rejected)
        )

    def _save_graph(self) -> None:
        result = self._bench.session.current_result()
        self._bench.export(self._path("Save the graph", "", ".graphml"), partial(write_graphml, result))

    def _save_nwb(self) -> None:
        from ...io.exports.nwb import write_nwb

        result, facts = self._bench.session.current_result(), self.nwb.facts()
        self._bench.export(self._path("Save as NWB", "", ".nwb"), partial(write_nwb, result, facts))
