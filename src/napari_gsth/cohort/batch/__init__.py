"""Many recordings with one set of settings. The window and the command both run this."""

from collections.abc import Callable

from ...errors import InputError
from ...progress import track
from .jobs import Outcome, Plan, plan_batch
from .overview import write_overview

__all__ = ["Outcome", "Plan", "plan_batch", "run_batch"]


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
    workers
        Processes on this computer. By default one for each core, as far as the memory goes.
    scheduler
        The address of a running Dask scheduler to use instead. Its workers must see the same files.
    listener
        Called whenever a recording's state changes.
    """
    if workers is not None and (scheduler or workers < 1):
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
            write_overview(plan, list(outcomes.values()))
    return list(outcomes.values())
