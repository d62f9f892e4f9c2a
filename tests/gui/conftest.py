"""One real napari window for the Analysis dock's tests, and a user who works it with mouse and keys."""

import gc
import shutil
import time
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
import tifffile

from napari_gsth.gui.launch import analysis_dock, can_show
from napari_gsth.settings import Settings

# PHATE and more surrogates would only make the window's tests wait.
QUICK = Settings(trajectory={"method": "pca"}, loops={"surrogates": 79, "max_loops": 1})


class User:
    """Acts through Qt's own events, and answers dialogs from the lists `answers` and `paths`."""

    def __init__(self, viewer, qtbot):
        self.viewer, self.qtbot = viewer, qtbot
        self.panel = analysis_dock(viewer).panel
        self.bench = self.panel.bench
        self.session, self.selection = self.bench.session, self.bench.selection
        self.answers, self.paths, self.questions = [], [], []

    @property
    def message(self):
        return self.bench.message.text()

    def layer(self, role):
        return self.panel.scene.shelf.get(role)

    def wait(self):
        from qtpy.QtWidgets import QApplication

        self.qtbot.wait(1)
        deadline = time.monotonic() + 600  # the first run compiles
        drawn = self.panel.scene, self.panel.plots.figures, self.panel.plots.tuning
        while self.bench.worker.busy or any(view.drawing for view in drawn):
            assert time.monotonic() < deadline
            time.sleep(0.1)  # an event loop would spend the processor on the progress bar's animation
            QApplication.processEvents()

    def show(self, widget):
        """Open the tab and the folds that hold the widget."""
        from napari_gsth.gui.controls import Fold

        holder = widget
        while holder is not None:
            if isinstance(holder, Fold) and holder.content.isAncestorOf(widget):
                holder.set_open(True)
            for tabs in (self.panel.tabs, self.panel.plots.tabs, self.panel.plots.beside):
                if tabs.indexOf(holder) >= 0:
                    tabs.setCurrentWidget(holder)
            holder = holder.parentWidget()
        self.qtbot.wait(1)
        assert widget.isVisible()
        assert widget.isEnabled()

    def press(self, button, wait=True):
        self.show(button)
        self.click(button, (button.width() / 2, button.height() / 2))
        if wait:
            self.wait()

    def run_all(self):
        self.press(self.panel.run_button)

    def type(self, editor, text):
        from qtpy.QtCore import Qt

        self.show(editor)
        editor.clear()
        self.qtbot.keyClicks(editor, text)
        self.qtbot.keyClick(editor, Qt.Key.Key_Return)

    def setting(self, name):
        return self.panel.steps.forms[name.partition(".")[0]].editors[name].native

    def pick(self, choice, key):
        self.show(choice)
        choice.key = key
        assert choice.key == key
        choice.activated.emit(choice.currentIndex())

    def click_row(self, table, row, x=None):
        self.show(table)
        box = table.visualRect(table.model().index(row, 0))
        self.click(table.viewport(), (x or box.center().x(), box.center().y()))

    def click(self, widget, point):
        self.drag(widget, [point])

    def drag(self, widget, points):
        from qtpy.QtCore import QEvent, QPointF, Qt
        from qtpy.QtGui import QMouseEvent
        from qtpy.QtWidgets import QApplication

        left, none = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton
        steps = [(QEvent.Type.MouseButtonPress, points[0], left, left)]
        steps += [(QEvent.Type.MouseMove, point, none, left) for point in points[1:]]
        for kind, point, button, held in [*steps, (QEvent.Type.MouseButtonRelease, points[-1], left, none)]:
            if kind == QEvent.Type.MouseMove:
                self.qtbot.wait(15)  # pyqtgraph and vispy drop moves that follow faster
            local = QPointF(*map(float, point))
            event = QMouseEvent(kind, local, widget.mapToGlobal(local), button, held, Qt.KeyboardModifier(0))
            QApplication.sendEvent(widget, event)

    def drag_in_plot(self, plot, pane, points):
        """Click or drag at these points of a pyqtgraph pane's data."""
        from qtpy.QtCore import QPointF

        self.show(plot)
        plot.grab()
        pixels = [plot.mapFromScene(pane.vb.mapViewToScene(QPointF(*point))) for point in points]
        self.drag(plot.viewport(), [(pixel.x(), pixel.y()) for pixel in pixels])

    def drag_on_movie(self, *pixels):
        """Click or drag at these (y, x) of the movie."""
        self.viewer.fit_to_view()
        canvas, camera = self.viewer.window._qt_viewer.canvas.native, self.viewer.scene.camera
        canvas.grabFramebuffer()
        world = np.array(pixels) * self.panel.scene.backdrop.geometry.scale[-2:]
        offsets = (world - camera.center[-2:]) * camera.zoom
        self.drag(canvas, offsets[:, ::-1] + np.array([canvas.width(), canvas.height()]) / 2)
        self.qtbot.wait(1)

    def centre_of(self, label):
        cells = self.session.outputs.cells
        return cells.positions[list(cells.numbers).index(label)][-2:]

    def open(self, path):
        self.viewer.open(path, plugin="napari-gsth") if path.is_dir() else self.bench.open(path)
        self.wait()

    def add_movie(self, data, **options):
        layer = self.viewer.add_image(data, **options)
        self.wait()
        return layer

    def save(self, folder):
        self.paths.append(folder)
        self.press(self.panel.export.buttons["save_as"])
        assert self.message == f"Saved in {folder}"

    def start_afresh(self):
        self.bench.worker.cancel()
        self.session.settings = QUICK
        self.session._begin(None)
        self.session.changed.emit()
        self.viewer.layers.clear()
        self.viewer.dims.ndisplay = 2
        self.panel.annotate.intervals.name.clear()
        self.bench.message.say("")

    def _ask(self, parent, question, *answers):
        self.questions.append(question)
        answer = self.answers.pop(0)
        assert answer is None or answer in answers
        return answer


