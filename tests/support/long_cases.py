"""Long streams of format 1, which are too large to commit: each is written afresh from a seed.

`golden/long.json` holds the SHA-256 of what release 1 wrote for each. A stream with that hash is
release 1's own, so decoding it guards what small files cannot: large tables, distant matches,
aged weights and state that passes from slice to slice. The plans are stated here, and no planner
is asked. The hashes are never taken again.
"""

import binascii
import functools
import hashlib
import random
from collections import Counter

import numpy as np

import kt_coder
from kt_coder.models import registry
from kt_coder.models.mix.description import Grid
from kt_coder.models.mix.presets import Kind
from support.plans import format_1_payload
from support.samples import BLOCK_KINDS, noise

MIB = 1 << 20
LEVELS = range(1, 10)
KINDS = [
    *("prose", "table", "utf-16", "dna", "tagged"),
    *("x86", "x86-64", "records", "sound", "image"),
]
# Each model as format 1 names it: its number, then its option.
MODELS = {
    "stored": (0,),
    "kt": (2,),
    "nml": (3,),
    **{f"markov-{order}": (4, order) for order in range(9)},
    "stubborn-kt": (5, 0),
    "stubborn-binary": (5, 1),
    "xie-barron": (6,),
    **{f"ctw-{depth}": (7, depth) for depth in range(8)},
}

_SIZES = (32 * MIB, 3 * MIB + 1, 9 * MIB + 255, 17 * MIB - 3, 5 * MIB)  # tables follow the size


@functools.lru_cache(maxsize=1)
def _fresh(kind):
    return BLOCK_KINDS[kind].make(2 * MIB)


def mix_data(kind, level):
    """Fresh data at both ends of a block, with repeats of the start. Zeros fill the rest."""
    fresh, random_part = _fresh(kind), noise(60_000)
    edited = bytearray(fresh[:120_000])
    edited[::997] = noise(len(edited[::997]), 1)
    head = fresh[:MIB] + random_part
    tail = fresh[MIB:] + edited + fresh[200_000:260_000] + random_part
    size = _SIZES[(KINDS.index(kind) + level) % len(_SIZES)]
    return head + bytes(size - len(head) - len(tail)) + tail


def mix_stream(kind, level, data):
    name, *layout = BLOCK_KINDS[kind].plan
    is_fitted = (KINDS.index(kind) + level) % 3
    fit = [lambda rewritten: depths_for(rewritten[:50_000])] if is_fitted else []
    payload = format_1_payload(data, level, Kind[name], Grid(*layout), *fit)
    return _framed((1, level - 1), data, payload)


def depths_for(sample):
    """A complete byte code, with one step for the eight commonest bytes."""
    counts = Counter(sample)
    order = sorted(range(256), key=lambda byte: -counts[byte])
    return tuple(1 + (order.index(byte) >= 8) + (order.index(byte) >= 128) for byte in range(256))


@functools.cache
def model_data():
    return b"".join(BLOCK_KINDS[kind].make(220_000) for kind in KINDS) + bytes(MIB) + noise(9999)


def model_stream(name, data):
    model = registry.from_bytes(iter(MODELS[name]))
    return _framed(MODELS[name], data, model.encode(data, model.symbols_in(len(data))).payload)


def _framed(model, data, payload):
    def number(value):
        return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + number(value >> 7)

    crc = binascii.crc32(payload)
    fields = number(4 * len(data) + 1) + number(len(payload)) + crc.to_bytes(4)[2:]
    fields += binascii.crc32(data, crc).to_bytes(4) + bytes(model)
    body = b"\xb7KT" + bytes([0x40 | len(fields)]) + fields
    return body + binascii.crc_hqx(body, 0xFFFF).to_bytes(2) + payload


def encoder_calls():
    """The suffix of each method of `Encoder`, its symbols and its parameters."""
    rng = random.Random(0)

    def draw(*shape):
        return np.frombuffer(rng.randbytes(np.prod(shape)), np.uint8).reshape(shape).astype(float)

    p_one, mean, std = (draw(4 * MIB) + 0.5) / 256, draw(MIB) - 128, (draw(MIB) + 1) / 8
    return [
        ("_bits", draw(4 * MIB) < 256 * p_one, [p_one]),
        ("", draw(MIB), [draw(256) + 1]),
        ("", draw(MIB // 4) % 7, [draw(MIB // 4, 7) + 1]),
        ("", draw(20_000), [draw(20_000, 300) + 1]),
        ("_gaussian", mean + (draw(MIB) - 128) // 16, [mean, std]),
    ]


def encoder_stream(calls):
    encoder = kt_coder.Encoder()
    for suffix, symbols, parameters in calls:
        getattr(encoder, f"encode{suffix}")(symbols, *parameters)
    return encoder.finish()


def digest(stream):
    return hashlib.sha256(stream).hexdigest()
