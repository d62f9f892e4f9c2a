"""Runs that are disturbed, and work that is saved, reopened or about to be lost."""

import shutil
import threading

import numpy as np
import pytest

from napari_gsth.annotations import Annotations, CellGroup, Interval
from napari_gsth.io.results.folder import load_result
from napari_gsth.pipeline import Pipeline

SWIM = Interval(name="=SUM(1)", start=5, stop=50)


class Gate:
    """Holds a run before its graph, in code that has no checkpoint."""

    def __init__(self):
        self.reached, self.opened, self.runs = threading.Event(), threading.Event(), 0

    def start(self, user):
        user.press(user.panel.run_button, wait=False)
        user.qtbot.waitUntil(self.reached.is_set, timeout=120_000)
        user.qtbot.wait(1)


@pytest.fixture
def gate(monkeypatch):
    gate, run = Gate(), Pipeline.run

    def held(pipeline, stage):
        if stage == "graph" and not pipeline.is_current(stage):
            gate.runs += 1
            gate.reached.set()
            assert gate.opened.wait(120)
        return run(pipeline, stage)

    monkeypatch.setattr(Pipeline, "run", held)
    yield gate
    gate.opened.set()


def test_a_double_click_on_run_gives_one_run(user, movie_file, gate):
    user.open(movie_file)
    gate.start(user)
    user.click(user.panel.run_button, (5, 5))
    user.bench.run()
    gate.opened.set()
    user.wait()
    assert gate.runs == 1
    assert user.session.is_current


def test_cancel_frees_the_window_at_once_and_keeps_the_finished_steps(user, movie_file, gate):
    user.open(movie_file)
    gate.start(user)
    user.press(user.bench.worker.cancel_button, wait=False)
    assert user.panel.run_button.isEnabled()
    assert user.message == "Cancelled."
    assert user.session.status("traces") == "done"
    gate.opened.set()
    user.qtbot.wait(100)
    assert user.session.result is None
    user.run_all()
    assert user.session.is_current


@pytest.mark.parametrize("change", ["delete", "rename"])
def test_layers_may_be_deleted_or_renamed_during_a_run(user, waves, gate, change):
    user.add_movie(waves.data)
    gate.start(user)
    for layer in list(user.viewer.layers):
        if change == "delete":
            user.viewer.layers.remove(layer)
        else:
            layer.name = "other"
    gate.opened.set()
    user.wait()
    assert user.session.is_current
    assert user.layer("colours").visible
    assert user.viewer.dims.nsteps[0] == 200
    assert sum(layer.ndim == 3 for layer in user.viewer.layers) == 1


@pytest.mark.parametrize("change", ["setting", "paint"])
def test_a_change_during_a_run_is_kept_and_the_result_is_not_shown_as_current(user, movie_file, gate, change):
    user.open(movie_file)
    gate.start(user)
    if change == "setting":
        user.type(user.setting("traces.neuropil"), "0.2")
    else:
        user.layer("cells").fill(user.centre_of(1), 0)
    gate.opened.set()
    user.wait()
    assert user.session.is_stale
    assert "out of date" in user.layer("colours").name
    assert (1 in user.layer("cells").data) == (change == "setting")


def test_another_recording_opened_during_a_run_never_gets_that_runs_result(user, movie_file, waves, gate):
    user.open(movie_file)
    gate.start(user)
    other = user.viewer.add_image(waves.data[:50])
    user.pick(user.panel.recording.choice, other)
    gate.opened.set()
    user.qtbot.wait(100)
    assert user.session.outputs.n_frames == 50
    assert user.session.result is None
    assert list(user.viewer.layers) == [other]


def test_the_window_may_be_closed_during_a_run(lone_user, movie_file, gate, monkeypatch):
    lone_user.open(movie_file)
    monkeypatch.setattr("napari_gsth.gui.layers.scene.TURN_SECONDS", 0)
    monkeypatch.setattr("napari_gsth.gui.layers.scene.PAUSE_MS", 60_000)
    gate.start(lone_user)
    assert lone_user.panel.scene.drawing
    window, thread = lone_user.bench.window, lone_user.bench.worker._thread
    lone_user.viewer.close()
    assert not window.isVisible()
    assert not lone_user.panel.scene.drawing
    gate.opened.set()
    thread.shutdown()
    lone_user.qtbot.wait(50)
    assert lone_user.session.result is None


