"""Covariates as a result keeps them: an index, and each one's log on its own clock."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from .covariate import Covariate

INDEX = "covariates"
_FIELDS = {
    "covariate": "name",
    "kind": "kind",
    "unit": "unit",
    "clock": "base",
    "source": "source",
    "stamp": "stamp",
}


def table_name(place: int, part: str = "log") -> str:
    """Tables go by number, since a covariate's name need not be one that a file can have."""
    return f"{INDEX}_{place + 1}_{part}"


def index_of(covariates: Sequence[Covariate]) -> pd.DataFrame:
    index = {column: [getattr(one, field) for one in covariates] for column, field in _FIELDS.items()}
    return pd.DataFrame({"number": np.arange(len(covariates)) + 1} | index)


def log_of(covariate: Covariate) -> pd.DataFrame:
    start, stop = ("start_frame", "stop_frame") if covariate.base == "frames" else ("start_s", "stop_s")
    if covariate.stop is None:
        times = {"frame" if covariate.base == "frames" else "time_s": covariate.start}
    else:
        times = {start: covariate.start, stop: covariate.stop}
    return pd.DataFrame(times | {"value": covariate.values})


def saved_covariates(tables: Mapping[str, pd.DataFrame]) -> tuple[Covariate, ...]:
    if INDEX not in tables:
        return ()
    index = tables[INDEX][list(_FIELDS)].astype(object).fillna("").astype(str).rename(columns=_FIELDS)
    covariates = []
    for place, fields in enumerate(index.to_dict("records")):
        log = tables[table_name(place)]
        values = (
            log["value"].map(str).to_numpy(object)
            if fields["kind"] == "category"
            else log["value"].to_numpy(float)
        )
        start, *stop = log.drop(columns="value").to_numpy(float).T
        covariates.append(Covariate(**fields, values=values, start=start, stop=stop[0] if stop else None))
    return tuple(covariates)
