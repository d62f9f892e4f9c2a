"""Small files in the layouts of microscope makers. Each has 4 frames a second and pixels of 0.5 µm."""

import struct

import imagecodecs
import numpy as np
import tifffile

BYTE, SHORT, LONG, RATIONAL, DOUBLE = 1, 3, 4, 5, 12


class _Tiff:
    """A little-endian TIFF, built from its parts."""

    def __init__(self):
        self.stored, self.link = bytearray(b"II*\0\0\0\0\0"), 4

    def add(self, data):
        self.stored += bytes(data)
        return len(self.stored) - len(bytes(data))

    def page(self, shape, offsets, counts, others=None, raw=()):
        """`raw` tags are given as (code, type, count, offset)."""
        tags = {256: [shape[1]], 257: [shape[0]], 262: [1], 273: offsets}
        tags |= {277: [len(offsets)], 279: counts, **(others or {})}
        entries = [
            (code, LONG, len(values), self.add(np.array(values, "<u4")) if values[1:] else values[0])
            for code, values in tags.items()
        ]
        # LSM files point to the bits of two channels, though they would fit into the entry.
        bits = self.add(np.full(len(offsets), 16, "<u2")) if offsets[1:] else 16
        entries = sorted([*entries, (258, SHORT, len(offsets), bits), *raw])
        start = self.add(
            struct.pack("<H", len(entries)) + b"".join(struct.pack("<HHII", *e) for e in entries)
        )
        struct.pack_into("<I", self.stored, self.link, start)
        self.link = self.add(bytes(4))


def lsm(path, stored, packed=False, spacing=0):
    """`stored` is TZCYX. A thumbnail follows each image, and pixels lie `spacing` bytes apart or more."""
    tiff, images = _Tiff(), stored.reshape(-1, *stored.shape[2:])
    info = np.zeros((), tifffile.TIFF.CZ_LSMINFO)
    info["MagicNumber"], info["StructureSize"], info["ScanType"] = 67127628, info.nbytes, 6
    for name, size in zip(("Time", "Z", "Channels", "Y", "X"), stored.shape, strict=True):
        info[f"Dimension{name}"] = size
    info["VoxelSizeX"], info["VoxelSizeZ"], info["TimeIntervall"] = 0.5e-6, 3e-6, 0.1
    times = 100 + np.arange(len(stored)) / 4
    info["OffsetTimeStamps"] = tiff.add(struct.pack("<ii", 8 + times.nbytes, len(times)) + times.tobytes())
    header = [(34412, BYTE, info.nbytes, tiff.add(info.tobytes()))]
    place, strips = 600 * (len(images) + 2), {}
    for number, image in enumerate(images):
        for is_thumbnail, channels in enumerate((image, image[:1, :2, :2])):
            offsets, is_packed = [], packed and not is_thumbnail
            for channel in channels:
                strips[place] = imagecodecs.lzw_encode(channel.tobytes()) if is_packed else channel.tobytes()
                offsets.append(place % 2**32)
                place += len(strips[place])
            # The sizes are those before compression.
            counts = [channel.nbytes for channel in channels]
            kind = {254: [is_thumbnail], 259: [5 if is_packed else 1], 284: [2]}
            tiff.page(channels.shape[1:], offsets, counts, kind, header * (number + is_thumbnail == 0))
        place += spacing
    with path.open("wb") as file:
        for offset, data in {0: tiff.stored, **strips}.items():
            file.seek(offset)
            file.write(data)


def stk(path, frames, z_distance=0):
    """One directory stands for all the planes."""
    tiff = _Tiff()
    start = tiff.add(frames.tobytes())
    planes = [(z_distance, 1, 2460000, 5000 + 250 * number, 2460000, 0) for number in range(len(frames))]
    size, unit = tiff.add(struct.pack("<II", 1, 2)), tiff.add(struct.pack("<I", 3) + b"um\0")
    raw = [
        (33628, LONG, 3, tiff.add(np.array([3, 1, 4, size, 6, unit], "<u4"))),
        (33629, RATIONAL, len(frames), tiff.add(np.array(planes, "<u4"))),
    ]
    tiff.page(frames.shape[1:], [start], [frames[0].nbytes], raw=raw)
    path.write_bytes(tiff.stored)


