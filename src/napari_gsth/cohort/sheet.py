"""The sheet that gives each recording its group, animal, frame rate and other values."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from ..errors import InputError
from ..io.refusals import some
from ..io.tables.spelling import is_missing, to_number
from ..io.tables.table import find_column, read_table
from ..settings import Settings
from .arguments import full_path

RECORDING = ("recording", "result", "file", "file name", "path", "folder", "source", "movie", "name")
ANIMAL = tuple(
    f"{kind} {suffix}".strip()
    for kind in ("animal", "subject", "donor", "mouse", "rat", "fish", "larva", "embryo", "fly", "worm")
    for suffix in ("", "id", "name", "number", "no")
)
PAIR = ("pair", "pair id", "block")
ANNOTATIONS = ("annotations", "intervals")
# Any other setting goes by its dotted name.
SETTINGS = {
    "input.frame_rate": ("frame rate", "frame rate hz", "frame rate fps", "fps", "rate hz", "hz"),
    "input.pixel_size_um": ("pixel size um", "pixel size µm", "pixel size"),
    "input.channel": ("channel",),
    "input.axes": ("axes",),
    "input.positions": ("positions",),
    "cells.labels": ("labels",),
    "covariates.files": ("covariates",),
}
_FILE_SETTINGS = ("input.positions", "cells.labels", "covariates.files")
# As R and Excel write an empty cell. "None" and "-" may well be groups.
_EMPTY = ("NA", "N/A", "n/a", "#N/A", "NaN")

Row = dict[str, str]


class Sheet:
    """A table with one row a recording, or the CSV or Excel file that holds one. Every value is text."""

    def __init__(self, source: str | Path | pd.DataFrame) -> None:
        if isinstance(source, pd.DataFrame):
            self.path, self.folder = None, Path.cwd()
            named = source.reset_index() if source.index.name else source
            table = named.convert_dtypes().astype("string").fillna("")
        else:
            self.path = full_path(source, "the sheet")
            self.folder, table = self.path.parent, read_table(self.path, text=True)
        self.name = self.path.name if self.path else "the sheet"
        self.decimal = table.attrs.get("decimal", ".")
        self.table = table.mask(table.isin(_EMPTY), "").rename(columns=str)

    def __str__(self) -> str:
        return str(self.path or "The sheet")

    def column(self, *spellings: str) -> str | None:
        return find_column(self.table, *spellings)

    def rows_for(
        self, folders: Sequence[Path], sources: Sequence[Path | None]
    ) -> tuple[pd.DataFrame, list[str]]:
        """The rows that name a result's folder or its source, indexed by its place, and notes on the rest."""
        # A folder's name is unique where a file's need not be, so it has the last word.
        known = _by_name(sources) | _by_name(folders)
        rows: dict[int, int] = {}
        strays = []
        for row, name in enumerate(self.table[self._key_column(known)]):
            places = self._look_up(name, known)
            if len(places) > 1:
                raise InputError(
                    f"'{name}' in {self} fits {len(places)} recordings. Name each with its folder, "
                    f"such as {'/'.join((sources[places[0]] or Path()).parts[-2:])}."
                )
            if not places:
                strays.append(f"'{name}'")
            elif rows.setdefault(places[0], row) != row:
                raise InputError(f"{self} has several rows for '{name}'. Keep one row a recording.")
        notes = []
        if missing := [folder.name for place, folder in enumerate(folders) if place not in rows]:
            notes.append(f"There is no row for {some(missing)} in {self.name}.")
        if strays:
            notes.append(f"No recording fits {some(strays)} in {self.name}.")
        return self.table.iloc[list(rows.values())].set_axis(list(rows)), notes

    def settings_for(self, row: Row, settings: Settings) -> Settings:
        """The settings, with the row's own values in place of the common ones."""
        columns = {name: self.column(*spellings) for name, spellings in SETTINGS.items()}
        columns |= {name: name for name in row if "." in name and name.split(".")[0] in Settings.model_fields}
        changes: dict[str, object] = {}
        for name, column in columns.items():
            if not is_missing(text := row.get(column or "", "")):
                localised = "," in text or ("." in text and self.decimal == ",")
                number = self.number(text) if localised else None
                changes[name] = text if number is None else number
                if name == "covariates.files":
                    changes[name] = _file_names(text)
        try:
            return settings.updated_flat(changes).anchored(self.folder)
        except InputError as error:
            raise InputError(f"{self}: {error}") from error

    def annotations_for(self, row: Row) -> Path | None:
        name = row.get(self.column(*ANNOTATIONS) or "")
        return (self.folder / name).resolve() if name else None

    def files(self) -> set[Path]:
        """The files that the sheet gives its recordings. They are no recordings themselves."""
        kinds = [ANNOTATIONS, *((name, *SETTINGS[name]) for name in _FILE_SETTINGS)]
        columns = [column for spellings in kinds if (column := self.column(*spellings))]
        texts = self.table[columns].to_numpy().ravel()
        return {
            (self.folder / name).resolve() for text in texts for name in [text, *_file_names(text)] if name
        }

    def number(self, text: str) -> float | None:
        """A cell's value, NaN where it is missing, or None where it is no number."""
        return to_number(text, self.decimal)

    def _key_column(self, known: dict[str, list[int]]) -> str:
        usual = [column for spelling in RECORDING if (column := self.column(spelling))]
        for columns in (usual, list(self.table.columns)):
            fits = [sum(bool(self._look_up(name, known)) for name in self.table[one]) for one in columns]
            if any(fits):
                return columns[fits.index(max(fits))]
        raise InputError(
            f"{self} names none of the recordings. Give it a header row with a column 'recording', "
            f"and in that column names such as {min(known, key=len)}."
        )

    def _look_up(self, name: str, known: dict[str, list[int]]) -> list[int]:
        name = name.replace("\\", "/").rstrip("/")
        if "/" in name and (exact := known.get(_plain((self.folder / name).resolve().as_posix()))):
            return exact
        return known.get(_plain(name.removeprefix("./")), [])


def _file_names(text: str) -> list[str]:
    return [name.strip() for name in text.split(";") if name.strip()]


def _names(path: Path) -> set[str]:
    """Every tail of the path, with and without its extension."""
    tails = [Path(*path.parts[start:]).as_posix() for start in range(len(path.parts))]
    ends = {"", path.suffix, path.name.removeprefix(stem(path))}
    return {_plain(tail.removesuffix(end)) for tail in [*tails, path.resolve().as_posix()] for end in ends}


def stem(path: Path) -> str:
    """A recording's name without its extension, which may be double as in .ome.tif or .nii.gz."""
    name = path.name if path.is_dir() and path.suffix != ".zarr" else path.stem
    return name.removesuffix(".ome").removesuffix(".nii")


def _by_name(paths: Sequence[Path | None]) -> dict[str, list[int]]:
    places: dict[str, list[int]] = {}
    for place, path in enumerate(paths):
        for name in _names(path) if path else ():
            places.setdefault(name, []).append(place)
    return places


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
