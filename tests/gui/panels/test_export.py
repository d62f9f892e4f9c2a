"""The Export tab's buttons. The formats themselves are tested under tests/io/exports."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest


def export(user, button, path):
    user.paths.append(path)
    user.press(user.panel.export.buttons[button])
    assert user.message == f"Wrote {path}"
    return path


def test_every_view_saves_as_svg_pdf_and_png_with_its_words_and_keys(opened, tmp_path):
    from imageio.v3 import imread

    words = {
        "Tissue": ("Loop 1", "Phase (turns)", " µm"),
        "Trajectory": ("PCA", "Phase (turns)"),
        "Traces": ("Time (s)", "dF/F (SD)", "wave"),
        "Barcode": ("H1", "Significant loop"),
        "Diagram": ("Birth",),
        "Motion": ("Shift (µm)",),
        "Figure": ("Where, and in what order",),
    }
    opened.pick(opened.panel.findings.loops.bars.space, "diagram")
    for title, wanted in words.items():
        opened.pick(opened.panel.export.plot, title)
        text = " ".join(
            ElementTree.parse(export(opened, "plot", tmp_path / f"{title}.svg")).getroot().itertext()
        )
        assert [word for word in wanted if word not in text] == []
        assert b"/Font" in export(opened, "plot", tmp_path / f"{title}.pdf").read_bytes()
        picture = imread(export(opened, "plot", tmp_path / f"{title}.png"))[..., :3]
        assert picture.shape[1] > 800
        assert 0.15 < (picture == 255).all(axis=-1).mean() < 0.995


def test_a_zoomed_plot_stays_in_its_frame_with_thin_lines_in_any_svg_reader(opened, tmp_path):
    from napari_gsth.gui.plots.saving import MARGIN

    timeline = opened.panel.plots.timeline
    opened.show(timeline)
    timeline.panes[0].setXRange(60, 100, padding=0)
    opened.pick(opened.panel.export.plot, "Traces")
    path = export(opened, "plot", tmp_path / "traces.svg")
    timeline.panes[0].setXRange(0, 200)
    drawing = ElementTree.parse(path).getroot()
    assert not drawing.findall(".//{*}g/*[@vector-effect='non-scaling-stroke']")
    clipped = drawing.findall(".//{*}g[@clip-path]//{*}image")
    assert len(clipped) == len(drawing.findall(".//{*}image")) > 0
    curve = max((shape.get("d") for shape in drawing.findall(".//{*}path")), key=len)
    x, y = np.array(re.findall(r"(-?[\d.]+),(-?[\d.]+)", curve), float).T
    pane = timeline.panes[-1].vb.sceneBoundingRect()
    assert np.median(np.diff(x)) == pytest.approx(pane.width() / 40, rel=0.02), "a frame's width on screen"
    assert pane.top() - 1 <= y.min() - MARGIN < y.max() - MARGIN <= pane.bottom() + 1


def test_the_tissues_scale_bar_is_as_long_as_it_says(opened, tmp_path):
    opened.viewer.fit_to_view()
    opened.pick(opened.panel.export.plot, "Tissue")
    drawing = ElementTree.parse(export(opened, "plot", tmp_path / "tissue.svg")).getroot()
    (stated,) = (float(text.split()[0]) for text in drawing.itertext() if text.strip().endswith("µm"))
    (bar,) = (float(box.get("width")) for box in drawing.findall(".//{*}rect[@height='3']"))
    picture = float(drawing.find(".//{*}image").get("width"))
    assert stated * picture / bar == pytest.approx(80 * 2, rel=0.02), "80 pixels of 2 µm"


def test_the_video_names_the_intervals_while_they_last(opened, monkeypatch):
    from qtpy.QtGui import QPainter

    from napari_gsth.annotations import Interval
    from napari_gsth.gui import film

    written = []

    class Watched(QPainter):
        def drawText(self, *arguments):
            written.append(arguments[-1])
            super().drawText(*arguments)

    monkeypatch.setattr(film, "QPainter", Watched)
    opened.session.annotate(intervals=(Interval(name="drug", start=2, stop=4),))
    opened.selection.choose_frames(np.arange(200) < 5)
    assert len(list(film.Film(opened.bench, opened.panel.scene, "chosen").pictures())) == 5
    assert [text for text in written if "drug" in text] == ["drug\n0.5 s", "drug\n0.8 s"]
    assert any(text.endswith("µm") for text in written)


def test_a_plot_that_cannot_be_written_is_refused(opened, tmp_path):
    for name in ("plot.svg", "plot.pdf", "plot.png"):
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
