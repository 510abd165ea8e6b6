"""Time every command and public function on a small and a large input.

    python benchmarks/interfaces.py FILE [PATTERN]

The inputs are made from the start of FILE, which needs 4 MB. The large one is a hundred times the
small one or more, so a cost that grows too fast shows in the last column. PATTERN is a regular
expression that picks rows by name, such as `^ktc` or `identify|step`.

Left out are `ktc corpus fetch` and `--scheduler`, which wait for a network, and formulas that take
constant time. It needs the `test` extra.
"""

import argparse
import copy
import io
import re
import tempfile
import textwrap
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numcodecs
import numpy as np
import zarr
from timing import KTC, KTZIP, call_seconds, command_seconds

import kt_coder
from kt_coder import Decoder, Dictionary, Encoder, compress, decompress, models
from kt_coder.distributions import Gaussian, Laplace, Logistic, Logits, Mixture, Tables
from kt_coder.theory.code_lengths import best_bits, kt_bits, kt_worst_regret_bits, nml_regret_bits
from kt_coder.theory.context_trees import ctw_bits, tree_bits
from kt_coder.theory.epsilon_bayes import EpsilonBayes
from kt_coder.theory.exponential_weights import ExponentialWeights
from kt_coder.theory.predictors import AllCoins, KTEstimator
from kt_coder.theory.regret import exact_regrets
from kt_coder.theory.strategies import strategies_for
from kt_coder.theory.stubborn import Max, Stubborn

BULK, STEPS, QUADRATIC = (1_000, 4_000_000), (200, 20_000), (100, 10_000)
PIECE = 100  # bytes


class Row(NamedTuple):
    """Times `call(prepare(data))`, without `prepare`, on data of both sizes."""

    name: str
    sizes: tuple[int, int]
    call: Callable[[Any], object]
    prepare: Callable[[bytes], Any] = bytes

    def seconds(self, data, repeats):
        return call_seconds(partial(self.call, self.prepare(data)), repeats)


class Command(NamedTuple):
    """A whole process, in a folder with the `FILES` that it names."""

    name: str
    sizes: tuple[int, int] = BULK

    def seconds(self, data, repeats):
        program, *arguments = [str(len(data)) if w == "N" else w for w in self.name.split()]
        with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
            for name in FILES.keys() & arguments:
                Path(name).write_bytes(FILES[name](data))
            return command_seconds([{"ktc": KTC, "ktzip": KTZIP}[program], *arguments], repeats)


def array_of(data):
    return np.frombuffer(data, np.uint8)


def bits_of(data):
    return np.unpackbits(array_of(data))[: len(data)]


def pieces(data):
    return [data[start : start + PIECE] for start in range(0, len(data), PIECE)]


def earlier_version(data):
    return b"".join(piece for number, piece in enumerate(pieces(data)) if number % 50 != 5)


def fasta(data):
    return b"\n".join([b">sample", *pieces(data.translate(b"ACGT" * 64))])


def npy(data):
    np.save(file := io.BytesIO(), array_of(data).astype(np.int64) % 6)
    return file.getvalue()


# Each holds n symbols.
FILES = {
    "data": bytes,
    "data.ktc": compress,
    "old": earlier_version,
    "patch.ktc": lambda data: compress(data, dictionary=earlier_version(data)),
    "digits": lambda data: (bits_of(data) + ord("0")).tobytes(),
    "fasta": fasta,
    "values": lambda data: b" ".join(b"%d" % (byte % 12) for byte in data),
    "csv": lambda data: (
        b"trial,roll\n" + b"".join(b"%d,%d\n" % (i, b % 6) for i, b in enumerate(data))
    ),
    "npy": npy,
}

