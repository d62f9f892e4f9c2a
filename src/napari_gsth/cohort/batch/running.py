"""Carries out a batch's plan."""

from collections.abc import Callable
from numbers import Integral

from ...errors import InputError
from ...progress import track, watching
from .jobs import Outcome
from .overview import write_overview
from .planning import Plan


def run_batch(
    plan: Plan,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    listener: Callable[[Outcome], object] = lambda outcome: None,
) -> list[Outcome]:
    """Analyse the recordings whose result is missing or out of date, and write the tables and the index.

    Parameters
    ----------
    plan
        From `plan_batch`.
    workers
        Processes on this computer. By default one for each core, as far as the memory goes.
    scheduler
        The address of a running Dask scheduler to use instead. Its workers must see the same files.
    listener
        Called with an outcome whenever a recording's state changes.

    Returns
    -------
    list of Outcome
        One for each job, with its `status` ("done", "up to date" or "failed"), its `finding` in words, and
        the result's `summary`. A recording that fails raises nothing, and the others go on.

    Examples
    --------
    >>> import numpy as np
    >>> from napari_gsth import plan_batch, run_batch
    >>> np.save("fish.npy", np.random.default_rng(0).normal(size=(60, 8)))
    >>> plan = plan_batch("fish.npy", "results", {"trajectory": {"method": "pca"}})
    >>> [outcome.status for outcome in run_batch(plan)]
    ['done']
    >>> [outcome.status for outcome in run_batch(plan)]
    ['up to date']
    """
    if not isinstance(plan, Plan):
        raise InputError(f"A batch needs a plan, not {type(plan).__name__}. Make one with plan_batch.")
    if workers is not None and (scheduler or not isinstance(workers, Integral) or workers < 1):
        raise InputError("Give either a number of workers, at least 1, or the address of a scheduler.")
    outcomes = {job.folder: Outcome(job) for job in plan.jobs}

    def tell(outcome: Outcome) -> None:
        outcomes[outcome.job.folder] = outcome
        listener(outcome)

    for job in track(plan.jobs, "Checking earlier results"):
        if summary := job.saved():
            tell(Outcome(job, "up to date", summary=summary))
    write_overview(plan, list(outcomes.values()))
    if pending := [outcome.job for outcome in outcomes.values() if outcome.summary is None]:
        from .cluster import run_jobs

        try:
            run_jobs(pending, workers, scheduler, tell)
        finally:
            for job in pending:
                if outcomes[job.folder].status in ("waiting", "running"):
                    tell(Outcome(job, "stopped", "Run the batch again to finish it."))
            with watching():  # Cancel must not stop this too
                write_overview(plan, list(outcomes.values()))
    return list(outcomes.values())
