"""What the activity encodes: the cells' tuning to each covariate, and which covariates the loops follow."""

from ..result import Result
from ..settings.covariates import TuningSettings
from .findings import Findings, Material, Part


def run(material: Material, settings: TuningSettings) -> Findings:
    if material.covariates is None:
        return Findings()
    from .covariate_tables import covariate_findings

    return covariate_findings(material, material.covariates, settings.false_discovery_rate)


def describe(result: Result) -> Part:
    from .covariate_wording import covariate_part

    return covariate_part(result)
