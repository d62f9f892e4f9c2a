"""Intervals, groups and notes."""

import numpy as np
import pytest

from napari_gsth.annotations import Interval, LoopNote

DRUG = Interval(name="drug", start=40, stop=120)


def spans(user):
    return [(one.name, one.start, one.stop) for one in user.session.annotations.intervals]


def test_a_key_marks_an_interval_before_any_analysis(user, waves, qtbot):
    user.add_movie(waves.data)
    user.type(user.panel.annotate.intervals.name, "swim")
    timeline = user.panel.plots.timeline
    user.drag_in_plot(timeline, timeline.panes[0], [(100, 0.5)])
    for frame in (30, 12):
        user.viewer.dims.set_current_step(0, frame)
        qtbot.keyClick(timeline, "n")
    assert spans(user) == [("swim", 12, 31)]


def test_a_drag_marks_an_interval_and_a_drag_at_its_end_moves_that(opened):
    timeline = opened.panel.plots.timeline
    opened.drag_in_plot(timeline, timeline.panes[0], [(20, 1.5), (40, 1.5), (60, 1.5)])
    ((_, start, stop),) = spans(opened)
    assert (start, stop) == pytest.approx((20.5, 60.5), abs=1)
    opened.drag_in_plot(timeline, timeline.panes[0], [(stop - 0.5, 1.5), (80, 1.5), (100, 1.5)])
    assert spans(opened) == [("interval", start, pytest.approx(100.5, abs=1))]
    low, high = timeline.panes[3].viewRange()[1]
    on_axis = low - 0.15 * (high - low)
    opened.drag_in_plot(timeline, timeline.panes[3], [(150, on_axis), (170, on_axis), (260, on_axis)])
    assert spans(opened)[1] == ("interval", pytest.approx(150.5, abs=1), 200)
    assert opened.session.is_current


def test_edit_delete_undo_and_redo(opened):
    annotate = opened.panel.annotate
    table = annotate.intervals.table
    opened.session.annotate(intervals=(DRUG,))
    table.item(0, 0).setText("<b>TTX")
    table.item(0, 2).setText("130")
    for wrong in ("10", "201", "soon"):
        table.item(0, 2).setText(wrong)
        assert table.item(0, 2).text() == "130"
    opened.click_row(table, 0)
    assert opened.selection.frame == 40
    opened.press(annotate.intervals.delete_button)
    assert spans(opened) == []
    opened.press(annotate.undo_button)
    assert spans(opened) == [("<b>TTX", 40, 130)]
    opened.press(annotate.undo_button)
    assert spans(opened) == [("<b>TTX", 40, 120)]
    opened.press(annotate.redo_button)
    assert spans(opened) == [("<b>TTX", 40, 130)]


@pytest.mark.parametrize(("unit", "row"), [("frames", "drug,40,120"), ("seconds", "drug,10.0,30.0")])
def test_intervals_go_out_and_come_back_as_csv(opened, tmp_path, unit, row):
    intervals, path = opened.panel.annotate.intervals, tmp_path / "intervals.csv"
    opened.session.annotate(intervals=(DRUG,))
    opened.paths += [path, path]
    intervals.export(unit)
    opened.wait()
    assert path.read_text().splitlines()[1] == row
    opened.session.step(-1)
    opened.press(intervals.import_button)
    assert opened.session.annotations.intervals == (DRUG,)


def test_seconds_are_imported_at_the_frame_rate_that_was_just_typed(user, movie_file, tmp_path):
    (tmp_path / "drug.csv").write_text("name,start_s,stop_s\ndrug,5,15\n")
    user.open(movie_file)
    user.type(user.setting("input.frame_rate"), "8")
    user.paths.append(tmp_path / "drug.csv")
    user.press(user.panel.annotate.intervals.import_button)
    assert spans(user) == [("drug", 40, 120)]


def test_intervals_beyond_the_recording_are_refused(opened, tmp_path):
    (tmp_path / "late.csv").write_text("name,start_s,stop_s\ndrug,100,150\n")
    opened.paths.append(tmp_path / "late.csv")
    opened.press(opened.panel.annotate.intervals.import_button)
    assert "200 frames" in opened.message
    assert spans(opened) == []


def test_intervals_keep_their_moments_when_the_first_frames_are_cut(opened):
    opened.session.annotate(intervals=(DRUG,))
    opened.type(opened.setting("input.start_frame"), "30")
    assert spans(opened) == [("drug", 10, 90)]
    opened.type(opened.setting("input.start_frame"), "50")
    assert "drug" in opened.message
    assert opened.session.settings.input.start_frame == 30


def test_laps_become_intervals_and_the_loop_has_its_share_of_each(user, resave):
    frames = resave.original.frames.copy()
    frames.loc[40:59, "loop1_phase"] = np.nan
    user.open(resave(frames=frames))
    user.session.annotate(intervals=(DRUG,))
    assert user.panel.annotate.intervals.shares.item(0, 1).text() == "75%"
    user.press(user.panel.findings.loops.laps_button)
    lengths = [stop - start for _, start, stop in spans(user)[1:]]
    assert len(lengths) >= 7
    assert np.median(lengths) == pytest.approx(20, abs=1)


def test_only_the_ticked_intervals_and_the_cells_drawn_round_are_analysed(ran):
    annotate, cells = ran.panel.annotate, ran.session.outputs.cells
    ran.session.annotate(
        intervals=(Interval(name="on", start=0, stop=80), Interval(name="on", start=110, stop=200))
    )
    ran.type(annotate.groups.name, "left")
    ran.press(annotate.groups.draw_button)
    edge = np.sort(cells.positions[:, 1])[12:14].mean()
    ran.drag_on_movie((-1, -1), (-1, edge), (64, edge), (64, -1))
    left = cells.numbers[cells.positions[:, 1] < edge]
    assert ran.session.annotations.groups[0].labels == tuple(left)
    for row in (0, 1):
        ran.click_row(annotate.only.table, row, x=9)
    assert ran.session.is_stale
    ran.run_all()
    result = ran.session.result
    assert result.cells["label"].tolist() == left.tolist()
    assert np.isnan(result.trajectory[80:110]).all()
    assert np.isfinite(result.trajectory[:80]).all()
    assert "left" in ran.panel.findings.sentences.text()


def test_a_note_follows_its_loop_through_a_rerun(ran):
    note = ran.panel.findings.loops.note
    ran.type(note.name, "wave")
    ran.type(note.text, "from the corner")
    ran.setting("graph.method").setCurrentText("nearest")
    ran.run_all()
    assert ran.session.annotations.notes == (LoopNote(loop=1, name="wave", note="from the corner"),)
    assert ran.layer("colours").name == "wave"


def test_a_note_does_not_pass_to_another_loop_with_the_same_number(user, resave):
    slower = resave.original.frames.assign(loop1_phase=np.arange(200) * 2 * np.pi / 47 % (2 * np.pi))
    user.open(resave(frames=slower))
    note = user.panel.findings.loops.note
    user.type(note.name, "slow rhythm")
    user.setting("graph.method").setCurrentText("nearest")
    user.run_all()
    assert user.layer("colours").name == "Loop 1"
    assert "slow rhythm" in note.detached.text()
    user.press(note.adopt_button)
    assert user.layer("colours").name == "slow rhythm"
