import base64
import re
from dataclasses import replace
from html import escape
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from napari_gsth import Settings, analyze, load_result, save_result, toolbox_figures
from napari_gsth.annotations import Annotations, Interval, LoopNote
from napari_gsth.drawing.phase import phase_colours
from napari_gsth.io.recordings import TraceTable
from napari_gsth.report.figures import close_up, loop_map, motion_figure, raster_figure
from napari_gsth.report.methods import methods_paragraph
from napari_gsth.report.page import render_report
from napari_gsth.simulation.movies import simulate_movie
from napari_gsth.toolbox import Part

QUICK = {"trajectory": {"method": "pca"}}
HOSTILE = "<script>$\\x{$"


def with_summary(result, **changes):
    return replace(result, summary=result.summary.model_copy(update=changes))


def figure_texts(page):
    figures = re.findall(r'src="data:image/svg\+xml;base64,([^"]+)"', page)
    roots = [ElementTree.fromstring(base64.b64decode(figure)) for figure in figures]
    return [text.text.strip() for root in roots for text in root.findall(".//{*}text")]


def test_the_answer_comes_first_and_the_page_needs_no_other_file(wave):
    page = render_report(wave)
    assert page.index(wave.summary.finding) < page.index(wave.loops[0].sentence) < page.index("<img")
    assert "Where, and in what order" in figure_texts(page)
    assert set(re.findall(r'(?:src|href)="(#|\w+:|.)', page)) == {"data:", "#"}


@pytest.mark.parametrize(
    ("changes", "verdict"),
    [
        ({"p_value": 0.4}, "not significant"),
        ({"p_value": None}, "untested"),
        ({"artefact": "motion"}, "likely artefact"),
    ],
)
def test_a_loop_that_is_no_finding_is_not_drawn_as_one(wave, changes, verdict):
    page = render_report(
        with_summary(wave, loops=[wave.loops[0].model_copy(update={"significant": False, **changes})])
    )
    texts = figure_texts(page)
    assert f"Loop 1: {verdict}" in texts
    assert not any("phase" in text or "order" in text for text in texts)
    assert not re.search(r'class="[^"]*found', page)


def test_seconds_need_a_frame_rate(wave):
    assert {text for text in figure_texts(render_report(wave)) if "Time" in text} == {"Time (frames)"}
    axes = raster_figure(with_summary(wave, frame_rate=4.0), wave.loops[0]).axes[0]
    assert (axes.get_xlabel(), axes.get_xlim()) == ("Time (s)", (0, 100))


def test_users_text_stays_text(wave):
    notes = Annotations(
        intervals=(Interval(name=HOSTILE, start=5, stop=50), Interval(name="药\x01", start=900, stop=901)),
        notes=(LoopNote(loop=1, name=HOSTILE, note=HOSTILE), LoopNote(loop=0, name="lost")),
    )
    page = render_report(replace(with_summary(wave, name=HOSTILE, warnings=[HOSTILE]), annotations=notes))
    assert "<script" not in page
    assert f"<h1>{escape(HOSTILE)}</h1>" in page
    assert "did not find: <b>lost" in page
    assert HOSTILE in figure_texts(page)


def test_arrows_point_the_way_the_wave_travels_and_colours_are_phases(wave):
    loop = wave.loops[0]
    dots, arrows = loop_map(wave, loop).axes[0].collections
    assert np.mean(arrows.U > 0) > 0.9
    assert abs(arrows.V.mean()) < 0.3 * arrows.U.mean()
    phases = wave.cells.set_index("x")[loop.phase_column][dots.get_offsets()[:, 0].data].to_numpy()
    assert dots.get_facecolors()[:, :3] == pytest.approx(phase_colours(phases)[:, :3])


def test_a_long_recording_keeps_its_spikes_and_gets_a_close_up(wave):
    frames = pd.concat([wave.frames] * 250, ignore_index=True)
    long = replace(with_summary(wave, n_frames=100_000), frames=frames, traces=np.tile(wave.traces, (250, 1)))
    assert len(render_report(long)) < 3_000_000
    assert np.ptp(close_up(long, wave.loops[0]).axes[0].get_xlim()) == pytest.approx(250, abs=10)
    spike = motion_figure(replace(long, frames=frames.assign(shift_x=1.0 * (frames.index == 54_321))))
    assert spike.axes[0].lines[0].get_ydata().max() == 1


def test_methods_state_the_neuropil_that_was_taken_off_a_table():
    traces, neuropil = np.random.default_rng(0).normal(size=(2, 30, 4)).astype(np.float32)
    settings = Settings(trajectory={"method": "pca"})
    taken = "0.7 times the changes of their neuropil"
    assert taken in methods_paragraph(analyze(TraceTable(traces, neuropil=neuropil), settings))
    assert "neuropil" not in methods_paragraph(analyze(traces, settings))


