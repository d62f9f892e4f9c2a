"""The max-T test, on statistics whose distribution is known."""

import numpy as np
import pytest
from scipy.stats import binom, norm

from napari_gsth.loops import significance
from napari_gsth.loops.significance import BEATEN, max_t_test
from napari_gsth.progress import watching

SHAPE = (5, 3)
MEANS, SPREADS = np.arange(15).reshape(SHAPE) * 100, np.geomspace(10, 1000, 15).reshape(SHAPE)


class NormalStatistics:
    """In place of surrogates: independent normal statistics, each on a scale of its own."""

    shortfall = 1.0

    def draw(self, rng):
        return rng.normal(MEANS, SPREADS)


@pytest.fixture
def p_values(monkeypatch):
    monkeypatch.setattr(significance, "running_totals", lambda drawn: drawn)
    monkeypatch.setattr(significance, "evidence_in", lambda drawn, *_: [drawn])

    def of(evidence, draws, level, seed=0, **options):
        with watching(threads=1):
            return max_t_test(
                evidence, NormalStatistics(), [], range(5), draws=draws, level=level, seed=[seed], **options
            )[1]

    return of


def test_the_p_value_of_independent_statistics_is_sidaks(p_values):
    scores = np.array([0, 1.5, 2, 2.5, 3])
    found = p_values(MEANS + SPREADS * scores[:, None], draws=19_999, level=0.5)
    assert found == pytest.approx(1 - norm.cdf(scores) ** 15, abs=0.025)


def test_noise_passes_as_often_as_the_level_says(p_values):
    rng = np.random.default_rng(0)
    passed = sum(p_values(rng.normal(MEANS, SPREADS), 99, 0.1, seed).min() <= 0.1 for seed in range(1, 401))
    assert binom.ppf(0.005, 400, 0.1) <= passed <= binom.ppf(0.995, 400, 0.1)


def test_the_least_p_value_counts_the_recording_among_its_surrogates(p_values):
    assert p_values(MEANS + 50 * SPREADS, draws=99, level=0.05).tolist() == [0.01] * 5


def test_drawing_stops_once_the_recording_is_clearly_beaten(p_values, monkeypatch):
    drawn, draw = [], NormalStatistics.draw
    monkeypatch.setattr(NormalStatistics, "draw", lambda self, rng: drawn.append(rng) or draw(self, rng))
    assert p_values(MEANS + 0.0, draws=999, level=0.001).min() > 0.9
    assert BEATEN <= len(drawn) <= 2 * BEATEN


def test_a_verdict_alone_takes_few_surrogates_where_it_is_clear_and_keeps_the_level(p_values, monkeypatch):
    rng, drawn, draw = np.random.default_rng(0), [], NormalStatistics.draw
    monkeypatch.setattr(NormalStatistics, "draw", lambda self, rng: drawn.append(rng) or draw(self, rng))
    assert p_values(MEANS + 50 * SPREADS, 79, 0.025, verdict_only=True).max() <= 0.025
    assert p_values(MEANS + 0.0, 79, 0.025, verdict_only=True).min() > 0.5
    assert len(drawn) == 2 * significance.FEWEST_DRAWS
    noise = (p_values(rng.normal(MEANS, SPREADS), 79, 0.025, seed, verdict_only=True) for seed in range(400))
    assert sum(found.min() <= 0.025 for found in noise) <= binom.ppf(0.995, 400, 0.025)
