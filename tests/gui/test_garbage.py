import gc
import weakref

import numpy as np


def test_a_movie_that_was_open_before_the_dock_gives_its_memory_back():
    from napari.components import ViewerModel

    from napari_gsth.gui import garbage

    viewer = ViewerModel()
    viewer.add_image(np.zeros((3, 8, 8)))
    pixels = weakref.ref(viewer.layers[0].data)
    garbage.freeze(viewer)
    viewer.layers.remove(viewer.add_image(np.zeros((8, 8))))
    assert not any(one is viewer.layers[0] for one in gc.get_objects()), "a later layer thaws nothing"
    viewer.layers.clear()
    gc.collect()
    assert pixels() is None
