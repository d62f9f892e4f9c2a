"""Cellpose is run for real, with random weights: these tests prove the wiring, and nothing about accuracy."""

import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib.util import find_spec
from pathlib import Path
from threading import Event, Thread

import numpy as np
import pytest

from napari_gsth.errors import InputError
from napari_gsth.gui.launch import can_show
from napari_gsth.imaging.segmentation import cellpose, find_nodes
from napari_gsth.imaging.segmentation.cellpose import cellpose_models
from napari_gsth.imaging.summary import summarize
from napari_gsth.progress import Cancelled, watching

IMAGE = np.random.default_rng(0).random((64, 80), np.float32)


def cellpose_labels(image, model="cpsam", gpu=False):
    found = find_nodes(summarize(image[None]), method="cellpose", cellpose_model=model, gpu=gpu)
    return found.labels, found.notes


@pytest.fixture
def models(tmp_path, monkeypatch):
    if not find_spec("cellpose"):
        pytest.skip("Cellpose is not installed")
    models = cellpose_models()
    monkeypatch.setattr(models, "MODEL_DIR", tmp_path / "models")
    monkeypatch.setattr(models, "MODEL_LIST_PATH", str(tmp_path / "none.txt"))
    return models


@pytest.fixture
def weights(models, tmp_path):
    """A model file with the last layer only, which calls every pixel background."""
    import torch

    outputs = 3 * 8 * 8
    state = {
        "W2": torch.eye(outputs).reshape(outputs, 3, 8, 8),
        "out.weight": torch.zeros(outputs, 256, 1, 1),
        "out.bias": torch.full((outputs,), -5.0),
    }
    torch.save(state, tmp_path / "my model")
    return tmp_path / "my model"


@pytest.fixture
def small_encoder(models, monkeypatch):
    """One layer in place of 24, so that a model is built in a moment."""
    from segment_anything import sam_model_registry
    from segment_anything.build_sam import _build_sam

    monkeypatch.setitem(sam_model_registry, "vit_l", lambda checkpoint: _build_sam(32, 1, 2, [0]))


def test_without_cellpose_the_refusal_names_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "cellpose.models", None)
    with pytest.raises(InputError, match=r"napari-gsth\[cellpose\]"):
        cellpose_labels(IMAGE)


@pytest.mark.cellpose
@pytest.mark.skipif(not can_show(), reason="no display")
def test_cellpose_runs_in_a_process_that_has_a_napari_window(weights):
    code = f"""
import napari, numpy
from napari_gsth.imaging.segmentation import find_nodes
from napari_gsth.imaging.summary import summarize
viewer = napari.Viewer()
viewer.screenshot()
summary = summarize(numpy.random.default_rng(0).random((1, 32, 32)))
print(find_nodes(summary, method="cellpose", cellpose_model={str(weights)!r}).labels.shape)
viewer.close()
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout.splitlines()[-1:]) == (0, ["(32, 32)"]), done.stderr


@pytest.mark.cellpose
def test_the_users_own_weights_run_through_the_whole_network(weights):
    found = find_nodes(summarize(IMAGE[None]), method="cellpose", cellpose_model=str(weights))
    assert (found.kind, found.labels.shape, found.labels.max()) == ("cells", IMAGE.shape, 0)


@pytest.mark.cellpose
@pytest.mark.usefixtures("small_encoder")
def test_planted_flows_come_back_as_cells_joined_across_planes(models, weights, monkeypatch):
    from cellpose.dynamics import labels_to_flows

    y, x = np.indices(IMAGE.shape)
    discs = 1 * (np.hypot(y - 20, x - 20) < 10) + 2 * (np.hypot(y - 42, x - 58) < 12)
    flows = np.dstack([*(5 * labels_to_flows([discs])[0][-2:]), np.where(discs, 5, -5)]).astype(np.float32)
    monkeypatch.setattr(models, "run_net", lambda *_, **__: (flows[None], np.zeros((1, 256))))
    labels, _ = cellpose_labels(np.stack([IMAGE] * 3), model=str(weights))
    assert labels.max() == 2
    assert np.array_equal(labels > 0, np.stack([discs > 0] * 3))
    assert len(np.unique(labels[:, discs == 1])) == 1


@pytest.mark.cellpose
def test_an_unknown_model_is_refused_and_not_swapped_for_the_default(models):
    with pytest.raises(InputError, match=r"'cyto9' is neither.*cpsam"):
        cellpose_labels(IMAGE, model="cyto9")
    assert not models.MODEL_DIR.exists()


@pytest.mark.cellpose
@pytest.mark.usefixtures("small_encoder")
def test_a_download_is_announced_before_it_starts_and_happens_once(models, weights, monkeypatch):
    heard = []
    monkeypatch.setattr(
        cellpose, "MODELS_URL", weights.rename(weights.with_name("cpsam")).parent.as_uri() + "/"
    )
    with watching(lambda doing, *_: heard.append((doing, (models.MODEL_DIR / "cpsam").exists()))):
        first, second = cellpose_labels(IMAGE)[1], cellpose_labels(IMAGE)[1]
    assert {there for doing, there in heard if "1.2 GB" in doing} == {False}
    assert "downloaded" in first[0] and not second


@pytest.mark.cellpose
def test_models_come_from_where_cellpose_takes_them(models):
    assert cellpose.MODELS_URL in Path(models.__file__).read_text(encoding="utf-8")


@pytest.mark.cellpose
def test_a_download_that_is_cut_short_is_refused_and_not_kept(models, monkeypatch):
    class Hasty(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Length", "1000")
            self.end_headers()
            self.wfile.write(b"the start")

    with HTTPServer(("127.0.0.1", 0), Hasty) as server:
        Thread(target=server.handle_request, daemon=True).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(cellpose, "MODELS_URL", f"http://127.0.0.1:{server.server_port}/")
        with pytest.raises(InputError, match=r"could not be downloaded to .*models.cpsam.*incomplete"):
            cellpose_labels(IMAGE)
    assert not list(models.MODEL_DIR.iterdir())


@pytest.mark.cellpose
@pytest.mark.usefixtures("small_encoder")
def test_a_file_that_is_no_cellpose_4_model_is_refused(tmp_path):
    import torch

    (tmp_path / "notes").write_text("not a model")
    torch.save({"diam_mean": torch.ones(1)}, tmp_path / "cyto3")
    for name in ("notes", "cyto3"):
        with pytest.raises(InputError, match=f"{name}.*Cellpose 4"):
            cellpose_labels(IMAGE, model=str(tmp_path / name))


@pytest.mark.cellpose
@pytest.mark.usefixtures("small_encoder")
def test_falling_back_to_the_cpu_is_reported(weights):
    import torch

    has_gpu = torch.cuda.is_available() or torch.backends.mps.is_available()
    _, notes = cellpose_labels(IMAGE, model=str(weights), gpu=True)
    assert any("CPU" in note for note in notes) != has_gpu


@pytest.mark.cellpose
@pytest.mark.usefixtures("small_encoder")
def test_cancel_stops_the_network_in_the_middle_of_an_image(weights):
    cancel = Event()
    with (
        watching(lambda doing, *_: doing == "Running Cellpose" and cancel.set(), cancel),
        pytest.raises(Cancelled),
    ):
        cellpose_labels(IMAGE, model=str(weights))
