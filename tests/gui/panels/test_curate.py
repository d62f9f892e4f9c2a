"""Cells edited by hand, and cells from the user's layers."""

import numpy as np
import pytest


def test_painting_erasing_merging_and_rejecting_rerun_only_the_later_steps(ran):
    from scipy.ndimage import distance_transform_edt

    curate, before = ran.panel.curate, ran.session.outputs
    labels = before.cells.labels
    empty = np.unravel_index(
        distance_transform_edt(np.pad(labels == 0, 1))[1:-1, 1:-1].argmax(), labels.shape
    )
    ran.press(curate.paint_button)
    ran.drag_on_movie(empty)
    ran.press(curate.erase_button)
    ran.drag_on_movie(ran.centre_of(2))
    ran.press(curate.done_button)
    ran.drag_on_movie(ran.centre_of(3))
    ran.press(curate.merge_button)
    ran.drag_on_movie(ran.centre_of(4))
    ran.press(curate.done_button)
    ran.drag_on_movie(ran.centre_of(5))
    ran.press(curate.reject_button)
    assert [ran.session.status(stage) for stage in ("motion", "traces", "loops")] == [
        "done",
        "stale",
        "stale",
    ]
    ran.run_all()
    result, last = ran.session.result, labels.max()
    assert result.cells["label"].tolist() == [1, 3, *range(6, last + 2)]
    assert result.labels[empty] == last + 1
    assert np.array_equal(result.labels == 3, np.isin(labels, (3, 4)))
    assert ran.session.outputs.motion is before.motion


def test_undoing_a_stroke_makes_the_result_current_again(ran, qtbot):
    layer = ran.panel.scene.cells.show_cells()
    layer.visible = True
    layer.fill(ran.centre_of(1), 0)
    qtbot.waitUntil(lambda: ran.session.is_stale)
    layer.undo()
    qtbot.waitUntil(lambda: ran.session.is_current)


def test_a_stroke_that_is_undone_after_a_rerun_stays_undone(user, movie_file):
    traces = user.panel.steps.buttons["traces"]
    user.open(movie_file)
    user.press(traces)
    user.session.annotate(rejected=(2,))
    user.layer("cells").fill(user.centre_of(1), 0)
    user.press(traces)
    user.layer("cells").undo()
    user.press(traces)
    assert 1 in user.session.outputs.trace_numbers


@pytest.mark.parametrize("answer", [None, "Keep my cells", "Find them again"])
def test_edits_are_not_overwritten_without_asking(user, movie_file, answer):
    user.open(movie_file)
    user.press(user.panel.steps.buttons["cells"])
    place = tuple(user.centre_of(1).round().astype(int))
    user.layer("cells").fill(place, 0)
    user.session.annotate(rejected=(2,))
    user.type(user.setting("cells.diameter_px"), "9")
    user.answers.append(answer)
    user.press(user.panel.steps.buttons["traces"])
    again = answer == "Find them again"
    assert (user.layer("cells").data[place] > 0) == again
    assert user.session.annotations.rejected == (() if again else (2,))
    assert (user.session.outputs.traces is None) == (answer is None)


def test_a_rejection_stays_on_its_cell_when_an_earlier_step_changes(user, movie_file):
    user.open(movie_file)
    user.press(user.panel.steps.buttons["cells"])
    labels = user.session.outputs.cells.labels
    user.session.annotate(rejected=(2,))
    user.type(user.setting("input.stop_frame"), "30")
    user.press(user.panel.steps.buttons["traces"])
    assert np.array_equal(user.layer("cells").data, labels)
    assert len(user.session.outputs.traces) == 30


def test_edited_regions_are_still_regions(user):
    t, y, x = np.ogrid[:40, :64, :64]
    light = 100 * (np.hypot(y - 32, x - 32) < 28) * (1.5 + np.sin(x / 9 - t / 3))
    user.add_movie(np.random.default_rng(0).poisson(20 + light))
    user.press(user.panel.steps.buttons["traces"])
    before = user.session.outputs
    assert before.cells.kind == "regions"
    user.layer("cells").fill(user.centre_of(1), 0)
    user.press(user.panel.steps.buttons["traces"])
    assert np.allclose(user.session.outputs.traces, before.traces[:, 1:])


def test_a_labels_layer_gives_the_cells_with_its_numbers(user, waves):
    user.add_movie(waves.data)
    user.viewer.add_labels(waves.labels * 10)
    user.press(user.panel.curate.use_button)
    assert user.session.outputs.trace_numbers.tolist() == list(range(10, 10 * waves.labels.max() + 1, 10))


