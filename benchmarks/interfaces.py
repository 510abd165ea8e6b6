"""Time every command and public function on a small and a large input.

    python benchmarks/interfaces.py FILE [commands] [functions]

The inputs are cut from FILE, which needs 4 MB. The large one is a hundred times the small one or
more, so a cost that grows too fast shows in the last column. `library.py` has the bulk calls of
`Encoder` and `Decoder`.
"""

import argparse
import functools
import io
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
from timing import KTC, KTZIP, call_seconds, command_seconds

import kt_coder
from kt_coder import models
from kt_coder.theory import code_lengths
from kt_coder.theory.context_trees import ctw_bits
from kt_coder.theory.epsilon_bayes import EpsilonBayes
from kt_coder.theory.exponential_weights import ExponentialWeights
from kt_coder.theory.predictors import AllCoins, KTEstimator
from kt_coder.theory.regret import exact_regrets
from kt_coder.theory.strategies import strategies_for
from kt_coder.theory.stubborn import Max, Stubborn

BULK, STEPS, QUADRATIC = (1_000, 4_000_000), (200, 20_000), (100, 10_000)

# `data` holds n bytes, and `digits` n typed bits.
COMMANDS = {
    "ktc compress -c data": BULK,
    "ktc decompress -c data.ktc": BULK,
    "ktc decompress --recover -c data.ktc": BULK,
    "ktzip -c data": BULK,
    "ktzip -dc data.ktc": BULK,
    "ktc verify data.ktc": BULK,
    "ktc info data.ktc": BULK,
    "ktc redundancy data": BULK,
    "ktc redundancy data --verify": BULK,
    "ktc redundancy data -f --html out.html": BULK,
    "ktc redundancy digits --symbols digits": BULK,
    "ktc identify data": BULK,
    "ktc identify digits --symbols digits -f --plot out.png": BULK,
    "ktc regret --length {n}": BULK,
    "ktc regret --loss square --length {n}": QUADRATIC,
    "ktc regret --loss absolute --length {n}": QUADRATIC,
    "ktc regret --experts 0,0.5,1 --loss square --length {n}": QUADRATIC,
    **{
        f"ktc corpus generate {name} -n {{n}}": BULK for name in ("coin", "chain", "pattern", "die")
    },
}


def bits_of(data):
    return np.unpackbits(np.frombuffer(data, np.uint8))[: len(data)]


def time_command(line, data):
    program, *arguments = line.format(n=len(data)).split()
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        Path("data").write_bytes(data)
        Path("data.ktc").write_bytes(kt_coder.compress(data))
        Path("digits").write_bytes((bits_of(data) + ord("0")).tobytes())
        command = [{"ktc": KTC, "ktzip": KTZIP}[program], *arguments]
        return command_seconds(command, repeats=2)


def in_pieces(function, data):
    for start in range(0, len(data), 100):
        function(data[start : start + 100])


def write_in_pieces(data):
    with kt_coder.open(io.BytesIO(), "wb") as file:
        in_pieces(file.write, data)


def compress_in_pieces(data):
    compressor = kt_coder.Compressor()
    in_pieces(compressor.compress, data)
    compressor.flush()


def symbols_for(model, data):
    return bits_of(data).tolist() if np.ndim(model.predict()) == 0 else list(data)


def step_through(make, data):
    model = make(len(data))
    for symbol in symbols_for(model, data):
        model.predict()
        model.update(symbol)


def coded_with_a_model(data):
    encoder = kt_coder.Encoder()
    encoder.encode_with(list(data), KTEstimator(256))
    return encoder.finish()


def coins():
    return [models.KT(), models.XieBarron(horizon=STEPS[1]), AllCoins("square")]


