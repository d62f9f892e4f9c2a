"""Which results are compared, and the group, animal and pair of each."""

from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
from natsort import natsorted

from ...errors import InputError
from ...io.refusals import existing, some
from ...io.results.folder import is_result, load_summary
from ...progress import track
from ..arguments import Paths, full_paths
from ..sheet import ANIMAL, PAIR, Sheet

CONDITIONS = ("condition", "treatment", "genotype", "stage", "drug", "class", "label")
NEW = ""
"""The group of a recording that is to be predicted."""
ONE_GROUP = "all"
# Each group needs a colour of its own, and every pair of them a test.
MOST_GROUPS = 12
# Distances grow with the square of this number: 2,000 results take about an hour.
MOST_RESULTS = 2000


def find_results(paths: Paths) -> list[Path]:
    """The results that the paths are or hold. What lies beside results, as in `out/*`, is passed over."""
    given = [existing(path) for path in full_paths(paths, "each result")]
    homes = {path.parent for path in track(given, "Finding results") if _seems_result(path)}
    found: list[Path] = []
    for path in track(given, "Finding results"):
        inside = [path] if path.is_file() or _seems_result(path) else natsorted(path.iterdir())
        results = [one for one in inside if not one.name.startswith(".gsth") and _seems_result(one)]
        if not results and path.parent not in homes:
            raise InputError(f"{path} holds no result. Choose folders that gsth run or gsth batch wrote.")
        found += results
    found = list(dict.fromkeys(found))
    if not 1 <= len(found) <= MOST_RESULTS:
        raise InputError(
            f"There are {len(found):,} results in {some(given) or 'the list'}, and a comparison takes 1 to "
            f"{MOST_RESULTS:,}. Choose folders that gsth run or gsth batch wrote."
        )
    return found


def read_roster(
    folders: list[Path], sheet: Sheet | None, by: str | None, predict: str | None, need_groups: bool
) -> tuple[pd.DataFrame, list[str]]:
    """A table with the columns folder, recording, group, animal, pair and target, and notes on it."""
    roster = pd.DataFrame({"folder": folders, "recording": _distinct_names(folders)})
    roster = roster.assign(
        group=ONE_GROUP, animal=roster["recording"], pair=roster["recording"], target=np.nan
    )
    if sheet is None:
        if need_groups or by or predict:
            raise InputError("Give a sheet with the columns recording and group, or intervals to compare.")
        return roster, ["With no sheet, each recording counts as one animal."] if len(roster) > 1 else []
    sources = [load_summary(folder).source for folder in track(folders, "Reading the sheet")]
    values, notes = sheet.rows_for(folders, [Path(source) if source else None for source in sources])
    if len(values) < len(roster):
        notes[0] += " Those without one are left out."
    # Groups stand in the sheet's order, which is the experiment's own.
    roster = roster.loc[values.index].copy()
    if column := _group_column(sheet, by, need_groups and not predict):
        roster["group"] = _names_in(sheet, values, column)
        _check_groups(roster["group"], sheet, column)
    known = roster["group"] != NEW
    if column := sheet.column(*ANIMAL):
        roster["animal"] = _names_in(sheet, values, column, needed=known)
        # Animals are often numbered from 1 in each group, which would make pairs of strangers.
        counts = roster[known].groupby("animal", sort=False)["group"].nunique()
        if repeated := some(counts.index[counts > 1]):
            notes.append(
                f"Some animals are in several groups ({repeated}), so the tests are paired. "
                "If those are different animals, give them different names."
            )
    else:
        notes.append(f"There is no column 'animal' in {sheet.name}, so each recording counts as one animal.")
    roster["pair"] = _pairs(sheet, values, roster["animal"])
    if predict:
        roster["target"] = _numbers_in(sheet, values, _named(sheet, predict))
    return roster.reset_index(drop=True), notes


def _seems_result(path: Path) -> bool:
    """A damaged result counts, so that it is refused and not passed over."""
    return path.is_dir() and (is_result(path) or (path / "trajectory_diagram.csv").exists())


def _distinct_names(folders: list[Path]) -> list[str]:
    tails = (["/".join(folder.parts[-depth:]) for folder in folders] for depth in count(1))
    return next(names for names in tails if len(set(names)) == len(names))


def _named(sheet: Sheet, name: str) -> str:
    if column := sheet.column(name):
        return column
    raise InputError(f"{sheet} has no column '{name}'. Its columns are {some(sheet.table.columns)}.")


def _group_column(sheet: Sheet, by: str | None, needed: bool) -> str | None:
    if by or sheet.column("group"):
        return _named(sheet, by or "group")
    fitting = [column for name in CONDITIONS if (column := sheet.column(name))]
    if len(fitting) > 1 or (needed and not fitting):
        raise InputError(
            f"{sheet} does not say which of its columns ({some(sheet.table.columns)}) holds the groups. "
            "Name that column 'group', or choose it with --by."
        )
    return fitting[0] if fitting else None


def _names_in(sheet: Sheet, values: pd.DataFrame, column: str, needed: pd.Series | None = None) -> pd.Series:
    names = values[column]
    distinct = names.drop_duplicates()
    if doubles := sorted(distinct[distinct.str.casefold().duplicated(keep=False)]):
        raise InputError(
            f"{sheet} has {some(doubles)} in column '{column}', which differ only in capitals. "
            "Spell each name one way."
        )
    if needed is not None and (needed & (names == "")).any():
        raise InputError(f"{sheet} has empty cells in column '{column}'. Fill it in for every recording.")
    return names


def _check_groups(groups: pd.Series, sheet: Sheet, column: str) -> None:
    if not 1 <= (number := groups[groups != NEW].nunique()) <= MOST_GROUPS:
        raise InputError(
            f"{sheet} has {number} groups in column '{column}', and 1 to {MOST_GROUPS} can be compared. "
            "Check the column, or use --predict for a number such as dose."
        )


def _pairs(sheet: Sheet, values: pd.DataFrame, animals: pd.Series) -> pd.Series:
    """What ties a recording to others: its pair where it has one, and otherwise its animal."""
    column = sheet.column(*PAIR)
    if column is None:
        return animals
    names = _names_in(sheet, values, column)
    counts = names[animals != ""].groupby(animals).nunique()
    if (counts > 1).any():
        raise InputError(
            f"{sheet} puts the animal '{counts.idxmax()}' in several pairs. Give each animal one pair, "
            "and a name that no other animal has."
        )
    return ("pair " + names).where(names != "", animals)


def _numbers_in(sheet: Sheet, values: pd.DataFrame, column: str) -> list[float | None]:
    numbers = [sheet.number(text) for text in values[column]]
    if None in numbers:
        raise InputError(
            f"{sheet} has '{values[column].iloc[numbers.index(None)]}' in column '{column}', "
            "where a number belongs. Correct it, or leave it empty to have it predicted."
        )
    return numbers