@pytest.fixture(scope="session")
def _display():
    if not can_show():
        pytest.skip("no display; use xvfb-run")


def _new_window():
    import napari

    viewer = napari.Viewer()
    viewer.window.resize(1366, 768)
    return viewer


@pytest.fixture(scope="session")
def _shared_window(_display, qapp):
    viewer = _new_window()
    analysis_dock(viewer)
    yield viewer
    viewer.close()
    gc.unfreeze()


def _user_of(viewer, qtbot, monkeypatch):
    import napari

    from napari_gsth.gui import dialogs
    from napari_gsth.gui.layers import scene

    user = User(viewer, qtbot)
    monkeypatch.setattr(
        scene, "TURN_SECONDS", np.inf
    )  # or the layers that a test finds would depend on speed
    monkeypatch.setattr(napari, "current_viewer", lambda: viewer)
    monkeypatch.setattr(dialogs, "ask", user._ask)
    for name in ("save_path", "open_path", "open_folder"):
        monkeypatch.setattr(dialogs, name, lambda *_: user.paths.pop(0))
    return user


@pytest.fixture
def _seated(_shared_window, qtbot, monkeypatch):
    user = _user_of(_shared_window, qtbot, monkeypatch)
    gc.freeze()  # napari collects garbage at each removal of a layer, and need not go through the libraries
    yield user
    assert not user.answers, "a question was expected, and not asked"
    user.bench.worker.cancel()


@pytest.fixture
def user(_seated):
    """At an empty window with the Analysis dock open."""
    _seated.start_afresh()
    return _seated


@pytest.fixture
def lone_user(_display, qtbot, monkeypatch):
    """At a window of their own, which a test may close."""
    viewer = _new_window()
    user = _user_of(viewer, qtbot, monkeypatch)
    user.start_afresh()
    yield user
    with suppress(RuntimeError):  # Qt has deleted a window that the user closed
        viewer.close()


@pytest.fixture(scope="session")
def waves():
    """Ten waves, 20 frames apart, that spread from the top left corner."""
    from napari_gsth.simulation.movies import simulate_movie

    return simulate_movie("waves", frames=200, shape=(64, 80), period_frames=20)


@pytest.fixture(scope="session")
def _analysed(analyze_into, waves, tmp_path_factory):

    folder = tmp_path_factory.mktemp("analysed")
    metadata = {"axes": "TYX", "finterval": 0.25, "unit": "um"}
    tifffile.imwrite(folder / "waves.tif", waves.data, imagej=True, resolution=(0.5, 0.5), metadata=metadata)
    result = analyze_into(folder / "result", folder / "waves.tif", QUICK)
    assert result.loops[0].significant
    return folder, result


@pytest.fixture
def movie_file(_analysed):
    """The waves at 4 Hz, with pixels of 2 µm."""
    return _analysed[0] / "waves.tif"


@pytest.fixture
def saved(_analysed, tmp_path):
    """A result folder of the waves, free to be changed."""
    return shutil.copytree(_analysed[0] / "result", tmp_path / "result")


@pytest.fixture
def resave(_analysed, saved):
    """Rewrites `saved` with other fields: `loop` for its first loop's, and the rest for the result's."""
    from napari_gsth.io.results.folder import write_result

    result = _analysed[1]

    def write(loop=None, **changes):
        loops = [result.loops[0].model_copy(update=loop or {}), *result.loops[1:]]
        summary = result.summary.model_copy(update={"loops": loops})
        write_result(replace(result, summary=summary, **changes), saved, "")
        return saved

    write.original = result
    return write


@pytest.fixture
def opened(_seated, _analysed):
    """A user who has reopened the waves' result, and must not save over it.

    Layers take napari long to make, so those of the last test are kept where it left the result as it was.
    """
    user, folder = _seated, _analysed[0] / "result"
    session = user.session
    while session.can_step(-1):
        session.step(-1)
    ours = all(map(user.panel.scene.shelf.holds, user.viewer.layers))
    if session.folder != folder or session.unsaved or session.is_stale or not ours:
        user.start_afresh()
        user.open(folder)
    user.selection.choose_cell(None)
    user.selection.choose_loop(session.result.loops[0])
    user.panel.annotate.intervals.name.clear()
    assert user.session.is_current
    return user


@pytest.fixture
def ran(user, movie_file):
    """A user who has opened the waves and pressed Run all."""
    user.open(movie_file)
    user.run_all()
    assert user.session.is_current, user.message
    return user
