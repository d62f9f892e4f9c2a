"""What the user is looking at. Every view listens to this, so that no view knows another."""

import numpy as np
from qtpy.QtCore import QObject, Signal

from ..annotations import CellGroup
from ..result import LoopSummary, Result
from .session import Session


def preference_key(covariate: str) -> str:
    """The key of the colouring by a covariate."""
    return f"covariate {covariate}"


def _first_loop(result: Result) -> LoopSummary | None:
    """The significant loop that accounts for most of the activity, unless the events account for more."""
    if any(topic == "events" for topic, _ in result.summary.statements[:1]):
        return None
    found = [loop for loop in result.loops if loop.significant]
    return max(found, key=lambda loop: (loop.variance_explained or 0) * loop.n_cells, default=None)


class Selection(QObject):
    frame_changed = Signal(int)
    changed = Signal()
    """Anything but the frame."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._result: Result | None = None
        self._opened = session.opened
        self.frame = 0
        self.loop: LoopSummary | None = None
        self.cell: int | None = None
        """A cell's label."""
        self.covariate: str | None = None
        """The name of the one that tuning is shown for."""
        self._begin("phase")
        session.changed.connect(self._follow_session)

    def _begin(self, colour_by: str, frames: np.ndarray | None = None, title: str = "") -> None:
        """Turn to a new subject."""
        self.colour_by = colour_by
        """A key of `colourings.cells.ways_to_colour`."""
        self.frames, self.title = frames, title
        """A mask of the frames that were lassoed, or of the state, event or ensemble; and their name."""
        self.state: int | None = None
        self.event_id: int | None = None
        self.ensemble: int | None = None
        self.group: CellGroup | None = None
        """The cells of the ensemble, or of one of the user's groups."""

    @property
    def cells(self) -> CellGroup | None:
        """The cells whose activity is plotted: the one that was picked, or else the group."""
        return self.group if self.cell is None else CellGroup(name=f"Cell {self.cell}", labels=(self.cell,))

    def go_to(self, frame: float) -> None:
        frame = int(np.clip(round(frame), 0, max(self._session.outputs.n_frames - 1, 0)))
        if frame != self.frame:
            self.frame = frame
            self.frame_changed.emit(frame)

    def choose_loop(self, loop: LoopSummary | None) -> None:
        self._begin("phase")
        self.loop = loop
        self.changed.emit()

    def choose_frames(self, frames: np.ndarray | None) -> None:
        if frames is not None and frames.any():
            self._begin("activity", frames, "Lassoed")
        else:
            self._begin(self._first_colours())
        self.changed.emit()

    def choose_state(self, state: int) -> None:
        assert self._result is not None
        self._begin("state", self._result.frames["state"].to_numpy() == state, f"State {state}")
        self.loop, self.state = None, state
        self.changed.emit()

    def choose_event(self, event: int) -> None:
        assert self._result is not None
        (row,) = self._result.toolbox["events"].query("event == @event").itertuples()
        self._begin("onset", self._mask(slice(row.start_frame, row.stop_frame)), f"Event {event}")
        self.event_id = event
        self.changed.emit()

    def choose_ensemble(self, ensemble: int) -> None:
        assert self._result is not None
        times, cells = (
            self._result.toolbox[table].query("ensemble == @ensemble", local_dict={"ensemble": ensemble})
            for table in ("ensemble_times", "ensemble_cells")
        )
        self._begin("members", self._mask(times["frame"].to_numpy()), f"Ensemble {ensemble}")
        self.ensemble, self.cell = ensemble, None
        self.group = CellGroup(name=self.title, labels=tuple(cells["label"]))
        self.changed.emit()

    def choose_group(self, group: CellGroup) -> None:
        self._begin("groups")
        self.group, self.cell = group, None
        self.changed.emit()

    def choose_covariate(self, name: str) -> None:
        self.colour_cells(preference_key(name))

    def choose_cell(self, label: int | None) -> None:
        self.cell = label
        self.changed.emit()

    def colour_cells(self, by: str) -> None:
        self.colour_by = by
        names = {preference_key(name): name for name in self._session.covariates}
        self.covariate = names.get(by, self.covariate)
        self.changed.emit()

    def _mask(self, frames: slice | np.ndarray) -> np.ndarray:
        mask = np.zeros(self._session.outputs.n_frames, bool)
        mask[frames] = True
        return mask

    def _first_colours(self) -> str:
        """Those of the loop, or else of the strongest finding that has any."""
        if self.loop is not None or self._result is None:
            return "phase"
        events = self._result.toolbox.get("events")
        keys = {
            "events": "events" if events is not None and events["origin_x"].isna().all() else "origins",
            "ensembles": "ensemble",
            "covariates": preference_key(str(self.covariate)),
        }
        return next((keys[topic] for topic, _ in self._result.summary.statements if topic in keys), "phase")

    def _follow_session(self) -> None:
        if self._opened is not self._session.opened:
            self._opened, self.frame, self.cell, self.covariate = self._session.opened, 0, None, None
        result = self._session.result
        if result is not self._result:
            self._result = result
            self.loop = _first_loop(result) if result else None
            if result and result.covariates and self.covariate not in result.covariates:
                self.covariate = result.covariates.named(None).name
            self._begin(self._first_colours())
        if self._session.outputs.cells is None:
            self.cell = None
        if self.ensemble is None and self.group not in self._session.annotations.groups:
            self.group = None
        self.changed.emit()
