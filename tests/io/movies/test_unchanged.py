import numpy as np
import pytest
import tifffile

from napari_gsth.io.movies.unchanged import holds_pixels_of


@pytest.mark.parametrize(("name", "write"), [("a.tif", tifffile.imwrite), ("a.npy", np.save)])
def test_an_array_is_its_files_until_it_is_filtered_or_cut(tmp_path, pixels, name, write):
    stored = pixels(6, 2, 8, 10)
    write(path := tmp_path / name, stored)
    assert holds_pixels_of(path, stored)
    assert holds_pixels_of(path, stored.reshape(12, 8, 10))
    assert not holds_pixels_of(path, stored // 2)
    assert not holds_pixels_of(path, stored[:5])