COMMANDS = """
    ktc compress -c data
    ktc compress -1 -c data
    ktc compress -9 -c data
    ktc compress -D old -c data
    ktc decompress -c data.ktc
    ktc decompress -D old -c patch.ktc
    ktc decompress --recover -c data.ktc
    ktzip -c data
    ktzip -dc data.ktc
    ktc verify data.ktc
    ktc info data.ktc
    ktc info -v data.ktc
    ktc compile
    ktc compile --all
    ktc redundancy data
    ktc redundancy data --verify
    ktc redundancy data -f --html out.html
    ktc redundancy digits --symbols digits
    ktc redundancy fasta --symbols letters
    ktc identify data
    ktc identify data --format json
    ktc identify digits -f --plot out.png
    ktc identify fasta
    ktc identify values --symbols values
    ktc identify csv --column roll
    ktc identify npy
    ktc corpus list
    ktc corpus generate coin -n N
    ktc corpus generate chain -n N --digits
    ktc corpus generate pattern -n N
    ktc corpus generate die -n N
    ktc regret --length N
    ktc regret --length N --against frequency -f --plot out.png
    ktc regret --experts 0,0.5,1 --length N
"""


def command_rows():
    yield from map(Command, textwrap.dedent(COMMANDS).strip().splitlines())
    for options in "square", "absolute", "square --experts 0,0.5,1":
        yield Command(f"ktc regret --loss {options} --length N", QUADRATIC)


def write_in_pieces(parts):
    with kt_coder.open(io.BytesIO(), "wb") as file:
        file.writelines(parts)


def compress_in_pieces(parts):
    compressor = kt_coder.Compressor()
    return [*map(compressor.compress, parts), compressor.flush()]


