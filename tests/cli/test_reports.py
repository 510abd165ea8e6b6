"""Plots, pages and generated data are written as safely as compressed files."""

import os
from pathlib import Path

import pytest
from support.commands import fails, listing, posix_only, run, succeeds

WRITERS = [
    ("redundancy", "data/in.svg", "-m", "kt", "--html"),
    ("redundancy", "data/in.svg", "-m", "kt", "--plot"),
    ("identify", "data/in.svg", "--symbols", "bits", "--plot"),
    ("regret", "--length", "4", "--plot"),
    ("corpus", "generate", "die", "-o"),
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.mkdir("data")
    Path("data/in.svg").write_bytes(b"input")


@pytest.mark.parametrize("command", WRITERS, ids=" ".join)
def test_a_file_is_replaced_only_with_force(command):
    Path("out.svg").write_bytes(b"old")
    assert "already exists; -f" in fails("ktc", *command, "out.svg")
    assert Path("out.svg").read_bytes() == b"old"
    assert run("ktc", *command, "out.svg", "-f").returncode == 0
    assert Path("out.svg").stat().st_size > 1000


@posix_only
@pytest.mark.parametrize("command", WRITERS[-2:], ids=" ".join)
def test_a_full_disk_leaves_the_old_file(command):
    Path("out.svg").write_bytes(b"old")
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))"
    assert "File too large" in fails("ktc", *command, "out.svg", "-f", prelude=full)
    assert (listing(), Path("out.svg").read_bytes()) == (["data", "out.svg"], b"old")


@pytest.mark.parametrize("command", ["redundancy data", "redundancy -", "identify data/in.svg"])
def test_an_input_is_never_replaced(command):
    with open("data/in.svg", "rb") as stdin:
        message = fails("ktc", *command.split(), "-f", "--plot", "data/in.svg", stdin=stdin)
    assert "is the input" in message


def test_two_reports_need_two_names():
    assert "same file" in fails("ktc", *WRITERS[0], "r.svg", "--plot", "./r.svg")


@posix_only
def test_a_closed_pipe_does_not_cost_the_report():
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as closed:
        assert run("ktc", *WRITERS[1], "out.svg", stdout=closed).stderr == b""
    assert "out.svg" in listing()


@pytest.mark.parametrize("command", ["redundancy", "identify"])
def test_bad_input_is_named_in_one_line(command):
    Path("cells").write_text("0,l")
    assert fails("ktc", command, "cells", "--symbols", "digits") == (
        "ktc: cells: line 1, column 3: expected 0 or 1, found 'l'\n"
    )
    closed = fails("ktc", command, "-", prelude="import sys; sys.stdin = None")
    assert closed == "ktc: standard input is closed\n"


@pytest.mark.parametrize("group", [(), ("corpus",)])
def test_help_has_examples_and_whole_summaries(group):
    text = succeeds("ktc", *group, "--help").decode()
    assert "Examples:" in text and "..." not in text.partition("Commands:")[2]
