"""What the manifest offers beside the docks: a reader, samples, and entries in the Layers menu."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .launch import analysis_dock

if TYPE_CHECKING:
    from ..simulation.movies import SimulatedMovie, Stage

LayerData = list[tuple[Any, dict[str, Any], str]]


def get_reader(path: str | list[str]) -> Callable[[str], list[tuple[None]]] | None:
    """Results and recordings open in the Analysis dock, which adds their layers itself."""
    import napari

    from ..io.discovery import is_one_recording

    viewer = napari.current_viewer()
    if not isinstance(path, str) or viewer is None:
        return None
    if (folder := Path(path)).is_dir() and not (
        (folder / "summary.json").is_file() or is_one_recording(folder)
    ):
        return None

    def read(path: str) -> list[tuple[None]]:
        analysis_dock(viewer).open(Path(path))
        return [(None,)]

    return read


def _as_layer(name: str, movie: "SimulatedMovie", *covariates: Any) -> LayerData:
    """The Analysis dock finds a layer's tables of stimuli and behaviour in its metadata."""
    options = {
        "name": f"simulated {name}",
        "scale": (1 / movie.frame_rate, movie.pixel_size_um, movie.pixel_size_um),
        "units": ("s", "um", "um"),
        "axis_labels": ("time", "y", "x"),
        "contrast_limits": (int(movie.data.min()), int(movie.data.max())),
        "metadata": {"covariates": covariates},
    }
    return [(movie.data, options, "image")]


def _simulated(simulate: Callable[[], Any]) -> Any:
    """napari waits for a sample in the window's thread, so the window is kept going from here."""
    from qtpy.QtCore import QCoreApplication

    with ThreadPoolExecutor(1) as pool:
        job = pool.submit(simulate)
        while wait([job], timeout=0.02).not_done:
            QCoreApplication.processEvents()
    return job.result()


def _sample(stage: "Stage") -> LayerData:
    from ..simulation.movies import simulate_movie

    return _as_layer(stage, _simulated(lambda: simulate_movie(stage)))


def compass() -> LayerData:
    from ..simulation.compass import compass_sample

    return _as_layer("compass", *_simulated(compass_sample))


def gratings() -> LayerData:
    from ..simulation.gratings import gratings_sample

    movie, tables = _simulated(gratings_sample)
    return _as_layer("gratings", movie, *tables)


spikes = partial(_sample, "spikes")
patches = partial(_sample, "patches")
waves = partial(_sample, "waves")


def _panel() -> Any:
    import napari

    viewer = napari.current_viewer()
    assert viewer is not None
    return analysis_dock(viewer).panel


def _run(stage: str) -> None:
    panel = _panel()
    if panel.recording.take_active_movie():
        panel.tabs.setCurrentWidget(panel.steps)
        panel.steps.show_step(stage)
        panel.bench.run(stage)


def correct_motion() -> None:
    _run("motion")


def find_cells() -> None:
    _run("cells")


def extract_traces() -> None:
    _run("traces")


def link_cells() -> None:
    _run("graph")


def find_loops() -> None:
    _run("loops")


def annotate() -> None:
    panel = _panel()
    panel.tabs.setCurrentWidget(panel.annotate)
