import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.signal import lfilter

import napari_gsth as gsth
from napari_gsth.io.trace_table import TraceTable
from napari_gsth.simulation.events import simulate_events
from napari_gsth.simulation.traces import simulate_traces
from napari_gsth.toolbox import toolbox_parts
from napari_gsth.toolbox.events import sentence

QUICK = {"trajectory": {"method": "pca"}, "loops": {"surrogates": 79}}
COLUMNS = "event,start_frame,stop_frame,n_cells,origin_x,origin_y,speed,direction"


@pytest.fixture(scope="module")
def planes(tmp_path_factory):
    made, folder = simulate_events("planes", count=4, cells=120), tmp_path_factory.mktemp("planes") / "result"
    settings = QUICK | {"input": {"pixel_size_um": 2.0}}
    gsth.save_result(gsth.analyze(made.traces, settings, positions=made.positions, frame_rate=10), folder)
    return made, gsth.load_result(folder)


def test_waves_are_saved_in_the_images_axes_and_the_recordings_units(planes):
    made, result = planes
    events, members = result.toolbox["events"], result.toolbox["event_cells"]
    for planted, event in zip(made.events, events.itertuples(), strict=True):
        own = members[members["event"] == event.event]
        assert planted.overlap(own["label"].to_numpy() - 1, own["onset_frame"].to_numpy(), 2) > 0.85
        assert (event.start_frame, event.stop_frame - 1) == (
            own["onset_frame"].min(),
            own["onset_frame"].max(),
        )
        assert planted.heading @ [np.cos(event.direction), np.sin(event.direction)] > 0.99
        assert event.speed_um_per_s == pytest.approx(planted.speed * 20, rel=0.05)
    assert result.summary.finding.startswith("4 waves crossed the tissue at about 1")
    assert result.summary.scores["events_per_min"] == pytest.approx(4 * 600 / len(made.traces))
    assert [one.start for one in gsth.event_intervals(result)] == events["start_frame"].tolist()
    assert gsth.event_intervals(result, kind="patch") == ()


def test_the_plot_of_an_event_marks_its_origin_and_an_unknown_one_is_refused(planes):
    result = planes[1]
    axes = result.plot.event(2, ax=Figure().add_subplot())
    origin = result.toolbox["events"].loc[1, ["origin_x_um", "origin_y_um"]]
    assert axes.lines[0].get_xydata()[0] == pytest.approx(origin.to_numpy(float))
    with pytest.raises(gsth.InputError, match="numbered from 1 to 4"):
        result.plot.event(5, ax=Figure().add_subplot())


def test_a_speed_in_a_volume_allows_for_the_distance_between_planes():
    made = simulate_events("planes", count=3, cells=200, dimensions=3)
    positions = made.positions[:, ::-1] / [5, 1, 1]
    table = TraceTable(made.traces, positions, pixel_size_um=1.0, z_step_um=5.0)
    events = gsth.analyze(table, QUICK).toolbox["events"]
    assert events["speed"].tolist() == pytest.approx([one.speed for one in made.events], rel=0.05)
    assert np.sin(events["elevation"]).tolist() == pytest.approx(
        [one.heading[2] for one in made.events], abs=0.05
    )


def test_cells_that_fire_alone_are_said_to_and_their_transients_are_counted(tmp_path):
    rng = np.random.default_rng(0)
    firings = np.zeros((600, 30))
    for cell in range(20):
        firings[15 * rng.choice(np.arange(1, 39), 5, replace=False), cell] = 0.8
    traces = sum(np.roll(firings, lag, axis=0) * 0.9**lag for lag in range(40)) + rng.normal(
        0, 0.04, (600, 30)
    )
    traces = np.column_stack([np.roll(one, rng.integers(600)) for one in traces.T])
    gsth.save_result(gsth.analyze(traces, QUICK, frame_rate=10), tmp_path / "result")
    result = gsth.load_result(tmp_path / "result")
    assert result.summary.finding.startswith("Cells fire on their own: no more of them fire together")
    assert (tmp_path / "result" / "events.csv").read_text(encoding="utf-8-sig").startswith(COLUMNS)
    assert result.toolbox["events"].empty and result.toolbox["event_cells"].empty
    assert result.cells["active"].tolist() == [True] * 20 + [False] * 10
    assert result.cells["transients_per_min"][:20].median() == 5
    assert result.summary.scores["transient_size"] == pytest.approx(0.8, abs=0.08)
    assert [part.title for part in toolbox_parts(result)] == [
        "Events",
        "Ensembles",
        "Transients and correlation",
    ]


def test_a_flickering_lamp_is_named_and_is_neither_events_nor_an_ensemble():
    made = simulate_traces("rare transients", cells=60)
    lamp = 4 * (np.random.default_rng(0).random((800, 1)) < 0.03) * np.linspace(0.7, 1.3, 60)
    result = gsth.analyze(made.traces + lamp, QUICK, positions=made.positions)
    assert result.summary.finding.startswith("All cells brighten and dim together, in fixed proportion")


def test_a_spiral_has_its_centre_in_the_summary_and_its_cycle_on_the_tissue(tmp_path):
    rng = np.random.default_rng(0)
    positions = rng.uniform(0, 200, (100, 2))
    angle = np.angle((positions - [120, 90]) @ [1, 1j])
    traces = np.exp(3 * np.cos(np.arange(400)[:, None] / 5 - angle)) / 20 + rng.normal(0, 0.1, (400, 100))
    result = gsth.analyze(traces, QUICK, positions=positions)
    (centre,) = result.loops[0].centres
    assert centre.winding == 1 and np.hypot(centre.x - 120, centre.y - 90) < 10
    cycle = positions[result.toolbox["centre_cycles"]["label"] - 1]
    assert result.plot.tissue(ax=Figure().add_subplot()).lines[0].get_xydata()[:-1] == pytest.approx(cycle)


@pytest.mark.parametrize(
    ("degrees", "words"),
    [
        ([0, 10, -10], "3 waves crossed the tissue at about 150 µm/s, all in one direction."),
        ([0, 90, 200, 300], "4 waves crossed the tissue at about 150 µm/s, each in another direction."),
        ([0, 180, 5, 185, 178], "5 waves crossed the tissue at about 150 µm/s, both ways along one axis."),
        ([np.nan], "One wave spread through the tissue at about 150 µm/s, outwards from its origin."),
    ],
)
def test_the_sentence_says_which_way_the_waves_go(degrees, words):
    events = pd.DataFrame(
        {"direction": np.radians(degrees), "kind": "wave", "n_cells": 90, "speed_um_per_s": 152.0}
    )
    assert sentence(events, 100, "cells", 0.9, turns=False) == words


def test_the_retinas_four_waves_are_its_headline(shared_data):
    result = gsth.analyze(shared_data / "populations" / "retina_waves.npy", QUICK)
    assert result.summary.finding.startswith("4 waves crossed the tissue")


def test_cells_whose_rates_follow_one_slow_state_are_not_said_to_fire_on_their_own():
    rng = np.random.default_rng(0)
    running = np.cumsum(rng.random(2400) < 0.01) % 2
    firings = rng.poisson(0.02 + 0.15 * (running[:, None] == (np.arange(100) < 70)))
    traces = lfilter([1], [1, -0.85], firings, axis=0) + rng.normal(0, 0.4, firings.shape)
    result = gsth.analyze(traces, QUICK, positions=rng.uniform(0, 300, (100, 2)))
    assert result.summary.finding.startswith("The cells share slow changes of activity")
