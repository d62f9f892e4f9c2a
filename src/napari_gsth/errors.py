"""The one exception that users are meant to see."""

import importlib
from types import ModuleType


class InputError(ValueError):
    """A refusal. Its message says what is wrong, in which file, and what to do next.

    Examples
    --------
    >>> import napari_gsth as gsth
    >>> try:
    ...     gsth.analyze("missing.tif")
    ... except gsth.InputError as error:
    ...     print("missing.tif" in str(error))
    True
    """


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or refuse with the command that installs it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f"{purpose} needs the package {module.partition('.')[0]}. "
            f'Install it with: pip install "napari-gsth[{extra}]"'
        ) from error
