"""Work through the tutorial in a real napari window, and photograph it for docs/images.

    xvfb-run -s "-screen 0 1366x768x24" python scripts/screenshots.py [MOVIES]

MOVIES is a folder with the two movies that docs/tutorial.md names. Without it, only the picture of the
simulated sample is made.
"""

import argparse
import time
from pathlib import Path
from typing import Any

import napari
import numpy as np
from PIL import Image
from qtpy.QtWidgets import QApplication

from napari_gsth.annotations import Interval
from napari_gsth.gui.launch import analysis_dock

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"
FISH, MOUSE = "zebrafish_brain_thunder.tif", "mouse_cortex_neurofinder.tif"


class Sitting:
    """A fresh window with the Analysis dock."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.viewer = folder, napari.Viewer()
        self.viewer.theme = "dark"
        self.viewer.window.set_geometry(0, 0, 1366, 768)
        self.panel = analysis_dock(self.viewer).panel
        self.bench = self.panel.bench

    def settle(self) -> None:
        """Wait for the work, and for the window to lay itself out."""
        quiet_since = time.monotonic()
        while time.monotonic() < quiet_since + 0.7:
            QApplication.processEvents()
            time.sleep(0.05)
            if self.bench.worker.busy or self.panel.scene.drawing:
                quiet_since = time.monotonic()

    def press(self, button: Any) -> None:
        self.settle()
        button.click()
        self.settle()

    def photograph(self, name: str, tab: Any) -> None:
        self.panel.tabs.setCurrentWidget(tab)
        self.settle()
        picture = Image.fromarray(self.viewer.screenshot(canvas_only=False, flash=False)).convert("RGB")
        # A palette makes the file a third of the size.
        small = picture.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1, dither=Image.Dither.NONE)
        small.save(self.folder / f"{name}.png", optimize=True)


def sample(sitting: Sitting) -> None:
    sitting.viewer.open_sample("napari-gsth", "waves")
    sitting.press(sitting.panel.run_button)
    sitting.panel.findings.bars.set_open(True)
    sitting.photograph("napari", sitting.panel.findings)


def zebrafish(sitting: Sitting, movies: Path) -> None:
    panel = sitting.panel
    sitting.bench.open(movies / FISH)
    sitting.press(panel.run_button)
    loop = sitting.bench.selection.loop
    if loop is None:
        raise SystemExit(f"No loop was found in {FISH}, so the tutorial no longer holds.")
    sitting.bench.selection.go_to(115)
    sitting.photograph("zebrafish-loop", panel.findings)
    sitting.press(panel.findings.laps_button)
    sitting.bench.session.annotate(
        intervals=(*sitting.bench.session.annotations.intervals, Interval(name="early", start=0, stop=120))
    )
    sitting.photograph("zebrafish-laps", panel.annotate)


def mouse(sitting: Sitting, movies: Path) -> None:
    panel, session, selection = sitting.panel, sitting.bench.session, sitting.bench.selection
    sitting.bench.open(movies / MOUSE)
    sitting.settle()
    panel.steps.forms["input"].editors["input.frame_rate"].value = "7"
    sitting.press(panel.steps.buttons["traces"])
    panel.scene.shelf.show(True, "mean")
    cells, traces = session.outputs.cells, session.outputs.traces
    assert cells is not None
    assert traces is not None
    peaks = traces.max(axis=0) / traces.std(axis=0)
    selection.choose_cell(int(cells.numbers[peaks.argmin()]))
    panel.curate.reject_button.click()
    selection.choose_cell(int(cells.numbers[peaks.argmax()]))
    sitting.photograph("mouse-cells", panel.curate)
    selection.choose_cell(None)
    sitting.press(panel.run_button)
    if selection.loop is not None:
        raise SystemExit(f"A loop was found in {MOUSE}, so the tutorial no longer holds.")
    # A lasso round the trajectory's furthest arm.
    points = session.current_result().trajectory
    tip = points[np.nanargmax(np.linalg.norm(points - np.nanmedian(points, axis=0), axis=1))]
    distances = np.linalg.norm(points - tip, axis=1)
    selection.choose_frames(distances < np.nanquantile(distances, 0.1))
    sitting.photograph("mouse-lasso", panel.findings)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("movies", type=Path, nargs="?", help=f"the folder with {FISH} and {MOUSE}")
    parser.add_argument("--out", type=Path, default=IMAGES)
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    sitting = Sitting(options.out)
    sample(sitting)
    sitting.viewer.close()
    for job in (zebrafish, mouse) if options.movies else ():
        sitting = Sitting(options.out)
        job(sitting, options.movies)
        sitting.viewer.close()


if __name__ == "__main__":
    main()
