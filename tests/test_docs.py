"""Follow every page's links, and run its ```python blocks in one namespace and an empty folder."""

import re
import subprocess
import sys

import pytest
from support.pages import ROOT, script_of

FENCED_BLOCK = re.compile(r"^ *```.*?^ *```$", re.MULTILINE | re.DOTALL)


def run_examples(page, folder):
    # A process of its own, so that an example may start workers or register a codec.
    script = folder / f"{page.stem}_md.py"
    script.write_text(script_of(page), encoding="utf-8")
    (folder / "empty").mkdir()
    return subprocess.run([sys.executable, script], cwd=folder / "empty", capture_output=True)


def prose_of(page):
    return FENCED_BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors_in(page):
    """The names that GitHub gives to the page's headings."""
    headings = re.findall(r"^#+ (.*)$", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)", re.sub(r"`[^`]*`", "", prose_of(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_in(target)):
            yield link


def page_name(page):
    return page.relative_to(ROOT).as_posix()


PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("corpora/*.md")])


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_relative_links_resolve(page):
    assert list(broken_links(page)) == []


def test_a_link_to_a_missing_file_or_heading_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# A `b`\n[1](#a-b) [2](page.md#c) [3](gone.md) [4](https://x) `f[5](y)`\n")
    assert list(broken_links(page)) == ["page.md#c", "gone.md"]


@pytest.mark.parametrize("page", [page for page in PAGES if script_of(page)], ids=page_name)
def test_examples_run(page, tmp_path):
    result = run_examples(page, tmp_path)
    assert result.returncode == 0, result.stderr.decode(errors="replace")


def test_a_broken_example_fails_at_its_line(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("```python\nx = 0\n```\n```py\nskipped\n```\n  ```python\n  1 / x\n  ```\n")
    result = run_examples(page, tmp_path)
    assert result.returncode == 1
    assert b"line 8" in result.stderr and b"ZeroDivisionError" in result.stderr
