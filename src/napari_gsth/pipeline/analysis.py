"""The stages that lead from traces to loops."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..annotations import runs
from ..cell_graph import CellGraph
from ..clock import Clock
from ..dynamics import graph as graphs
from ..dynamics.baseline_blocks import baseline_block_frames
from ..dynamics.features import frame_components
from ..dynamics.grid import LONGEST_BRIDGE, Grid
from ..dynamics.normalisation import normalise
from ..dynamics.trajectory import embed
from ..dynamics.trajectory_map import Activity, Map, apply_map, fit_map
from ..errors import InputError
from ..io.movies.movie import Movie
from ..io.results.folder import load_map
from ..lazy_table import Table
from ..loops.centres import find_centres
from ..loops.influence import influence
from ..loops.laps import Stretches
from ..loops.loop import Loop, LoopSearch, prominent_loops
from ..loops.participation import Participation, participation
from ..loops.rings.cells import ring_participation
from ..loops.rings.search import search_rings
from ..loops.search import search_loops
from ..progress import track
from ..result import Artefact
from ..settings.stages import Normalisation
from ..toolbox import Findings, Material, run_toolbox
from ..toolbox.findings import MappedLoop
from ..topology.shape import Shape, trajectory_shape
from .covariate_responses import with_response_rings
from .extraction import Cells, Traces
from .sources import MIN_FRAMES, Recording, Request, clock_of, spacing

if TYPE_CHECKING:
    from ..dynamics.covariates.responses import Responses
    from ..imaging.motion import Motion


ArtefactTest = Callable[[Loop, Participation], Artefact | None]
"""Names what made a loop, where the cells did not."""


@dataclass(frozen=True, eq=False)
class Network:
    graph: CellGraph
    """Its nodes are the labels of the cells that are analysed."""
    columns: np.ndarray | slice
    """Where those cells stand among all cells."""


@dataclass(frozen=True, eq=False)
class Features:
    grid: Grid
    """The other arrays have its rows."""
    signals: Table
    """Normalised traces of the graph's cells."""
    components: np.ndarray
    """Principal components of the scattering features."""
    normalisation: Normalisation
    notes: tuple[str, ...]

    @property
    def frames(self) -> np.ndarray:
        return self.grid.frames

    @property
    def stretches(self) -> Stretches:
        return self.grid.stretches


@dataclass(frozen=True, eq=False)
class Trajectory:
    points: np.ndarray
    shape: Shape
    window_frames: int
    neighbours_kept: float
    map: Map | None = None


@dataclass(frozen=True, eq=False)
class Loops:
    search: LoopSearch
    mapped: list[MappedLoop]


def link_cells(request: Request, recording: Recording, cells: Cells) -> Network:
    settings, kept = request.settings.graph, _chosen_cells(request, cells.numbers)
    numbers = cells.numbers[kept]
    places = cells.positions[kept] * spacing(recording, cells.positions.shape[1])
    if cells.edges is not None:
        edges = cells.edges
    elif settings.edges is not None:
        from ..io.tables.edges import read_edges

        edges = read_edges(settings.edges, cells.numbers, cells.names or None)
    elif not cells.placed:
        edges = np.empty((0, 2))
    elif settings.method == "touching":
        if cells.labels is None:
            raise InputError("Only outlines can touch, and these cells have none. Link them another way.")
        edges = graphs.touching_labels(cells.labels)
    elif settings.method == "nearest":
        edges = numbers[graphs.nearest_pairs(places, settings.neighbours)]
    elif settings.method == "radius":
        edges = numbers[graphs.radius_pairs(places, settings.radius)]
    else:
        edges = numbers[graphs.delaunay_pairs(places)]
    return Network(CellGraph.of(numbers, edges), slice(None) if kept.all() else np.flatnonzero(kept))


def scatter_frames(request: Request, recording: Recording, traces: Traces, network: Network) -> Features:
    settings = request.settings.scattering
    clock = clock_of(recording, request.settings) or Clock.in_frames(recording.ticks)
    block_frames = baseline_block_frames(traces.fluorescence)
    grid = Grid.of(_chosen_frames(request, traces), clock, block_frames)
    values = grid.resample(traces.analysed, network.columns)
    signals, normalisation, notes = normalise(values, grid.places, settings.normalisation)
    if block_frames:
        notes += (f"The traces get a new baseline every {block_frames} frames. No lap spans such a step.",)
    components = frame_components(
        network.graph.adjacency, signals, settings.features, seed=request.settings.seed
    )
    return Features(grid, signals, components, normalisation, notes)


def seek_loops(
    request: Request, features: Features, *, verdict_only: bool = False, rings: bool = True
) -> LoopSearch | None:
    settings = request.settings.loops
    if not settings.test:
        return None
    options = settings.model_dump(exclude={"test"})
    recording = features.components, features.signals, features.stretches
    search = search_loops(*recording, seed=request.settings.seed, verdict_only=verdict_only, **options)
    if not rings:
        return search
    return search_rings(search, *recording, alpha=settings.alpha, max_loops=settings.max_loops)


