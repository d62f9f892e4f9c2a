"""Draw the pictures of docs/toolbox/ and docs/python.md from simulated movies."""

import io
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from napari_gsth import Result, Settings, analyze, toolbox_figures
from napari_gsth.annotations import Annotations, Interval, runs
from napari_gsth.drawing.canvas import new_figure, panel
from napari_gsth.drawing.phase import phase_colours
from napari_gsth.drawing.shapes import draw_trajectory, embedding_name
from napari_gsth.dynamics.embeddings import EMBEDDINGS
from napari_gsth.pipeline import Pipeline
from napari_gsth.simulation.events import simulate_events
from napari_gsth.simulation.movies import simulate_movie
from napari_gsth.simulation.traces import simulate_traces

FOLDER = Path(__file__).resolve().parents[1] / "docs" / "toolbox"
DPI = 85
COLOURS = 96
NAMES = ("states", "voids", "periodicity", "cubical", "sweep", "decoding")


def save(figure: Figure, name: str) -> None:
    buffer = io.BytesIO()
    figure.savefig(buffer, dpi=DPI, format="png")
    picture = Image.open(buffer).convert("RGB").quantize(COLOURS, Image.Quantize.FASTOCTREE)
    picture.save(FOLDER / f"{name}.png", optimize=True)


def trajectories(pipeline: Pipeline, phase: np.ndarray) -> Figure:
    figure = new_figure(2.7)
    for place, method in enumerate(EMBEDDINGS):
        result = replace(
            pipeline, settings=pipeline.settings.updated({"trajectory": {"method": method}})
        ).result()
        axes = panel(figure, (0.35 + 2.48 * place, 0.35, 2.05, 2.05), title=embedding_name(result))
        draw_trajectory(axes, result, phase_colours(phase))
    return figure


def plots(result: Result) -> Figure:
    figure = Figure((13, 7), layout="constrained")
    axes = figure.subplot_mosaic("abc;ddd")
    result.plot.tissue(ax=axes["a"])
    result.plot.trajectory(ax=axes["b"])
    result.plot.mean_lap(ax=axes["c"])
    result.plot.raster(ax=axes["d"], frames=(0, 200))
    return figure


def events_and_ensembles() -> None:
    quick = {"trajectory": {"method": "pca"}, "input": {"pixel_size_um": 1.5}}
    waves, groups = simulate_events("circles", count=6), simulate_traces("assemblies", seed=3, frames=2000)
    for made, title, name in ((waves, "Events", "../events"), (groups, "Ensembles", "ensembles")):
        result = analyze(made.traces, quick, positions=made.positions, frame_rate=10)
        save(toolbox_figures(result)[title], name)


def main() -> None:
    events_and_ensembles()
    movie = simulate_movie("waves", frames=480, period_frames=37.3)
    assert movie.phase is not None
    early = tuple(Interval(name="stimulus", start=a, stop=b) for a, b in runs(np.sin(movie.phase) > 0.3))
    settings = Settings().updated(
        {"input": {"frame_rate": movie.frame_rate, "pixel_size_um": movie.pixel_size_um}}
    )
    pipeline = Pipeline(movie.data, settings, annotations=Annotations(intervals=early))
    save(plots(pipeline.result()), "../api-plots")
    save(trajectories(pipeline, movie.phase), "trajectories")
    toolbox = {name: {"enabled": True} for name in NAMES}
    changes = {"states": {"method": "hierarchical", "count": 4}}
    settings = settings.updated({"toolbox": toolbox}).updated({"toolbox": changes})
    result = replace(pipeline, settings=settings).result()
    for name in NAMES:
        save(import_module(f"napari_gsth.toolbox.{name}").describe(result).figure(result), name)


if __name__ == "__main__":
    main()
