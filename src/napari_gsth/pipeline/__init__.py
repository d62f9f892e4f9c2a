"""The stages in order, each rerun only when its inputs or settings change."""

from .one_call import analyze
from .stages import STAGES, Pipeline

__all__ = ["STAGES", "Pipeline", "analyze"]
