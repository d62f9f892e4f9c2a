"""The linked views, and what a loop looks like on the cells."""

import json

import numpy as np
import pandas as pd
import pytest

from napari_gsth.annotations import Interval


def test_the_slider_moves_the_marker_in_every_plot(opened):
    plots, result = opened.panel.plots, opened.session.result
    opened.viewer.dims.set_current_step(0, 77)
    assert [marker.value() for marker in plots.timeline.markers + plots.shifts.markers] == [77] * 5
    assert plots.trajectory.marked == 77
    assert opened.panel.findings.key.legend.phase == result.frames["loop1_phase"][77]


def test_the_frame_is_right_beside_a_layer_with_a_finer_clock_in_another_unit(opened):
    opened.viewer.add_points([[0, 0, 0], [900, 9, 9]], scale=(50, 1, 1), units=("ms", "um", "um"))
    opened.viewer.dims.set_point(0, 10_000)
    assert opened.selection.frame == 40
    opened.selection.go_to(60)
    assert opened.viewer.dims.point[0] == pytest.approx(15_000)


def test_a_click_on_the_trajectory_goes_to_that_frame(opened):
    cloud = opened.panel.plots.trajectory
    opened.click(cloud, cloud.on_screen(123)[:2])
    assert opened.viewer.dims.current_step[0] == 123


def test_a_drag_turns_the_trajectory_rigidly(opened):
    from scipy.spatial.distance import pdist

    cloud = opened.panel.plots.trajectory
    before = cloud.on_screen()
    opened.drag(cloud, [(40, 40), (80, 60), (120, 90)])
    assert np.nanmax(np.abs(cloud.on_screen() - before)) > 10
    assert np.allclose(pdist(cloud.on_screen()), pdist(before), equal_nan=True)


def test_a_lasso_selects_frames_and_colours_the_cells_by_their_mean_activity(opened):
    cloud, result = opened.panel.plots.trajectory, opened.session.result
    middle = round(np.nanmedian(cloud.on_screen()[:, 0]))
    opened.press(cloud.lasso_button)
    opened.drag(cloud, [(-9, -9), (middle, -9), (middle, 999), (-9, 999)])
    assert np.array_equal(opened.selection.frames, cloud.on_screen()[:, 0] < middle)
    mean = result.traces[opened.selection.frames].mean(axis=0)
    brightness = opened.layer("colours").colormap.colors[1:, :3].sum(axis=1)
    assert pd.Series(mean).corr(pd.Series(brightness), method="spearman") > 0.95
    assert not opened.layer("arrows").visible


def test_a_click_on_a_cell_or_on_its_row_of_the_raster_shows_its_trace(opened):
    timeline, result = opened.panel.plots.timeline, opened.session.result
    opened.drag_on_movie(opened.centre_of(7))
    assert opened.selection.cell == 7
    assert np.array_equal(timeline.series.curve.yData, result.traces[:, 6])
    opened.drag_in_plot(timeline, timeline.panes[1], [(100, 3.5)])
    assert np.array_equal(timeline.series.curve.yData, result.traces[:, timeline.raster.order[3]])
    assert opened.selection.frame == pytest.approx(100, abs=1)


def test_the_raster_sorts_by_phase_from_the_waves_source_outwards(opened):
    timeline, cells = opened.panel.plots.timeline, opened.session.result.cells
    members = timeline.raster.order[: cells["loop1_member"].sum()]
    assert (np.diff(np.unwrap(cells["loop1_phase"][members])) >= 0).all()
    from_source = np.hypot(cells["x"], cells["y"]).to_numpy()[members]
    assert np.corrcoef(from_source, np.arange(len(members)))[0, 1] > 0.9
    opened.pick(timeline.sorting, "label")
    assert np.array_equal(timeline.raster.order, np.arange(len(cells)))


def test_the_trajectory_is_coloured_by_time_phase_state_or_annotation(opened):
    cloud = opened.panel.plots.trajectory
    opened.session.annotate(intervals=(Interval(name="drug", start=50, stop=90),))
    colours = {}
    for way in ("time", "phase", "state", "annotation"):
        opened.pick(cloud.colour_by, way)
        colours[way] = cloud.colouring.rgba
    assert np.array_equal(np.flatnonzero(colours["annotation"][:, 3] == 1), np.arange(50, 90))
    assert np.abs(colours["phase"][100] - colours["phase"][120]).max() < 0.3
    assert np.abs(colours["phase"][100] - colours["phase"][110]).max() > 0.5
    assert np.corrcoef(colours["time"][:, 0], np.arange(200))[0, 1] > 0.9
    assert len(np.unique(colours["state"], axis=0)) == opened.session.result.frames["state"].nunique()


