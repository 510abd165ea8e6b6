"""`-D`, `--dict` and `--patch-from`."""

import hashlib
import json
import os
from pathlib import Path

import pytest
from support.commands import fails, listing, posix_only, run, succeeds
from support.samples import prose
from support.streams import flip
from support.versions import edited

import kt_coder

OLD = prose(100_000)
NEW = edited(OLD, 5)
NAME = hashlib.sha256(OLD).hexdigest()[:8]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("old").write_bytes(OLD)
    Path("new").write_bytes(NEW)


def test_every_command_takes_it():
    succeeds("ktc", "compress", "--patch-from", "old", "--rm", "new")
    assert Path("new.ktc").read_bytes() == kt_coder.compress(NEW, dictionary=OLD)
    succeeds("ktc", "verify", "--dict=old", "new.ktc")
    assert succeeds("ktzip", "-dcDold", "new.ktc") == NEW
    assert NAME in succeeds("ktzip", "-l", "new.ktc").decode()
    (shown,) = json.loads(succeeds("ktc", "info", "-v", "--format=json", "new.ktc"))["files"]
    assert shown["dictionaries"] == [NAME] and shown["segments"][0]["kind"] == "patch"


def test_a_missing_or_wrong_one_is_named_and_nothing_is_written():
    Path("x.ktc").write_bytes(kt_coder.compress(NEW, dictionary=OLD))
    for command in ["-d", "--rm"], ["-d", "--recover"], ["-t"]:
        message = fails("ktzip", *command, "x.ktc")
        assert "missing dictionary" in message and NAME in message and "-D" in message
    assert "wrong dictionary" in fails("ktc", "decompress", "-D", "new", "x.ktc")
    assert "wrong dictionary" in fails("ktc", "info", "-D", "new", "x.ktc")
    assert listing() == ["new", "old", "x.ktc"]


def test_recovery():
    blob = kt_coder.compress(NEW, dictionary=OLD, block_size=70_000)
    Path("x.ktc").write_bytes(flip(blob, len(blob) - 1))
    result = run("ktc", "decompress", "--recover", "-D", "old", "-c", "x.ktc")
    assert (result.returncode, result.stdout) == (1, NEW[:70_000].ljust(len(NEW), b"\0"))


def test_the_dictionary_is_never_replaced_or_removed():
    Path("old.ktc").write_bytes(kt_coder.compress(NEW, dictionary=OLD))
    assert "is the dictionary" in fails("ktzip", "-df", "-D", "old", "old.ktc")
    assert "is the dictionary" in fails("ktzip", "-f", "-D", "old", "-o", "./old", "new")
    with open("old", "ab") as sink:
        assert "is the dictionary" in fails("ktzip", "-c", "-D", "old", "new", stdout=sink)
    assert "is the dictionary" in fails("ktzip", "-f", "-D", "old", "--rm", "old", "new")
    assert listing() == ["new.ktc", "old", "old.ktc"] and Path("old").read_bytes() == OLD


@posix_only
def test_a_bad_dictionary_is_refused_at_once():
    os.truncate("old", (2 << 30) + 1)
    assert "at most 2 GiB" in fails("ktzip", "-D", "old", "new")
    assert "gone: No such file" in fails("ktzip", "-D", "gone", "new")
    assert "name of a file" in fails("ktzip", "-D", "-", "new")
    assert listing() == ["new", "old"]
