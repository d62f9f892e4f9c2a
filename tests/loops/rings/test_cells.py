import numpy as np
from scipy.ndimage import gaussian_filter1d

from napari_gsth.loops.rings.cells import ring_participation
from napari_gsth.simulation.rings import bump, wander


def test_preferred_phases_do_not_lean_towards_where_the_path_lingers():
    rng = np.random.default_rng(0)
    path, preferred = wander(6000, 0.1, rng), rng.uniform(0, 2 * np.pi, 30)
    phase = (path + 0.8 * np.sin(path)) % (2 * np.pi)
    clean = bump(phase[:, None] - preferred, 0.7)
    signals = (clean + rng.normal(0, 0.3, clean.shape)).astype(np.float32)
    cells = ring_participation(signals, np.where(np.arange(6000) % 500 < 100, np.nan, phase))
    assert np.abs(np.angle(np.exp(1j * (cells.phase - preferred)))).max() < 0.15
    np.testing.assert_allclose(cells.strength, clean.std(0) / signals.std(0), atol=0.05)
    assert cells.member.all()
    assert len(cells.flow) == 0


def test_slow_cells_that_do_not_follow_the_phase_are_seldom_members():
    rng = np.random.default_rng(0)
    phase = wander(4000, 0.1, rng) % (2 * np.pi)
    drifts = gaussian_filter1d(rng.normal(size=(4000, 200)), 15, axis=0)
    tuned = bump(phase[:, None] - rng.uniform(0, 6.3, 100), 0.7)
    cells = ring_participation(np.hstack([tuned, drifts]).astype(np.float32), phase)
    assert (cells.strength[100:] > 0.1).mean() > 0.5  # so their strength alone would not tell
    assert cells.member[:100].all()
    assert cells.member[100:].sum() <= 10
