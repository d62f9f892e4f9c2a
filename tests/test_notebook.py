"""What a notebook shows, seen through an IPython shell with the inline backend."""

import os
import subprocess
import sys

CELLS = """
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output

shell = InteractiveShell.instance()
shell.enable_gui = lambda gui=None: None  # a kernel has this, and a bare shell does not
for cell in (
    "import numpy as np, napari_gsth as gsth; from IPython.display import display;"
    "settings = {'trajectory': {'method': 'pca'}, 'toolbox': {'states': {'enabled': True}}};"
    "result = gsth.analyze(np.random.default_rng(0).normal(size=(30, 8)), settings)",
    "display(gsth.toolbox_figures(result)['Dwell times and transitions'])",
    "result.plot.raster(); result.plot.trajectory();",
    "pass",
):
    with capture_output() as shown:
        shell.run_cell(cell).raise_error()
    print(sum("image/png" in output.data for output in shown.outputs))
"""


def test_each_figure_appears_once_beneath_its_cell(tmp_path):
    inline = {"MPLBACKEND": "module://matplotlib_inline.backend_inline", "IPYTHONDIR": str(tmp_path)}
    pictures = subprocess.check_output([sys.executable, "-c", CELLS], env=os.environ | inline, text=True)
    assert pictures.split() == ["0", "1", "2", "0"]
