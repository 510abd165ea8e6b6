"""`ktc compile`, and loading what it compiles."""

import os
import subprocess
import sys

import pytest
from support.commands import fails, posix_only, succeeds
from support.pages import TESTS
from support.samples import every_model

from kt_coder.native import cache

# Compiles for a model, then asks for no other kernel on data of every kind.
COVERS = """
import sys, kt_coder
from kt_coder.native import loader
from kt_coder_cli.compile import compile
from support.containers import containers
from support.samples import BLOCK_KINDS, noise

compile(["-m", sys.argv[1]], standalone_mode=False)
compiled = set(loader.loaded())
inputs = [kind.make(140_000) for kind in BLOCK_KINDS.values()] + [*containers(9000).values()]
for data in [*inputs, noise(9000), bytes(9000), b"ab" * 20, b"a", b""]:
    assert kt_coder.decompress(kt_coder.compress(data, model=sys.argv[1])) == data
assert set(loader.loaded()) == compiled, set(loader.loaded()) - compiled
"""

LOADS_ALL = """
import numpy
large = numpy.zeros(8 << 30, "u1")

import kt_coder
kt_coder.compress(b"to be or not to be " * 3000)  # in this order, RuntimeDyld mostly aborts

from kt_coder_cli.compile import every_kernel
assert all(kernel.machine_code for kernel in every_kernel())
"""


def run_python(*arguments):
    command = [sys.executable, "-c", *arguments]
    result = subprocess.run(command, cwd=TESTS, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("model", every_model())
def test_a_compiled_model_needs_nothing_more(model):
    run_python(COVERS, model)


def test_every_kernel_loads_beside_a_large_array():
    folder = succeeds("ktc", "compile", "--all", cwd=TESTS, timeout=900)
    assert folder.decode().strip() == cache._usual_folder()
    for _ in range(5):  # where things are mapped differs from run to run
        run_python(LOADS_ALL)


@posix_only
def test_the_cache_is_filled_for_every_user_and_needs_no_compiler(tmp_path):
    folder = tmp_path / "cache"
    options = {"env": os.environ | {"KT_CODER_CACHE": str(folder)}, "umask": 0o002}
    no_compiler = {"prelude": "import sys; sys.executable = ''", **options}
    (line,) = fails("ktzip", "-m", "kt", input=b"a", **no_compiler).splitlines()
    assert "sys.executable" in line
    assert succeeds("ktc", "compile", "-m", "kt", **options) == f"{folder}\n".encode()
    assert {path.stat().st_mode & 0o777 for path in [folder, *folder.iterdir()]} == {0o755, 0o644}
    blob = succeeds("ktzip", "-m", "kt", input=b"a", **no_compiler)
    assert succeeds("ktzip", "-d", input=blob, **no_compiler) == b"a"


@posix_only
def test_it_fails_if_nothing_can_be_kept(tmp_path):
    for path in tmp_path / "file", tmp_path / f"kt-coder-{os.geteuid()}":
        path.touch()
    environment = os.environ | {"KT_CODER_CACHE": str(tmp_path / "file"), "TMPDIR": str(tmp_path)}
    assert "could not be kept" in fails("ktc", "compile", "-m", "kt", env=environment)


def test_a_bad_level_or_model():
    assert "there is no -19" in fails("ktc", "compile", "-19")
    assert "unknown model" in fails("ktc", "compile", "-m", "gzip")
