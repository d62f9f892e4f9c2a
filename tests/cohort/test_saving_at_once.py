from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from napari_gsth.io.atomic import replacing_files


def test_saves_at_once_into_one_new_folder_all_succeed_and_leave_one_whole_set(tmp_path):
    folder, names, together = tmp_path / "new", ["a", "b", "c"], Barrier(4)

    def save(text):
        together.wait()
        with replacing_files(folder) as scratch:
            for name in names:
                (scratch / name).write_text(text)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(save, "1234"))
    assert sorted(path.name for path in tmp_path.rglob("*")) == [*names, "new"]
    assert len({(folder / name).read_text() for name in names}) == 1
