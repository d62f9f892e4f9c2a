"""AVI, MP4, MOV and Matroska videos, such as a Miniscope's."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import count, dropwhile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...errors import InputError, import_extra
from ...progress import checkpoint
from ..refusals import cut_short
from ..units import positive
from .sidecars import PLAYBACK_NOTE
from .stack import Planes, Stack, in_order


class _Packet(NamedTuple):
    """`shown` and `decoded` are timestamps, which differ where a codec stores frames out of order."""

    shown: int | None
    decoded: int | None
    offset: int
    is_key: bool


def open_stack(path: Path, dataset: str | None = None) -> Stack:
    av = import_extra("av", "video", f"Reading {path.name}")

    def container() -> Any:
        # Only these demuxers: FFmpeg would also follow a playlist to other files, whatever its name.
        return av.open(str(path), options={"format_whitelist": "avi,mov,matroska"})

    with container() as video:
        if not video.streams.video:
            raise InputError(f"{path} holds no video. Check that it is the right file.")
        stream = video.streams.video[0]
        packets, hidden = _packets(video, path)
        decoder = stream.codec_context
        pixel_format, dtype, colours = _decoding(decoder.format)
        shape = (decoder.height, decoder.width, *colours)
        header_rate = positive(stream.average_rate or stream.guessed_rate)
        notes = [PLAYBACK_NOTE]
        if decoder.codec.lossy:
            notes.append(f"The video's {decoder.codec.name} compression has changed its values.")
        # An AVI stores only when to decode each frame.
        ticks = [packet.decoded if video.format.name == "avi" else packet.shown for packet in packets]
    if hidden:
        notes.append(f"The video is trimmed: {hidden} frames that it hides were left out.")
    keys = _key_frames(packets)
    starts = sorted(keys)

    def fill(wanted: list[int], out: np.ndarray) -> None:
        with container() as video:
            frames: Iterator[tuple[int, Any]] = iter(())
            reached = -1
            for number, plane in sorted(zip(wanted, out, strict=True), key=lambda slot: slot[0]):
                start = starts[max(bisect_right(starts, number) - 1, 0)]
                if reached < 0 or start > reached + 1:
                    frames = zip(count(start), _decode_from(video, keys[start], start == 0))
                reached, frame = next(((n, frame) for n, frame in frames if n == number), (number, None))
                if frame is None:
                    raise cut_short(path, number, len(packets))
                plane[...] = frame.to_ndarray(format=pixel_format)

    planes = Planes(in_order([len(packets)]), shape, dtype, fill)
    axes = "TYXS"[: 1 + len(shape)]
    return Stack(planes, axes, header_rate, notes=tuple(notes), ticks=np.sort(np.array(ticks, float)))


def _decoding(stored: Any) -> tuple[str, np.dtype, tuple[int, ...]]:
    """RGB stays RGB, so that grey saved as colour keeps its values. Anything else gives its brightness."""
    if stored.is_rgb or stored.has_palette:
        return "rgb24", np.dtype(np.uint8), (3,)
    if stored.components[0].bits > 8:
        return "gray16le", np.dtype("<u2"), ()
    return "gray", np.dtype(np.uint8), ()


def _packets(video: Any, path: Path) -> tuple[list[_Packet], int]:
    """Every frame's packet and the number that an edit hides, or a refusal if the header promises more."""
    stream = video.streams.video[0]
    packets, seen, intact = [], 0, True
    for packet in video.demux(stream):
        checkpoint(f"Opening {path.name}", seen, stream.frames)
        seen += packet.size > 0
        intact = intact and not packet.is_corrupt
        if packet.size and intact and not packet.is_discard:
            packets.append(_Packet(packet.pts, packet.dts, packet.pos, packet.is_keyframe))
    if not packets or not intact:
        raise cut_short(path, len(packets), stream.frames or None)
    last = max(packet.shown or packet.decoded or 0 for packet in packets)
    if stream.frames:
        # An AVI counts its ticks, also those at which the camera dropped a frame.
        ticks = (packets[-1].decoded or 0) + 1 / (stream.guessed_rate * stream.time_base)
        intact = seen >= stream.frames or (video.format.name == "avi" and ticks >= stream.frames)
    elif video.duration and stream.guessed_rate and len(video.streams) == 1:
        intact = last * stream.time_base + 1.5 / stream.guessed_rate >= video.duration / 1e6
    if not intact:
        raise cut_short(path, len(packets), stream.frames or None)
    return packets, seen - len(packets)


def _key_frames(packets: list[_Packet]) -> dict[int, _Packet]:
    """The packets at which decoding can begin, by their frame's number."""
    shown = sorted(packet.shown for packet in packets if packet.shown is not None)
    timed = len(set(shown)) == len(packets)
    keys = {
        bisect_left(shown, packet.shown) if timed and packet.shown is not None else number: packet
        for number, packet in enumerate(packets)
        if packet.is_key
    }
    return keys | {0: packets[0]}


def _decode_from(video: Any, key: _Packet, is_first: bool) -> Iterator[Any]:
    stream = video.streams.video[0]
    packets = video.demux(stream)
    if not is_first:
        video.seek(min(stamp for stamp in (key.decoded, key.shown) if stamp is not None), stream=stream)
        packets = dropwhile(lambda packet: packet.pos != key.offset, packets)
    frames = (frame for packet in packets for frame in packet.decode())
    return frames if is_first else dropwhile(lambda frame: not frame.key_frame, frames)