def embed_frames(
    request: Request, recording: Recording, network: Network, features: Features, tested: LoopSearch | None
) -> Trajectory:
    settings, seed = request.settings.trajectory, request.settings.seed
    window = tested.window_frames if tested else 1
    if settings.method != "autoencoder":
        options = settings.model_dump(exclude={"map"})
        points, kept = embed(features.components, features.stretches, window, seed=seed, **options)
        return Trajectory(points, trajectory_shape(points), window, kept)
    activity = Activity(features.signals, features.stretches, network.graph.labels, recording.frame_rate)
    found = load_map(settings.map) if settings.map else fit_map(activity, features.components, window, seed)
    points, kept = apply_map(found, activity)
    shape = trajectory_shape(points / (np.sqrt(points.var(0).sum()) or 1))
    return Trajectory(points, shape, int(found["window_frames"]), kept, found)


def map_loops(
    request: Request,
    cells: Cells,
    network: Network,
    features: Features,
    tested: LoopSearch | None,
    trajectory: Trajectory,
    artefact_of: ArtefactTest,
    responses: "Responses | None",
    *,
    scores_only: bool = False,
) -> Loops:
    settings, signals = request.settings.loops, features.signals
    search = tested or prominent_loops(trajectory.points, features.stretches, settings.max_loops)
    search = with_response_rings(request, search, responses)
    mapped = []
    for loop in track(search.loops, "Mapping the loops to the cells"):
        if loop.kind == "ring":
            part = ring_participation(signals, loop.phase)
        else:
            part = participation(
                signals, loop.phase, network.graph, loop.tuning, rests=loop.kind == "sequence"
            )
        passed = loop.passes(settings.alpha)
        cause = artefact_of(loop, part) if passed else None
        significant = passed and cause is None
        places = cells.positions[network.columns]
        centres = (
            find_centres(part.phase, part.member, places, network.graph)
            if significant and cells.placed
            else []
        )
        influences = np.full(signals.shape[1], np.nan) if scores_only else influence(signals, loop)
        mapped.append(MappedLoop(loop, part, cause, significant, centres, influences))
    return Loops(search, mapped)


def use_toolbox(
    request: Request,
    recording: Recording,
    motion: "Motion | None",
    cells: Cells,
    traces: Traces,
    network: Network,
    features: Features,
    trajectory: Trajectory,
    loops: Loops,
    responses: "Responses | None",
    *,
    scores_only: bool = False,
) -> Findings:
    movie, grid, clock = None, features.grid, clock_of(recording, request.settings)
    if isinstance(recording, Movie) and motion is not None:
        from ..imaging.motion import steady

        movie = steady(recording.data, motion)
    material = Material(
        movie=movie,
        labels=cells.labels,
        graph=network.graph,
        n_frames=len(traces.bad_frames),
        frames=features.frames,
        places=grid.places,
        stretches=grid.stretches,
        clock=clock,
        positions=cells.positions[network.columns] if cells.placed else None,
        spacing=spacing(recording, cells.positions.shape[1]),
        pixel_size_um=recording.pixel_size_um,
        nodes=cells.kind,
        delta_f=grid.resample(traces.change, network.columns),
        loops=loops.mapped,
        alpha=request.settings.loops.alpha,
        signals=features.signals,
        components=features.components,
        trajectory=trajectory.points,
        frame_rate=recording.frame_rate,
        annotations=request.annotations,
        covariates=responses,
        scores_only=scores_only,
        seed=request.settings.seed,
    )
    return run_toolbox(material, request.settings.toolbox)


def _chosen_cells(request: Request, numbers: np.ndarray) -> np.ndarray:
    names, notes = request.settings.selection.groups, request.annotations
    _check_names(names, [group.name for group in notes.groups], "group of cells")
    kept = ~np.isin(numbers, notes.rejected)
    if names:
        kept &= np.isin(numbers, [n for group in notes.groups if group.name in names for n in group.labels])
    if not kept.any():
        raise InputError("No cells are left to analyse. Reject fewer, or choose another group.")
    return kept


def _chosen_frames(request: Request, traces: Traces) -> np.ndarray:
    names, notes, count = request.settings.selection.intervals, request.annotations, len(traces.bad_frames)
    if traces.wanted is not None:
        kept = traces.wanted.copy()
    else:
        _check_names(names, notes.interval_names, "interval")
        kept = notes.frames_of(names, count) if names else np.ones(count, bool)
    for start, stop in runs(traces.bad_frames):
        if stop - start > LONGEST_BRIDGE:
            kept[start:stop] = False
    if kept.sum() < MIN_FRAMES:
        raise InputError(
            f"Only {kept.sum()} frames are left to analyse, and {MIN_FRAMES} are needed. "
            "Choose longer intervals, or a recording with fewer blank frames."
        )
    return np.flatnonzero(kept)


def _check_names(wanted: Collection[str], known: Collection[str], what: str) -> None:
    if unknown := [name for name in wanted if name not in known]:
        names = ", ".join(sorted(set(known))) or "none"
        raise InputError(
            f"No {what} is named '{unknown[0]}'. The annotations have: {names}. "
            "Add it, or take it out of the selection."
        )
