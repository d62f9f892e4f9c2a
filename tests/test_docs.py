import re
import runpy
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_python_examples_run(tmp_path, monkeypatch):
    examples = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(encoding="utf-8"), re.DOTALL
    )
    monkeypatch.chdir(tmp_path)
    exec("\n".join(examples), {})
    assert (tmp_path / "waves-result/report.html").is_file()


def test_the_settings_page_is_that_of_the_model():
    script = runpy.run_path(str(ROOT / "scripts/settings_page.py"))
    assert script["page"]() == script["PAGE"].read_text(encoding="utf-8")
