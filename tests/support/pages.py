"""The project's folders, and the code in its pages."""

import re
import textwrap
from pathlib import Path
from types import SimpleNamespace

TESTS = Path(__file__).parents[1]
ROOT = TESTS.parent
PYTHON_BLOCK = re.compile(r"^( *)```python\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)


def script_of(page):
    """The page's examples, each on the lines that it has in the page."""
    text = page.read_text(encoding="utf-8")
    script = ""
    for block in PYTHON_BLOCK.finditer(text):
        script += "\n" * (text.count("\n", 0, block.start(2)) - script.count("\n"))
        script += textwrap.dedent(block[2])
    return script


def documented(page, start, **names):
    """The names that the page's code block beginning with `start` defines."""
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    exec(re.search(rf"```py\w*\n({start}.*?)```", text, re.DOTALL)[1], names)
    return names


RangeReader = documented("format/coder.md", "class RangeReader")["RangeReader"]


_OF_MIX = "mixer", "presets", "transforms", "numbers", "sorting", "segments", "dictionaries"


def format_reader(*pages):
    """The names that those pages define; by default, the specification of `mix`."""
    pages = pages or (*_OF_MIX, "format-1")
    text = "".join((ROOT / f"docs/format/{name}.md").read_text(encoding="utf-8") for name in pages)
    names = {"RangeReader": RangeReader}
    exec("".join(re.findall(r"```py\n(.*?)```", text, re.DOTALL)), names)
    return SimpleNamespace(**names)
