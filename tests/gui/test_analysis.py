"""From an open movie to a loop on its cells, and the dock's fit in napari."""

import subprocess
import sys

import numpy as np
import pytest


def test_one_click_takes_the_sample_to_a_loop_drawn_on_its_cells(user):
    (movie,) = user.viewer.open_sample("napari-gsth", "waves")
    user.wait()
    user.run_all()
    loop = user.selection.loop
    assert loop.period_seconds == pytest.approx(6, rel=0.1)
    assert loop.sentence in user.panel.findings.sentences.text().replace("\N{NBSP}", " ")
    assert user.panel.findings.isVisible()
    for role in ("colours", "edges", "arrows"):
        assert user.layer(role).visible
    for layer in user.viewer.layers:
        assert np.allclose(layer.scale[-2:], movie.scale[-2:])
        assert layer.units[-2:] == movie.units[-2:]


def test_each_step_runs_alone_and_adds_its_layer(user, movie_file):
    from napari.layers import Labels, Vectors

    user.open(movie_file)
    steps = user.panel.steps
    assert steps.folds["input"].status.text() == "200 frames, 4 Hz ✓"
    assert tuple(user.layer("movie").scale) == (0.25, 2, 2)
    user.press(steps.buttons["cells"])
    assert isinstance(user.layer("cells"), Labels)
    assert user.layer("graph") is None
    user.press(steps.buttons["graph"])
    assert isinstance(user.layer("graph"), Vectors)
    assert len(user.layer("graph").data) == len(user.session.outputs.graph)
    assert user.session.result is None
    assert steps.folds["loops"].status.text() == ""


def test_a_changed_setting_marks_only_the_later_steps_and_the_result_out_of_date(ran):
    traces = ran.session.outputs.traces
    ran.setting("graph.method").setCurrentText("nearest")
    status = {stage: fold.status.text() for stage, fold in ran.panel.steps.folds.items()}
    assert [stage for stage in status if status[stage] == "out of date"] == list(status)[4:]
    assert "out of date" in ran.layer("colours").name
    assert "Out of date" in ran.panel.findings.stale.text()
    ran.run_all()
    assert ran.session.outputs.traces is traces
    assert ran.session.result.settings.graph.method == "nearest"
    assert ran.layer("colours").name == "Loop 1"


def test_a_wrong_setting_stops_the_run_instead_of_being_passed_over(user, movie_file):
    user.open(movie_file)
    user.type(user.setting("input.frame_rate"), "7,5")
    user.run_all()
    assert "Frame rate (Hz)" in user.message
    assert user.session.outputs.cells is None
    user.type(user.setting("input.frame_rate"), "7.5")
    user.press(user.panel.steps.buttons["input"])
    assert user.layer("movie").scale[0] == pytest.approx(1 / 7.5)


def test_what_was_set_for_one_recording_does_not_pass_to_the_next(user, movie_file, waves):
    user.open(movie_file)
    assert user.setting("input.frame_rate").placeholderText() == "4, as recorded"
    user.type(user.setting("input.frame_rate"), "30")
    user.session.set_settings(user.session.settings.updated_flat({"toolbox.decoding.values": "speed.csv"}))
    user.selection.go_to(50)
    user.add_movie(waves.data)
    assert user.session.outputs.frame_rate is None
    assert user.setting("input.frame_rate").placeholderText() == "not recorded"
    assert user.session.settings.toolbox.decoding.values is None
    assert user.selection.frame == user.viewer.dims.current_step[0]


def test_every_layer_and_plot_has_the_files_calibration_or_else_the_one_typed(opened):
    def check(seconds, micrometres):
        opened.selection.choose_cell(1)
        opened.panel.scene.overlay.show_average_lap()
        assert len(opened.viewer.layers) >= 9
        for layer in opened.viewer.layers:
            assert tuple(layer.scale) == (seconds, micrometres, micrometres)[-layer.ndim :], layer.name
            assert [f"{unit:~C}" for unit in layer.units] == ["s", "µm", "µm"][-layer.ndim :], layer.name
        for plot in (opened.panel.plots.timeline, opened.panel.plots.shifts):
            axis = plot.panes[-1].getAxis("bottom")
            assert (axis.labelText, axis.tickStrings([40], 1, 1)) == ("Time (s)", [f"{40 * seconds:g}"])
        assert opened.panel.plots.shifts.panes[0].getAxis("left").labelText == "Shift (µm)"
        period = opened.panel.findings.loops.table.text(0, 2)
        assert float(period.removesuffix(" s")) == pytest.approx(20 * seconds, rel=0.06)

    check(0.25, 2)
    opened.type(opened.setting("input.frame_rate"), "10")
    opened.type(opened.setting("input.pixel_size_um"), "0.5")
    opened.run_all()
    check(0.1, 0.5)


