"""Stimuli and behaviour, from a file dropped on the dock to a cell's tuning."""

from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def gratings(user, tmp_path):
    """A user who has opened the traces of cortex, with its trials and running speed in files beside them."""
    from napari_gsth.simulation.gratings import simulate_gratings

    user.sample = sample = simulate_gratings(cells=30, directions=8, repeats=5)
    pd.DataFrame(sample.traces).add_prefix("cell").assign(time_s=np.arange(len(sample.traces)) / 4).to_csv(
        tmp_path / "cortex.csv", index=False
    )
    sample.trials.to_csv(tmp_path / "trials.csv", index=False)
    sample.running.to_csv(tmp_path / "running.csv", index=False)
    user.open(tmp_path / "cortex.csv")
    return user


def drop(user, *paths):
    from qtpy.QtCore import QMimeData, QPointF, Qt, QUrl
    from qtpy.QtGui import QDropEvent

    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    held = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
    user.bench.shell.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, *held))
    user.wait()


def first_trial(user):
    return np.flatnonzero(user.panel.plots.timeline.tracks.tracks[-1].items[0].image[0, :, 3])[0]


def test_a_dropped_log_has_a_lane_that_follows_the_offset_at_once(gratings, tmp_path):
    user, logs = gratings, gratings.panel.steps.logs
    user.answers.append("Stimuli or behaviour")
    drop(user, tmp_path / "trials.csv")
    assert first_trial(user) == 3.5 * 4
    logs.offset.setValue(2)
    assert not user.bench.worker.busy
    assert first_trial(user) == 5.5 * 4
    user.press(logs.remove_button)
    assert user.panel.plots.timeline.tracks.tracks == []


def test_a_log_beside_the_recording_is_refused_until_the_offset_is_set(gratings, tmp_path):
    user, trials = gratings, gratings.sample.trials
    trials.assign(start_s=trials["start_s"] + 5000, stop_s=trials["stop_s"] + 5000).to_csv(
        tmp_path / "late.csv", index=False
    )
    user.paths.append(tmp_path / "late.csv")
    user.press(user.panel.steps.logs.add_button)
    assert "does not overlap" in user.message
    user.panel.steps.logs.offset.setValue(-5000)
    user.wait()
    assert first_trial(user) == 3.5 * 4
    user.open(tmp_path / "cortex.csv")
    assert user.session.settings.covariates == type(user.session.settings.covariates)()


def test_cells_and_frames_take_a_covariates_colours_and_a_cell_shows_its_tuning(gratings, tmp_path):
    from napari_gsth.drawing.phase import phase_colours

    user, plots, planted = gratings, gratings.panel.plots, gratings.sample.preferred_deg
    drop(user, tmp_path / "trials.csv", tmp_path / "running.csv")
    user.run_all()
    user.click_row(user.panel.findings.covariates.table, 0)
    tuned = np.isfinite(planted)
    wanted = phase_colours(2 * np.radians(planted[tuned]))[:, :3]
    assert np.median(np.abs(user.layer("colours").face_color[tuned, :3] - wanted).max(axis=1)) < 0.15
    assert plots.trajectory.colouring.legend.title == "direction_deg"
    user.selection.choose_cell(label := int(tuned.argmax()) + 1)
    user.wait()
    assert plots.tuning.isVisible()
    assert not plots.tuning.picture.pixmap().isNull()
    plots.tuning.writer()(tmp_path / "tuning.svg")
    assert f"Cell {label}: tuned to " in (tmp_path / "tuning.svg").read_text(encoding="utf-8")
    plots.timeline.save(tmp_path / "traces.svg")
    words = set(ElementTree.parse(tmp_path / "traces.svg").getroot().itertext())
    assert {"direction_deg", "speed", f"Cell {label}"} <= words
    assert "Intervals" not in words
    user.press(user.panel.findings.covariates.averages_button)
    assert plots.figures.controls.currentText() == f"Cell {label}: trial averages by direction_deg"
    assert not plots.figures.picture.pixmap().isNull()
    user.save(tmp_path / "result")
    (tmp_path / "trials.csv").unlink()
    user.open(tmp_path / "result")
    assert user.session.is_current
    assert [track.name for track in plots.timeline.tracks.tracks][-2:] == ["direction_deg", "speed"]


@pytest.mark.parametrize(
    ("sample", "names"), [("compass", ["heading_deg"]), ("gratings", ["direction_deg", "speed"])]
)
def test_a_sample_brings_its_covariates(user, sample, names):
    from napari_gsth.gui import contributions

    ((data, options, _),) = getattr(contributions, sample)()
    user.add_movie(data, **options)
    assert [track.name for track in user.panel.plots.timeline.tracks.tracks] == names
