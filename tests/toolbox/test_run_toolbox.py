import subprocess
import sys
from dataclasses import replace
from threading import Event
from unittest.mock import Mock

import numpy as np
import pytest
import tifffile

from napari_gsth import InputError, Settings, analyze, cubical_series
from napari_gsth.annotations import Annotations, Interval
from napari_gsth.cell_graph import CellGraph
from napari_gsth.clock import Clock
from napari_gsth.progress import Cancelled, watching
from napari_gsth.settings.toolbox import CubicalSettings, ToolboxSettings
from napari_gsth.toolbox import Material, cubical, run_toolbox, toolbox_inputs

RAW = {"image": "raw", "smoothing_px": 0}
ON = np.arange(200) % 20 < 8
LIGHT = Annotations(intervals=tuple(Interval(name="light", start=s, stop=s + 8) for s in range(0, 200, 20)))


def material(**changes):
    signals = np.random.default_rng(0).normal(size=(200, 6)) * 0.1 + ON[:, None]
    plain = Material(
        movie=None,
        labels=None,
        graph=CellGraph.of(range(11, 17), [(n, n + 1) for n in range(11, 16)]),
        n_frames=200,
        frames=np.arange(200),
        places=np.arange(200.0),
        stretches=[(0, 200)],
        clock=Clock.of(None, 2.0, 200),
        positions=None,
        spacing=np.ones(2),
        pixel_size_um=None,
        nodes="cells",
        delta_f=signals,
        loops=[],
        alpha=0.05,
        signals=signals,
        components=signals,
        trajectory=signals[:, :3],
        frame_rate=2.0,
        annotations=LIGHT,
        seed=0,
    )
    return replace(plain, **changes)


def only(**analyses):
    off = {name: {"enabled": False} for name in ToolboxSettings.model_fields}
    return ToolboxSettings(**off | {name: {"enabled": True, **own} for name, own in analyses.items()})


def run(name, given=None, **options):
    return run_toolbox(given or material(), only(**{name: options}))


def walking_spot(frames=10):
    movie = np.zeros((frames, 12, 14), np.uint16)
    movie[np.arange(frames), 3, np.arange(frames) + 2] = 100 + np.arange(frames)
    movie[:, 9, 4] = 30
    return movie


