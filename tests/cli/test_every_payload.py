"""Seeking and recovery, which other tests try on simple models, on each payload of `mix`."""

import io

import pytest
from support.commands import run
from support.streams import flip, record_decoding

import kt_coder


def test_seeking_decodes_only_the_block_that_is_read(varied, monkeypatch):
    decoded = record_decoding(monkeypatch)
    starts = [block.header.offset for block in reversed(varied.blocks)]
    with kt_coder.open(io.BytesIO(varied.blob), dictionary=varied.dictionary) as file:
        for start in starts:
            file.seek(start + 9)
            assert file.read(20) == varied.data[start + 9 : start + 29]
    assert decoded == starts


@pytest.mark.parametrize("first", [0, 1])
def test_recovery_keeps_every_other_block(varied, first):
    damaged, expected = varied.blob, list(varied.parts)
    for index in range(first, len(expected), 2):
        damaged = flip(damaged, varied.blocks[index].end - 1)
        expected[index] = bytes(len(expected[index]))
    result = run("ktc", "decompress", "--recover", *varied.dictionary_flags, input=damaged)
    assert (result.returncode, result.stdout) == (1, b"".join(expected))
    assert result.stderr.count(b"filled with zeros") == len(expected[first::2])
