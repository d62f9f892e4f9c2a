"""Any view as an SVG, PDF or PNG file, with the keys to its colours beside it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from qtpy.QtCore import QMargins, QMarginsF, QPoint, QRect, QRectF, QSize, QSizeF, Qt
from qtpy.QtGui import QColor, QFontMetrics, QImage, QPageSize, QPaintDevice, QPainter, QPdfWriter
from qtpy.QtSvg import QSvgGenerator
from qtpy.QtWidgets import QApplication

from ...errors import InputError
from ...io.atomic import replacing_file
from ..colourings.colours import Legend
from .legend import legend_size, paint_legend
from .svg import flatten_strokes

SUFFIXES = (".svg", ".pdf", ".png")
# A plot of a few hundred pixels on screen then prints at 300 dots an inch across a column.
MAGNIFICATION = 4
KEY_WIDTH, GAP, MARGIN = 130, 10, 5
_TITLE = Qt.AlignmentFlag.AlignLeft | Qt.TextFlag.TextWordWrap


def save_view(path: Path, size: QSize, draw: Callable[[QPainter], None], legends: Sequence[Legend]) -> None:
    """`draw` paints the view at this size. The format is that of the path's suffix."""
    keys = list(_key_places(legends, size))
    page = QRect(QPoint(), size)
    for title, key in keys:
        page |= title | key
    page += QMargins(MARGIN, MARGIN, MARGIN, MARGIN)
    with replacing_file(path) as scratch:
        scratch.touch()  # Qt would fail without a word where the file cannot be made
        with _device(scratch, page.size()) as device, QPainter(device) as painter:
            painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
            painter.translate(MARGIN, MARGIN)
            painter.fillRect(page, Qt.GlobalColor.white)
            painter.setFont(QApplication.font())
            painter.save()
            painter.setClipRect(QRect(QPoint(), size))
            draw(painter)
            painter.restore()
            for legend, (title, key) in zip(legends, keys, strict=True):
                painter.setPen(Qt.GlobalColor.black)
                painter.drawText(title, _TITLE, legend.title)
                paint_legend(painter, QRectF(key), legend, QColor("black"))


def _key_places(legends: Sequence[Legend], view: QSize) -> Iterator[tuple[QRect, QRect]]:
    """The title and the key of each legend, in columns at the right of the view."""
    metrics = QFontMetrics(QApplication.font())
    left, top, right = view.width() + GAP, GAP // 2, 0
    for legend in legends:
        words = metrics.boundingRect(QRect(0, 0, KEY_WIDTH, 0), _TITLE, legend.title).size()
        size = legend_size(legend, metrics, KEY_WIDTH, view.height() - words.height() - GAP)
        if right and top + words.height() + size.height() > view.height():
            left, top = right + GAP, GAP // 2
        title = QRect(left, top, max(words.width(), KEY_WIDTH), words.height())
        key = QRect(title.bottomLeft() + QPoint(0, 2), size)
        top, right = key.bottom() + GAP, max(right, title.right(), key.right())
        yield title, key


@contextmanager
def _device(path: Path, size: QSize) -> Iterator[QPaintDevice]:
    """Each has the screen's resolution, so that text keeps its size among the lines."""
    screen = QApplication.primaryScreen()
    dpi = round(screen.logicalDotsPerInch()) if screen else 96
    if path.suffix.lower() == ".svg":
        svg = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # the default version cannot clip
        svg.setFileName(str(path))
        svg.setSize(size)
        svg.setViewBox(QRect(QPoint(), size))
        svg.setResolution(dpi)
        yield svg
        flatten_strokes(path)
    elif path.suffix.lower() == ".pdf":
        pdf = QPdfWriter(str(path))
        pdf.setResolution(dpi)
        exact = QPageSize.SizeMatchPolicy.ExactMatch
        pdf.setPageSize(QPageSize(QSizeF(size) / dpi, QPageSize.Unit.Inch, "", exact))
        pdf.setPageMargins(QMarginsF())
        yield pdf
    else:
        image = QImage(size * MAGNIFICATION, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(MAGNIFICATION)
        yield image
        if not image.save(str(path)):
            raise InputError(f"A picture cannot be written in {path.parent}. Choose another folder.")
