from threading import Event

import pytest

from napari_gsth.progress import Cancelled, parallel_map, watching


def test_parallel_work_comes_back_in_order_and_is_reported():
    heard = []
    with watching(lambda *report: heard.append(report), threads=3):
        assert list(parallel_map(lambda n: n * n, range(20), "Squaring")) == [n * n for n in range(20)]
    assert heard == [("Squaring", done, 20) for done in range(20)]


def test_cancelling_stops_work_that_has_not_begun():
    cancel, begun = Event(), []

    def work(number):
        begun.append(number)
        cancel.set()

    with watching(cancel=cancel, threads=2), pytest.raises(Cancelled):
        list(parallel_map(work, range(100), None))
    assert len(begun) <= 4
