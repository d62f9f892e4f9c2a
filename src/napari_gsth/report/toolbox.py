"""The figures of the optional analyses, for the report and the window."""

from matplotlib.figure import Figure

from ..result import Result


def toolbox_figures(result: Result) -> dict[str, Figure]:
    """A figure, under its title, for each optional analysis that the result holds."""
    return {}
