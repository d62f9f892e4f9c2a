"""The settings of reading a recording."""

from pathlib import Path

from .section import Section, setting


class InputSettings(Section):
    frame_rate: float | None = setting(
        None, "Frame rate (Hz)", "Frames, or volumes, a second. Overrides the file's own.", gt=0
    )
    pixel_size_um: float | None = setting(
        None, "Pixel size (µm)", "Width of one pixel. Overrides the file's own.", gt=0
    )
    channel: int = setting(0, "Channel", "The channel with the calcium signal, counted from 0.", ge=0)
    axes: str | None = setting(
        None, "Axes", "The order of the axes, such as TZCYX, where the file does not say.", advanced=True
    )
    z_step_um: float | None = setting(
        None, "Plane spacing (µm)", "Distance between planes. Overrides the file's own.", advanced=True, gt=0
    )
    position: int = setting(
        0, "Stage position", "The stage position or tile, counted from 0.", advanced=True, ge=0
    )
    dataset: str | None = setting(
        None, "Data set", "Which array or series to read from a file that holds several.", advanced=True
    )
    start_frame: int = setting(
        0, "Start at frame", "The first frame read. It becomes frame 0 of the result.", advanced=True, ge=0
    )
    stop_frame: int | None = setting(
        None, "Stop before frame", "The first frame that is not read.", advanced=True, gt=0
    )
    positions: Path | None = setting(
        None, "Cell positions", "For a table of traces: a table with the columns x,y or x,y,z.", advanced=True
    )