def read_middle(stream):
    with kt_coder.open(io.BytesIO(stream)) as file:
        file.seek(file.seek(0, io.SEEK_END) // 2)
        file.read(PIECE)


def primed(data):
    """A dictionary that has learnt its sample, and the data's pieces as messages."""
    words = Dictionary(data[::-1])
    words.unpack(words.pack(b"warm"))
    return words, pieces(data)


def packed(data):
    words, messages = primed(data)
    return words, list(map(words.pack, messages))


def as_zarr(data):
    return zarr.create_array({}, data=array_of(data).view("<u2"), compressors={"name": "ktc"})


def file_rows():
    yield Row("compress", BULK, compress)
    yield Row("decompress", BULK, decompress, compress)
    for name in (getattr(models, each).name for each in models.__all__):
        if name not in ("mix", "unpacked"):
            yield Row(f"compress, {name}", BULK, coded := partial(compress, model=name))
            yield Row(f"decompress, {name}", BULK, decompress, coded)
    yield Row("open, writes of 100 bytes", BULK, write_in_pieces, pieces)
    yield Row("open, by lines", BULK, lambda z: list(kt_coder.open(io.BytesIO(z))), compress)
    in_blocks = partial(compress, block_size=1 << 16)
    yield Row("open, seek and read, in blocks of 64 KiB", BULK, read_middle, in_blocks)
    yield Row("Compressor, 100 bytes a call", BULK, compress_in_pieces, pieces)
    yield Row(
        "Decompressor, 100 bytes a call",
        BULK,
        lambda parts: list(map(kt_coder.Decompressor().decompress, parts)),
        lambda data: pieces(compress(data)),
    )
    yield Row("Dictionary, until its first pack", BULK, lambda data: Dictionary(data).pack(b"a"))
    yield Row("Dictionary.pack, 100 bytes a call", BULK, lambda p: [*map(p[0].pack, p[1])], primed)
    yield Row("Dictionary.unpack, the same", BULK, lambda p: [*map(p[0].unpack, p[1])], packed)
    codec = numcodecs.get_codec({"id": "ktc"})
    yield Row("numcodecs, encode", BULK, codec.encode, array_of)
    yield Row("numcodecs, decode", BULK, codec.decode, codec.encode)
    yield Row("Zarr, create_array", BULK, as_zarr)
    yield Row("Zarr, read", BULK, lambda array: array[:], as_zarr)


def analysis_rows():
    for model in "kt", "tree", "piecewise", "ctw", "mix":
        yield Row(f"redundancy, {model}", BULK, partial(kt_coder.redundancy, model=model))
    yield Row("redundancy, Compiled", BULK, partial(kt_coder.redundancy, model=Counts()))
    yield Row("redundancy, KTEstimator", STEPS, lambda d: kt_coder.redundancy(d, KTEstimator(256)))
    yield Row("identify, bytes", BULK, kt_coder.identify)
    yield Row("identify, array of bits", BULK, kt_coder.identify, bits_of)
    yield Row("identify, list of labels", BULK, kt_coder.identify, lambda d: [*map(hex, d)])
    yield Row("ctw_bits, depth 16", BULK, partial(ctw_bits, depth=16), bits_of)
    yield Row("tree_bits, depth 4", BULK, partial(tree_bits, alphabet=256, depth=4), array_of)
    yield Row("kt_bits, n counts", BULK, lambda counts: kt_bits(counts, len(counts)), array_of)
    yield Row("best_bits, n counts", BULK, best_bits, array_of)
    yield Row("kt_worst_regret_bits, n lengths", BULK, kt_worst_regret_bits, array_of)
    yield Row("nml_regret_bits, alphabet 256", BULK, partial(nml_regret_bits, alphabet=256), len)
    yield Row(
        "exact_regrets, log loss", BULK, partial(exact_regrets, strategies_for("log")[0]), len
    )


def encoded(method, symbols, *parameters):
    encoder = Encoder()
    getattr(encoder, method)(symbols, *parameters)
    return encoder.finish()


# The probabilities for some bytes, given the byte before each.
DISTRIBUTIONS = {
    "a table": lambda before: np.arange(256.0) + 1,
    "Tables": lambda before: Tables(np.eye(256) + 1, before),
    "Logits": lambda before: Logits(np.zeros(256)),
    "Gaussian": lambda before: Gaussian(before, 30),
    "Laplace": lambda before: Laplace(before, 30),
    "Logistic": lambda before: Logistic(before, 30),
    "Mixture": lambda before: Mixture([3, 1], Logistic(before[..., None], [5, 50])),
}


def coder_rows(name, distribution):
    """In one call, and in a call for each symbol. `library.py` has many more shapes."""

    def whole(data):
        return array_of(data), distribution(np.roll(array_of(data), 1))

    def singly(data):
        return data, [distribution(np.array(byte)) for byte in data[-1:] + data[:-1]]

    def encode_singly(given):
        encoder = Encoder()
        for symbol, probabilities in zip(*given, strict=True):
            encoder.encode(symbol, probabilities)

    yield Row(f"encode, {name}", BULK, lambda given: encoded("encode", *given), whole)
    yield Row(
        f"decode, {name}",
        BULK,
        lambda given: Decoder(given[0]).decode(*given[1:]),
        lambda data: (encoded("encode", *whole(data)), whole(data)[1], len(data)),
    )
    if name != "Tables":  # whose every call would prepare its weights again
        yield Row(f"encode, {name}, a symbol a call", STEPS, encode_singly, singly)
        yield Row(
            f"decode, {name}, a symbol a call",
            STEPS,
            lambda given: list(map(Decoder(given[0]).decode, given[1])),
            lambda data: (encoded("encode", *whole(data)), singly(data)[1]),
        )


def bit_rows():
    coded = partial(encoded, "encode_bits")
    yield Row("encode_bits", BULK, lambda bits: coded(bits, 0.4), bits_of)
    yield Row(
        "decode_bits",
        BULK,
        lambda stream: (decoder := Decoder(stream)).decode_bits(0.4, decoder.remaining),
        lambda data: coded(bits_of(data), 0.4),
    )


class Counts(kt_coder.Compiled):
    def __init__(self):
        self.counts, self.last = np.full((256, 256), 0.5), 0

    def predict(self):
        return self.counts[self.last]

    def update(self, byte):
        self.counts[self.last, byte] += 1
        self.last = byte


def coins():
    return [models.KT() for _ in range(3)]


# Each is given the number of symbols.
MODELS = {
    "NML": models.NML,
    "XieBarron": models.XieBarron,
    **{
        name: lambda n, name=name: getattr(models, name)()
        for name in models.__all__
        if name not in ("NML", "XieBarron", "Unpacked")
    },
    "Compiled": lambda n: Counts(),
    "KTEstimator(256)": lambda n: KTEstimator(256),
}
PREDICTORS = {
    "AllCoins, log loss": lambda n: AllCoins(),
    "AllCoins, square loss": lambda n: AllCoins("square"),
    "AllCoins, absolute loss": lambda n: AllCoins("absolute"),
    "AllCoins, cover": lambda n: AllCoins("absolute", "cover", horizon=n),
    "ExponentialWeights of 3": lambda n: ExponentialWeights(coins()),
    "ExponentialWeights of 3, square loss": lambda n: ExponentialWeights(coins(), "square"),
    "ExponentialWeights of 3, switching": lambda n: ExponentialWeights(coins(), switching=True),
    "ExponentialWeights of 100 fixed": lambda n: ExponentialWeights(np.linspace(0, 1, 100)),
    "ExponentialWeights of 3 on bytes": lambda n: ExponentialWeights(
        [*map(models.Markov, range(3))]
    ),
    "EpsilonBayes of 3": lambda n: EpsilonBayes(coins(), epsilon=0.1),
    "theory's Stubborn of 3": lambda n: Stubborn(coins()),
    "theory's Stubborn of 3 on bytes": lambda n: Stubborn([*map(models.Markov, range(3))]),
    "Max of 3": lambda n: Max(coins()),
}


def model_rows(name, make):
    def symbols_for(data):
        return bits_of(data).tolist() if np.ndim(make(len(data)).predict()) == 0 else list(data)

    def trained(symbols):
        model = make(len(symbols))
        for symbol in symbols:
            model.predict()
            model.update(symbol)
        return model

    def encode(symbols):
        return encoded("encode_with", symbols, make(len(symbols)))

    def decode(stream):
        return (decoder := Decoder(stream)).decode_with(make(decoder.remaining))

    yield Row(f"{name}, a step", STEPS, trained, symbols_for)
    if name in MODELS:
        yield Row(f"{name}, encode_with", STEPS, encode, symbols_for)
        yield Row(f"{name}, decode_with", STEPS, decode, lambda data: encode(symbols_for(data)))
        yield Row(f"{name}, copy", STEPS, copy.copy, lambda data: trained(symbols_for(data)))


def all_rows():
    yield from (*command_rows(), *file_rows(), *analysis_rows(), *bit_rows())
    for each in DISTRIBUTIONS.items():
        yield from coder_rows(*each)
    for each in (MODELS | PREDICTORS).items():
        yield from model_rows(*each)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("pattern", nargs="?", default="", type=re.compile)
    parser.add_argument("--repeats", type=int, default=2, help="of each large run")
    arguments = parser.parse_args()
    with arguments.file.open("rb") as file:
        text = file.read(BULK[1])
    if len(text) < BULK[1]:
        parser.error(f"FILE needs {BULK[1]:,} bytes")
    print("| call | small n | ms | large n | ms | µs for each |\n|---|--:|--:|--:|--:|--:|")
    for row in filter(lambda row: arguments.pattern.search(row.name), all_rows()):
        few, many = row.sizes
        small, large = row.seconds(text[:few], 3), row.seconds(text[:many], arguments.repeats)
        name = f"`{row.name}`" if isinstance(row, Command) else row.name
        print(
            f"| {name} | {few:,} | {1e3 * small:,.1f} | {many:,} | {1e3 * large:,.0f} "
            f"| {1e6 * large / many:.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
