import pytest
from hypothesis import given
from hypothesis import strategies as st

from napari_gsth import InputError, Settings


@given(
    preset=st.sampled_from(["default", "published"]),
    rate=st.none() | st.floats(1e-4, 1e4),
    names=st.lists(st.text(min_size=1), max_size=3),
    method=st.sampled_from(["auto", "regions"]),
)
def test_saved_settings_read_back_the_same(tmp_path_factory, preset, rate, names, method):
    settings = Settings(
        preset=preset, input={"frame_rate": rate}, selection={"intervals": names}, cells={"method": method}
    )
    path = tmp_path_factory.mktemp("settings") / "settings.toml"
    path.write_text(settings.to_toml({"window_frames": 32}), encoding="utf-8")
    assert Settings.from_file(path) == settings


def test_a_preset_fills_in_only_what_is_not_given():
    settings = Settings(preset="published", trajectory={"neighbours": 9})
    assert (settings.loops.test, settings.trajectory.quick, settings.trajectory.neighbours) == (
        False,
        False,
        9,
    )


def test_changing_the_preset_and_back_keeps_the_other_settings():
    settings = Settings(graph={"method": "nearest"})
    published = settings.updated({"preset": "published"})
    assert published == Settings(preset="published", graph={"method": "nearest"})
    assert published.updated({"preset": "default"}) == settings


def test_paths_in_a_file_start_from_its_folder(tmp_path):
    (tmp_path / "mine.toml").write_text('[cells]\nlabels = "rois.zip"\n')
    assert Settings.from_file(tmp_path / "mine.toml").cells.labels == tmp_path / "rois.zip"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"[loops]\nalpah = 0.01", "loops.alpah = 0.01: there is no such setting"),
        (b"[input]\nframe_rate = -1", "input.frame_rate = -1"),
        (b"[input]\nframe_rate = nan", "input.frame_rate = nan"),
        (b"loops = 3", "loops = 3"),
        pytest.param(b"#" * 1_000_001, "larger than 1,000,000 bytes", id="a movie"),
        pytest.param(b"a = " + b"[" * 5000, "cannot be read", id="nested without end"),
        (b"[loops\n", "cannot be read"),
        (b"\xff\xfe\x00", "cannot be read"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(tmp_path, text, cause):
    (tmp_path / "mine.toml").write_bytes(text)
    with pytest.raises(InputError, match=r"mine\.toml") as refusal:
        Settings.from_file(tmp_path / "mine.toml")
    assert cause in str(refusal.value)
