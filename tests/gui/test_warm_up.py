import pytest


@pytest.mark.parametrize(("state", "freezes"), [("user", 1), ("opened", 0)])
def test_the_libraries_are_frozen_only_while_no_recording_would_be(request, monkeypatch, state, freezes):
    from napari_gsth.gui import garbage
    from napari_gsth.gui.warm_up import WarmUp

    user, calls = request.getfixturevalue(state), []
    user.qtbot.waitUntil(lambda: not user.bench.shell.warm_up.busy, timeout=60_000)
    monkeypatch.setattr(garbage, "freeze", calls.append)
    warm_up = WarmUp(user.bench, user.panel.scene.shelf)
    user.qtbot.waitUntil(lambda: not warm_up.busy, timeout=60_000)
    assert len(calls) == freezes