def test_a_labels_layer_of_another_size_is_refused_with_both_shapes(user, waves):
    user.add_movie(waves.data)
    user.viewer.add_labels(np.ones((30, 30), np.uint8))
    user.press(user.panel.curate.use_button)
    assert "(30, 30)" in user.message
    assert "(64, 80)" in user.message


def test_shapes_give_the_cells_that_they_enclose_on_screen(user, waves):
    from napari.settings import get_settings

    get_settings().experimental.triangulation_backend = "Pure Python"  # spares the test napari's compiling
    user.add_movie(waves.data, scale=(1, 2, 2))
    box = np.array([[19, 19], [19, 59], [39, 59], [39, 19]])
    user.viewer.add_shapes([box, box + 60], shape_type=["rectangle", "ellipse"])
    user.press(user.panel.curate.use_button)
    labels = user.session.outputs.cells.labels
    assert (labels == 1).sum() == (labels[10:20, 10:30] == 1).sum() == 200
    assert (labels == 2).sum() == pytest.approx(np.pi * 5 * 10, rel=0.05)


def test_cells_are_sorted_and_judged_by_key_and_by_threshold(opened, qtbot):
    listed, cells = opened.panel.curate.list, opened.session.result.cells.set_index("label")
    opened.show(listed.table)
    head = listed.table.horizontalHeader()
    opened.click(head.viewport(), (head.sectionViewportPosition(3) + 20, 8))
    worst = cells["snr"].sort_values(kind="stable").index.tolist()
    assert listed.table.keys.tolist() == worst
    opened.click_row(listed.table, 0)
    for key in "rra":
        qtbot.keyClick(listed.table, key)
    assert opened.session.annotations.rejected == tuple(sorted(worst[:2]))
    assert opened.selection.cell == worst[3]
    opened.pick(listed.measure, "area_px")
    opened.type(listed.threshold, str(middle := cells["area_px"].median()))
    opened.press(listed.below_button)
    opened.press(listed.above_button)
    assert opened.session.annotations.rejected == tuple(cells.index[cells["area_px"] < middle])


def test_the_picked_cell_is_plotted_raw_beside_its_neuropil(opened):
    series, result = opened.panel.plots.timeline.series, opened.session.result
    opened.press(opened.panel.curate.raw_button)
    opened.selection.choose_cell(4)
    assert np.array_equal(series.curve.yData, result.raw[:, 3])
    assert np.array_equal(series.neuropil.yData, result.neuropil[:, 3])
    opened.pick(series.choice, "")
    assert series.neuropil.yData is None


def test_the_motion_that_is_left_is_measured_in_the_steady_movie(user, waves):
    jumps = np.arange(60) % 2 * 3
    user.add_movie(
        np.array([np.roll(frame, jump, axis=1) for frame, jump in zip(waves.data, jumps, strict=False)])
    )
    user.press(user.panel.steps.buttons["motion"])
    user.press(user.panel.curate.motion_button)
    curves = user.panel.plots.shifts.curves
    assert np.ptp(curves["x"].yData) == pytest.approx(3, abs=0.5)
    assert curves["left"].yData.max() < 0.5


def test_a_model_learns_from_the_cells_in_view_and_segments_the_rest(ran, tmp_path, monkeypatch):
    pytest.importorskip("torch")
    from napari_gsth.pipeline import teaching

    boxes, learn = [], teaching.learn_from_cells
    monkeypatch.setattr(teaching, "learn_from_cells", lambda *given: (boxes.append(given[-1]), learn(*given)))
    before, camera = len(ran.session.outputs.cells.numbers), ran.viewer.scene.camera
    ran.session.annotate(rejected=(1,))
    mine = ran.session.outputs.cells.labels.copy()
    camera.zoom = ran.viewer.canvas.size[0] / (40 * 2)  # 40 rows of 2 µm
    camera.center = (0, 29.5 * 2, 40 * 2)
    ran.answers += ["In view"]
    ran.paths.append(tmp_path / "mine.npz")
    ran.press(ran.panel.curate.learn_button)
    assert boxes[0][::2] == (10, 50)
    assert ran.session.settings.cells.model == tmp_path / "mine.npz"
    assert ran.session.pipeline.is_current("traces")
    assert len(ran.session.outputs.cells.numbers) == pytest.approx(before, abs=4)
    labels, kept = ran.session.outputs.cells.labels, np.isin(mine, [1, *mine[10:50][mine[10:50] > 0]])
    assert np.array_equal(labels[kept], mine[kept])
    assert labels.max() > mine.max()
    assert ran.session.annotations.rejected == (1,)
    assert np.array_equal(ran.layer("cells").data, labels)
