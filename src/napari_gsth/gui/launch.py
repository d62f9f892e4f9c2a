"""Ways into the window from the command and from other widgets. Importing this loads no Qt."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from ..settings import Settings

if TYPE_CHECKING:
    from napari import Viewer

    from .analysis import Analysis

PLUGIN = "napari-gsth"


def can_show() -> bool:
    """Whether there is a display, and a Qt binding to draw on it."""
    display = sys.platform in ("win32", "darwin") or any(map(os.getenv, ("DISPLAY", "WAYLAND_DISPLAY")))
    # These platforms have no OpenGL, which napari needs.
    blind = os.getenv("QT_QPA_PLATFORM") in ("offscreen", "minimal")
    return display and not blind and any(map(find_spec, ("PyQt6", "PySide6", "PyQt5")))


def show_result(folder: str | Path) -> None:
    """Open napari on a result, and return when its window is closed."""
    import napari

    viewer = napari.Viewer()
    viewer.window.main_menu.window().showMaximized()
    open_result(viewer, folder)
    napari.run()


def analysis_dock(viewer: "Viewer") -> "Analysis":
    """The viewer's Analysis widget, opened and brought to the front."""
    dock, analysis = viewer.window.add_plugin_dock_widget(PLUGIN, "Analysis")
    dock.show()
    dock.raise_()
    return analysis


def open_result(viewer: "Viewer", folder: str | Path) -> None:
    """Show a result folder in the Analysis dock, which also shows any refusal."""
    analysis_dock(viewer).open(Path(folder))


def current_settings(viewer: "Viewer") -> Settings:
    """The settings in the Analysis dock, or the defaults where it is not open."""
    analysis = viewer.window.dock_widgets.get(f"Analysis ({PLUGIN})")
    return Settings() if analysis is None else analysis.settings()
