"""Many recordings with one set of settings. The window and the command both run this."""

from .jobs import Outcome
from .planning import Plan, plan_batch
from .running import run_batch

__all__ = ["Outcome", "Plan", "plan_batch", "run_batch"]
