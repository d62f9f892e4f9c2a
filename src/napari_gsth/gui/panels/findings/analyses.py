"""The folds of the toolbox's analyses."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from ....drawing.canvas import group_colours
from ....result import Result
from ....toolbox.ensembles import LEAST_P
from ....toolbox.events import event_intervals
from ...controls import Fold, Message, button, row
from ...listing import p_number
from ...plots.legend import qcolour
from ...seen import Seen
from ...selection import preference_key
from ...workbench import Workbench
from .topic import Topic, statements

EVENT_SECONDS = 2.5
_SPEEDS = {
    "speed_um_per_s": "µm/s",
    "speed_px_per_s": "px/s",
    "speed_um_per_frame": "µm/frame",
    "speed": "px/frame",
}


class Covariates(Topic):
    def __init__(self, bench: Workbench) -> None:
        tooltip = "What the cells answer to. Click one to colour them by it, then a cell for its tuning."
        super().__init__(
            bench, "covariates", "Stimuli and behaviour", tooltip, bench.selection.choose_covariate
        )
        self.averages_button = self.figure_button(
            "Trial averages",
            "For the picked cell, group or ensemble, or else for all cells.",
            "trial_averages",
        )
        overview = self.figure_button("Overview figure", "All that was found, on one page.", self.topic)
        self.add(row(self.averages_button, overview))

    def fill(self, result: Result) -> int | None:
        part = self.bench.session.parts.get(self.topic)
        if part is None:
            return None
        names = list(result.covariates)
        table = pd.DataFrame({"Covariate": names}) if part.table is None else part.table
        self.table.fill(table.filter(["Covariate", "Kind", "Tuned"]).set_axis(names))
        return len(names)

    def chosen(self) -> object:
        selection = self.bench.selection
        return (
            selection.covariate if selection.colour_by == preference_key(str(selection.covariate)) else None
        )

    def matters(self, result: Result) -> bool:
        return True

    def refresh(self) -> None:
        super().refresh()
        covariate = self.bench.session.covariates.get(str(self.bench.selection.covariate))
        self.averages_button.setEnabled(covariate is not None and covariate.trials is not None)


class Events(Topic):
    def __init__(self, bench: Workbench) -> None:
        tooltip = "Waves, patches and bursts that are larger than chance gives. Click one to play it."
        super().__init__(bench, "events", "Events", tooltip, bench.selection.choose_event)
        self.map_button = button(
            "Where they start", "Mark the origin of every event on the tissue.", self._map
        )
        self.intervals_button = button("Events to intervals", "Mark each event as an interval.", self._mark)
        self.add(row(self.map_button, self.intervals_button))

    def fill(self, result: Result) -> int | None:
        if (events := result.toolbox.get("events")) is None:
            return None
        start, unit = ("start_s", "Start (s)") if "start_s" in events else ("start_frame", "Frame")
        speed = next(column for column in _SPEEDS if column in events)
        columns = {
            "event": "Event",
            "kind": "Kind",
            start: unit,
            "n_cells": result.summary.nodes.capitalize(),
        }
        table = events.set_index("event", drop=False)[[*columns, speed]].dropna(axis=1, how="all")
        self.table.fill(table.rename(columns=columns | {speed: f"Speed ({_SPEEDS[speed]})"}))
        self.map_button.setVisible(bool(events["origin_x"].notna().any()))
        self.intervals_button.setVisible(len(events) > 0)
        return len(events)

    def chosen(self) -> object:
        return self.bench.selection.event_id

    def refresh(self) -> None:
        super().refresh()
        result, frames = self.bench.session.result, self.bench.selection.frames
        if (
            self.seen.changed("played", frames)
            and result
            and frames is not None
            and self.chosen() is not None
        ):
            # An event's frames end with its last onset, when those cells have only begun to rise.
            first, last = np.flatnonzero(frames)[[0, -1]]
            more = max(round(result.toolbox["event_test"]["scale_frames"].item()), 2)
            self.set_open(True)
            self.bench.player.play(
                "event", range(max(first - more, 0), min(last + more + 1, len(frames))), EVENT_SECONDS
            )

    def _map(self) -> None:
        self.bench.selection.choose_frames(None)
        self.bench.selection.colour_cells("origins")

    def _mark(self) -> None:
        assert self.bench.session.result is not None
        self.mark_intervals(event_intervals(self.bench.session.result), "events")


class Ensembles(Topic):
    def __init__(self, bench: Workbench) -> None:
        tooltip = "Groups of cells that fire together. Click one to see its cells, and when it fires."
        super().__init__(bench, "ensembles", "Ensembles", tooltip, bench.selection.choose_ensemble)
        self.all_button = button("Show them all", "Colour each cell by its ensemble.", self._show_all)
        self.add(self.all_button)

    def fill(self, result: Result) -> int | None:
        if (table := result.toolbox.get("ensembles")) is None:
            return None
        columns = {
            "ensemble": "Ensemble",
            "cells": result.summary.nodes.capitalize(),
            "times": "Times",
            "p_value": "p",
        }
        # Those of format 1 were not tested, and have no times to show.
        rows = table.set_index("ensemble", drop=False)[list(columns)] if "times" in table else pd.DataFrame()
        colours = dict(zip(rows.index, map(qcolour, group_colours(rows.index.to_numpy(int))), strict=True))
        texts = {"p": lambda p_value: p_number(p_value, LEAST_P)}
        self.table.fill(rows.rename(columns=columns), texts, colours=colours)
        self.all_button.setVisible(len(table) > 0)
        return len(table)

    def chosen(self) -> object:
        return self.bench.selection.ensemble

    def _show_all(self) -> None:
        self.bench.selection.choose_frames(None)
        self.bench.selection.colour_cells("ensemble")


class States(Topic):
    def __init__(self, bench: Workbench) -> None:
        tooltip = (
            "Groups of frames in which the tissue looks alike. Click one to see the cells that set it apart."
        )
        super().__init__(bench, "states", "States", tooltip, bench.selection.choose_state)

    def fill(self, result: Result) -> int | None:
        counts = result.frames["state"].value_counts().drop(-1, errors="ignore").sort_index()
        self.table.fill(pd.DataFrame({"State": counts.index, "Frames": counts}))
        return len(counts) if len(counts) > 1 else None

    def chosen(self) -> object:
        return self.bench.selection.state


class Others(Fold):
    """The sentences of the analyses that have no fold of their own."""

    def __init__(self, bench: Workbench, folded: Collection[str]) -> None:
        super().__init__(
            "Other measures", "Transients, correlation, and what else the toolbox has run. See also Figures."
        )
        self._bench, self._folded, self._seen = bench, folded, Seen()
        self.sentences = Message()
        self.add(self.sentences)
        self.hide()
        bench.changed.connect(self.refresh)

    def refresh(self) -> None:
        session = self._bench.session
        if self._seen.changed("result", session.result):
            parts = [part for name, part in session.parts.items() if name not in self._folded]
            said = statements(session.result) if session.result else [("", "")]
            lines = [words for topic, words in said[1:] if topic not in self._folded]
            self.sentences.say("\n\n".join(lines + [f"{part.title}. {part.sentence}" for part in parts]))
            self.set_open(said[0][0] not in self._folded)
            self.status.setText(str(len(parts)))
            self.setVisible(bool(parts))
