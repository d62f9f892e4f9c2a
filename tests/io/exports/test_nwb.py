from dataclasses import replace

import numpy as np
import pytest

from napari_gsth.errors import InputError
from napari_gsth.io.exports.experiment import Experiment
from napari_gsth.io.exports.nwb import write_nwb

pynwb = pytest.importorskip("pynwb")

TYPED = {name: field.examples[0] for name, field in Experiment.model_fields.items() if field.examples}
OPTIONAL = {"experimenter": "Last, First", "institution": "A laboratory", "subject_description": "simulated"}


def as_volume(result):
    return replace(result, labels=np.stack([result.labels] * 2), cells=result.cells.assign(z=0.5))


def as_table(result):
    return replace(result, labels=None, cells=result.cells.assign(x=result.cells["x"] - 30))


@pytest.mark.parametrize("shaped", [lambda result: result, as_volume, as_table])
def test_nwbinspector_has_nothing_to_say(result, tmp_path, shaped):
    inspector = pytest.importorskip("nwbinspector")
    write_nwb(shaped(result), Experiment.from_text(TYPED | OPTIONAL), tmp_path / "a.nwb")
    assert [message.message for message in inspector.inspect_nwbfile(tmp_path / "a.nwb")] == []


def test_pynwb_reads_back_cells_traces_and_intervals(result, tmp_path):
    write_nwb(result, Experiment.from_text(TYPED), tmp_path / "a.nwb")
    with pynwb.NWBHDF5IO(tmp_path / "a.nwb") as io:
        file = io.read()
        series = file.processing["ophys"]["DfOverF"]["RoiResponseSeries"]
        cells = series.rois.table
        assert series.rate == 4
        assert np.array_equal(series.data[:], result.traces)
        assert cells.id[:].tolist() == result.cells["label"].tolist()
        assert {(y, x) for x, y, _ in cells["pixel_mask"][0]} == set(
            map(tuple, np.argwhere(result.labels == 2))
        )
        assert [(row[0], row[1], *row[2]) for row in file.epochs[:].values] == [
            (1, 10, "drug"),
            (20, 25, "swim"),
        ]
        assert file.institution is None


def test_no_frame_rate_is_made_up(result, tmp_path):
    timeless = replace(result, summary=result.summary.model_copy(update={"frame_rate": None}))
    with pytest.raises(InputError, match="frame rate"):
        write_nwb(timeless, Experiment.from_text(TYPED), tmp_path / "a.nwb")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "text"), [("species", "zebrafish"), ("age", "6 days"), ("start", "2999-01-01"), ("sex", " ")]
)
def test_a_missing_or_malformed_fact_is_named(name, text):
    with pytest.raises(InputError, match=name.capitalize()):
        Experiment.from_text(TYPED | {name: text})


def test_uneven_times_a_vast_label_and_a_cell_with_no_pixel_are_written(result, tmp_path):
    first, second = result.cells["label"][:2]
    labels = np.select([result.labels == first, result.labels == second], [2_000_000_000, 0], result.labels)
    times = np.r_[:90, 200:270] / 4
    odd = replace(
        result,
        labels=labels,
        cells=result.cells.replace({"label": {first: 2_000_000_000}}),
        frames=result.frames.assign(time_s=times),
    )
    write_nwb(odd, Experiment.from_text(TYPED), tmp_path / "a.nwb")
    with pynwb.NWBHDF5IO(tmp_path / "a.nwb") as io:
        file = io.read()
        series = file.processing["ophys"]["DfOverF"]["RoiResponseSeries"]
        assert np.array_equal(series.timestamps[:], times)
        assert [len(mask) for mask in series.rois.table["pixel_mask"][:2]] == [
            np.sum(result.labels == first),
            1,
        ]
        assert file.epochs["stop_time"][:].tolist() == [10, 52.5]
