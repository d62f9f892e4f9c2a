"""The `gsth` command. Each subcommand imports what it needs, so that the help appears at once."""

import atexit
import gc
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from functools import update_wrapper
from inspect import Signature, signature
from io import TextIOWrapper
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from .errors import InputError
from .progress import watching
from .settings import Settings
from .settings.covariates import CovariateSettings
from .settings.imaging import CellSettings
from .settings.input import InputSettings

if TYPE_CHECKING:
    from .cohort.batch.jobs import Outcome

app = typer.Typer(
    help="Find recurring patterns in calcium recordings, test them, and map them back to the cells.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


class Preset(StrEnum):
    default = "default"
    published = "published"


def _option(model: Any, name: str, **extra: Any) -> Any:
    return typer.Option(help=model.model_fields[name].description, show_default=False, **extra)


Out = Annotated[Path, typer.Option("--out", "-o", help="The folder to write.")]
Intervals = Annotated[Path | None, typer.Option(metavar="CSV", help="Named intervals, in frames or seconds.")]


def _settings(
    positions: Annotated[Path | None, _option(InputSettings, "positions", metavar="CSV")] = None,
    labels: Annotated[Path | None, _option(CellSettings, "labels", metavar="FILE")] = None,
    covariates: Annotated[list[Path] | None, _option(CovariateSettings, "files", metavar="FILE")] = None,
    frame_rate: Annotated[float | None, _option(InputSettings, "frame_rate", metavar="HZ")] = None,
    axes: Annotated[str | None, _option(InputSettings, "axes", metavar="TZCYX")] = None,
    channel: Annotated[int | None, _option(InputSettings, "channel", metavar="N")] = None,
    preset: Annotated[Preset | None, _option(Settings, "preset")] = None,
    config: Annotated[
        Path | None, typer.Option(metavar="TOML", help="A settings file. Options override it.")
    ] = None,
    seed: Annotated[int | None, _option(Settings, "seed", metavar="N")] = None,
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="Any other setting, such as graph.method=nearest."),
    ] = None,
) -> Settings:
    settings = Settings.from_file(config) if config else Settings()
    options = {
        "preset": preset and preset.value,
        "seed": seed,
        "input.positions": positions,
        "input.frame_rate": frame_rate,
        "input.axes": axes,
        "input.channel": channel,
        "cells.labels": labels,
        "covariates.files": covariates or None,
    }
    given = {name: value for name, value in options.items() if value is not None}
    typed = {
        name.strip(): text.strip() for name, _, text in (change.partition("=") for change in changes or ())
    }
    return settings.updated_flat(given | typed).anchored(Path.cwd())


