"""Which loop of a rerun is which."""

from types import SimpleNamespace

import numpy as np
import pandas as pd

from napari_gsth.pipeline.notes import same_loops


def result_with(*periods, offset=0.0):
    phases = {
        f"loop{n}_phase": 2 * np.pi * np.arange(400) / period + offset for n, period in enumerate(periods, 1)
    }
    loops = [
        SimpleNamespace(id=n, phase_column=f"loop{n}_phase", period_frames=period)
        for n, period in enumerate(periods, 1)
    ]
    return SimpleNamespace(frames=pd.DataFrame(phases), loops=loops)


def test_loops_that_swap_numbers_and_start_their_laps_elsewhere_are_followed():
    assert same_loops(result_with(20, 33), result_with(33, 20, offset=2)) == {1: 2, 2: 1}


def test_neither_a_harmonic_nor_a_near_period_is_the_same_loop():
    assert same_loops(result_with(20), result_with(10, 21)) == {}


def test_a_loop_that_two_could_be_is_given_to_neither():
    assert same_loops(result_with(20), result_with(20, 20)) == {}