def test_cells_take_the_wheels_colour_and_fade_with_participation(user, resave):
    from napari_gsth.drawing.phase import phase_colours

    cells = resave.original.cells.assign(loop1_member=True, loop1_participation=0.9)
    cells.loc[1, "loop1_participation"], cells.loc[2, "loop1_member"] = 0.3, False
    user.open(resave(cells=cells))
    layer = user.layer("colours")
    shown = [
        layer.get_color(int(layer.data[tuple(user.centre_of(n).round().astype(int))])) for n in (1, 2, 3)
    ]
    assert np.allclose(np.array(shown)[:2, :3], phase_colours(cells["loop1_phase"].to_numpy()[:2])[:, :3])
    assert shown[0][3] == 1 > shown[1][3]
    assert np.ptp(shown[2][:3]) == 0


def test_arrows_point_the_way_that_the_planted_wave_travels(opened):
    starts, steps = opened.layer("arrows").data.transpose(1, 0, 2)
    outwards = (starts * steps).sum(axis=1) / np.linalg.norm(starts, axis=1) / np.linalg.norm(steps, axis=1)
    assert len(outwards) > 10
    assert outwards.mean() > 0.7
    assert len(opened.layer("edges").data) == (opened.session.result.flow["loop"] == 1).sum()


def test_the_average_lap_plays_in_step_with_the_planted_activity(opened, waves, qtbot):
    opened.press(opened.panel.findings.loops.play_button)
    lap, first = opened.layer("lap"), opened.selection.frame
    start = round(lap.translate[0] / lap.scale[0])
    assert len(lap.data) == pytest.approx(20, abs=2)
    qtbot.waitUntil(lambda: opened.selection.frame != first)
    assert start <= opened.selection.frame < start + len(lap.data)
    y, x = waves.positions.round().astype(int).T
    played, planted = np.asarray(lap.data)[:, y, x], waves.traces[start : start + len(lap.data)]
    assert pd.DataFrame(played).corrwith(pd.DataFrame(planted)).median() > 0.85
    (key,) = opened.panel.scene.overlay.legends()
    assert float(key.labels[1]) == pytest.approx(lap.contrast_limits[1], rel=0.05), "the key is the lap's"
    assert opened.panel.findings.key.legend.legend.title == key.title
    opened.press(opened.panel.findings.loops.play_button)
    assert [key.kind for key in opened.panel.scene.overlay.legends()] == ["wheel"]
    assert opened.layer("colours").visible
    assert not lap.visible


@pytest.mark.parametrize(
    ("changes", "caution"),
    [
        ({"p_value": 0.4}, "not significant"),
        ({"p_value": None}, "untested"),
        ({"artefact": "motion"}, "artefact"),
    ],
)
def test_a_loop_that_is_no_finding_is_drawn_only_when_chosen_and_then_labelled(
    user, resave, changes, caution
):
    user.open(resave(changes | {"significant": False, "sentence": "No finding."}, toolbox={}))
    findings, cloud = user.panel.findings, user.panel.plots.trajectory
    roles = "colours", "edges", "arrows"
    assert [user.layer(role) for role in roles] == [None] * 3
    assert len(cloud.cycle) == 0
    unasked = "No finding." if caution == "artefact" else ""
    assert findings.sentences.text() == unasked
    user.click_row(findings.loops.table, 0)
    assert all(user.layer(role).visible for role in roles)
    for label in (user.layer("colours").name, user.viewer.canvas.overlays.text.text, cloud.caption):
        assert caution in label
    assert caution in user.panel.plots.timeline.caution.toPlainText()
    assert unasked + findings.loops.caution.text() == "No finding."


@pytest.mark.parametrize(
    ("topic", "colours"), [("events", "origins"), ("loops", "phase"), ("covariates", "phase")]
)
def test_the_strongest_finding_is_drawn_first_and_a_loop_is_one_click_away(user, resave, topic, colours):
    summary = json.loads((path := resave() / "summary.json").read_text())
    path.write_text(json.dumps(summary | {"statements": [[topic, "Strong."], ["loops", "Faint."]]}))
    user.open(path)
    assert user.selection.colour_by == colours
    assert (user.selection.loop is None) == (topic == "events")
    user.click_row(user.panel.findings.loops.table, 0)
    assert (user.selection.loop.id, user.selection.colour_by) == (1, "phase")


