"""Work through the tutorial in a real napari window, and photograph it for docs/images.

xvfb-run -s "-screen 0 1366x768x24" python scripts/screenshots.py
"""

import argparse
import time
from pathlib import Path
from typing import Any

import napari
from PIL import Image
from qtpy.QtWidgets import QApplication

from napari_gsth.gui.launch import analysis_dock
from napari_gsth.result import Result

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"


class Sitting:
    """A fresh window with the Analysis dock, and a sample open."""

    def __init__(self, folder: Path, sample: str) -> None:
        self.folder, self.viewer = folder, napari.Viewer()
        self.viewer.theme = "dark"
        self.viewer.window.set_geometry(0, 0, 1366, 768)
        self.panel = analysis_dock(self.viewer).panel
        self.bench = self.panel.bench
        self.viewer.open_sample("napari-gsth", sample)

    def settle(self) -> None:
        """Wait for the work, and for the window to lay itself out."""
        quiet_since = time.monotonic()
        while time.monotonic() < quiet_since + 0.7:
            QApplication.processEvents()
            time.sleep(0.05)
            drawing = self.panel.scene.drawing or self.panel.plots.tuning.drawing
            if self.bench.worker.busy or self.bench.player.playing or drawing:
                quiet_since = time.monotonic()

    def press(self, button: Any) -> None:
        self.settle()
        button.click()
        self.settle()

    def run_all(self, *kinds: str) -> Result:
        """The result, which must have significant loops of just these kinds."""
        self.press(self.panel.run_button)
        result = self.bench.session.current_result()
        if tuple(loop.kind for loop in result.loops if loop.significant) != kinds:
            raise SystemExit(f"The tutorial no longer holds for this:\n{result}")
        return result

    def photograph(self, name: str, tab: Any) -> None:
        self.panel.tabs.setCurrentWidget(tab)
        self.settle()
        picture = Image.fromarray(self.viewer.screenshot(canvas_only=False, flash=False)).convert("RGB")
        # A palette makes the file a third of the size.
        small = picture.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1, dither=Image.Dither.NONE)
        small.save(self.folder / f"{name}.png", optimize=True)


def waves(sitting: Sitting) -> None:
    sitting.run_all("rhythm")
    sitting.photograph("napari", sitting.panel.findings)


def compass(sitting: Sitting) -> None:
    sitting.run_all("ring")
    sitting.photograph("compass", sitting.panel.findings)


def gratings(sitting: Sitting) -> None:
    tuning = sitting.run_all("rhythm", "ring").covariates.tuning("direction_deg")
    sitting.bench.selection.choose_covariate("direction_deg")
    sitting.bench.selection.choose_cell(int(tuning["label"][tuning["strength"].idxmax()]))
    sitting.photograph("tuning", sitting.panel.findings)


def patches(sitting: Sitting) -> None:
    events = sitting.run_all().toolbox["events"]
    typical = events.sort_values("n_cells", kind="stable").iloc[len(events) // 2]
    sitting.bench.selection.choose_event(int(typical["event"]))
    sitting.photograph("events", sitting.panel.findings)


def spikes(sitting: Sitting) -> None:
    panel, session = sitting.panel, sitting.bench.session
    sitting.press(panel.steps.buttons["traces"])
    panel.scene.shelf.show(True, "mean")
    panel.scene.shelf.show(False, "graph")
    table = panel.curate.list.table
    table.horizontalHeader().sectionClicked.emit(3)
    session.annotate(rejected=(int(table.keys[0]),))
    sitting.bench.selection.choose_cell(int(table.keys[1]))
    sitting.press(panel.curate.raw_button)
    sitting.photograph("curation", panel.curate)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--out", type=Path, default=IMAGES)
    folder = parser.parse_args().out
    folder.mkdir(parents=True, exist_ok=True)
    for part in (waves, compass, gratings, patches, spikes):
        sitting = Sitting(folder, part.__name__)
        part(sitting)
        sitting.viewer.close()


if __name__ == "__main__":
    main()
