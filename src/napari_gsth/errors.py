"""The one exception that users are meant to see."""

import importlib
import sys
from types import ModuleType
from typing import cast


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


def import_without_triton(module: str, extra: str, purpose: str) -> ModuleType:
    """The same for a module that would load PyTorch's optional compiler, Triton, which we do not use.

    Triton's copy of LLVM clashes with that of Mesa's OpenGL drivers: loading it crashes a napari window.
    """
    hidden = sys.modules.setdefault("triton", cast(ModuleType, None)) is None
    try:
        return import_extra(module, extra, purpose)
    finally:
        if hidden:
            del sys.modules["triton"]