@pytest.mark.parametrize("where", ["table", "barcode", "diagram"])
def test_a_click_on_a_row_bar_or_point_shows_the_cycle(opened, where):
    findings, result = opened.panel.findings, opened.session.result
    opened.selection.choose_loop(None)
    assert not opened.layer("colours").colormap.colors.any()
    assert len(opened.layer("arrows").data) == 0
    opened.pick(findings.loops.bars.space, "diagram")
    bar = result.diagram[result.diagram["loop"] == 1].iloc[0]
    if where == "table":
        opened.click_row(findings.loops.table, 0)
    elif where == "barcode":
        plot = findings.loops.bars.barcode
        opened.drag_in_plot(plot, plot.pane, [(bar["birth"] + 0.01, plot.shown.index.get_loc(bar.name))])
    else:
        opened.drag_in_plot(
            findings.loops.bars.diagram, findings.loops.bars.diagram.pane, [(bar["birth"], bar["death"])]
        )
    cycle = result.cycle(result.loops[0])
    assert np.array_equal(opened.panel.plots.trajectory.cycle, cycle)
    assert np.array_equal(opened.panel.plots.timeline.lanes.cycle.getData()[0], cycle)
    assert opened.layer("colours").visible


def test_a_piece_of_the_trajectory_leads_to_its_frames_and_the_cells_that_set_it_apart(user, resave):
    result = resave.original
    contrast = np.where(result.cells["label"] == 5, 2.0, 0.0)
    pieces = pd.DataFrame({"dimension": 0, "birth": 0.0, "death": [np.inf, 0.5, 0.1], "state": [0, 1, -1]})
    frames = result.frames.assign(state=(result.frames["frame"] >= 150).astype(int))
    cells = result.cells.assign(state0_contrast=-contrast, state1_contrast=contrast)
    user.open(resave(frames=frames, cells=cells, trajectory_diagram=pieces))
    bars = user.panel.findings.loops.bars
    user.pick(bars.space, "trajectory_diagram")
    user.drag_in_plot(bars.barcode, bars.barcode.pane, [(0.2, 1)])
    assert np.array_equal(np.flatnonzero(user.selection.frames), np.arange(150, 200))
    colours = user.layer("colours").colormap.colors[1:]
    assert (colours[:, 0] - colours[:, 2]).argmax() == 4
    user.click_row(user.panel.findings.states.table, 0)
    assert user.selection.frames.sum() == 150


def test_the_toolbox_shows_its_features_and_columns(user, resave):
    result = resave.original
    feature = {"frame": 9, "dimension": 1, "birth": 1.0, "death": 2.0, "birth_y": 20, "birth_x": 30}
    folder = resave(
        toolbox={"cubical_features": pd.DataFrame([feature])},
        frames=result.frames.assign(cubical_total=result.frames["frame"] * 2.0),
    )
    user.open(folder)
    assert user.layer("features").data.tolist() == [[9, 20, 30]]
    user.show(user.panel.plots.timeline)
    user.pick(user.panel.plots.timeline.series.choice, "cubical_total")
    assert user.panel.plots.timeline.series.curve.yData[50] == 100


def test_a_ring_has_its_phase_against_time_and_neither_period_nor_laps(user, resave):
    ring = {"kind": "ring", "period_frames": None, "laps": 0, "lap_frames": [], "p_value": 0.001}
    user.open(resave(ring | {"least_p_value": 0.001}))
    loops, timeline, result = user.panel.findings.loops, user.panel.plots.timeline, user.session.result
    assert [loops.table.text(0, column) for column in range(3)] == ["1 ring", "significant", "≤ 0.001"]
    assert not loops.play_button.isVisible()
    assert user.layer("arrows") is None
    assert user.layer("colours").name == "Ring 1"
    turns = timeline.series.curve.yData
    assert np.isfinite(turns).mean() > 0.8
    assert np.nanmax(np.abs(turns - result.frames["loop1_phase"] / (2 * np.pi) % 1)) < 1e-9
    members = timeline.raster.order[: result.cells["loop1_member"].sum()]
    assert (np.diff(result.cells["loop1_phase"][members] % (2 * np.pi)) >= 0).all()


def test_a_loops_centre_is_starred_within_its_cycle_of_cells(user, resave):
    from napari_gsth.result import Centre

    cycle = pd.DataFrame({"loop": 1, "centre": 1, "label": [2, 5, 9]})
    user.open(resave({"centres": [Centre(x=30, y=20, winding=1)]}, toolbox={"centre_cycles": cycle}))
    assert user.layer("signs").data.tolist() == [[20, 30]]
    starts, steps = user.layer("cycle").data.transpose(1, 0, 2)
    assert np.allclose(starts, [user.centre_of(label) for label in (2, 5, 9)])
    assert np.allclose(starts + steps, np.roll(starts, -1, axis=0))
    user.selection.choose_loop(None)
    assert not user.layer("signs").visible
    assert not user.layer("cycle").visible
