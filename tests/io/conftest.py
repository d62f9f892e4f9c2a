import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest


@pytest.fixture
def pixels():
    """Makes arrays in which every plane differs, with uint16 values up to the top of their range."""

    def make(*shape):
        return np.random.default_rng(0).integers(0, 2**16, shape, np.uint16)

    return make


@pytest.fixture
def cut():
    def shorten(path, share):
        stored = path.read_bytes()
        path.write_bytes(stored[: int(len(stored) * share)])

    return shorten


@pytest.fixture(scope="session")
def writers():
    return SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("vendor_files.py"))))
