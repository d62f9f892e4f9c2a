"""The analyses beside the loop test, each turning a run's stages into tables and scores.

`ToolboxSettings` is their registry: its field NAME stands for the module NAME of this package, which has

- `run(material, settings) -> Findings`, with at least one table whose name begins with NAME;
- `describe(result) -> Part`, which reads only the result, so that it works on a reopened one.

A module is imported only when needed, so that no run waits for the libraries of those that are off.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING, Any

from ..annotations import Annotations
from ..errors import InputError
from ..progress import Cancelled
from ..result import Result
from ..settings.toolbox import ToolboxSettings
from .findings import Findings, Material, Part

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = ["Findings", "Material", "Part", "run_toolbox", "toolbox_figures", "toolbox_inputs"]


def run_toolbox(material: Material, settings: ToolboxSettings) -> Findings:
    """Run the analyses that are switched on, in the order of the settings. One that fails becomes a note."""
    found, failures = Findings(), list[str]()
    for name, own in settings.running().items():
        with noting_failure(f"The analysis toolbox.{name}", failures):
            new = import_module(f".{name}", __name__).run(replace(material, earlier=found), own)
            found |= replace(new, statements=tuple(one._replace(topic=name) for one in new.statements))
    return found | Findings(notes=tuple(failures))


@contextmanager
def noting_failure(what: str, notes: list[str]) -> Iterator[None]:
    """Turn a failure into a note, since nothing in the toolbox may cost the user the rest of the result."""
    try:
        yield
    except Cancelled:
        raise
    except InputError as error:
        notes.append(f"{what} was left out. {error}")
    except Exception as error:
        notes.append(f"{what} was left out, after an unexpected {type(error).__name__}: {error}")


def toolbox_inputs(settings: ToolboxSettings, annotations: Annotations, stamp: Callable[[Any], str]) -> Any:
    """The stamps of the files, and the intervals, that these settings make the toolbox read."""
    running = settings.running().values()
    stamps = [stamp(file) for own in running for file in own.named_files]
    return stamps, annotations.intervals if any(own.reads_intervals for own in running) else ()


def analyses_in(result: Result) -> dict[str, Callable[[Result], Part]]:
    """The `describe` of each analysis that the result holds, under its name."""
    return {
        name: import_module(f".{name}", __name__).describe
        for name in ToolboxSettings.model_fields
        if any(table.startswith(name) for table in result.toolbox)
    }


def toolbox_parts(result: Result) -> list[Part]:
    return [describe(result) for describe in analyses_in(result).values()]


def toolbox_figures(result: Result) -> dict[str, "Figure"]:
    """Draw the report's figure of each toolbox analysis that a result holds.

    Parameters
    ----------
    result
        From `analyze` or `load_result`.

    Returns
    -------
    dict of str to matplotlib.figure.Figure
        Each figure under its title. A notebook shows one with `display(figure)`, and `savefig` writes it.

    Examples
    --------
    >>> import numpy as np
    >>> from napari_gsth import Settings, analyze, toolbox_figures
    >>> traces = np.random.default_rng(0).normal(size=(60, 8))
    >>> settings = Settings(trajectory={"method": "pca"}, toolbox={"states": {"enabled": True}})
    >>> figures = toolbox_figures(analyze(traces, settings))
    >>> figures["Dwell times and transitions"].savefig("states.svg")
    """
    return {part.title: part.figure(result) for part in toolbox_parts(result) if part.figure}
