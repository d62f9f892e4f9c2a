"""Gathers the stages' outputs into a result."""

from functools import cache
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..annotations import runs
from ..dynamics.grid import Grid
from ..imaging.labels import areas
from ..lazy_table import LazyTable
from ..loops.loop import Loop
from ..loops.participation import state_contrast
from ..loops.search import least_p_value
from ..result import TRAJECTORY_COLUMNS, Centre, LoopSummary, Result, Summary
from ..toolbox import Findings
from ..toolbox.findings import MappedLoop
from .analysis import Features, Loops, Network, Trajectory
from .extraction import Cells, Traces
from .rings import ring_evidence, ring_scores
from .sentences import Wording
from .sources import Recording, Request, clock_of

if TYPE_CHECKING:
    from ..imaging.motion import Motion

LIBRARIES = ("napari-gsth", "numpy", "scipy", "numba", "scikit-image", "networkx", "phate", "gudhi")

# Cells that set a state apart are listed for the commonest states only, to keep the table narrow.
CONTRASTED_STATES = 12


def assemble(
    request: Request,
    stamps: dict[str, Any],
    overwrite: bool,
    recording: Recording,
    motion: "Motion | None",
    cells: Cells,
    traces: Traces,
    network: Network,
    features: Features,
    trajectory: Trajectory,
    loops: Loops,
    toolbox: Findings,
) -> Result:
    """With `overwrite`, dF/F that is too large to hold takes the place of the fluorescence."""
    frames = _frame_table(motion, traces, features, trajectory, loops, toolbox)
    if clock := clock_of(recording, request.settings):
        frames.insert(1, "time_s", clock.times)
    elif recording.ticks is not None:
        frames.insert(1, "tick", recording.ticks)
    cell_table = _cell_table(cells, traces, network, features, frames, loops, toolbox)
    summaries = [
        _loop_summary(number, mapped, loops.search.loops, features.grid, frames, recording.frame_rate)
        for number, mapped in enumerate(loops.mapped, 1)
    ]
    words = Wording(
        len(cell_table),
        cells.kind,
        len(features.grid.analysed),
        recording.frame_rate,
        least_p_value(request.settings.loops.surrogates, request.settings.loops.alpha),
    )
    summaries = [
        loop.model_copy(update={"sentence": words.sentence(loop), "least_p_value": words.least_p_value})
        for loop in summaries
    ]
    statements = words.statements(summaries, loops.search, toolbox.statements)
    summary = Summary(
        name=request.title,
        source=None if request.path is None else str(request.path),
        **stamps,
        n_frames=len(frames),
        n_cells=len(cell_table),
        nodes=cells.kind,
        own_outlines=cells.own_outlines,
        frame_rate=recording.frame_rate,
        pixel_size_um=recording.pixel_size_um,
        z_step_um=recording.z_step_um,
        finding=" ".join(one.sentence for one in statements),
        statements=[(one.topic, one.sentence) for one in statements],
        loops=summaries,
        scores=_scores(summaries, frames, features, trajectory)
        | ring_scores(summaries, len(cell_table))
        | toolbox.scores,
        chosen=_chosen(motion, cells, traces, features, trajectory),
        warnings=[
            *(note for stage in (recording, cells, traces, features, toolbox) for note in stage.notes),
            *words.filter_notes(loops.search),
        ],
        versions=_versions(),
    )
    diagram, shape = loops.search.diagram, trajectory.shape.diagram.copy()
    if "state" in toolbox.frame_columns:
        shape[:, 3] = -1

    change = traces.change
    delta_f = (
        change.write_to(traces.fluorescence)
        if overwrite and isinstance(change, LazyTable)
        else traces.delta_f
    )

    def of_network(values: np.ndarray | None) -> np.ndarray | None:
        return None if values is None else values[:, network.columns]

    return Result(
        summary=summary,
        settings=request.settings,
        cells=cell_table,
        frames=frames,
        cycles=_by_loop([features.frames[mapped.loop.cycle, None] for mapped in loops.mapped], frame=int),
        diagram=_table(diagram, dimension=int, birth=float, death=float, loop=int),
        trajectory_diagram=_table(shape, dimension=int, birth=float, death=float, state=int),
        edges=_table(
            np.column_stack([network.graph.edges, network.graph.weights]),
            source=int,
            target=int,
            weight=float,
        ),
        flow=_by_loop([mapped.cells.flow for mapped in loops.mapped], source=int, target=int, strength=float),
        traces=delta_f[:, network.columns],
        raw=of_network(traces.raw),
        neuropil=of_network(traces.neuropil),
        spikes=of_network(traces.spikes),
        warps=None if motion is None else motion.warps,
        labels=cells.labels,
        mean_image=cells.mean_image,
        annotations=request.annotations,
        trajectory_map=trajectory.map,
        toolbox=toolbox.tables | _centre_cycles(loops),
    )


@cache
def _versions() -> dict[str, str]:
    return {name: version(name) for name in LIBRARIES}


def _table(rows: Any, **columns: type) -> pd.DataFrame:
    return pd.DataFrame(np.reshape(rows, (-1, len(columns))), columns=list(columns)).astype(columns)


def _by_loop(parts: list[np.ndarray], **columns: type) -> pd.DataFrame:
    rows = [np.column_stack([np.full(len(part), number), part]) for number, part in enumerate(parts, 1)]
    return _table(np.vstack(rows) if rows else [], loop=int, **columns)