def test_an_analysis_that_is_off_is_not_imported():
    code = (
        "import sys, numpy, napari_gsth as gsth, napari_gsth.report.page as page;"
        "traces = numpy.random.default_rng(0).normal(size=(20, 4));"
        "page.render_report(gsth.analyze(traces, {'trajectory': {'method': 'pca'}})); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    off = [name for name, own in ToolboxSettings() if not own.enabled]
    assert "cubical" in off and not {f"napari_gsth.toolbox.{name}" for name in off} & set(loaded)


def test_analyses_run_without_matplotlib():
    code = (
        "import sys; from importlib import import_module; from napari_gsth import Settings;"
        "[import_module('napari_gsth.toolbox.' + name) for name, _ in Settings().toolbox];"
        "sys.exit('matplotlib' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_each_frames_bars_are_its_spots_at_their_pixels():
    found = cubical_series(walking_spot(), CubicalSettings(**RAW))
    assert found.frame_columns["cubical_largest"].tolist() == list(range(100, 110))
    assert found.frame_columns["cubical_total"].tolist() == list(range(130, 140))
    bars = found.tables["cubical_features"].query("frame == 4")
    assert bars[["birth", "death", "birth_y", "birth_x"]].to_numpy().tolist() == [
        [104, 0, 3, 6],
        [30, 0, 9, 4],
    ]


@pytest.mark.parametrize(
    "arguments", [{"frames": [3, 1]}, {"frames": [10]}, {"frames": []}, {"settings": {"image": "blue"}}]
)
def test_bad_arguments_of_cubical_series_are_refused(arguments):
    with pytest.raises(InputError):
        cubical_series(walking_spot(), **arguments)


def test_what_never_changes_is_left_out_by_default():
    bars = cubical_series(walking_spot()).tables["cubical_features"].groupby("frame").first()
    assert bars["birth_x"].tolist() == list(range(2, 12))
    assert not cubical_series(walking_spot()[:1].repeat(5, 0)).frame_columns["cubical_total"].any()


@pytest.mark.parametrize("smoothing_px", [0, 2])
def test_nothing_outside_the_mask_counts(tmp_path, smoothing_px):
    mask = np.tri(12, 14, -2, np.uint8)
    tifffile.imwrite(tmp_path / "mask.tif", mask)
    settings = CubicalSettings(image="raw", smoothing_px=smoothing_px, mask=tmp_path / "mask.tif")
    found = cubical_series(walking_spot(), settings)
    assert np.ptp(found.frame_columns["cubical_total"]) == 0
    assert found.tables["cubical_features"].loc[0, ["birth_y", "birth_x"]].tolist() == pytest.approx(
        [9, 4], abs=1
    )


def test_large_volumes_keep_their_own_coordinates(monkeypatch):
    monkeypatch.setattr(cubical, "MOST_VOXELS", 200)
    movie = np.zeros((2, 3, 12, 14))
    movie[:, 2, 6, 10] = -5
    found = cubical_series(movie, CubicalSettings(features="dark", **RAW))
    assert found.tables["cubical_features"].loc[0, ["birth_z", "birth_y", "birth_x"]].tolist() == [2, 6, 10]
    assert "one row and column in 2" in found.notes[0]


def test_a_movie_is_read_in_pieces_and_can_be_cancelled():
    cancel, read = Event(), []

    class Endless:
        shape = (1_000_000, 64, 64)

        def __getitem__(self, frames):
            read.append(frames.stop - frames.start)
            cancel.set()
            return np.zeros((read[-1], 64, 64))

    with watching(cancel=cancel), pytest.raises(Cancelled):
        cubical_series(Endless(), CubicalSettings(**RAW))
    assert 0 < sum(read) < 1000


@pytest.mark.parametrize("method", ["auto", "regions"])
def test_a_movie_without_cells_gets_its_shapes_and_sweeps(method):
    columns, frames = np.arange(48), np.arange(60)[:, None, None]
    wave = 200 + 50 * np.sin(2 * np.pi * (columns / 16 - frames / 12))
    movie = np.random.default_rng(0).poisson(np.broadcast_to(wave, (60, 40, 48)))
    toolbox = {"cubical": {"enabled": True}, "sweep": {"enabled": True}}
    quick = {"loops": {"test": False}, "trajectory": {"method": "pca"}, "motion": {"correct": False}}
    result = analyze(movie, Settings(cells={"method": method}, toolbox=toolbox, **quick))
    assert result.summary.nodes == "regions"
    assert result.frames["cubical_largest"].between(80, 140).all()  # from crest to trough is 100
    assert result.frames["sweep_pieces"].gt(1).all()


def test_a_hollow_cell_is_crossed_in_more_pieces_than_a_solid_one():
    labels = np.zeros((12, 14), int)
    labels[1:4, 1:4], labels[6:9, 6:9], labels[7, 7] = 5, 2_000_000, 0
    given = material(
        movie=walking_spot(), labels=labels, graph=CellGraph.of([5, 2_000_000]), frames=np.arange(10)
    )
    assert run("sweep", given).cell_columns["outline_pieces"] == pytest.approx([1, 4 / 3])


def test_a_frame_that_stands_in_for_a_dropped_one_is_described_twice():
    frames, labels = np.array([0, 1, 1, 2, 4]), np.ones((12, 14), int)
    given = material(movie=walking_spot(), labels=labels, graph=CellGraph.of([1]), frames=frames)
    assert run("cubical", given, **RAW).frame_columns["cubical_largest"].tolist() == list(100 + frames)
    pieces = run("sweep", given).frame_columns["sweep_pieces"]
    assert len(pieces) == 5 and pieces[1] == pieces[2]


def test_periodicity_is_scored_on_the_longest_stretch_between_pauses():
    signals = np.random.default_rng(0).normal(size=(200, 6))
    signals[80:] = np.sin(np.arange(120)[:, None] / 3 + np.arange(6))
    found = run("periodicity", material(signals=signals, stretches=[(0, 80), (80, 200)]))
    assert found.scores["periodicity"] > 0.9 and "frames 80 to 199" in found.notes[0]


def test_dwell_times_are_those_planted():
    states = run("states").tables["states"]
    assert states["mean_dwell_frames"].tolist() == [12, 8]
    assert states["mean_dwell_seconds"].tolist() == [6, 4]
    assert "state_dwell_seconds" not in run("states", material(frame_rate=None)).scores


def test_one_cell_is_scored_by_its_label():
    signals = np.random.default_rng(0).normal(size=(200, 6))
    signals[:, 2] = np.sin(np.arange(200) / 3)
    scores = [run("periodicity", material(signals=signals), cell=cell).scores for cell in (13, 12)]
    assert scores[0]["periodicity"] > 0.9 > 0.4 > scores[1]["periodicity"]


def test_intervals_are_decoded_by_name():
    found = run("decoding")
    assert found.scores == {"decoding_accuracy": 1}
    assert (found.tables["decoding"]["predicted"] == "light").tolist() == ON.tolist()


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("cubical", {}, "needs a movie"),
        ("decoding", {"features": "sweep"}, "needs a movie"),
        ("decoding", {"target": "dark"}, "The annotations have: light"),
        ("periodicity", {"cell": 1}, "label 1"),
    ],
)
def test_what_cannot_be_done_is_left_out_with_its_name_and_cause(name, options, cause):
    found = run(name, **options)
    assert cause in found.notes[0] and f"toolbox.{name} was left out" in found.notes[-1]
    assert not any(table.startswith(name) for table in found.tables)


def test_a_fault_in_one_analysis_spares_the_others_but_cancelling_stops_all(monkeypatch):
    settings = only(cubical={}, decoding={})
    monkeypatch.setattr(cubical, "run", Mock(side_effect=[MemoryError("no room"), Cancelled()]))
    found = run_toolbox(material(), settings)
    assert found.notes == (
        "The analysis toolbox.cubical was left out, after an unexpected MemoryError: no room",
    )
    assert found.scores["decoding_accuracy"] == 1
    with pytest.raises(Cancelled):
        run_toolbox(material(), settings)


def test_new_intervals_outdate_only_a_run_that_decodes_them():
    def outdated(settings):
        return toolbox_inputs(settings, LIGHT, lambda _: "") != toolbox_inputs(
            settings, Annotations(), lambda _: ""
        )

    assert outdated(only(decoding={}))
    assert not outdated(only(states={}))


@pytest.mark.parametrize("lost", [np.s_[ON, :3], np.s_[::20]], ids=["border", "whole frames"])
def test_pixels_that_go_missing_in_rhythm_are_not_periodic(lost):
    movie = np.random.default_rng(0).normal(100, 1, (200, 16, 16)) + 20 * np.eye(16)
    movie[lost] = np.nan
    movie[10::20] = 0
    assert run("periodicity", material(movie=movie), source="movie").scores["periodicity"] < 0.3
