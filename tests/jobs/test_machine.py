"""The limits of Linux's control groups, read from folders laid out as the kernel's are."""

import os

import pytest

from kt_coder.jobs import machine


@pytest.fixture
def groups(tmp_path, monkeypatch):
    def lay_out(membership, files):
        for name, content in {"membership": membership, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(content + "\n")

    monkeypatch.setattr(machine, "_MEMBERSHIP", str(tmp_path / "membership"))
    monkeypatch.setattr(machine, "_GROUPS", str(tmp_path))
    monkeypatch.setattr(machine, "_cpu_quotas", machine._cpu_quotas.__wrapped__)
    monkeypatch.setattr(os, "process_cpu_count", lambda: 64)
    return lay_out


@pytest.mark.parametrize(
    ("membership", "files", "cores"),
    [
        ("0::/", {}, 64),
        ("0::/", {"cpu.max": "max 100000"}, 64),
        ("0::/", {"cpu.max": "150000 100000"}, 2),
        ("0::/a/b", {"a/cpu.max": "300000 100000", "a/b/cpu.max": "800000 100000"}, 3),
        ("0::/a", {"other/cpu.max": "1000 100000"}, 64),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 64),
        (
            "4:memory:/x\n3:cpu,cpuacct:/docker/id",
            {"cpu,cpuacct/cpu.cfs_quota_us": "50000", "cpu,cpuacct/cpu.cfs_period_us": "100000"},
            1,
        ),
    ],
)
def test_a_cpu_quota(groups, membership, files, cores):
    groups(membership, files)
    assert machine.available_cores() == cores


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        (
            "0::/slurm/job/step",
            {"slurm/job/memory.max": "1000", "slurm/job/step/memory.max": "max"},
        ),
        ("0::/", {"memory.high": "1000"}),
        ("4:memory:/slurm/job", {"memory/slurm/job/memory.limit_in_bytes": "1000"}),
    ],
)
def test_a_memory_limit_at_any_depth(groups, membership, files):
    assert machine.available_memory() > 1000
    groups(membership, files)
    assert machine.available_memory() <= 1000