def _with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options of `_settings`, in place of its first parameter."""
    shared = signature(_settings).parameters

    def call(**options: Any) -> None:
        command(_settings(**{name: options.pop(name) for name in shared}), **options)

    own = list(signature(command).parameters.values())[1:]
    update_wrapper(call, command, ("__name__", "__doc__"))
    vars(call)["__signature__"] = Signature([*own, *shared.values()])
    return call


@app.command()
@_with_settings
def run(
    settings: Settings,
    source: Annotated[Path, typer.Argument(metavar="INPUT", help="A movie, or a table of traces.")],
    out: Out,
    annotations: Intervals = None,
) -> None:
    """Analyse one recording."""
    _run(source, out, settings, annotations)


@app.command()
@_with_settings
def batch(
    settings: Settings,
    sources: Annotated[
        list[Path], typer.Argument(metavar="INPUT...", help="Recordings, or folders of them.")
    ],
    out: Out,
    sheet: Annotated[
        Path | None,
        typer.Option(
            "--sheet", "--groups", metavar="CSV", help="Each recording's group, animal, frame rate..."
        ),
    ] = None,
    workers: Annotated[
        int | None, typer.Option(metavar="N", help="Processes on this computer. By default, one a core.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Use this running Dask scheduler instead.")
    ] = None,
    annotations: Intervals = None,
) -> None:
    """Analyse many recordings. Run again, it does only what is missing or has changed."""
    from .cohort.batch import plan_batch, run_batch
    from .cohort.batch.overview import tally

    with _progress_bar():
        plan = plan_batch(sources, out, settings, sheet=sheet, annotations=annotations)
        _note(plan.notes)
        try:
            outcomes = run_batch(plan, workers=workers, scheduler=scheduler, listener=_tell_outcome)
        except KeyboardInterrupt:
            print("gsth: Stopped. Finished results are kept: run it again for the rest.", file=sys.stderr)
            raise
    print(tally(outcomes), f"Index: {plan.out / 'index.html'}", sep="\n")
    if any(outcome.status == "failed" for outcome in outcomes):
        raise typer.Exit(1)


@app.command()
def compare(
    results: Annotated[list[Path], typer.Argument(metavar="RESULT...", help="Results, or batches of them.")],
    out: Out,
    groups: Annotated[
        Path | None,
        typer.Option("--groups", "--sheet", metavar="CSV", help="A sheet of recording, group and animal."),
    ] = None,
    by: Annotated[str | None, typer.Option(metavar="COLUMN", help="The sheet's column of groups.")] = None,
    intervals: Annotated[
        str, typer.Option(metavar="NAME,NAME", help="Compare these annotated intervals.", show_default=False)
    ] = "",
    annotations: Intervals = None,
    predict: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="A column of numbers to predict, such as dose.")
    ] = None,
    graphs: Annotated[
        bool, typer.Option("--graphs", help="Also classify with a graph network. Needs the extra 'learn'.")
    ] = False,
    whole: Annotated[
        bool, typer.Option("--whole", help="Do not match groups that differ in size or noise.")
    ] = False,
    mixed_settings: Annotated[
        bool,
        typer.Option(
            "--mixed-settings",
            help="Allow results that were made with different settings, or are out of date.",
        ),
    ] = False,
    seed: Annotated[int, _option(Settings, "seed", metavar="N", min=0, max=2**31 - 1)] = 0,
) -> None:
    """Test whether groups of recordings, or intervals of them, differ."""
    from .cohort.compare.saving import compare_into

    with _progress_bar():
        found = compare_into(
            out,
            results,
            sheet=groups,
            by=by,
            intervals=intervals,
            annotations=annotations,
            predict=predict,
            graphs=graphs,
            whole=whole,
            mixed_settings=mixed_settings,
            seed=seed,
        )
    _note(found.notes)
    print(*found.findings, f"Report: {(out / 'report.html').resolve()}", sep="\n")


@app.command()
def learn(
    result: Annotated[Path, typer.Argument(metavar="RESULT", help="A result whose cells you corrected.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="The model to write, an .npz file.")],
    box: Annotated[
        tuple[int, int, int, int] | None,
        typer.Option(metavar="TOP LEFT BOTTOM RIGHT", help="The part that you corrected, in pixels."),
    ] = None,
) -> None:
    """Learn from your cells, so that other movies are segmented the same way."""
    from .io.results.folder import load_result
    from .pipeline import Pipeline
    from .pipeline.teaching import learn_from_cells

    with _progress_bar():
        learn_from_cells(Pipeline.resume(load_result(result)), out, box)
    print(f"Find cells with it by adding: --set cells.model={out}")


@app.command()
def demo(
    out: Annotated[Path, typer.Option("--out", "-o", help="The folder to write.")] = Path("gsth-demo"),
) -> None:
    """Analyse a simulated movie of waves, and show it in napari where there is a display."""
    from .gui.launch import can_show, show_result
    from .simulation.samples import write_sample

    _run(write_sample("waves", out), out, Settings())
    if can_show():
        show_result(out)


def main() -> None:
    # Imports make a million lasting objects, which the collector would look through again and again.
    gc.set_threshold(5000, 400)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, TextIOWrapper):  # a name that the terminal cannot spell must not end a batch
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        sys.exit(app(sys.argv[1:] or ["--help"], standalone_mode=False))
    except InputError as error:
        message = str(error)
    except typer.TyperException as error:
        message = f"{error.format_message().rstrip('.')}. Add --help to see the options."
    print(f"gsth: {message}", file=sys.stderr)
    sys.exit(2)


@contextmanager
def _progress_bar() -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=None)
        with watching(
            lambda doing, done, total: bar.update(task, description=doing, completed=done, total=total or 1)
        ):
            yield


def _run(source: Path, out: Path, settings: Settings, annotations: Path | None = None) -> None:
    from .pipeline.edits import analyze_keeping_edits
    from .report.saving import save_result

    with _progress_bar():
        result = analyze_keeping_edits(out, source, settings, annotations)
        save_result(result, out)
    print(result.summary.heading, *result.summary.sentences, sep="\n")
    print(f"Report: {(out / 'report.html').resolve()}")


def _tell_outcome(outcome: "Outcome") -> None:
    if outcome.status == "failed":
        print(f"gsth: {outcome.message}", file=sys.stderr, flush=True)
    elif outcome.summary is not None:
        print(f"{outcome.job.folder.name} ({outcome.status}): {outcome.finding}", flush=True)


def _note(notes: list[str]) -> None:
    for note in notes:
        print(f"Note: {note}")