PREDICTORS = {
    "KT": lambda n: models.KT(),
    "NML": lambda n: models.NML(horizon=n),
    "XieBarron": lambda n: models.XieBarron(horizon=n),
    **{
        name: lambda n, name=name: getattr(models, name)()
        for name in ("Markov", "Stubborn", "Tree", "Piecewise", "CTW", "Mix")
    },
    "KTEstimator(256)": lambda n: KTEstimator(256),
    "AllCoins, square loss": lambda n: AllCoins("square"),
    "AllCoins, cover": lambda n: AllCoins("absolute", "cover", horizon=n),
    "ExponentialWeights of 3": lambda n: ExponentialWeights(coins()),
    "EpsilonBayes of 3": lambda n: EpsilonBayes(coins(), epsilon=0.1),
    "theory's Stubborn of 3": lambda n: Stubborn(coins()),
    "Max of 3": lambda n: Max(coins()),
}

# name: (sizes, what prepares the argument, what is timed)
FUNCTIONS = {
    "compress": (BULK, bytes, kt_coder.compress),
    "decompress": (BULK, kt_coder.compress, kt_coder.decompress),
    "open, writes of 100 bytes": (BULK, bytes, write_in_pieces),
    "open, by lines": (BULK, kt_coder.compress, lambda z: list(kt_coder.open(io.BytesIO(z)))),
    "Compressor, 100 bytes a call": (BULK, bytes, compress_in_pieces),
    "Decompressor, 100 bytes a call": (
        BULK,
        kt_coder.compress,
        lambda stream: in_pieces(kt_coder.Decompressor().decompress, stream),
    ),
    "redundancy, kt": (BULK, bytes, lambda data: kt_coder.redundancy(data, "kt")),
    "redundancy, mix": (BULK, bytes, lambda data: kt_coder.redundancy(data, "mix")),
    "redundancy, own model": (STEPS, bytes, lambda d: kt_coder.redundancy(d, KTEstimator(256))),
    "identify": (BULK, bytes, kt_coder.identify),
    "encode_with": (STEPS, bytes, coded_with_a_model),
    "decode_with": (
        STEPS,
        coded_with_a_model,
        lambda stream: kt_coder.Decoder(stream).decode_with(KTEstimator(256)),
    ),
    "ctw_bits, depth 16": (BULK, bits_of, lambda bits: ctw_bits(bits, 16)),
    "kt_bits, n counts": (BULK, list, lambda counts: code_lengths.kt_bits(counts, len(counts))),
    "best_bits, n counts": (BULK, list, code_lengths.best_bits),
    "nml_regret_bits, alphabet 256": (BULK, len, lambda n: code_lengths.nml_regret_bits(n, 256)),
    "exact_regrets, log loss": (BULK, len, lambda n: exact_regrets(strategies_for("log")[0], n)),
    **{
        f"{name}: predict and update": (STEPS, bytes, functools.partial(step_through, make))
        for name, make in PREDICTORS.items()
    },
}


def print_row(name, sizes, seconds_for):
    small, large = map(seconds_for, sizes)
    print(
        f"| {name} | {sizes[0]:,} | {1e3 * small:,.1f} | {sizes[1]:,} | {1e3 * large:,.0f} "
        f"| {1e6 * large / sizes[1]:.2f} |",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("parts", nargs="*", default=["commands", "functions"])
    arguments = parser.parse_args()
    text = arguments.file.read_bytes()
    if len(text) < BULK[1]:
        parser.error(f"FILE needs {BULK[1]:,} bytes")
    print("| call | small n | ms | large n | ms | µs for each |\n|---|--:|--:|--:|--:|--:|")
    if "commands" in arguments.parts:
        for line, sizes in COMMANDS.items():
            print_row(f"`{line}`", sizes, lambda n, line=line: time_command(line, text[:n]))
    if "functions" in arguments.parts:
        for name, (sizes, prepare, call) in FUNCTIONS.items():

            def seconds_for(n, prepare=prepare, call=call):
                return call_seconds(functools.partial(call, prepare(text[:n])), repeats=2)

            print_row(name, sizes, seconds_for)


if __name__ == "__main__":
    main()
