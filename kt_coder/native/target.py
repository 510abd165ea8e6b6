"""The machine that kernels are compiled for."""

import contextlib
import functools
import os
import sys

lazy import llvmlite.binding as llvm

# LLVM's older linker aborts the process if it maps code and constants over 2 GiB apart, as it may
# beside a large array. JITLink keeps them together, but llvmlite lacks it on Windows. There the
# code holds full 64-bit addresses instead.
USES_JITLINK = os.name != "nt"
ENTRY_SYMBOL = "kt_coder_entry"

_CPU_LIST = "/proc/cpuinfo"
_CPU_FIELDS = "vendor_id", "cpu family", "model", "flags"  # x86 has all four


@functools.cache
def named_cpu() -> str:
    return os.environ.get("KT_CODER_CPU", "")


@functools.cache
def target_cpu() -> tuple[str, str]:
    """The CPU name and features to compile for: the host's, unless KT_CODER_CPU names one."""
    if named := named_cpu():
        return named, "+avx2" if named in ("x86-64-v3", "x86-64-v4") else ""
    return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


@functools.cache
def identity() -> tuple[str, ...]:
    """Differs between any two targets. Loading LLVM to ask takes longer than a small file does."""
    if sys.platform == "linux" and (cpu := [named_cpu()] if named_cpu() else _listed_cpu()):
        return sys.platform, os.uname().machine, *cpu
    return llvm.get_process_triple(), *target_cpu()


def _listed_cpu() -> list[str]:
    """What Linux says of the first CPU, or nothing if that is not enough to tell it by."""
    found = {}
    with contextlib.suppress(OSError, KeyError), open(_CPU_LIST, "rb", buffering=4096) as listing:
        while line := listing.readline().strip():
            name, _, value = os.fsdecode(line).partition(":")
            found[name.strip()] = value.strip()
        return [found[name] for name in _CPU_FIELDS]
    return []