def fluoview(path, stored):
    """`stored` is CTYX."""
    tiff, header = _Tiff(), np.zeros((), tifffile.TIFF.MM_HEADER)
    axes = zip(
        ("X", "Y", "T", "Ch"), stored.shape[::-1], (0.5, 0.5, 0.25, 1), ("µm", "µm", "s", ""), strict=True
    )
    header["Dimensions"]["Size"] = 1
    for place, (name, size, step, unit) in enumerate(axes):
        header["Dimensions"][place] = name, size, 0, step, unit.encode("cp1252")
    raw = [(34361, BYTE, header.nbytes, tiff.add(header.tobytes())), (34362, DOUBLE, 8, tiff.add(bytes(64)))]
    for image in stored.reshape(-1, *stored.shape[2:]):
        tiff.page(image.shape, [tiff.add(image.tobytes())], [image.nbytes], raw=raw)
    path.write_bytes(tiff.stored)


def lif(path, frames):
    count, height, width = frames.shape
    sizes = ((1, width, 0.5e-6, 2), (2, height, 0.5e-6, 2 * width), (4, count, 0.25, frames[0].nbytes))
    axes = "".join(
        f'<DimensionDescription DimID="{axis}" NumberOfElements="{size}" Origin="0" '
        f'Length="{step * (size - 1)}" Unit="" BitInc="0" BytesInc="{stride}"/>'
        for axis, size, step, stride in sizes
    )
    xml = (
        '<LMSDataContainerHeader Version="2"><Element Name="project"><Children><Element Name="movie">'
        '<Data><Image><ImageDescription><Channels><ChannelDescription DataType="0" ChannelTag="0" '
        'Resolution="16" NameOfMeasuredQuantity="" Min="0" Max="65535" Unit="" LUTName="Green" '
        f'IsLUTInverted="0" BytesInc="0" BitInc="0"/></Channels><Dimensions>{axes}</Dimensions>'
        f'</ImageDescription></Image></Data><Memory Size="{frames.nbytes}" MemoryBlockID="MemBlock_1"/>'
        "</Element></Children></Element></LMSDataContainerHeader>"
    )
    header = struct.pack("<IIBI", 0x70, 2 * len(xml) + 5, 0x2A, len(xml)) + xml.encode("utf-16-le")
    block = struct.pack("<IIBQBI", 0x70, 34, 0x2A, frames.nbytes, 0x2A, 10) + "MemBlock_1".encode("utf-16-le")
    path.write_bytes(header + block + frames.tobytes())


def czi(path, frames, times=None):
    """The blocks are stored in the order of `times`."""

    def segment(kind, body):
        return struct.pack("<16sqq", kind, len(body), len(body)) + body

    stored, entries = bytearray(32 + 512), []
    for time in range(len(frames)) if times is None else times:
        axes = ((b"X", 0, frames.shape[2]), (b"Y", 0, frames.shape[1]), (b"T", time, 1), (b"C", 0, 1))
        entry = struct.pack("<2siqiiBB4si", b"DV", 1, len(stored), 0, 0, 0, 0, b"", len(axes))
        entries.append(entry + b"".join(struct.pack("<4siifi", a, at, n, 0, n) for a, at, n in axes))
        head = (struct.pack("<iiq", 0, 0, frames[time].nbytes) + entries[-1]).ljust(256, b"\0")
        stored += segment(b"ZISRAWSUBBLOCK", head + frames[time].tobytes())
    xml = (
        b"<ImageDocument><Dimensions><T><Positions><Interval><Increment>0.25</Increment></Interval></Positions>"
        b'</T></Dimensions><Scaling><Items><Distance Id="X"><Value>5e-7</Value></Distance></Items></Scaling>'
        b"</ImageDocument>"
    )
    metadata = len(stored)
    stored += segment(b"ZISRAWMETADATA", struct.pack("<ii248x", len(xml), 0) + xml)
    header = struct.pack("<iiii32xiqqiq", 1, 0, 0, 0, 0, len(stored), metadata, 0, 0)
    stored += segment(b"ZISRAWDIRECTORY", struct.pack("<i124x", len(entries)) + b"".join(entries))
    stored[: 32 + 512] = segment(b"ZISRAWFILE", header.ljust(512, b"\0"))
    path.write_bytes(stored)