def _centre_cycles(loops: Loops) -> dict[str, pd.DataFrame]:
    rows = [
        (loop, number, label)
        for loop, mapped in enumerate(loops.mapped, 1)
        for number, centre in enumerate(mapped.centres, 1)
        for label in centre.cycle
    ]
    return {"centre_cycles": _table(rows, loop=int, centre=int, label=int)} if rows else {}


def _frame_table(
    motion: "Motion | None",
    traces: Traces,
    features: Features,
    trajectory: Trajectory,
    loops: Loops,
    toolbox: Findings,
) -> pd.DataFrame:
    columns = dict(zip(TRAJECTORY_COLUMNS, trajectory.points.T, strict=True))
    columns["state"] = trajectory.shape.pieces
    columns |= {f"loop{number}_phase": one.loop.phase for number, one in enumerate(loops.mapped, 1)}
    grid = features.grid
    table = pd.DataFrame(columns | toolbox.frame_columns).iloc[grid.rows].set_axis(grid.analysed)
    table = table.reindex(range(len(traces.bad_frames)))
    table.insert(0, "frame", table.index)
    table["state"] = table["state"].fillna(-1).astype(int)
    table["bad"] = traces.bad_frames
    if motion is not None:
        for axis, shift in zip("xyz", motion.shifts.T[::-1], strict=False):
            table[f"shift_{axis}"] = shift
        if motion.warps is not None:
            table["bend_px"] = motion.bend_px
    return table.reset_index(drop=True)


def _cell_table(
    cells: Cells,
    traces: Traces,
    network: Network,
    features: Features,
    frames: pd.DataFrame,
    loops: Loops,
    toolbox: Findings,
) -> pd.DataFrame:
    kept = network.columns
    columns: dict[str, Any] = {"label": cells.numbers[kept]}
    columns |= dict(zip("xyz", cells.positions[kept].T[::-1], strict=False))
    if cells.names:
        columns["name"] = np.array(cells.names, object)[kept]
    columns["quality"], columns["snr"] = traces.quality[kept], traces.snr[kept]
    if cells.labels is not None:
        columns["area_px"] = areas(cells.labels, columns["label"])
    if cells.confidence is not None:
        columns["confidence"] = cells.confidence[kept]
    for number, mapped in enumerate(loops.mapped, 1):
        columns[f"loop{number}_phase"] = mapped.cells.phase
        columns[f"loop{number}_participation"] = mapped.cells.strength
        columns[f"loop{number}_member"] = mapped.cells.member
        columns[f"loop{number}_influence"] = mapped.influence
    states = frames["state"].to_numpy()[features.frames]
    common = pd.Series(states[states >= 0]).value_counts().index[:CONTRASTED_STATES]
    if len(common) > 1:
        for state in sorted(common):
            columns[f"state{state}_contrast"] = state_contrast(features.signals, states == state)
    return pd.DataFrame(columns | toolbox.cell_columns)


def _loop_summary(
    number: int,
    mapped: MappedLoop,
    loops: list[Loop],
    grid: Grid,
    frames: pd.DataFrame,
    frame_rate: float | None,
) -> LoopSummary:
    loop, of_row = mapped.loop, grid.frames
    period, interval = None if loop.kind == "ring" else loop.laps.period_frames, loop.interval_frames
    return LoopSummary(
        id=number,
        kind=loop.kind,
        covariate=loop.covariate,
        birth=loop.birth,
        death=loop.death,
        p_value=loop.p_value,
        significant=mapped.significant,
        artefact=mapped.artefact,
        laps=round(loop.laps.count, 2),
        period_frames=period,
        period_seconds=period / frame_rate if period and frame_rate else None,
        interval_frames=interval,
        interval_seconds=interval / frame_rate if interval and frame_rate else None,
        variance_explained=mapped.cells.variance_explained,
        ring=ring_evidence(loop, loops),
        centres=[Centre(x=one.x, y=one.y, winding=one.winding) for one in mapped.centres],
        regularity=None if loop.kind == "ring" else loop.laps.regularity,
        rhythmic=loop.kind == "rhythm",
        window_frames=loop.window_frames,
        n_cells=int(mapped.cells.member.sum()),
        runs=runs(frames[f"loop{number}_phase"].notna().to_numpy()),
        lap_frames=[(int(of_row[start]), int(of_row[stop - 1]) + 1) for start, stop in loop.laps.whole],
        sentence="",
    )


def _scores(
    loops: list[LoopSummary], frames: pd.DataFrame, features: Features, trajectory: Trajectory
) -> dict[str, float]:
    real = [loop for loop in loops if loop.significant]
    running = frames[[loop.phase_column for loop in real]].notna().any(axis=1)
    scores = {
        "significant_loops": len(real),
        "share_of_frames_on_a_loop": running.sum() / len(features.grid.analysed),
        "neighbours_kept": trajectory.neighbours_kept,
    }
    return {name: float(value) for name, value in scores.items()}


def _chosen(
    motion: "Motion | None", cells: Cells, traces: Traces, features: Features, trajectory: Trajectory
) -> dict[str, str | int | float]:
    chosen: dict[str, str | int | float] = {
        "nodes": cells.kind,
        "normalisation": features.normalisation,
        "window_frames": trajectory.window_frames,
    }
    if motion is not None and not motion.landmarks:
        chosen["motion"] = "unmeasured"
    if cells.segmenter:
        chosen["segmenter"] = cells.segmenter
    if motion is not None and motion.scan_offset_px:
        chosen["scan_offset_px"] = motion.scan_offset_px
    chosen |= traces.chosen
    return chosen | ({"diameter_px": round(float(cells.diameter_px), 2)} if cells.diameter_px else {})