def test_markup_in_a_name_stays_text(user, resave):
    from qtpy.QtCore import Qt
    from qtpy.QtGui import QTextDocumentFragment
    from qtpy.QtWidgets import QLabel

    from napari_gsth.annotations import Annotations, CellGroup, Interval, LoopNote
    from napari_gsth.gui.controls import tip

    name = "<b><script>x"
    annotations = Annotations(
        intervals=(Interval(name=name, start=0, stop=9),),
        groups=(CellGroup(name=name, labels=(1,)),),
        notes=(LoopNote(loop=1, name=name), LoopNote(loop=0, note=name)),
    )
    user.open(resave(annotations=annotations, cells=resave.original.cells.assign(name=name)))
    user.selection.choose_cell(1)
    user.viewer.add_image(np.zeros((9, 4, 4)), name=name, units=("s", "um", "um"))
    panel = user.panel
    labels = [one for dock in (panel, panel.plots) for one in dock.findChildren(QLabel) if name in one.text()]
    assert {panel.findings.loops.note.detached, panel.curate.picked, user.bench.message} <= set(labels)
    assert {label.textFormat() for label in labels} == {Qt.TextFormat.PlainText}
    for table in (panel.findings.loops.table, panel.annotate.intervals.table, panel.annotate.groups.table):
        assert name in table.model().index(0, 0).data()
    user.type(user.setting("traces.neuropil"), "0.5")
    assert name in panel.plots.timeline.caution.toPlainText()
    assert QTextDocumentFragment.fromHtml(tip(name)).toPlainText() == name


@pytest.mark.parametrize(("content", "cause"), [(None, "does not exist"), (b"no image", "cannot be read")])
def test_a_bad_file_gets_one_message_that_names_it(user, tmp_path, content, cause):
    path = tmp_path / "<b>movie.tif"
    if content:
        path.write_bytes(content)
    user.open(path)
    assert str(path) in user.message
    assert cause in user.message
    assert not user.viewer.layers


def test_the_layers_menu_runs_a_step_on_the_active_movie(user, waves):
    from qtpy.QtWidgets import QMenu

    wanted = user.add_movie(waves.data)
    other = user.add_movie(waves.data[:20, :30])
    user.viewer.layers.selection.active = wanted
    menu = user.viewer.window.layers_menu
    actions = {action.text(): action for inner in menu.findChildren(QMenu) for action in inner.actions()}
    assert sum("napari-gsth" in text for text in actions) == 6
    actions["Find cells (napari-gsth)"].trigger()
    user.wait()
    assert user.layer("cells").data.shape == (64, 80)
    assert not other.visible


def test_a_file_dropped_on_the_dock_opens(user, movie_file):
    from qtpy.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
    from qtpy.QtGui import QDragEnterEvent, QDropEvent
    from qtpy.QtWidgets import QApplication

    files = QMimeData()
    files.setUrls([QUrl.fromLocalFile(str(movie_file))])
    how = Qt.DropAction.CopyAction, files, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    for event in (QDragEnterEvent(QPoint(9, 9), *how), QDropEvent(QPointF(9, 9), *how)):
        QApplication.sendEvent(user.bench.shell, event)
    user.wait()
    assert user.session.outputs.frame_rate == 4


def test_every_setting_has_a_control_and_a_preset_fills_them(user):
    forms = user.panel.steps.forms
    controls = {name for form in forms.values() for name in form.editors}
    elsewhere = {"selection.intervals", "selection.groups", "covariates.files", "covariates.offset_s"}
    assert set(user.session.settings.flat()) - controls == elsewhere
    user.setting("graph.method").setCurrentText("radius")
    forms["general"].editors["preset"].native.setCurrentText("published")
    assert not user.setting("loops.test").isChecked()
    assert user.bench.settings().graph.method == "radius"