def test_methods_follow_the_settings(wave):
    tested = methods_paragraph(wave)
    assert f"{wave.settings.loops.surrogates} surrogates" in tested
    assert "Motion" not in tested
    published = methods_paragraph(replace(wave, settings=Settings(preset="published")))
    assert "surrogates" not in published
    assert "without a test" in published


def test_one_cell_without_a_position_has_a_report():
    page = render_report(analyze(np.random.default_rng(0).normal(size=(60, 1)), Settings(**QUICK)))
    assert "1 cell ·" in page
    assert "The graph had no edges." in page


def test_every_analysis_of_a_volume_is_in_the_saved_report(tmp_path):
    movie = simulate_movie("waves", frames=60, shape=(3, 32, 40)).data
    toolbox = {name: {"enabled": True} for name in Settings().toolbox.model_dump()}
    toolbox["states"]["method"] = toolbox["ensembles"]["method"] = "hierarchical"
    notes = Annotations(
        intervals=tuple(Interval(name=HOSTILE, start=s, stop=s + 5) for s in range(0, 60, 10))
    )
    save_result(
        analyze(movie, Settings(input={"axes": "TZYX"}, toolbox=toolbox, **QUICK), annotations=notes),
        tmp_path / "result",
    )
    page = (tmp_path / "result" / "report.html").read_text(encoding="utf-8")
    titles = list(toolbox_figures(load_result(tmp_path / "result")))
    assert len(titles) >= 7 and "was left out" not in page
    assert all(f"<h2>{title}</h2>" in page for title in titles)
    assert figure_texts(page).count("Dendrogram") == 2
    assert "All planes are projected" in page


def test_an_interval_that_was_not_analysed_is_not_said_to_lack_the_loop(wave):
    frames = wave.frames.copy()
    frames.loc[300:, ["trajectory_1", "loop1_phase"]] = np.nan
    notes = Annotations(
        intervals=(Interval(name="late", start=300, stop=400), Interval(name="half", start=200, stop=400))
    )
    result = replace(wave, frames=frames, annotations=notes)
    assert result.interval_shares().loc["half", 1] > 0.9
    assert re.search(r"During “late”\W[^“]{,40}not analysed", render_report(result))


def test_a_ring_has_its_phase_against_time_and_no_laps(wave):
    untimed = dict.fromkeys(["period_frames", "period_seconds", "interval_frames", "regularity"])
    ring = wave.loops[0].model_copy(
        update={"kind": "ring", "laps": 0, "lap_frames": [], "sentence": "", **untimed}
    )
    result = with_summary(wave, loops=[ring])
    section = re.search(r'<section id="loop1">.*?</section>', render_report(result), re.DOTALL)[0]
    assert "<h2>Ring 1</h2>" in section
    assert not re.search(r"\blaps?\b|regularity", re.sub(r'src="[^"]*"', "", section), re.IGNORECASE)
    raster, phase = raster_figure(result, ring).axes
    assert phase.get_xlim() == raster.get_xlim()
    # In each frame, the most active row lies as far down the raster as the dot does in the panel above.
    frames, turns = phase.collections[0].get_offsets().T
    preferred = np.sort(wave.cells["loop1_phase"] % (2 * np.pi))
    peaks = preferred[raster.images[0].get_array().argmax(0)[frames.astype(int)]]
    assert np.cos(peaks - 2 * np.pi * turns).mean() > 0.8


def test_what_was_found_stands_first_and_a_figure_that_fails_costs_only_itself(wave, monkeypatch):
    parts = {
        "broken": lambda _: Part("Broken", "", lambda _: 1 / 0, ""),
        "events": lambda _: Part("Events", "Four waves.", None, "", True, pd.DataFrame({HOSTILE: [HOSTILE]})),
    }
    monkeypatch.setattr("napari_gsth.report.page.analyses_in", lambda _: parts)
    weak = wave.loops[0].model_copy(update={"significant": False, "sentence": "Only noise."})
    page = render_report(with_summary(wave, loops=[weak]))
    assert (
        page.index("Four waves.") < page.index("Only noise.") < page.index("<h2>Events") < page.index("<img")
    )
    assert "toolbox.broken was left out, after an unexpected ZeroDivisionError" in page
    assert f"<td>{escape(HOSTILE)}</td>" in page and "<script" not in page


@pytest.mark.parametrize(
    ("segmenter", "named"), [("cellpose", "by Cellpose"), ("auto", "convolutional network")]
)
def test_methods_name_the_segmenter_after_a_cell_is_edited(wave, segmenter, named):
    chosen = wave.summary.chosen | {"segmenter": segmenter, "diameter_px": 8.0}
    edited = with_summary(wave, own_outlines=True, chosen=chosen)
    text = methods_paragraph(replace(edited, frames=wave.frames.assign(shift_x=0.0)))
    assert named in text and "corrections made by hand" in text
