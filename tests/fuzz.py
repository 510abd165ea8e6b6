"""Fuzz the container's readers, every decoder, the transforms, the planners and unpacking.

    python tests/fuzz.py --cases 1000000

A case passes if it gives the right bytes or raises `KTError`. Most carry valid checksums,
so that their payloads reach the kernels, whose buffers lie against pages that fault. A crash,
a hang or wrong output ends the run with a status other than 0. Each case depends only on its
number: narrow a failure down with --first and --cases.
"""

import argparse
import contextlib
import faulthandler
import io
import random
import resource
import struct
from collections import Counter
from unittest import mock

import numpy as np
from support.fences import Fences

FENCES = Fences()  # before the models import what it replaces

from support.containers import (  # noqa: E402
    containers,
    deflated,
    gzip_of,
    png_of,
    unpacked_whatever_it_costs,
    whimsically_deflated,
)
from support.headed_files import npy, safetensors, wav  # noqa: E402
from support.numbers import KINDS as NUMBERS  # noqa: E402
from support.numbers import random_numbers, stored_as  # noqa: E402
from support.plans import payload_of, random_plan, random_sorted, random_step  # noqa: E402
from support.samples import BLOCK_KINDS, every_model, noise, prose  # noqa: E402
from support.streams import BLOCK, layout, pieces, split  # noqa: E402
from support.versions import edited  # noqa: E402

import kt_coder  # noqa: E402
from kt_coder.container import header  # noqa: E402
from kt_coder.container.blocks import header_for  # noqa: E402
from kt_coder.container.placement import Loss  # noqa: E402
from kt_coder.container.recovery import recover  # noqa: E402
from kt_coder.container.settings import ReadSettings  # noqa: E402
from kt_coder.dictionaries.copy_finder import find_copies  # noqa: E402
from kt_coder.dictionaries.message_levels import description_for  # noqa: E402
from kt_coder.dictionaries.messages import UNKNOWN, MessageCoder  # noqa: E402
from kt_coder.dictionaries.models import Patch  # noqa: E402
from kt_coder.dictionaries.sample import Sample  # noqa: E402
from kt_coder.distributions import (  # noqa: E402
    Gaussian,
    Laplace,
    Logistic,
    Logits,
    Mixture,
    Tables,
)
from kt_coder.jobs.resources import Resources  # noqa: E402
from kt_coder.models import registry  # noqa: E402
from kt_coder.models.mix import spares  # noqa: E402
from kt_coder.models.mix.model import Mix  # noqa: E402
from kt_coder.models.numbers.layout import DTYPES  # noqa: E402
from kt_coder.native.arrays import Array  # noqa: E402
from kt_coder.planning.planner import plan_block  # noqa: E402
from kt_coder.unpacking import layers, unpack  # noqa: E402

spares.LONGEST = -1  # each case gets new tables, against its own fences

CURVES = Gaussian, Laplace, Logistic
MEMORY_CAP = 4 << 30
BATCH, BATCH_SECONDS = 200, 120  # long enough to compile a kernel on a busy machine
LARGE = 70_000  # more than one slice of the coder