def test_it_fits_a_small_screen_with_every_fold_open(opened):
    from qtpy.QtWidgets import QScrollArea

    from napari_gsth.gui.controls import Fold

    folds = {fold: fold.is_open for fold in opened.panel.findChildren(Fold)}
    for fold in folds:
        fold.set_open(True)
    for page in opened.panel.findChildren(QScrollArea):
        opened.show(page)
        assert page.widget().minimumSizeHint().width() <= page.viewport().width(), type(page).__name__
    needed = opened.bench.window.minimumSizeHint()
    assert needed.width() <= 1366
    assert needed.height() <= 768 - 60  # a title bar and a task bar
    for fold, was_open in folds.items():
        fold.set_open(was_open)


def test_every_control_has_a_tooltip_and_advanced_ones_are_folded(opened):
    from qtpy.QtWidgets import QAbstractButton, QComboBox, QDoubleSpinBox, QLineEdit, QTabBar, QTableView

    kinds = (QAbstractButton, QComboBox, QDoubleSpinBox, QLineEdit, QTableView)
    controls = [one for dock in (opened.panel, opened.panel.plots) for one in dock.findChildren(kinds)]
    ours = [one for one in controls if not isinstance(one.parent(), QTabBar | QTableView | QDoubleSpinBox)]
    assert len(ours) > 100
    assert [one for one in ours if not one.toolTip()] == []
    opened.show(opened.setting("traces.neuropil"))
    assert not opened.setting("traces.baseline_frames").isVisible()


def test_the_plots_follow_the_theme(opened):
    def lightness():
        plots = opened.panel.plots.timeline, opened.panel.plots.trajectory
        return np.array(
            [plot.grab().toImage().pixelColor(2, plot.height() - 3).lightness() for plot in plots]
        )

    opened.viewer.theme = "light"
    assert (lightness() > 200).all()
    opened.viewer.theme = "dark"
    assert (lightness() < 60).all()


def test_the_dock_opens_without_phate_or_compiling_and_through_public_api_only(_display):
    script = """
import sys, warnings, napari
from numba.core import event
viewer = napari.Viewer()
warnings.filterwarnings("error", "Private attribute")
with event.install_recorder("numba:compile") as compiled:
    viewer.window.add_plugin_dock_widget("napari-gsth", "Analysis")
print(len(compiled.buffer), [name for name in ("phate", "gudhi", "sklearn") if name in sys.modules])
viewer.close()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout.strip() == "0 []"


def test_asking_for_a_display_loads_no_qt():
    script = """
import os, sys
os.environ["QT_QPA_PLATFORM"] = "offscreen"
from napari_gsth.gui.launch import can_show
print(can_show(), "qtpy" in sys.modules, "napari" in sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout.strip() == "False False False"


def test_a_path_is_taken_only_when_it_is_finished(user, movie_file):
    editor = user.panel.steps.forms["cells"].editors["cells.labels"].line_edit.native
    user.show(editor)
    user.qtbot.keyClicks(editor, "/")
    assert user.session.settings.cells.labels is None
    user.type(editor, str(movie_file))
    assert user.session.settings.cells.labels == movie_file
    user.type(editor, "")


def test_switching_an_analysis_off_leaves_the_loops_current(ran):
    ran.setting("toolbox.ensembles.enabled").setChecked(False)
    assert not ran.session.is_stale
    assert ran.layer("colours").name == "Loop 1"
    assert [
        stage for stage, fold in ran.panel.steps.folds.items() if "out of date" in fold.status.text()
    ] == ["toolbox"]
    ran.run_all()
    assert not ran.panel.findings.ensembles.isVisible()


def test_the_dock_makes_itself_over_several_turns_of_the_event_loop(_display, qtbot):
    import napari

    from napari_gsth.gui.launch import analysis_dock
    from napari_gsth.gui.panels.dock import Panel

    viewer = napari.Viewer()
    analysis = analysis_dock(viewer)
    assert analysis.findChild(Panel) is None
    qtbot.waitUntil(lambda: analysis.findChild(Panel) is not None, timeout=120_000)
    qtbot.waitUntil(analysis.panel.run_button.isVisible)
    viewer.close()
