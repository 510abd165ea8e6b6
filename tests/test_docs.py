"""Run the ```python blocks of every page: in order, in one namespace and an empty folder."""

import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PYTHON_BLOCK = re.compile(r"^( *)```python\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)


def script_of(page):
    """The page's examples, each on the lines that it has in the page."""
    text = page.read_text(encoding="utf-8")
    script = ""
    for block in PYTHON_BLOCK.finditer(text):
        script += "\n" * (text.count("\n", 0, block.start(2)) - script.count("\n"))
        script += textwrap.dedent(block[2])
    return script


def run_examples(page, folder):
    # A process of its own, so that an example may start workers or register a codec.
    script = folder / f"{page.stem}_md.py"
    script.write_text(script_of(page), encoding="utf-8")
    (folder / "empty").mkdir()
    return subprocess.run([sys.executable, script], cwd=folder / "empty", capture_output=True)


PAGES = [
    page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))] if script_of(page)
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_examples_run(page, tmp_path):
    result = run_examples(page, tmp_path)
    assert result.returncode == 0, result.stderr.decode(errors="replace")


def test_a_broken_example_fails_at_its_line(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("```python\nx = 0\n```\n```py\nskipped\n```\n  ```python\n  1 / x\n  ```\n")
    result = run_examples(page, tmp_path)
    assert result.returncode == 1
    assert b"line 8" in result.stderr and b"ZeroDivisionError" in result.stderr
