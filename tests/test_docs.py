"""The examples of the docstrings and of the manual do what they say."""

import doctest
import inspect
import re
import runpy
import shutil
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from matplotlib import pyplot

import napari_gsth as gsth
from napari_gsth.dynamics.covariates.view import Covariates
from napari_gsth.report.plot import Plots
from napari_gsth.simulation.gratings import simulate_gratings
from napari_gsth.simulation.movies import simulate_movie

ROOT = Path(__file__).parents[1]
PUBLIC = {name: getattr(gsth, name) for name in gsth.__all__}
PUBLIC |= {"Plots": Plots} | {
    f"plot.{name}": one for name, one in inspect.getmembers(Plots) if name[0] != "_"
}
PUBLIC |= {"Covariates": Covariates} | {
    f"covariates.{name}": getattr(Covariates, name)
    for name in ("table", "tuning", "tuning_curves", "trial_averages", "confusion")
}
HAS_TORCH = find_spec("torch") is not None
if HAS_TORCH:
    from napari_gsth import learn

    PUBLIC |= {f"learn.{name}": getattr(learn, name) for name in learn.__all__}
# A block that needs a cluster, or the reader's own files, follows the line <!-- not run: the reason -->.
EXAMPLE = re.compile(r"(?<!-->\n)^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = {
    page.relative_to(ROOT).as_posix(): examples
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    if (examples := EXAMPLE.findall(page.read_text(encoding="utf-8")))
}


@pytest.fixture(scope="module")
def result():
    return gsth.analyze(simulate_movie("waves").data, frame_rate=4)


@pytest.fixture(scope="module")
def gratings():
    sample = simulate_gratings(cells=60)
    logs = [sample.trials, sample.running]
    return gsth.analyze(sample.traces, positions=sample.positions, frame_rate=4, covariates=logs)


@pytest.fixture
def beside_the_samples(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "sample_data", tmp_path / "sample_data")
    monkeypatch.chdir(tmp_path)
    yield
    pyplot.close("all")


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_can_be_used_from_its_docstring(name, result, gratings, beside_the_samples):
    if name == "learn_cells" and not HAS_TORCH:
        pytest.skip("needs the extra learn")
    thing = PUBLIC[name]
    text = inspect.cleandoc(thing.__doc__ or "")
    sections = dict(re.findall(r"^(\w+)\n-+\n(.*?)(?=^\w+\n-+\n|\Z)", text, re.DOTALL | re.MULTILINE))
    if not inspect.isclass(thing):
        signature = inspect.signature(thing)
        listed = re.findall(r"^\S[^:\n]*", sections.get("Parameters", ""), re.MULTILINE)
        assert set(re.findall(r"\w+", " ".join(listed))) == signature.parameters.keys() - {"self"}
        assert signature.return_annotation in (None, "None") or sections.keys() & {"Returns", "Yields"}
    ready = PUBLIC | {"np": np, "gsth": gsth, "result": result, "gratings": gratings}
    examples = doctest.DocTestParser().get_doctest(sections.get("Examples", ""), ready, name, None, None)
    outcome = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE).run(examples)
    assert outcome.attempted and not outcome.failed


@pytest.mark.parametrize("page", PAGES)
def test_the_python_examples_of_a_page_run_in_order(page, beside_the_samples):
    if page == "docs/learning.md" and not HAS_TORCH:
        pytest.skip("needs the extra learn")
    exec(compile("\n".join(PAGES[page]), page, "exec"), {})


def test_the_settings_page_is_that_of_the_model():
    script = runpy.run_path(str(ROOT / "scripts/settings_page.py"))
    assert script["page"]() == script["PAGE"].read_text(encoding="utf-8")
