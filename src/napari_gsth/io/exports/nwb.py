"""Cells, traces, intervals and loops as Neurodata Without Borders."""

from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np

from ...clock import ROUNDING_FRAMES, Clock
from ...errors import InputError, import_extra
from ...progress import track
from ...result import Result
from ..atomic import replacing_file
from .experiment import Experiment
from .rois import cells_of


def write_nwb(result: Result, experiment: Experiment, path: str | Path) -> None:
    """Write the analysed cells with their dF/F, the intervals, and the phase of each significant loop."""
    pynwb = import_extra("pynwb", "nwb", "Writing NWB")
    if (clock := result.clock) is None:
        raise InputError(
            f"{path} cannot be written: NWB counts in seconds. Set the frame rate, and run again."
        )
    file = _new_file(pynwb, result, experiment)
    module = file.create_processing_module("ophys", "Cells and their activity, from napari-gsth.")
    cells = _add_cells(pynwb, module, _add_plane(pynwb, file, result, experiment), result)
    _add_traces(pynwb, module, cells, result, _timing(clock))
    _add_intervals(file, result, clock)
    with replacing_file(Path(path)) as scratch, pynwb.NWBHDF5IO(scratch, "w") as io:
        io.write(file)


def _new_file(pynwb: Any, result: Result, experiment: Experiment) -> Any:
    subject = experiment.model_dump(include={"subject_id", "species", "sex", "age"})
    return pynwb.NWBFile(
        identifier=str(uuid4()),
        session_description=experiment.description,
        experiment_description=experiment.description,
        session_start_time=experiment.start,
        experimenter=experiment.experimenter,
        institution=experiment.institution,
        keywords=["calcium imaging"],
        notes=" ".join([result.summary.finding, *(loop.sentence for loop in result.loops)]),
        was_generated_by=list(map(list, result.summary.versions.items())),
        subject=pynwb.file.Subject(description=experiment.subject_description, **subject),
    )


def _add_plane(pynwb: Any, file: Any, result: Result, experiment: Experiment) -> Any:
    summary = result.summary
    steps = [summary.pixel_size_um, summary.pixel_size_um, summary.z_step_um][: result.positions.shape[1]]
    grid = {"grid_spacing": steps, "grid_spacing_unit": "micrometers"} if all(steps) else {}
    return file.create_imaging_plane(
        name="ImagingPlane",
        description=f"The field of {summary.name}.",
        device=file.create_device(name="Microscope", description=experiment.microscope),
        optical_channel=pynwb.ophys.OpticalChannel(
            name="Calcium",
            description=f"Light from {experiment.indicator}.",
            emission_lambda=experiment.emission_nm,
        ),
        excitation_lambda=experiment.excitation_nm,
        imaging_rate=summary.frame_rate,
        indicator=experiment.indicator,
        location=experiment.location,
        **grid,
    )


def _add_cells(pynwb: Any, module: Any, plane: Any, result: Result) -> Any:
    segmentation = pynwb.ophys.ImageSegmentation()
    module.add(segmentation)
    what = f"The analysed {result.summary.nodes}; ids are their labels."
    if result.labels is None:
        what += " Only their centres are known."
    table = segmentation.create_plane_segmentation(what, plane, "PlaneSegmentation")
    labels = result.cells["label"].tolist()
    for label, pixels in track(list(zip(labels, _pixels(result), strict=True)), "Writing the cells"):
        # NWB's masks are x, y (, z) and a weight.
        mask = [(*pixel, 1.0) for pixel in pixels[:, ::-1].tolist()]
        table.add_roi(id=label, **{"pixel_mask" if pixels.shape[1] == 2 else "voxel_mask": mask})
    for name, (description, values) in _cell_columns(result).items():
        table.add_column(name, description, data=values)
    return table


def _pixels(result: Result) -> list[np.ndarray]:
    """A cell with no pixel of its own is given its centre."""
    # A mask has no negative pixels. The columns x and y keep the positions as they were given.
    centres = (result.positions - np.minimum(result.positions.min(axis=0), 0)).round().astype(int)
    regions = {} if result.labels is None else cells_of(result.labels)
    cells = zip(result.cells["label"], centres, strict=True)
    return [regions[label].coords if label in regions else centre[None] for label, centre in cells]


def _cell_columns(result: Result) -> dict[str, tuple[str, np.ndarray]]:
    described = {axis: f"The centre's {axis}, in pixels." for axis in "xyz" if axis in result.cells}
    described["quality"] = "The quality of the trace."
    for loop in result.loops:
        if loop.significant:
            described[loop.phase_column] = (
                f"The phase, in radians, at which the cell is most active. {loop.sentence}"
            )
            described[loop.participation_column] = (
                f"How much the cell takes part in loop {loop.id}, from 0 to 1."
            )
            described[loop.member_column] = f"Whether the cell takes part in loop {loop.id}."
    columns = {name: (description, result.cells[name].to_numpy()) for name, description in described.items()}
    for number, group in enumerate(result.annotations.groups, 1):
        inside = result.cells["label"].isin(group.labels).to_numpy()
        columns[f"group{number}"] = f"Whether the cell is in the group '{group.name}'.", inside
    return columns


def _timing(clock: Clock) -> dict[str, Any]:
    """NWB asks for a rate where frames are evenly spaced, and for timestamps only where they are not."""
    ticks = (clock.times - clock.times[0]) * clock.frame_rate
    if np.abs(ticks - np.arange(len(ticks))).max() > ROUNDING_FRAMES:
        return {"timestamps": clock.times}
    return {"rate": float(clock.frame_rate), "starting_time": float(clock.times[0])}


def _add_traces(pynwb: Any, module: Any, cells: Any, result: Result, timing: dict[str, Any]) -> None:
    delta_f = pynwb.ophys.DfOverF()
    module.add(delta_f)
    delta_f.create_roi_response_series(
        name="RoiResponseSeries",
        description="Each cell's change of fluorescence over its running baseline.",
        data=pynwb.H5DataIO(result.traces, compression="gzip", compression_opts=1),
        rois=cells.create_roi_table_region("Every analysed cell.", region=list(range(len(result.cells)))),
        unit="dF/F",
        **timing,
    )
    for loop in result.loops:
        if loop.significant:
            phase = result.frames[loop.phase_column].to_numpy(float)
            description = f"{loop.sentence} NaN while the tissue is not on the loop."
            module.add(
                pynwb.TimeSeries(
                    name=loop.phase_column, data=phase, unit="radians", description=description, **timing
                )
            )


def _add_intervals(file: Any, result: Result, clock: Clock) -> None:
    for interval in sorted(result.annotations.intervals, key=lambda one: (one.start, one.stop)):
        file.add_epoch(*clock.span(interval.start, interval.stop), [interval.name])
