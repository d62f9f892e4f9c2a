"""The optional analyses, each turning a run's stages into tables and scores.

Each is imported only once it is enabled, so that a default run does not wait for their libraries.
"""

from collections.abc import Callable
from typing import Any

from ..annotations import Annotations
from ..settings.toolbox import ToolboxSettings
from .findings import Findings, Material

__all__ = ["Findings", "Material", "run_toolbox", "toolbox_inputs"]


def run_toolbox(material: Material, settings: ToolboxSettings) -> Findings:
    """Run the analyses that are switched on."""
    found = Findings()
    if settings.decoding.enabled:
        from .decoding import decoding_findings, target_of

        target = target_of(material, settings.decoding)  # a mistake here is refused ahead of the long work
    if _runs(settings, "cubical"):
        from .cubical import cubical_findings

        found |= cubical_findings(material, settings.cubical)
    if _runs(settings, "sweep"):
        from .sweep import sweep_findings

        found |= sweep_findings(material, settings.sweep)
    if settings.states.enabled:
        from .groups import state_findings

        found |= state_findings(material, settings.states)
    if settings.ensembles.enabled:
        from .groups import ensemble_findings

        found |= ensemble_findings(material, settings.ensembles)
    if settings.voids.enabled:
        from .voids import void_findings

        found |= void_findings(material, settings.voids)
    if settings.periodicity.enabled:
        from .periodicity import periodicity_findings

        found |= periodicity_findings(material, settings.periodicity)
    if settings.decoding.enabled:
        features = {"scattering": material.components, "trajectory": material.trajectory} | found.features
        found |= decoding_findings(material, features[settings.decoding.features], target, settings.decoding)
    return found


def toolbox_inputs(settings: ToolboxSettings, annotations: Annotations, stamp: Callable[[Any], str]) -> Any:
    """The annotations, and the stamps of the files, that these settings make the toolbox read."""
    masks = [stamp(getattr(settings, name).mask) for name in ("cubical", "sweep") if _runs(settings, name)]
    if not settings.decoding.enabled:
        return masks
    return masks, stamp(settings.decoding.values) or annotations.intervals


def _runs(settings: ToolboxSettings, name: str) -> bool:
    return getattr(settings, name).enabled or (
        settings.decoding.enabled and settings.decoding.features == name
    )
