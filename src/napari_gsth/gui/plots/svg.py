"""Makes Qt's SVG files look the same in every program.

A plot's lines are drawn in the units of its data, with a pen whose width must not be stretched. Qt writes
that as `vector-effect`, which SVG 1.1 lacks. A program that ignores it draws each curve as a broad band.
"""

import re
from pathlib import Path
from xml.dom import minidom

import numpy as np

_UNSTRETCHED = "non-scaling-stroke"
_NUMBER = r"-?[\d.]+(?:e[-+]?\d+)?"


def flatten_strokes(path: Path) -> None:
    """Rewrite each shape that has such a pen in the units of the page."""
    if _UNSTRETCHED.encode() not in (text := path.read_bytes()):
        return  # a trajectory has none, and its many points would take long to parse
    drawing = minidom.parseString(text)
    for group in drawing.getElementsByTagName("g"):
        shapes = [node for node in group.childNodes if isinstance(node, minidom.Element)]
        if not any(shape.getAttribute("vector-effect") == _UNSTRETCHED for shape in shapes):
            continue
        transform = group.getAttribute("transform")
        matrix = np.array(re.findall(_NUMBER, transform), float).reshape(3, 2)
        group.removeAttribute("transform")
        for shape in shapes:
            if shape.getAttribute("vector-effect") == _UNSTRETCHED and (outline := _outline(shape)):
                flat = drawing.createElement("path")
                flat.setAttribute("d", _mapped(outline, matrix))
                for name in filter(shape.hasAttribute, ("fill", "fill-rule")):
                    flat.setAttribute(name, shape.getAttribute(name))
                group.replaceChild(flat, shape)
            else:
                shape.setAttribute("transform", transform)
    path.write_bytes(drawing.toxml("utf-8"))


def _outline(shape: minidom.Element) -> str:
    """The shape as the data of a path. Qt writes only absolute points, as "x,y"."""
    if shape.tagName == "rect":
        x, y, width, height = (float(shape.getAttribute(name)) for name in ("x", "y", "width", "height"))
        return f"M{x},{y} {x + width},{y} {x + width},{y + height} {x},{y + height} Z"
    if shape.tagName == "polyline":
        return "M" + shape.getAttribute("points")
    return shape.getAttribute("d")


def _mapped(outline: str, matrix: np.ndarray) -> str:
    (a, b), (c, d), (e, f) = matrix.tolist()

    def point(found: re.Match[str]) -> str:
        x, y = float(found[1]), float(found[2])
        return f"{a * x + c * y + e:.2f},{b * x + d * y + f:.2f}"

    return re.sub(f"({_NUMBER}),({_NUMBER})", point, outline)
