"""Fills the templates. Every page extends `base.html`, and every value is escaped."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from .canvas import embedded


def render_page(template: str, **values: Any) -> str:
    """A page from `templates/`. In it, `picture` of `parts.html` shows a matplotlib figure."""
    return _environment().get_template(template).render(values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("napari_gsth.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["embedded"] = embedded
    return environment
