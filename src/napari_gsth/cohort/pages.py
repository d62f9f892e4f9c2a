"""Fills this package's templates, and writes a page with its tables, whole or not at all."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import ChoiceLoader, PackageLoader

from ..errors import InputError
from ..io.atomic import finish_replacing, replacing_files
from ..io.tables.table import write_table
from ..report.rendering import page_environment


def render(template: str, **values: Any) -> str:
    loaders = [PackageLoader(package) for package in ("napari_gsth.cohort", "napari_gsth.report")]
    return page_environment().overlay(loader=ChoiceLoader(loaders)).get_template(template).render(values)


def check_folder(folder: Path, marker: str, names: Collection[str]) -> None:
    """Refuse a folder where these names are the user's files. The file `marker` says that they are not."""
    if folder.is_file():
        raise InputError(f"{folder} is a file. Choose a folder to write to.")
    finish_replacing(folder)
    clashes = [name for name in names if (folder / name).exists()]
    if clashes and not (folder / marker).exists():
        raise InputError(
            f"{folder} already holds {', '.join(clashes)}, which would be overwritten. Choose another folder."
        )


def write_files(folder: Path, marker: str, files: Mapping[str, str | pd.DataFrame]) -> None:
    """Write pages and tables."""
    check_folder(folder, marker, files)
    with replacing_files(folder) as scratch:
        (scratch / marker).touch()
        for name, content in files.items():
            if isinstance(content, str):
                (scratch / name).write_text(content, encoding="utf-8")
            else:
                write_table(content, scratch / name)
