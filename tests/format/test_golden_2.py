"""Files of format version 2 must decode for ever, on every CPU."""

import json

import numpy as np
import pytest
from support import format_2_files as files
from support import format_2_long_cases as long_cases
from support.long_cases import digest
from support.streams import layout

import kt_coder
from kt_coder.models import registry
from kt_coder.models.mix import features
from kt_coder.models.mix.presets import Kind
from kt_coder.models.numbers.layout import DTYPES, Method
from kt_coder.segments.payload import read_head
from kt_coder.transforms.registry import TRANSFORMS

CONTENTS = json.loads(files.DIGESTS.read_bytes())
HASHES = json.loads(long_cases.HASHES.read_bytes())
CHANGED = "format 2 has changed; old files would be lost"


@pytest.mark.parametrize("name", CONTENTS)
def test_files_decode(name):
    assert digest(files.restored(files.FOLDER / name)) == CONTENTS[name]


@pytest.mark.parametrize("name", long_cases.FILES)
def test_long_streams(name):
    data, stream = long_cases.FILES[name]()
    assert digest(stream) == HASHES[name], CHANGED
    assert digest(kt_coder.decompress(stream)) == digest(data)


def test_a_long_encoder_stream():
    stream = long_cases.encoder_stream(calls := long_cases.encoder_calls())
    assert digest(stream) == HASHES["encoder"], CHANGED
    decoder = kt_coder.Decoder(stream)
    for symbols, make in calls:
        decode = decoder.decode_with if long_cases.is_model(source := make()) else decoder.decode
        assert np.array_equal(decode(source, len(symbols)), symbols)


def test_the_files_use_all_that_a_header_or_a_plan_can_name():
    """So that a new model, transform or feature cannot be released without one."""
    names, recipes = set(), []
    for path in *files.FOLDER.glob("*.ktc"), *files.FOLDER.parent.glob("model-*.ktc"):
        for block in layout(blob := path.read_bytes()):
            names.add((model := block.header.model).name)
            if path.name.startswith(("plans", "numbers")):
                payload = memoryview(blob)[block.payload_position : block.end]
                recipes += read_head(payload, block.header.size, model.level, 1 << 40)[0].recipes
    mixers = [each.model.description for each in recipes if each.kind is not None]
    others = {
        name: [e.model for e in recipes if e.model.name == name] for name in ("numbers", "sorted")
    }
    assert names >= set(registry.MODELS)
    assert {step.name for each in recipes for step in each.steps} == set(TRANSFORMS)
    assert {each.kind for each in recipes} ^ {None, *Kind} == {Kind.SAMPLES}
    used = {feature for each in mixers for feature in each.features()}
    assert used ^ set(range(features.FEATURE_COUNT)) == {features.ACTIVITY}
    assert {each.effort.method for each in others["numbers"]} == set(Method)
    assert {each.layout.dtype for each in others["numbers"]} == set(DTYPES)
    assert {each.sorting.mixes for each in others["sorted"]} == {False, True}
