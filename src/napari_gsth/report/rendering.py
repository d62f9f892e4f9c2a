"""Fills the templates. Every page extends `base.html`, and every value is escaped."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from ..drawing.canvas import embedded


def render_page(template: str, **values: Any) -> str:
    """A page from `templates/`. In it, `picture` of `parts.html` shows a matplotlib figure."""
    return page_environment().get_template(template).render(values)


@cache
def page_environment() -> Environment:
    """The templates and their filters, for other packages to overlay."""
    environment = Environment(
        loader=PackageLoader("napari_gsth.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["embedded"] = embedded
    return environment
