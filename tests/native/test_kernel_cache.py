"""The folder of compiled kernels, through fresh processes that run a one-line kernel."""

import os
import shutil
import subprocess
import sys
import tempfile

import pytest
from support.samples import KERNEL

from kt_coder.native import cache, target

pytestmark = pytest.mark.skipif(os.name != "posix", reason="relies on POSIX permissions")

RUN = "import tiny; print(tiny.add(40))"
KEY = ("kernel", "llvm 1", "cpu")


def start(folder, prelude="", **environment):
    places = {"KT_CODER_CACHE": str(folder / "cache"), "TMPDIR": str(folder / "temporary")}
    return subprocess.Popen(
        [sys.executable, "-B", "-c", f"{prelude}\n{RUN}"],
        cwd=folder,
        env=os.environ | places | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def result(process):
    output, messages = process.communicate()
    assert messages == ""
    return int(output.split()[-1])


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "tiny.py").write_text(KERNEL.format(2))
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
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


NO_COMPILER = "import sys; sys.executable = ''"
NO_HOME = "import os, pwd; del os.environ['HOME']; pwd.getpwuid = {}.__getitem__"


@pytest.mark.parametrize("cause", ["group or others can write", "Not a directory", "no home"])
def test_a_folder_that_will_not_do_is_named_once_and_a_private_one_is_used(project, cause):
    prelude, environment = "", {"KT_CODER_CACHE": "", "XDG_CACHE_HOME": "", "HOME": "/"}
    if cause == "no home":
        prelude = NO_HOME
    elif cause == "Not a directory":  # a home that not even root can write
        environment["HOME"] = str(project / "tiny.py")
    else:
        environment = {}
        (project / "cache").mkdir()
        (project / "cache").chmod(0o775)
    output, messages = start(project, prelude, **environment).communicate()
    (private,) = (project / "temporary").iterdir()
    (line,) = messages.splitlines()
    assert output == "42\n" and cause in line and str(private) in line
    assert private.stat().st_mode & 0o777 == 0o700
    assert result(start(project, f"{prelude}\n{NO_COMPILER}", **environment)) == 42


@pytest.mark.parametrize("is_link", [False, True])
def test_a_private_folder_that_someone_prepared_is_not_used(project, is_link):
    private, bait = project / "temporary" / f"kt-coder-{os.geteuid()}", project / "bait"
    bait.mkdir(0o700)
    if is_link:
        private.symlink_to(bait)
    else:
        bait = bait.rename(private)
        bait.chmod(0o777)
    output, messages = start(project, KT_CODER_CACHE=str(project / "tiny.py")).communicate()
    assert output == "42\n" and "each run compiles afresh" in messages
    assert list(bait.iterdir()) == []


def test_a_start_up_script_that_prints(project):
    script = "import atexit; print('hello', flush=True); print('more', end=' ')\n"
    script += "import sys; '-P' in sys.orig_argv and atexit.register(print, 'goodbye')"
    (project / "sitecustomize.py").write_text(script)
    assert result(start(project, PYTHONPATH=str(project))) == 42


@pytest.mark.parametrize("executable", ["", None, "/no/such/python", shutil.which("true")])
def test_no_python_to_compile_with(project, executable):
    messages = start(project, f"import sys; sys.executable = {executable!r}").communicate()[1]
    assert messages.splitlines()[-1].startswith("kt_coder.errors.KTError: ")


def test_two_architectures_have_their_own_entries_for_a_generic_cpu(monkeypatch):
    monkeypatch.setattr(target, "named_cpu", lambda: "generic")
    ours = target.identity.__wrapped__()
    monkeypatch.setattr(os, "uname", lambda: os.uname_result(["riscv64"] * 5))
    monkeypatch.setattr(target.llvm, "get_process_triple", lambda: "riscv64-unknown-linux-gnu")
    assert target.identity.__wrapped__() != ours


def test_a_cpu_is_told_by_its_flags_or_else_by_llvm(tmp_path, monkeypatch):
    def identity(listing):
        (tmp_path / "cpus").write_text(listing)
        return target.identity.__wrapped__()

    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr(target, "named_cpu", lambda: "")
    monkeypatch.setattr(target, "_CPU_LIST", tmp_path / "cpus")
    x86 = "vendor_id\t: AMD\ncpu family\t: 25\nmodel\t\t: 1\ncpu MHz\t: {}\nflags\t: {}\n\n".format
    assert identity(x86(2000, "avx2")) == identity(x86(3000, "avx2")) != identity(x86(2000, "sse"))
    assert identity("Features\t: fp asimd\n")[1:] == target.target_cpu()


CLEARS = """
from kt_coder.native.kernel import kernel
from kt_coder.native.memory import U8s

@kernel
def clear(data: U8s, size: int) -> float:
    for index in range(size):  # LLVM calls memset for this
        data[index] = 0
    return size * 0.3
"""
CLEARING = """
import sys, clears
assert clears.clear(data := bytearray(b"abc" * 100), 299) == 299 * 0.3
assert data == bytes(299) + b"c"
"""


def test_one_child_serves_two_kernels_and_each_depends_on_its_own_sources(project):
    (project / "clears.py").write_text(CLEARS)
    starts = "import sys; starts = []; sys.addaudithook(lambda e, _: starts.append(e))"
    once = "import tiny; tiny.add(1); assert starts.count('subprocess.Popen') == 1"
    assert result(start(project, f"{starts}{CLEARING}{once}")) == 42

    is_mapped = sys.platform == "linux" and os.uname().machine == "x86_64"
    needs_llvm = f"assert ('llvmlite.binding' in sys.modules) != {is_mapped}"
    assert result(start(project, f"{NO_COMPILER}{CLEARING}{needs_llvm}")) == 42
    (project / "clears.py").write_text("")
    assert result(start(project, NO_COMPILER)) == 42


def test_llvm_links_what_the_compiler_cannot_and_a_lost_child_is_replaced(project):
    (project / "clears.py").write_text(CLEARS)
    script = "from kt_coder.native import elf; elf.linked = lambda code: None"
    (project / "sitecustomize.py").write_text(script)
    lose = "from kt_coder.native import children; children._idle[0].kill()"
    process = start(project, CLEARING + lose, PYTHONPATH=str(project))
    assert result(process) == 42
    assert not any(b"image\0" in entry.read_bytes() for entry in (project / "cache").iterdir())


def test_a_lazy_name_in_a_kernel_fails_and_is_not_cached(project):
    """Its module might not have been imported, and so would be missing from the digest."""
    (project / "constants.py").write_text("STEP = 2")
    (project / "tiny.py").write_text("lazy from constants import STEP" + KERNEL.format("STEP"))
    assert "could not compile" in start(project).communicate()[1]
    assert not (project / "cache").exists()


def sources_of(path):
    return {str(path): cache.source_hash(str(path))}


@pytest.fixture
def entry(project, monkeypatch):
    monkeypatch.setenv("KT_CODER_CACHE", str(project / "cache"))
    cache.write(KEY, sources_of(project / "tiny.py"), b"object code")
    assert cache.read(KEY) == (str(project / "cache"), b"object code")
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
        shutil.copy(entry, cache._path(entry.parent, key))
        assert cache.read(key) is None


@pytest.mark.parametrize("mode", [0o770, 0o707, 0o1777])
def test_a_folder_that_others_can_write_is_neither_read_nor_written(entry, mode):
    entry.parent.chmod(mode)
    assert cache.read(KEY) is None
    cache.write(("another",), sources_of(__file__), b"object code")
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
