"""The folder of compiled kernels, through fresh processes that run a one-line kernel."""

import os
import shutil
import subprocess
import sys

import pytest

from kt_coder.native import cache

pytestmark = pytest.mark.skipif(os.name != "posix", reason="relies on POSIX permissions")

KERNEL = """
from kt_coder.native.kernel import kernel

@kernel
def add(value: int) -> int:
    return value + {}
"""
RUN = "import tiny; print(tiny.add(40))"
KEY = ("kernel", "llvm 1", "cpu")


def start(folder, **environment):
    environment = os.environ | {"KT_CODER_CACHE": str(folder / "cache")} | environment
    command = [sys.executable, "-B", "-c", RUN]
    return subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE)


def result(process):
    return int(process.communicate()[0])


@pytest.fixture
def project(tmp_path):
    (tmp_path / "tiny.py").write_text(KERNEL.format(2))
    return tmp_path


def test_eight_first_runs_at_once_then_a_hit_damage_and_an_upgrade(project):
    assert [result(process) for process in [start(project) for _ in range(8)]] == [42] * 8
    (entry,) = (project / "cache").iterdir()

    written = entry.stat().st_mtime_ns
    assert result(start(project)) == 42
    assert entry.stat().st_mtime_ns == written

    intact = entry.read_bytes()
    entry.write_bytes(intact[:-200] + bytes(200))
    assert result(start(project)) == 42
    assert entry.read_bytes()[-200:] == intact[-200:] != bytes(200)

    (project / "tiny.py").write_text(KERNEL.format(3))
    assert result(start(project)) == 43


def test_a_home_that_cannot_be_written(project):
    home = project / "tiny.py" / "home"  # not even root can create this
    assert result(start(project, KT_CODER_CACHE="", HOME=str(home), XDG_CACHE_HOME="")) == 42


@pytest.fixture
def entry(project, monkeypatch):
    monkeypatch.setenv("KT_CODER_CACHE", str(project / "cache"))
    cache.write(KEY, [str(project / "tiny.py")], b"object code")
    assert cache.read(KEY) == b"object code"
    (path,) = (project / "cache").iterdir()
    return path


def test_any_cut_or_changed_byte_is_a_miss(entry):
    intact = entry.read_bytes()
    for index in range(len(intact)):
        changed = intact[:index] + bytes([intact[index] ^ 1]) + intact[index + 1 :]
        for damaged in (intact[:index], changed):
            entry.write_bytes(damaged)
            assert cache.read(KEY) is None


def test_an_entry_serves_only_its_own_compiler_and_cpu(entry):
    for key in (("kernel", "llvm 2", "cpu"), ("kernel", "llvm 1", "other cpu")):
        shutil.copy(entry, cache._path(key))
        assert cache.read(key) is None


@pytest.mark.parametrize("mode", [0o770, 0o707, 0o1777])
def test_a_folder_that_others_can_write_is_neither_read_nor_written(entry, mode):
    entry.parent.chmod(mode)
    assert cache.read(KEY) is None
    cache.write(("another",), [__file__], b"object code")
    assert list(entry.parent.iterdir()) == [entry]


def test_an_entry_that_others_can_write_is_not_read(entry):
    entry.chmod(0o666)
    assert cache.read(KEY) is None


def test_another_users_folder_is_not_read(entry, monkeypatch):
    if os.geteuid() == 0:
        os.chown(entry.parent, 12345, -1)
    else:
        monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    assert cache.read(KEY) is None
