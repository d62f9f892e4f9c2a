import numpy as np
import pandas as pd
import pytest
from qtpy.QtCore import QPoint, Qt

from napari_gsth.gui.controls import Fold
from napari_gsth.settings import Settings
from napari_gsth.simulation.traces import simulate_traces


@pytest.fixture
def dock(user):
    opened = []

    def open_dock(name):
        opened.append(user.viewer.window.add_plugin_dock_widget("napari-gsth", name, tabify=True))
        opened[-1][0].raise_()
        return opened[-1][1]

    yield open_dock
    for holder, _ in opened:
        user.viewer.window.remove_dock_widget(holder)


def run(user, widget):
    user.press(widget.run_button)
    user.qtbot.waitUntil(lambda: not widget.worker.busy, timeout=300_000)
    return widget.worker.message.text()


def test_a_batch_is_run_opened_and_compared(user, dock, tmp_path):
    for number, kind in enumerate(["wave", "camera noise"]):
        made = simulate_traces(kind, frames=160, cells=20, period_frames=16, strength=2)
        pd.DataFrame(made.traces).add_prefix("cell").to_csv(tmp_path / f"r{number}.csv", index=False)
    np.save(tmp_path / "short.npy", np.ones((3, 2)))
    (tmp_path / "sheet.csv").write_text("recording,group\nr0,<b>waves\nr1,quiet\nshort,quiet\n")
    batch = dock("Batch")
    assert run(user, batch).startswith("Choose the recordings")
    batch.inputs.add([tmp_path])
    batch.sheet.path = tmp_path / "sheet.csv"
    batch.workers.setValue(1)
    user.type(user.setting("input.frame_rate"), "7")
    user.answers.append("Leave them out")

    assert run(user, batch) == "3 recordings: 2 done, 1 failed."
    assert "Embedding = pca" in batch.used.text(), "the settings are the Analysis dock's"
    assert [batch.table.item(row, 1).text() for row in range(3)] == ["done", "done", "failed"]
    assert "Frame rate (Hz) = 7" in user.questions[0]
    assert batch.table.item(0, 2).text().endswith(" frames"), "another recording's frame rate is not used"
    assert "Loop 1 repeats" in batch.table.item(0, 2).toolTip()

    user.press(batch.compare_button)
    compare = dock("Compare")
    assert run(user, compare) == ""
    assert compare.answer.text().startswith("No test was made")
    assert "No recording fits 'short'" in compare.notes.text()
    assert compare.table.item(0, 1).text() == "<b>waves"
    assert (tmp_path / "gsth-comparison" / "report.html").exists()

    compare.intervals.setText("before, after")
    assert "no frames in an interval named 'before'" in run(user, compare)
    assert compare.answer.isHidden(), "an earlier answer is not shown as current"

    batch.table.cellDoubleClicked.emit(0, 0)
    user.wait()
    assert user.session.folder == tmp_path / "gsth-results" / "r0"


def test_the_graph_network_is_ticked_and_its_predictions_are_listed(user, dock, analyze_into, tmp_path):
    pytest.importorskip("torch")
    quick = Settings(trajectory={"method": "pca"}, loops={"test": False})
    for number in range(7):
        made = simulate_traces("wave", frames=100, cells=12, period_frames=16, seed=number)
        np.save(path := tmp_path / f"r{number}.npy", made.traces)
        analyze_into(tmp_path / "all" / f"r{number}", path, quick)
    rows = "".join(f"r{number},{group}\n" for number, group in enumerate([*"ababab", ""]))
    (tmp_path / "sheet.csv").write_text(f"recording,group\n{rows}")
    compare = dock("Compare")
    compare.results.add([tmp_path / "all"])
    compare.sheet.path = tmp_path / "sheet.csv"
    compare.findChild(Fold).set_open(True)
    user.qtbot.mouseClick(compare.graphs, Qt.MouseButton.LeftButton, pos=QPoint(8, 8))
    assert run(user, compare) == ""
    assert "A graph network" in compare.answer.text(), compare.notes.text()
    assert compare.table.horizontalHeaderItem(3).text() == "By graph"
    assert {compare.table.item(row, 3).text() for row in range(7)} <= {"a", "b"}
