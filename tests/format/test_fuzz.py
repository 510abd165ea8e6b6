"""A quick slice of fuzz.py, and proof that its fences would catch a stray kernel."""

import os
import subprocess
import sys

import pytest
from support.commands import posix_only
from support.pages import TESTS

pytestmark = posix_only

PEEK = """
from kt_coder.native.kernel import kernel
from kt_coder.native.memory import U8s

@kernel
def peek(data: U8s, index: int) -> int:
    return data[index]
"""


def test_a_seeded_slice():
    line = [sys.executable, TESTS / "fuzz.py", "--cases", "3000"]
    result = subprocess.run(line, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout[-100:] + result.stderr
    assert "forged_payload: restored" in result.stdout


@pytest.mark.parametrize(
    ("buffer", "index", "caught"),
    [
        ("b'abc'", 2, False),
        ("b'abc'", 3, True),
        ("bytearray(9)", -1, True),
        ("zeros(64)", 64, True),
    ],
)
def test_the_fences_catch_a_read_one_byte_out(tmp_path_factory, buffer, index, caught):
    folder = tmp_path_factory.getbasetemp() / "fences"
    folder.mkdir(exist_ok=True)
    (folder / "stray.py").write_text(PEEK)
    code = (
        f"from support import fences; fences.Fences().against_end = {index >= 0}\n"
        f"from kt_coder.native.memory import zeros; import stray; stray.peek({buffer}, {index})"
    )
    environment = os.environ | {"PYTHONPATH": str(TESTS), "KT_CODER_CACHE": str(folder / "cache")}
    status = subprocess.run([sys.executable, "-c", code], cwd=folder, env=environment).returncode
    assert status < 0 if caught else status == 0
