"""Fills the templates. Every page extends `base.html`, and every value is escaped."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from ..drawing.canvas import embedded


@cache
def page_environment() -> Environment:
    """The templates, for other packages to overlay. `picture` of `parts.html` shows a matplotlib figure."""
    environment = Environment(
        loader=PackageLoader("napari_gsth.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["embedded"] = embedded
    return environment
