import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.signal import lfilter
from scipy.sparse.csgraph import connected_components

from napari_gsth.dynamics.events import chance, find_events
from napari_gsth.dynamics.events.fronts import fit_front, travels
from napari_gsth.dynamics.events.neighbourhood import nearest_transients, neighbour_table
from napari_gsth.dynamics.graph import delaunay_pairs
from napari_gsth.dynamics.transients import find_transients
from napari_gsth.imaging.baseline import delta_f
from napari_gsth.simulation.events import EVENT_KINDS, simulate_events
from napari_gsth.simulation.traces import simulate_traces


def adjacency(positions, cells):
    pairs = np.empty((0, 2), int) if positions is None else delaunay_pairs(positions)
    links = sparse.csr_array((np.ones(len(pairs)), tuple(pairs.T)), (cells, cells))
    return links + links.T


def events_of(traces, positions, stretches=None, artefacts=()):
    stretches = stretches or [(0, len(traces))]
    transients = find_transients(delta_f(traces), stretches, artefacts)
    return find_events(transients, stretches, adjacency(positions, traces.shape[1]), positions).events


@pytest.mark.parametrize(
    ("kind", "changes"),
    [
        *((kind, {}) for kind in EVENT_KINDS),
        ("circles", {"dimensions": 3, "cells": 500}),
        ("planes", {"speed": 1.5, "rise": 3, "decay": 30, "noise": 1, "resting_rate": 0.001}),
        ("planes", {"speed": 30, "cells": 80}),
        ("collisions", {"speed": 24}),
    ],
)
def test_each_planted_event_is_found_once_and_measured(kind, changes):
    made = simulate_events(kind, count=5, **changes)
    found = events_of(made.traces, made.positions)
    assert len(found) == len(made.events)
    for planted in made.events:
        (event,) = (one for one in found if planted.overlap(one.cells, one.rows, 6) >= 0.6)
        assert len(set(event.cells)) == len(event.cells)
        if planted.speed is None:
            assert event.kind == {"patches": "patch", "bursts": "burst"}[kind] and np.isnan(event.speed)
        else:
            assert event.kind == "wave" and event.speed == pytest.approx(planted.speed, rel=0.2)
        if planted.origin is not None:
            assert np.linalg.norm(event.origin - planted.origin) < 25
        if planted.heading is not None:
            assert event.heading @ planted.heading > np.cos(np.radians(15))


def test_with_no_positions_events_are_bursts():
    made = simulate_events("bursts", count=5)
    found = events_of(made.traces, None)
    assert [event.kind for event in found] == ["burst"] * 5
    assert all(
        one.overlap(event.cells, event.rows, 2) > 0.6 for one, event in zip(made.events, found, strict=True)
    )


def test_no_event_spans_a_pause():
    made = simulate_events("planes", count=4)
    cut = int(np.median(made.events[1].onsets))
    found = events_of(made.traces, made.positions, [(0, cut), (cut, len(made.traces))])
    assert len(found) == 5 and all(event.rows[0] >= cut or event.rows[-1] < cut for event in found)


@pytest.mark.parametrize("kind", ["rare transients", "smooth noise", "random walk", "bleaching"])
def test_cells_that_fire_alone_have_no_events_whatever_their_background(kind):
    made = [simulate_traces(kind, seed=seed) for seed in range(3)]
    assert not any(events_of(one.traces, one.positions) for one in made)


@pytest.mark.parametrize("kind", ["rising activity", "up and down states"])
def test_dense_firing_in_no_order_is_not_cut_into_waves(kind):
    made = simulate_traces(kind)
    assert {event.kind for event in events_of(made.traces, made.positions)} - {"patch"} == {"burst"}


