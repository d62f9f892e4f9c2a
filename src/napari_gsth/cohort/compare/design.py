"""Who may be swapped with whom: the units of an experiment, and the relabellings that its design allows."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, product
from math import factorial, prod

import numpy as np
import pandas as pd

PERMUTATIONS = 9999


@dataclass(frozen=True, eq=False)
class Design:
    """A unit is one animal in one group. Labels are only ever exchanged within a block."""

    groups: list[str]
    labels: np.ndarray
    """Each unit's place in `groups`."""
    blocks: np.ndarray
    """Each unit's animal or pair where that spans several groups. All other units share block -1."""
    members: np.ndarray
    """Units x samples: which samples belong to each."""
    earlier: np.ndarray | None = None
    """Where a change is tested: the samples of each unit's animal that it is measured from."""

    @classmethod
    def of(cls, samples: pd.DataFrame, groups: Sequence[str]) -> "Design":
        """The design of these groups, from a table with the columns group, animal and pair."""
        units = samples[samples["group"].isin(list(groups))].drop_duplicates(["animal", "group"])
        members = np.logical_and(
            *(units[name].to_numpy()[:, None] == samples[name].to_numpy() for name in ("animal", "group"))
        )
        matched = units.groupby("pair")["group"].transform("nunique") > 1
        labels = np.array([list(groups).index(group) for group in units["group"]], np.int8)
        return cls(list(groups), labels, np.where(matched, pd.factorize(units["pair"])[0], -1), members)

    @property
    def paired(self) -> bool:
        return bool((self.blocks >= 0).any())

    @property
    def arrangements(self) -> int:
        """How many different relabellings there are."""
        counts = [np.bincount(self.labels[units]).tolist() for units in self.block_units()]
        return prod(factorial(sum(each)) // prod(map(factorial, each)) for each in counts)

    def block_units(self) -> list[np.ndarray]:
        return [np.flatnonzero(self.blocks == block) for block in np.unique(self.blocks)]

    def means(self, values: np.ndarray) -> np.ndarray:
        """Each unit's mean of its samples' rows, less the earlier mean. NaN where all its rows are."""
        means = _means(self.members, values)
        return means if self.earlier is None else means - _means(self.earlier, values)

    def relabellings(self, rng: np.random.Generator) -> np.ndarray:
        """Rows of labels, the true ones first: all that there are, or else a random draw."""
        blocks = self.block_units()
        if self.arrangements > PERMUTATIONS + 1:
            drawn = np.tile(self.labels, (PERMUTATIONS + 1, 1))
            for units in blocks:
                drawn[1:, units] = rng.permuted(drawn[1:, units], axis=1)
            return drawn
        every = np.empty((self.arrangements, len(self.labels)), int)
        orders = product(*(_orders(self.labels[units]) for units in blocks))
        every[:, np.concatenate(blocks)] = [np.concatenate(parts) for parts in orders]
        return every[np.argsort((every != self.labels).any(axis=1), kind="stable")]


def _means(members: np.ndarray, values: np.ndarray) -> np.ndarray:
    present = np.isfinite(values)
    counts = members @ present.astype(float)
    return members @ np.where(present, values, 0) / np.where(counts > 0, counts, np.nan)


def _orders(labels: np.ndarray) -> list[np.ndarray]:
    """Every distinct order of the labels."""
    first = labels == labels[0]
    if first.all():
        return [labels]
    orders = []
    for others, places in product(_orders(labels[~first]), combinations(range(len(labels)), first.sum())):
        order = np.full_like(labels, labels[0])
        order[np.delete(np.arange(len(labels)), places)] = others
        orders.append(order)
    return orders
