"""Multi-megabyte streams of release 1 must decode. long_cases.py explains how they are had."""

import json

import numpy as np
import pytest
from support import long_cases as cases
from support.golden_cases import FOLDER

import kt_coder

HASHES = json.loads((FOLDER / "long.json").read_bytes())


def assert_is_release_1s(name, stream):
    assert cases.digest(stream) == HASHES[name], "format 1 has changed; old files would be lost"


@pytest.mark.parametrize("level", cases.LEVELS)
@pytest.mark.parametrize("kind", cases.KINDS)
def test_every_kind_at_every_level(kind, level):
    data = cases.mix_data(kind, level)
    stream = cases.mix_stream(kind, level, data)
    assert_is_release_1s(f"{kind}-{level}", stream)
    assert cases.digest(kt_coder.decompress(stream)) == cases.digest(data)


@pytest.mark.parametrize("name", cases.MODELS)
def test_every_other_model(name):
    stream = cases.model_stream(name, cases.model_data())
    assert_is_release_1s(name, stream)
    assert cases.digest(kt_coder.decompress(stream)) == cases.digest(cases.model_data())


def test_an_encoder_stream():
    calls = cases.encoder_calls()
    stream = cases.encoder_stream(calls)
    assert_is_release_1s("encoder", stream)
    decoder = kt_coder.Decoder(stream)
    for suffix, symbols, parameters in calls:
        decoded = getattr(decoder, f"decode{suffix}")(*parameters, len(symbols))
        assert np.array_equal(decoded, symbols)
