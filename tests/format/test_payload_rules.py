"""Readers written from docs/format/models.md alone must decode what the models write."""

import math
from collections import defaultdict

import pytest
from support.bit_strings import hard_sequences, packed
from support.pages import ROOT, RangeReader, documented, script_of
from support.samples import dna, noise, prose

from kt_coder.models import CTW, KT, NML, XieBarron, registry


def read_bit(reader, p):
    f = int(p * 2**61)
    return reader.bit(4 * f) if 2**14 <= f <= 2**61 - 2**14 else int(p > 0.5)


def read_kt(reader, length):
    a = 0
    for t in range(length):
        yield (bit := read_bit(reader, (a + 0.5) * (1 / (t + 1))))
        a += bit


def read_nml(reader, length):
    mass = documented("format/models.md", "def mass", T=length, **vars(math))["mass"]
    k, stop = 0, length + 1
    while stop - k > 1:
        middle = (k + stop) >> 1
        lower, upper = mass(k, middle), mass(middle, stop)
        k, stop = (
            (middle, stop) if reader.bit(int(upper / (lower + upper) * 2**63)) else (k, middle)
        )
    for t in range(length):
        yield (bit := read_bit(reader, k * (1 / (length - t))))
        k -= bit


def read_xie_barron(reader, length):
    q, epsilon, a = 1 / (4 * length), 0.4 / math.sqrt(length), 0
    low = high = epsilon / (1 - 2 * epsilon)
    for t in range(length):
        kt = (a + 0.5) * (1 / (t + 1))
        yield (bit := read_bit(reader, (kt + low * q + high * (1 - q)) / (1 + low + high)))
        r = (t + 1) / ((a if bit else t - a) + 0.5)
        weights = low * ((q if bit else 1 - q) * r), high * ((1 - q if bit else q) * r)
        low, high = (weight if weight > 2.0**-900 else 0.0 for weight in weights)
        a += bit


def read_ctw(reader, size, depth):
    data, nodes = b"", defaultdict(lambda: {"n": 0, "a": 0, "lean": 0})
    for _ in range(size):
        earlier = 1
        while earlier < 256:
            lengths = range(min(depth, len(data)), -1, -1)
            path = {d: nodes[earlier, data[len(data) - d :]] for d in lengths}
            p, steps = 0.5, []
            for d, node in path.items():
                if node["n"]:
                    own = (node["a"] + 0.5) / (node["n"] + 1)
                    w = 1 if d == depth else 0.5 + node["lean"] / 2**32
                    p = w * own + (1 - w) * p
                    steps.append((node, w, own, p))
            bit = reader.bit(int(p * 2**63))
            for node, w, own, mixed in steps:
                posterior = w * (own - (1 - bit)) / (mixed - (1 - bit))
                node["lean"] = int((posterior - 0.5) * (1 - 1 / (4 * (node["n"] + 2))) * 2**32)
            for node in path.values():
                node["n"] += 1
                node["a"] += bit
            earlier = 2 * earlier + bit
        data += bytes([earlier - 256])
    return data


@pytest.mark.parametrize(
    ("model", "read"), [(KT(), read_kt), (NML(), read_nml), (XieBarron(), read_xie_barron)]
)
def test_models_on_bits(model, read):
    for bits in hard_sequences(3001).values():
        assert list(read(RangeReader(model.encode(*packed(bits)).payload), len(bits))) == bits


@pytest.mark.parametrize("depth", [0, 2, 7])
def test_ctw(depth):
    data = bytes(20) + prose(1200) + noise(100) * 2
    assert (
        read_ctw(RangeReader(CTW(depth).encode(data, len(data)).payload), len(data), depth) == data
    )


@pytest.fixture(scope="module")
def readers():
    names = {}
    exec(script_of(ROOT / "docs/format/models.md"), names)
    return names


PERIODIC = b"abcabd" * 100 + b"".join(b"%cxy%c" % (i % 5, i % 3) for i in range(200))
SAMPLES = [prose(200) + PERIODIC + noise(100), dna(300) + b"ACGTTAGCA" * 150, b"z" * 40, b"zy"]


@pytest.mark.parametrize("data", SAMPLES, ids=len)
@pytest.mark.parametrize(
    ("spec", "read", "options"),
    [
        ("markov-256:order=2", "read_markov", [range(256), 2]),
        ("markov:order=2", "read_markov", [None, 2]),
        ("stubborn:class=kt", "read_stubborn", [range(256), False]),
        ("stubborn", "read_stubborn", [None, True]),
        ("tree", "read_tree", [None, "auto"]),
        ("tree:depth=0", "read_tree", [None, 0]),
        ("tree:depth=5", "read_tree", [None, 5]),
        ("piecewise", "read_piecewise", [None]),
    ],
)
def test_models_on_any_alphabet(readers, spec, read, options, data):
    reader = RangeReader(registry.parse(spec).encode(data, len(data)).payload)
    alphabet = options[0] or readers["read_alphabet"](reader)
    symbols = [0] * len(data)
    if len(alphabet) > 1:
        symbols = readers[read](reader, len(data), len(alphabet), *options[1:])
    assert bytes(alphabet[symbol] for symbol in symbols) == data


def test_stubborn_on_bits(readers):
    bits = [int(byte < 40) for byte in noise(100)] + [0, 0, 1, 1, 1] * 30 + [0, 1] * 75
    payload = registry.parse("stubborn:class=binary").encode(*packed(bits)).payload
    assert readers["read_binary"](RangeReader(payload), len(bits)) == bits