def test_a_moved_result_comes_back_whole_without_a_rerun(user, movie_file, tmp_path, gate):
    gate.opened.set()
    (tmp_path / "before").mkdir()
    user.open(shutil.copy(movie_file, tmp_path / "before" / "é 1.2.tif"))
    user.type(user.setting("traces.neuropil"), "0.5")
    user.run_all()
    user.layer("cells").fill(user.centre_of(1), 0)
    user.session.annotate(
        intervals=(SWIM,), groups=(CellGroup(name="<script>", labels=(2, 3)),), rejected=(4,)
    )
    user.save(tmp_path / "before" / "result")
    annotations, runs = user.session.annotations, gate.runs
    colours, labels = user.layer("colours").colormap.colors, user.layer("cells").data
    user.start_afresh()
    user.open((tmp_path / "before").rename(tmp_path / "after") / "result")
    assert gate.runs == runs
    assert user.session.is_current
    assert not user.session.unsaved
    assert user.session.annotations == annotations
    assert user.setting("traces.neuropil").text() == "0.5"
    assert user.layer("movie").name == "é 1.2.tif"
    assert 1 not in labels
    assert np.array_equal(user.layer("cells").data, labels)
    assert np.allclose(user.layer("colours").colormap.colors, colours, atol=1e-3)
    assert np.isfinite(user.panel.plots.trajectory.points).all()
    assert user.panel.plots.timeline.lanes.names == ["=SUM(1)"]


def test_a_reopened_result_that_is_run_again_still_says_how_its_cells_were_found(user, saved, resave):
    from napari_gsth.report.methods import methods_paragraph

    user.open(saved)
    user.session.annotate(rejected=(2,))
    user.type(user.setting("input.frame_rate"), "8")
    user.run_all()
    again = user.session.current_result()
    assert not again.summary.own_outlines
    assert np.array_equal(again.labels, resave.original.labels)
    assert again.summary.chosen["diameter_px"] == resave.original.summary.chosen["diameter_px"]
    assert "segmented by" in methods_paragraph(again)
    kept = resave.original.cells.query("label != 2")
    assert np.allclose(again.cells["confidence"], kept["confidence"], atol=1e-3)
    user.layer("cells").fill(user.centre_of(1), 0)
    user.run_all()
    assert user.session.result.summary.own_outlines


def test_saved_cells_that_the_settings_no_longer_give_are_kept_for_their_annotations(user, resave):
    labels = np.where(resave.original.labels == 1, 900, resave.original.labels)
    user.open(resave(labels=labels, annotations=Annotations(rejected=(900,))))
    user.type(user.setting("traces.neuropil"), "0.5")
    user.run_all()
    assert user.session.result.summary.own_outlines
    assert np.array_equal(user.session.result.labels, labels)


def test_new_settings_find_the_cells_of_an_unedited_result_again_without_a_question(user, saved):
    user.open(saved)
    user.setting("cells.method").setCurrentText("regions")
    user.press(user.panel.steps.buttons["cells"])
    assert user.session.outputs.cells.kind == "regions"


def test_the_window_has_a_turn_between_layers_and_ends_with_the_same_ones(user, saved, monkeypatch):
    def layers():
        return [(layer.name, layer.visible, np.shape(layer.data)) for layer in user.viewer.layers]

    user.open(saved)
    at_once, counts = layers(), []
    monkeypatch.setattr("napari_gsth.gui.layers.scene.TURN_SECONDS", 0)
    with user.qtbot.waitSignal(user.bench.result_arrived, timeout=60_000):
        user.bench.open(saved)
    while user.panel.scene.drawing:
        counts.append(len(user.viewer.layers))
        user.qtbot.wait(1)
    assert len(set(counts)) > 3
    assert layers() == at_once