def samples(size):
    """Inputs of the kinds that models treat differently."""
    calls = b"".join(b"\x48\x89\xc7\xe8" + struct.pack("<i", -8 * i) for i in range(size // 8))
    records = b"".join(struct.pack("<HI", 7 * i % 999, i // 3) for i in range(size // 6))
    return [prose(size), bytes(size), noise(size // 3) * 3, calls, records]


def mutate(rng, data):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 5])):
        # Parameters come first in a payload, so favour its start.
        at = rng.randrange(min(len(data), rng.choice([4, 24, LARGE])) + 1)
        length = rng.choice([1, 1, 2, 9, 60])
        match rng.randrange(6):
            case 0 | 1 if at < len(data):
                data[at] ^= 1 << rng.randrange(8)
            case 2:
                data[at : at + length] = rng.choice([b"\0", b"\xff", b"\x80"]) * length
            case 3:
                del data[at : rng.choice([at + length, None])]
            case _:
                data[at : at + rng.choice([0, length])] = rng.randbytes(length)
    return bytes(data)


def read_somehow(rng, blob):
    match rng.randrange(4):
        case 0:
            with kt_coder.open(io.BytesIO(blob), threads=1) as file:
                start = file.seek(rng.randrange(3 * BLOCK))
                tail = file.read()
                file.seek(0)
                return file.read(start) + tail
        case 1:
            decompressor = kt_coder.Decompressor(threads=1)
            output, waiting = b"", pieces(blob, rng.randint(9, 900))
            while waiting and not decompressor.eof:
                output += decompressor.decompress(waiting.pop(0))
            if not decompressor.eof or decompressor.unused_data or waiting:
                raise kt_coder.CorruptError
            return output
    return kt_coder.decompress(blob, threads=1)


class Fuzzer:
    def __init__(self, names):
        self.models = [registry.parse(name) for name in names]
        self.codes = [
            (data, model.encode(data, model.symbols_in(len(data))))
            for model in self.models
            for data in samples(24) + samples(200) + samples(1500)[3:]
        ]
        self.kinds = [kind.make(LARGE) for kind in BLOCK_KINDS.values()] + samples(LARGE)
        self.containers = [*containers(1500).values(), png_of(9, 30, 2, 0, is_interlaced=True)]
        for seed, data in enumerate(samples(1500)):
            self.containers.append(gzip_of(data, whimsically_deflated(data, seed)))
        self.unpacked = [(data, unpacked_whatever_it_costs(data)) for data in self.containers]
        if mixers := [model for model in self.models if model.name == "unpacked"]:
            self.codes += [(data, mixers[0].encode(data, len(data))) for data in self.containers]
        values = NUMBERS["smooth"](4500, np.random.default_rng(0)).astype("<i2")
        self.headed = [
            npy(values.reshape(3, 50, 30)),
            wav(values.tobytes(), 2, 2),
            safetensors({"w": ("BF16", [90, 50], values.tobytes())}),
            b"P6 50 60 255\n" + values.tobytes(),
            struct.pack("<2sI4xIIiiHHI20x", b"BM", 9054, 54, 40, 33, 90, 1, 24, 0)
            + values.tobytes(),
        ]
        self.original = bytes(2 * BLOCK) + prose(100)
        self.streams = [
            kt_coder.compress(self.original, model=name, block_size=BLOCK, threads=1)
            for name in ("stored", "markov:order=0")
        ]

    def damaged_stream(self, rng):
        """Checksums are left as they fall, so any change must be noticed."""
        intact = rng.choice(self.streams)
        blocks = split(intact)
        index = rng.randrange(len(blocks))
        blocks[index] = mutate(rng, blocks[index])
        if rng.random() < 0.1:
            rng.shuffle(blocks)
        blob = b"".join(blocks)
        if rng.random() < 0.2:
            for piece in recover(io.BytesIO(blob), ReadSettings(Resources(1))):
                assert isinstance(piece, Loss) or piece in pieces(self.original, BLOCK)
        assert read_somehow(rng, blob) == self.original
        assert blob == intact

    def forged_header(self, rng):
        """Any fields at all, under a valid checksum."""
        intact = rng.choice(self.streams)
        block = rng.choice(layout(intact))
        fields = mutate(rng, intact[block.position : block.payload_position][header.LEAD_SIZE : -2])
        sealed = header.seal(fields[:63], rng.choice([header.VERSION] * 20 + [0, 2, 3]))
        blob = intact[: block.position] + sealed + intact[block.payload_position :]
        forged = header.unpack(sealed, 0).header
        if forged.size > LARGE:  # would take long, so have the limit refuse it
            kt_coder.decompress(blob, threads=1, memlimit=LARGE)
            raise AssertionError("the memory limit was not applied")
        assert read_somehow(rng, blob) == self.original

    def forged_payload(self, rng):
        """Valid checksums on a payload that was changed, or is for another length."""
        data, coded = rng.choice(self.codes)
        model = coded.model if rng.random() < 0.7 else rng.choice(self.models)
        size = rng.choices([len(data), rng.randrange(300), rng.randrange(LARGE)], [700, 300, 1])[0]
        payload = mutate(rng, coded.payload if rng.random() < 0.9 else rng.randbytes(size // 2))
        data = data[:size].ljust(size, b"\0")
        if rng.random() < 0.1:  # make the content checksum hold too
            data = model.decode(payload, model.symbols_in(size))
            assert len(data) == size
        blob = header_for(model, data, payload, last=True).pack() + payload
        assert kt_coder.decompress(blob, threads=1) == data

    def piece(self, rng, most):
        start = rng.randrange(LARGE // 2)
        return rng.choice(self.kinds)[start : start + rng.randint(1, most)]

    def forged_plan(self, rng):
        """Any descriptions, transforms and segments that a head can state, then damaged."""
        data, plan = random_plan(rng, [self.piece(rng, 150) for _ in range(rng.randint(1, 4))])
        payload = payload_of(data, plan)
        assert Mix().decode(payload, len(data)) == data
        size = rng.choice([len(data), rng.randrange(600)])
        assert len(Mix().decode(payload := mutate(rng, payload), size)) == size
        assert sum(entry.original_bytes for entry in Mix().segments(payload, size)) == size

    def forged_numbers(self, rng):
        """Any layout, on a code that was made for it or for another, and then changed."""
        model, make = random_numbers(rng), rng.choice(list(NUMBERS.values()))
        count = rng.choices([3, 300, 1500, 6000], [10, 60, 25, 5])[0]
        data = stored_as(
            model.layout.dtype, make(count, np.random.default_rng(rng.getrandbits(32)))
        )
        payload = model.encode(data, len(data)).payload
        assert model.decode(payload, len(data)) == data
        at, size = rng.randrange(len(payload) + 1) * rng.randrange(2), len(data) + rng.randrange(9)
        reader = rng.choice([model, model, random_numbers(rng)])
        assert len(reader.decode(payload[:at] + mutate(rng, payload[at:]), size)) == size

    def forged_sorting(self, rng):
        """On data with repeats, under the options that it was written with or others."""
        model, pieces = random_sorted(rng), [self.piece(rng, 300) for _ in range(3)]
        data = b"".join(rng.choices(pieces, k=rng.choice([1, 4, 40])))
        payload = model.encode(data, len(data)).payload
        assert model.decode(payload, len(data)) == data
        at, size = rng.randrange(len(payload) + 1), len(data) + rng.choice([0, 0, 1, 999])
        reader = rng.choice([model, model, random_sorted(rng)])
        assert len(reader.decode(payload[:at] + mutate(rng, payload[at:]), size)) == size

    def forged_message(self, rng):
        """Whatever it decodes to, the coder must be as it was afterwards."""
        sample, message = self.piece(rng, 500)[1:], self.piece(rng, 300)
        description = description_for(sample, rng.randint(1, 9))
        small = description.tables._replace(counter_bits=rng.randint(8, 16))
        coder = MessageCoder(description._replace(tables=small), sample)
        code = coder.encode(message, True)
        with contextlib.suppress(kt_coder.CorruptError):
            coder.decode(mutate(rng, code), rng.choice([UNKNOWN, rng.randrange(999)]))
        assert coder.decode(code, UNKNOWN) == message

    def forged_patch(self, rng):
        """Changed, or read with another dictionary."""
        old = self.piece(rng, 3000)[1:] + rng.randbytes(rng.choice([0, 2000]))
        new = edited(old[rng.randrange(9) :], rng.randrange(5), rng.random()) + self.piece(rng, 99)
        copies = find_copies(new, (sample := Sample(old)).index, lambda: None)
        coded = Patch(Mix()).using(sample)._patched(new, copies, old, None)
        assert coded.model.using(sample).decode(coded.payload, len(new)) == new
        at, size = rng.randrange(len(coded.payload)), len(new) + rng.choice([0, 0, -1, 99])
        payload = coded.payload[:at] + mutate(rng, coded.payload[at:])
        reader = coded.model.using(rng.choice([sample, Sample(mutate(rng, old))]))
        assert len(reader.decode(payload, size)) == size
        assert reader.segments(payload, size)[0].original_bytes == size

    def planned_arrays(self, rng):
        """With a hint that may be wrong."""
        dtype, make = rng.choice(DTYPES), rng.choice(list(NUMBERS.values()))
        values = make(rng.choice([2100, 9000, 30_000]), np.random.default_rng(rng.getrandbits(32)))
        data = mutate(rng, stored_as(dtype, values))
        shape = tuple(rng.choices([1, 3, 30, 67, 256, 2**40], k=rng.randint(1, 4)))
        hint = Array(rng.choice([0, rng.randrange(99)]), len(data), rng.choice(DTYPES), shape)
        hints = rng.choice([[], [hint], [hint._replace(dtype=dtype)]])
        plan = plan_block(data, rng.choice([1, 5, 9]), arrays=hints)
        assert sum(segment.size for segment in plan.segments) == len(data)

    def damaged_file_header(self, rng):
        """Of a file that describes its own arrays."""
        data = rng.choice(self.headed)
        at = rng.randrange(100)
        data = data[:at] + mutate(rng, data[at:])
        assert sum(segment.size for segment in plan_block(data, 5).segments) == len(data)

    def forged_symbols(self, rng):
        """A raw stream has no checksum, so any bytes reach the distributions' kernels."""
        draw, count = np.random.default_rng(rng.getrandbits(32)), rng.choice([1, 9, 70])
        width, family = rng.choice([1, 2, 7, 20, 300]), rng.choice(CURVES)
        weights = draw.random((count, width)) ** rng.choice([1, 99]) + 1e-300
        mean = draw.normal(0, rng.choice([1, 1e9]), (count, 3))
        scale = 10 ** draw.uniform(-9, rng.choice([1, 6]), (count, 3))
        source = rng.choice(
            [
                lambda: weights,
                lambda: weights[0],
                lambda: Logits(np.log(weights)),
                lambda: Tables(weights, draw.integers(count, size=count), rng.randint(-99, 9)),
                lambda: family(mean[:, 0], scale[:, 0]),
                lambda: Mixture(draw.random((count, 3)) + 1e-9, family(mean, scale)),
            ]
        )()
        code = mutate(rng, rng.choice([rng.randbytes(15 * count), b"\xff" * 15 * count]))
        assert len(kt_coder.Decoder(code, raw=True).decode(source, count)) == count

    def forged_transform(self, rng):
        step, data, offset = random_step(rng), memoryview(self.piece(rng, 2000)), rng.randrange(99)
        forged = mutate(rng, step.start().forward(data, offset))
        size = len(forged) if step.transform.keeps_length else len(data)
        step.start().inverse(memoryview(forged), memoryview(bytearray(size)), offset)

    def planned_block(self, rng):
        pieces = [self.piece(rng, rng.choice([99, 5000, LARGE])) for _ in range(rng.randint(1, 4))]
        data = mutate(rng, b"".join(rng.choices(pieces, k=rng.randint(1, 5))))
        plan = plan_block(data, rng.choice([1, 5, 5, 9]))
        assert sum(segment.size for segment in plan.segments) == len(data)

    def damaged_container(self, rng):
        """Whatever is taken for a stream must be rebuilt, though the encoder would forgive that."""
        data = rng.choice(self.containers)
        if rng.random() < 0.3:
            contents = self.piece(rng, rng.choice([3000, 3000, LARGE]))
            settings = rng.randint(0, 9), rng.randint(9, 15), rng.randint(1, 9), rng.randrange(5)
            data = gzip_of(contents, deflated(contents, *settings, rng.choice([None, 99])))
        at = rng.randrange(len(data))
        data = data[:at] + mutate(rng, data[at:]) + rng.choice([b"", data])
        with mock.patch.object(unpack, "_rebuilds", must_rebuild):
            unpacked_whatever_it_costs(data)

    def forged_record(self, rng):
        """A record, or the bytes that it rebuilds from, changed."""
        data, found = rng.choice(self.unpacked)
        sizes = [len(data), *(layer.size for layer in found.layers)]
        layer, unpacked = found.layers[-1], bytes(found.data)
        if rng.random() < 0.7:
            at = rng.randrange(len(layer.record))
            layer = layer._replace(record=layer.record[:at] + mutate(rng, layer.record[at:]))
        else:
            unpacked = mutate(rng, unpacked)[: layer.size].ljust(layer.size, b"\0")
        assert len(layers.repack(unpacked, layer, sizes[-2], lambda: None)) == sizes[-2]


def must_rebuild(data, unpacked, layer, pause):
    try:
        assert layers.repack(unpacked, layer, len(data), pause) == data
    except kt_coder.CorruptError as error:
        raise AssertionError(error) from error
    return True


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cases", type=int, default=10_000)
    parser.add_argument("--first", type=int, default=0, help="the number of the first case")
    parser.add_argument("--model", action="append", help="the default is every model")
    parser.add_argument("--kind", action="append", help="of case, as the summary names them")
    options = parser.parse_args()

    faulthandler.enable()
    with contextlib.suppress(ValueError):  # macOS has no such limit
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    fuzzer, outcomes = Fuzzer(options.model or every_model()), Counter()
    weights = {"damaged_stream": 10, "forged_header": 10, "forged_payload": 60}
    weights |= {"forged_plan": 10, "forged_transform": 9, "planned_block": 1}
    weights |= {"damaged_container": 3, "forged_record": 6}
    weights |= {"forged_numbers": 6, "planned_arrays": 1, "forged_sorting": 4}
    weights |= {"forged_message": 1, "forged_patch": 3}
    weights |= {"forged_symbols": 8, "damaged_file_header": 2}
    kinds = [
        getattr(fuzzer, name) for name in options.kind or weights for _ in range(weights[name])
    ]
    for done, number in enumerate(range(options.first, options.first + options.cases)):
        if done % BATCH == 0:
            faulthandler.dump_traceback_later(BATCH_SECONDS, exit=True)
            print(f"\rfrom case {number:,}", end="", flush=True)
        rng = random.Random(number)
        FENCES.against_end = rng.random() < 0.7
        kind, outcome = rng.choice(kinds), "restored"
        try:
            kind(rng)
        except kt_coder.KTError as error:
            outcome = type(error).__name__
            assert outcome != "KTError", error  # the fault is ours, as when compiling fails
        outcomes[kind.__name__, outcome] += 1
        FENCES.recycle()
    print(f"\r{options.cases:,} cases passed")
    for (kind, outcome), count in sorted(outcomes.items()):
        print(f"{count:>11,}  {kind}: {outcome}")


if __name__ == "__main__":
    main()
