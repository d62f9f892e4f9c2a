"""The Export tab's buttons. The formats themselves are tested under tests/io/exports."""

from xml.etree import ElementTree

import numpy as np
import pytest


def export(user, button, path):
    user.paths.append(path)
    user.press(user.panel.export.buttons[button])
    assert user.message == f"Wrote {path}"
    return path


def test_every_plot_saves_as_svg_and_png_in_black_on_white(opened, tmp_path):
    from imageio.v3 import imread

    words = {
        "Trajectory": "PCA",
        "Traces": "Time (s)",
        "Barcode": "H1",
        "Diagram": "Birth",
        "Motion": "Shift (µm)",
    }
    for title, word in words.items():
        opened.pick(opened.panel.export.plot, title)
        drawing = ElementTree.parse(export(opened, "plot", tmp_path / f"{title}.svg"))
        assert word in " ".join(drawing.getroot().itertext())
        picture = imread(export(opened, "plot", tmp_path / f"{title}.png"))[..., :3]
        assert picture.shape[1] > 800
        assert 0.3 < (picture == 255).all(axis=-1).mean() < 0.995


def test_a_plot_that_cannot_be_written_is_refused(opened, tmp_path):
    for name in ("plot.svg", "plot.png"):
        opened.paths.append(tmp_path / "missing" / name)
        opened.press(opened.panel.export.buttons["plot"])
        assert "cannot be written" in opened.message


@pytest.mark.parametrize("span", ["chosen", "lap"])
def test_the_video_shows_the_coloured_cells(opened, tmp_path, span):
    av = pytest.importorskip("av")
    if span == "chosen":
        opened.selection.choose_frames(np.arange(200) < 12)
        opened.selection.colour_cells("phase")
    opened.pick(opened.panel.export.span, span)
    with av.open(export(opened, "video", tmp_path / "overlay.mp4")) as video:
        pictures = np.array(
            [frame.to_ndarray(format="rgb24")[::9, :720:9] for frame in video.decode(video=0)]
        )
    assert len(pictures) == (12 if span == "chosen" else pytest.approx(60, abs=6))
    coloured = np.ptp(pictures, axis=-1).max(axis=0) > 25
    assert (coloured == (opened.session.result.labels > 0)).mean() > 0.85


def test_rois_and_the_graph_leave_out_rejected_cells(ran, tmp_path):
    import networkx as nx
    from roifile import roiread

    ran.session.annotate(rejected=(2,))
    ran.press(ran.panel.export.buttons["graph"])
    assert "out of date" in ran.message
    ran.run_all()
    kept = ran.session.result.cells["label"].tolist()
    assert 2 not in kept
    assert [roi.name for roi in roiread(export(ran, "rois", tmp_path / "rois.zip"))] == [
        f"cell{n}" for n in kept
    ]
    assert list(nx.read_graphml(export(ran, "graph", tmp_path / "cells.graphml"), node_type=int)) == kept


def test_nwb_asks_for_the_facts_of_the_experiment(opened, tmp_path):
    pynwb = pytest.importorskip("pynwb")
    from napari_gsth.io.exports.experiment import Experiment

    form = opened.panel.export.nwb
    opened.press(opened.panel.export.buttons["nwb"])
    assert "Subject" in opened.message
    for name, field in Experiment.model_fields.items():
        form.editors[name].setText((field.examples or [""])[0])
    with pynwb.NWBHDF5IO(export(opened, "nwb", tmp_path / "cells.nwb")) as file:
        assert file.read().subject.subject_id == "fish 12"
    opened.start_afresh()
    assert form.editors["subject_id"].text() == ""