def test_jolts_that_brighten_some_cells_and_dim_others_are_no_events():
    made, rng = simulate_traces("rare transients"), np.random.default_rng(0)
    jolts = np.outer(np.isin(np.arange(800) // 2, rng.choice(400, 8)), rng.normal(0, 3, 120))
    assert len(events_of(made.traces + abs(jolts) * (rng.random(120) < 0.5), made.positions)) >= 5
    assert not events_of(made.traces + jolts, made.positions)


def test_a_stripe_of_light_that_is_a_known_artefact_is_no_wave():
    made = simulate_traces("rare transients")
    phase = np.arange(800) * 2 * np.pi / 47 % (2 * np.pi)
    traces = made.traces + 6 * np.exp(8 * (np.cos(phase[:, None] - made.positions[:, 0] / 80) - 1))
    assert len(events_of(traces, made.positions)) >= 15
    assert not events_of(traces, made.positions, artefacts=(phase,))


def test_real_traces_have_events_until_their_cells_are_shifted(shared_data):
    traces = pd.read_csv(shared_data / "traces" / "zebrafish_tectum.csv").to_numpy()[:2000]
    positions = pd.read_csv(shared_data / "traces" / "zebrafish_tectum.positions.csv")[["x", "y"]].to_numpy()
    rng = np.random.default_rng(0)
    shifted = [np.column_stack([np.roll(one, rng.integers(2000)) for one in traces.T]) for _ in range(10)]
    assert len(events_of(traces, positions)) >= 10
    assert sum(bool(events_of(one, positions)) for one in shifted) <= 1


@given(st.integers(0, 10**6), st.integers(1, 4))
def test_clusters_are_the_connected_pieces_of_the_graph_crossed_with_time(seed, window):
    rng = np.random.default_rng(seed)
    neighbours = neighbour_table(adjacency(places := rng.random((40, 2)), 40), places)
    # A cell's transients are more than a window apart, as `find_events` leaves them.
    time, cell = np.nonzero(
        (rng.random((60, 40)) < 0.3) & ((np.arange(60)[:, None] + np.arange(40)) % 5 == 0)
    )
    cell, time, core = cell.astype(np.int32), time.astype(np.int32), rng.random(len(cell)) < 0.7
    linked = (neighbours[cell][:, :, None] == cell).any(1) & (abs(time[:, None] - time) <= window)
    assert (chance.coincident(cell, time, core, neighbours, window) == linked[:, core].sum(1)).all()
    ours = chance.connected(cell[core], time[core], neighbours, window)
    theirs = connected_components(linked[core][:, core])[1]
    assert ((ours[:, None] == ours) == (theirs[:, None] == theirs)).all()


@given(st.integers(0, 10**6), st.integers(0, 20))
def test_each_neighbours_nearest_transient_is_the_one_that_a_full_search_finds(seed, reach):
    rng = np.random.default_rng(seed)
    neighbours = neighbour_table(adjacency(places := rng.random((20, 2)), 20), places)
    time, cell = np.array(np.nonzero(rng.random((60, 20)) < 0.08), np.int32)
    asked = np.flatnonzero(rng.random(len(cell)) < 0.5)
    lags = np.where(neighbours[cell[asked], :, None] == cell, abs(time[asked, None, None] - time), 99)
    nearest = np.where(lags.min(2) <= reach, lags.argmin(2), -1)
    assert (nearest_transients(cell, time, asked, neighbours, reach) == nearest).all()


@given(st.integers(0, 10**6), st.sampled_from([2, 3]), st.floats(1, 20))
def test_a_circular_front_is_recovered_despite_stray_onsets(seed, dimensions, speed):
    rng = np.random.default_rng(seed)
    places, centre = rng.uniform(0, 300, (150, dimensions)), rng.uniform(80, 220, dimensions)
    onsets = np.linalg.norm(places - centre, axis=1) / speed
    onsets[:8] += rng.uniform(-5, 5, 8)
    front = fit_front(places, onsets)
    assert front.speed == pytest.approx(speed, rel=0.1) and np.linalg.norm(front.origin(places) - centre) < 10


def test_onsets_in_no_order_seldom_travel_however_they_scatter():
    rng = np.random.default_rng(0)
    trials = [(rng.uniform(0, 100, (20, 2)), 4 * rng.standard_t(3, 20)) for _ in range(300)]
    assert sum(travels(fit_front(*trial), *trial) for trial in trials) <= 3


def test_a_wave_that_turns_a_corner_is_one_event_at_its_own_speed():
    rng = np.random.default_rng(0)
    angle, radius = rng.uniform(0, 5, 300), rng.uniform(90, 130, 300)
    positions, frames = (
        np.column_stack([np.cos(angle), np.sin(angle)]) * radius[:, None],
        np.arange(900)[:, None],
    )
    since = frames % 300 - 40 - np.rint(angle * 110 / 6)
    traces = 3 * (since >= 0) * np.exp(-abs(since) / 5) + rng.normal(0, 0.3, since.shape)
    found = events_of(traces, positions)
    assert [event.kind for event in found] == ["wave"] * 3 and min(len(event.cells) for event in found) > 280
    assert found[0].speed == pytest.approx(6, rel=0.1) and np.linalg.norm(found[0].origin - (110, 0)) < 25


def test_patches_that_touch_and_start_in_turn_are_not_one_wave():
    rng = np.random.default_rng(0)
    positions, frames = rng.uniform(0, 1, (90, 2)) * (300, 100), np.arange(600)[:, None]
    since = frames % 150 - 40 - 2 * (positions[:, 0] // 100)
    traces = (since >= 0) * np.exp(-abs(since) / 5) * rng.gamma(6, 0.5, (4, 90)).repeat(150, axis=0)
    found = events_of(traces + rng.normal(0, 0.2, traces.shape), positions)
    assert [event.kind for event in found] == ["patch"] * 12


def fired(onsets, rng, size=3.0, lone=1.0):
    """Traces in which the cells fire at occasions x cells `onsets`, among lone transients of size `lone`."""
    firings = lone * (rng.random((int(onsets.max()) + 40, onsets.shape[1])) < 0.004)
    firings[np.rint(onsets).astype(int), np.arange(onsets.shape[1])] += size * rng.gamma(
        6, 1 / 6, onsets.shape
    )
    return lfilter([1], [1, -0.8], firings, axis=0) + rng.normal(0, 0.3, firings.shape)


@pytest.mark.parametrize("speeds", [(45, 15), (30, 20), (12, 4)])
def test_an_oval_wave_is_not_taken_for_two_that_collide(speeds):
    rng = np.random.default_rng(0)
    positions = rng.uniform(0, 300, (250, 2))
    delays = np.linalg.norm((positions - rng.uniform(100, 200, (6, 1, 2))) / speeds, axis=2)
    onsets = 30 + 120 * np.arange(6)[:, None] + delays + rng.normal(0, 0.5, delays.shape)
    assert [event.kind for event in events_of(fired(onsets, rng), positions)] == ["wave"] * 6


def test_faint_waves_among_strong_lone_transients_are_all_found():
    rng = np.random.default_rng(0)
    positions = rng.uniform(0, 300, (250, 2))
    onsets = np.cumsum(rng.integers(60, 140, 12))[:, None] + positions[:, 0] / 8
    found = events_of(fired(onsets, rng, size=1.4, lone=5.0), positions)
    assert [event.kind for event in found] == ["wave"] * 12


def test_a_spell_of_more_noise_is_no_burst_whatever_fires_alone_in_it():
    rng = np.random.default_rng(0)
    traces = lfilter([1], [1, -0.85], rng.poisson(0.004, (2000, 150)), axis=0)
    noise = np.where(abs(np.arange(2000) - 1400) < 350, 0.07, 0.05)[:, None]
    assert not events_of(traces + rng.normal(0, noise, traces.shape), rng.uniform(0, 300, (150, 2)))