def test_the_mean_image_stands_in_for_a_movie_that_is_gone(analyze_into, user, movie_file, tmp_path):

    movie = shutil.copy(movie_file, tmp_path / "gone.tif")
    result = analyze_into(tmp_path / "result", movie, user.session.settings)
    movie.unlink()
    user.open(tmp_path / "result")
    assert "gone.tif" in user.message
    assert np.array_equal(user.layer("movie").data[150], result.mean_image)
    assert tuple(user.layer("movie").scale) == (0.25, 2, 2)
    user.session.annotate(rejected=(1,))
    user.press(user.panel.save_button)
    again = load_result(tmp_path / "result")
    assert np.array_equal(again.traces, result.traces[:, 1:])
    assert again.summary.source == str(movie)


def test_a_damaged_result_is_refused_and_the_open_one_stays(user, saved, tmp_path):
    user.open(saved)
    damaged = shutil.copytree(saved, tmp_path / "damaged")
    (damaged / "traces.npy").write_bytes(b"")
    user.open(damaged)
    assert "traces.npy" in user.message
    assert user.session.folder == saved


def test_saving_over_another_result_or_the_users_files_needs_consent(opened, saved, tmp_path):
    other = shutil.copytree(saved, tmp_path / "other")
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "cells.csv").write_text("mine")
    opened.session.annotate(intervals=(SWIM,))
    opened.paths += [other, tmp_path / "mine"]
    opened.answers.append(None)
    for _ in range(2):
        opened.press(opened.panel.export.buttons["save_as"])
    assert load_result(other).annotations.intervals == ()
    assert "cells.csv" in opened.message
    assert opened.session.unsaved


def test_opening_something_else_asks_about_unsaved_work(user, saved, movie_file):
    user.open(saved)
    user.session.annotate(intervals=(SWIM,))
    user.answers.append(None)
    user.open(movie_file)
    assert user.session.annotations.intervals == (SWIM,)
    user.answers.append("Save")
    user.open(movie_file)
    assert load_result(saved).annotations.intervals == (SWIM,)
    assert user.session.result is None


def test_closing_the_window_asks_about_unsaved_work(lone_user, saved, qtbot):
    lone_user.open(saved)
    lone_user.session.annotate(intervals=(SWIM,))
    window = lone_user.bench.window
    lone_user.answers += [None, "Save"]
    window.close()
    assert window.isVisible()
    closed = []
    window.destroyed.connect(lambda: closed.append(True))
    window.close()
    qtbot.waitUntil(lambda: bool(closed) or not window.isVisible(), timeout=120_000)
    assert load_result(saved).annotations.intervals == (SWIM,)


def test_closing_the_docks_loses_nothing(opened):
    from napari_gsth.gui.launch import analysis_dock, current_settings

    opened.session.annotate(intervals=(SWIM,))
    opened.viewer.window.remove_dock_widget("all")
    opened.qtbot.wait(10)
    panel = analysis_dock(opened.viewer).panel
    opened.qtbot.wait(10)
    assert panel.annotate.intervals.table.item(0, 0).text() == "=SUM(1)"
    assert panel.plots.isVisible()
    assert current_settings(opened.viewer).trajectory.method == "pca"


@pytest.mark.parametrize(("clicked", "answer"), [(1, "Discard"), (2, None)])
def test_a_question_returns_the_button_that_was_clicked(_display, qtbot, clicked, answer):
    from qtpy.QtCore import Qt, QTimer
    from qtpy.QtWidgets import QApplication, QWidget

    from napari_gsth.gui.dialogs import ask

    parent = QWidget()
    qtbot.addWidget(parent)
    formats = []

    def click():
        box = QApplication.activeModalWidget()
        formats.append(box.textFormat())
        box.buttons()[clicked].click()

    QTimer.singleShot(0, click)
    assert ask(parent, "<b>movie.tif is not saved.", "Save", "Discard") == answer
    assert formats == [Qt.TextFormat.PlainText]
