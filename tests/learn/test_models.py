import subprocess
import sys
from threading import Event

import networkx as nx
import numpy as np
import pytest
import torch
from scipy.spatial.distance import pdist
from sklearn.base import clone

from napari_gsth import InputError, Settings, analyze, find_loops, learn, load_result, save_result
from napari_gsth.gui.launch import can_show
from napari_gsth.progress import Cancelled, watching


def test_the_autoencoder_keeps_a_ring_open_and_to_scale_on_new_points(tmp_path):
    rng = np.random.default_rng(0)
    angles, plane = rng.uniform(0, 2 * np.pi, 400), np.linalg.qr(rng.normal(size=(20, 2)))[0]
    ring = np.column_stack([np.cos(angles), np.sin(angles)]) @ plane.T + rng.normal(0, 0.01, (400, 20))
    before = torch.get_rng_state()
    learn.TopologicalAutoencoder(2, 0, steps=300).fit(ring[:300]).save(tmp_path / "map")
    assert torch.equal(before, torch.get_rng_state())
    code = learn.TopologicalAutoencoder.load(tmp_path / "map").transform(ring[300:])
    assert np.corrcoef(pdist(code), pdist(ring[300:]))[0, 1] > 0.95
    assert find_loops(code)[0].death > 2.5 * find_loops(code)[0].birth


def rings(rng, count):
    sizes = [rng.integers(4, 9, rng.integers(2, 5)) for _ in range(count)]
    pieces = [part if number % 2 else [part.sum()] for number, part in enumerate(sizes)]
    return [nx.disjoint_union_all(map(nx.cycle_graph, part)) for part in pieces], np.arange(count) % 2


def test_only_the_topological_layer_tells_one_ring_from_several(tmp_path):
    rng = np.random.default_rng(0)
    known, new = rings(rng, 30), rings(rng, 30)
    model = learn.GraphClassifier(0, steps=60)
    assert clone(model).set_params(topology=False).fit(*known).score(*new) == 0.5
    model.fit(*known).save(tmp_path / "graphs.npz")
    assert learn.GraphClassifier.load(tmp_path / "graphs.npz").score(*new) == 1
    with pytest.raises(InputError, match="it is a GraphClassifier"):
        learn.TopologicalAutoencoder.load(tmp_path / "graphs.npz")


def test_the_nodes_features_are_used():
    rng, labels = np.random.default_rng(0), np.array(["low", "high"] * 15)
    graphs = [nx.path_graph(12) for _ in labels]
    for graph, label in zip(graphs, labels, strict=True):
        nx.set_node_attributes(
            graph, dict(enumerate(rng.normal(2 * (label == "high"), 1, (12, 2)))), "features"
        )
    model = learn.GraphClassifier(0, steps=40).fit(graphs[:16], labels[:16])
    assert model.score(graphs[16:], labels[16:]) == 1
    with pytest.raises(InputError, match="2 features"):
        model.predict([nx.path_graph(3)])


def test_a_pickle_is_not_loaded(tmp_path):
    np.savez(tmp_path / "model.npz", model=np.array({"class": "GraphClassifier"}, object))
    with pytest.raises(InputError, match="pickle"):
        learn.GraphClassifier.load(tmp_path / "model.npz")


def test_training_shows_progress_and_can_be_cancelled():
    cancel, seen = Event(), []

    def listen(doing, done, total):
        seen.append(done)
        if done == 3:
            cancel.set()

    with pytest.raises(Cancelled), watching(listen, cancel):
        learn.TopologicalAutoencoder().fit(np.eye(10))
    assert seen == [0, 1, 2, 3]


def test_a_saved_map_puts_the_same_phase_of_another_recording_in_the_same_place(tmp_path):
    rng = np.random.default_rng(0)
    delays = rng.uniform(0, 2 * np.pi, 20)

    def recording(first):
        wave = np.sin(2 * np.pi * (first + np.arange(200))[:, None] / 20 - delays)
        return wave + rng.normal(0, 0.3, wave.shape)

    settings = Settings(trajectory={"method": "autoencoder"}, loops={"surrogates": 79})
    save_result(analyze(recording(0), settings), tmp_path)
    settings = settings.updated({"trajectory": {"map": tmp_path}})
    first, second = load_result(tmp_path), analyze(recording(7), settings)
    assert np.linalg.norm(first.trajectory[27:187] - second.trajectory[20:180], axis=1).mean() < 0.2
    assert np.array_equal(first.trajectory_map["patterns"], second.trajectory_map["patterns"])
    with pytest.raises(InputError, match=r"of 20 cells.*19 are not the same"):
        analyze(recording(0)[:, 1:], settings)


def test_without_pytorch_the_package_says_how_to_install_it():
    code = (
        "import sys, napari_gsth, napari_gsth.pipeline; assert 'torch' not in sys.modules;"
        "sys.modules['torch'] = None; from napari_gsth import learn"
    )
    assert (
        'pip install "napari-gsth[learn]"'
        in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    )


@pytest.mark.skipif(not can_show(), reason="no display; use xvfb-run")
def test_a_model_trains_in_a_process_that_has_a_napari_window():
    code = (
        "import napari, numpy; napari.Viewer().screenshot(); from napari_gsth import learn;"
        "print(learn.TopologicalAutoencoder(steps=2).fit_transform(numpy.eye(5)).shape)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "(5, 2)\n"
