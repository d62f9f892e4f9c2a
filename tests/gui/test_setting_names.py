import pytest

from napari_gsth.gui.setting_names import in_window_words


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("Give --axes TYX.", "Give “Recording > Axes” TYX."),
        ("End it with --set input.stop_frame=N.", "End it with “Recording > Stop before frame”=N."),
        ("Set cells.method to one.", "Set “Cells > Method” to one."),
        ("Or allow them (--mixed-settings).", "Or allow them (“Allow mixed settings”)."),
        ("cells.csv and /data/cells.method --other", "cells.csv and /data/cells.method --other"),
    ],
)
def test_a_message_names_the_windows_controls_and_leaves_files_alone(message, shown):
    assert in_window_words(message) == shown
