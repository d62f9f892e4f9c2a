"""Events and ensembles in the Findings tab, on the cells and on the time axis."""

import numpy as np
import pandas as pd
import pytest


def colours(user):
    return user.layer("colours").colormap.colors[1:]


def test_the_strongest_statement_stands_first_and_once(opened):
    findings, statements = opened.panel.findings, opened.session.result.summary.statements
    shown = f"{findings.finding.text()} {findings.sentences.text()}"
    assert shown.replace("\N{NBSP}", " ").startswith(statements[0][1])
    folded = findings.events.sentence.text() + findings.loops.sentence.text()
    assert statements[0][1] not in folded
    assert statements[1][1] in folded


def test_an_event_plays_with_its_cells_lighting_up_from_its_origin(opened, qtbot):
    from napari_gsth.gui.colourings.colours import GREY

    result, lit = opened.session.result, {}
    event = result.toolbox["events"].set_index("event").loc[3]

    def watch(frame):
        lit[frame] = (~np.isclose(colours(opened), GREY, atol=0.01).all(axis=1)).sum()

    opened.selection.frame_changed.connect(watch)
    opened.click_row(opened.panel.findings.events.table, 2)
    qtbot.waitUntil(lambda: not opened.bench.player.playing, timeout=60_000)
    opened.selection.frame_changed.disconnect(watch)
    onsets = result.toolbox["event_cells"].query("event == 3").set_index("label")["onset_frame"]
    played = range(event["start_frame"], event["stop_frame"])
    assert [lit[frame] for frame in played] == [(onsets <= frame).sum() for frame in played]
    brightness = pd.Series(colours(opened)[:, :3] @ (0.2, 0.7, 0.1), result.cells["label"])
    assert onsets.corr(brightness, method="spearman") > 0.99
    assert np.allclose(opened.layer("signs").data, [[event["origin_y"], event["origin_x"]]])
    assert (opened.layer("headings").data[0, 1] > 0).all(), "the waves spread from the top left corner"


def test_a_click_on_the_lane_of_events_chooses_one(opened):
    timeline, events = opened.panel.plots.timeline, opened.session.result.toolbox["events"]
    opened.drag_in_plot(timeline, timeline.panes[2], [(events["start_frame"][4] + 3, 0.5)])
    assert opened.selection.event_id == 5
    assert opened.panel.findings.events.table.currentIndex().row() == 4


def test_events_make_a_map_and_intervals_that_leave_the_result_current(opened):
    fold, events = opened.panel.findings.events, opened.session.result.toolbox["events"]
    opened.press(fold.map_button)
    assert np.allclose(opened.layer("signs").data, events[["origin_y", "origin_x"]])
    opened.press(fold.intervals_button)
    assert [one.start for one in opened.session.annotations.intervals] == events["start_frame"].tolist()
    assert opened.session.is_current


@pytest.fixture
def fourteen_ensembles(user, resave):
    """Ensemble n has cell n + 1, and ensemble 13 shares cell 1."""
    numbers, result = np.arange(14), resave.original
    members = pd.DataFrame(
        {"ensemble": [*numbers, 13], "label": [*numbers + 1, 1], "weight": [0.9] * 14 + [0.5]}
    )
    tables = {
        "ensembles": pd.DataFrame({"ensemble": numbers, "cells": 1, "times": 1, "p_value": 0.001}),
        "ensemble_cells": members,
        "ensemble_times": pd.DataFrame({"ensemble": numbers, "frame": 10 * numbers}),
    }
    cells = result.cells.assign(ensemble=(result.cells["label"] - 1).where(result.cells["label"] <= 14, -1))
    user.open(resave({"significant": False}, toolbox=tables, cells=cells))
    return user


def test_each_ensemble_has_a_colour_or_a_mark_of_its_own(fourteen_ensembles):
    user = fourteen_ensembles
    timeline, result = user.panel.plots.timeline, user.session.result
    assert np.array_equal(timeline.raster.order, np.argsort(result.cells["similarity"])), "there is no loop"
    user.press(user.panel.findings.ensembles.all_button)
    signs = user.layer("signs")
    marks = {
        tuple(place): (str(symbol), *face)
        for place, symbol, face in zip(signs.data, signs.symbol, signs.face_color, strict=True)
    }
    looks = {(*colours(user)[label - 1], marks.get(tuple(user.centre_of(label)))) for label in range(1, 15)}
    assert len(looks) == 14
    assert tuple(user.centre_of(1)) in marks, "it is in a second ensemble"
    user.click_row(user.panel.findings.ensembles.table, 13)
    assert np.flatnonzero(np.ptp(colours(user)[:, :3], axis=1) > 0).tolist() == [0, 13]
    assert np.flatnonzero(user.selection.frames).tolist() == [130]
    assert np.allclose(timeline.series.curve.yData, result.traces[:, [0, 13]].mean(axis=1))
