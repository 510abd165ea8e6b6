"""Size and speed against the best specialist for each kind of file.

    pip install pcodec zarr   # and cjxl and djxl, from Debian's libjxl-tools

FOLDER holds the files, and CSV lists them with the columns `file`, `best_peer` and
`best_peer_bytes`. A raw array also has `dtype` and `shape`, or "<f4 shape=[3, 4]" in its `note`.
NAMES picks files in place of each command's own choice.

Speeds are MB of the original per CPU second on one thread: the best of several rounds, in which the
contenders take turns. Every round trip is checked.
"""

import csv
import itertools
import json
import pickle
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any, NamedTuple

import click
import numpy as np
from peer import Peer
from timing import call_seconds, command_seconds
lazy import pcodec
lazy import zarr

import kt_coder
lazy from kt_coder.planning.headers import arrays_in

EXISTING = click.Path(exists=True, path_type=Path)
WEIGHTS = (".bf16", ".fp16", ".fp32", ".safetensors")
PICTURES = (".pgm", ".ppm")
CHUNK_SIZES = {"100 kB": 100_000, "4 MB": 4_000_000}
NOTED_TYPES = {"BF16": "<g2", "F16": "<f2", "F32": "<f4"}


class Sample(NamedTuple):
    path: Path
    best_peer: str
    best_size: int
    dtype: str  # empty unless it is a raw array
    shape: list[int]

    @property
    def is_weights(self) -> bool:
        return self.path.suffix in WEIGHTS

    @property
    def is_float_grid(self) -> bool:
        return "f" in self.dtype and len(self.shape) > 1 and not self.is_weights

    def arrays(self) -> list[np.ndarray]:
        data = self.path.read_bytes()
        spans = [(0, len(data), self.dtype, self.shape)]
        return [
            native(data[start:stop], dtype).reshape(shape)
            for start, stop, dtype, shape in (
                spans if self.dtype else arrays_in(data, 0, len(data))
            )
        ]


class Contender(NamedTuple):
    size: int
    time_encoding: Callable[[], float]
    time_decoding: Callable[[], float]


class Result(NamedTuple):
    size: int
    encoding_seconds: float
    decoding_seconds: float


class Release(Peer):
    """Another release of kt-coder, which runs this script's `serve` in its own environment."""

    def __init__(self, python: Path) -> None:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        subprocess.Popen.__init__(self, [python, __file__, "serve"], **pipes)

    def at_level(self, data: bytes, level: int) -> Contender:
        size = self.load("compress", data, level)
        return Contender(size, partial(self.seconds, "encode"), partial(self.seconds, "decode"))


def native(data: bytes, dtype: str) -> np.ndarray:
    """pcodec takes only this machine's byte order, and NumPy has no bfloat16."""
    values = np.frombuffer(data, dtype.replace("g", "u"))
    return values.astype(values.dtype.newbyteorder("="))


def read_samples(folder: Path, table: Path) -> Iterator[Sample]:
    for row in csv.DictReader(table.read_text(encoding="utf-8").splitlines()):
        dtype, shape = row.get("dtype") or "", row.get("shape") or "[]"
        if not dtype and (noted := re.search(r"(\S+) shape=(\[.*?\])", row.get("note", ""))):
            dtype, shape = NOTED_TYPES.get(noted[1], noted[1]), noted[2]
        best = row["best_peer"], int(row["best_peer_bytes"])
        yield Sample(folder / row["file"], *best, dtype, json.loads(shape))


def require_round_trip(restored: object, original: object) -> None:
    if restored != original:
        raise click.ClickException("a round trip failed")


def in_process(size: int, encode: Callable[[], object], decode: Callable[[], object]) -> Contender:
    return Contender(size, partial(call_seconds, encode, 1), partial(call_seconds, decode, 1))


def piece_by_piece(
    pieces: Sequence[Any], encode: Callable[[Any], bytes], decode: Callable[[bytes], Any]
) -> Contender:
    blobs = list(map(encode, pieces))
    for blob, piece in zip(blobs, pieces, strict=True):
        require_round_trip(bytes(decode(blob)), bytes(piece))
    size = sum(map(len, blobs))
    return in_process(size, lambda: list(map(encode, pieces)), lambda: list(map(decode, blobs)))


def by_ktc(pieces: Sequence[bytes], level: int) -> Contender:
    encode = partial(kt_coder.compress, level=level, threads=1)
    return piece_by_piece(pieces, encode, partial(kt_coder.decompress, threads=1))


def by_pcodec(arrays: Iterable[np.ndarray]) -> Contender:
    config = pcodec.ChunkConfig(enable_8_bit=True)
    return piece_by_piece(
        [array.ravel() for array in arrays],
        lambda array: pcodec.standalone.simple_compress(array, config),
        pcodec.standalone.simple_decompress,
    )


def by_cjxl(picture: Path, scratch: Path) -> Contender:
    coded, restored = scratch / "coded.jxl", scratch / f"restored{picture.suffix}"
    commands = ["cjxl", "-d", "0", "-e", "7", picture, coded], ["djxl", coded, restored]
    timers = [partial(command_seconds, [*command, "--num_threads=0"], 1) for command in commands]
    for run in timers:
        run()
    require_round_trip(restored.read_bytes(), picture.read_bytes())
    return Contender(coded.stat().st_size, *timers)


def by_zarr(array: np.ndarray, chunk_shape: Sequence[int], level: int) -> Contender:
    store: dict[str, Any] = {}
    stored = zarr.create_array(
        store,
        shape=array.shape,
        dtype=array.dtype,
        chunks=chunk_shape,
        compressors={"name": "ktc", "configuration": {"level": level}},
        config={"write_empty_chunks": True},
    )
    stored[...] = array
    require_round_trip(stored[...].tobytes(), array.tobytes())
    size = sum(len(chunk) for key, chunk in store.items() if key != "zarr.json")
    return in_process(size, partial(stored.__setitem__, ..., array), lambda: stored[...])


def chunked(array: np.ndarray, size: int) -> tuple[np.ndarray, list[np.ndarray]]:
    """The array less any remainder, which Zarr would pad, and its chunks of up to `size` bytes."""
    room, steps = size // array.itemsize, []
    for length in reversed(array.shape):
        steps.insert(0, max(1, min(length, room)))
        room //= length
    axes = [
        [slice(start, start + step) for start in range(0, length - step + 1, step)]
        for length, step in zip(array.shape, steps, strict=True)
    ]
    whole = array[*(slice(cuts[-1].stop) for cuts in axes)]
    return whole, [array[cuts] for cuts in itertools.product(*axes)]


def race(contenders: dict[str, Contender], rounds: int) -> dict[str, Result]:
    laps = [
        [(each.time_encoding(), each.time_decoding()) for each in contenders.values()]
        for _ in range(rounds)
    ]
    return {
        name: Result(each.size, *best)
        for (name, each), best in zip(contenders.items(), np.min(laps, axis=0), strict=True)
    }


def echo_row(*cells: object) -> None:
    click.echo(f"| {' | '.join(map(str, cells))} |")


def echo_head(label_count: int, *titles: str) -> None:
    """The first `label_count` columns are text, and the rest numbers."""
    echo_row(*titles)
    click.echo(f"|{'---|' * label_count}{'--:|' * (len(titles) - label_count)}")


def report(
    heats: Iterable[tuple[str, int, dict[str, Contender]]],
    pairs: Sequence[tuple[str, str]],
    rounds: int,
) -> None:
    """Race each heat: a name, its original size and its contenders. Then compare the pairs."""
    echo_head(2, "file", "coder", "bytes", "compress MB/s", "decompress MB/s")
    results = []
    for name, size, contenders in heats:
        results.append(race(contenders, rounds))
        for coder, (coded, *times) in results[-1].items():
            echo_row(name, coder, f"{coded:,}", *(f"{size / 1e6 / time:.1f}" for time in times))
    click.echo("\nRatios: the geometric mean, and in brackets the worst file.\n")
    echo_head(2, "coder", "against", "size", "compress speed", "decompress speed")
    for ours, theirs in pairs:
        sizes, *times = np.array([np.divide(each[ours], each[theirs]) for each in results]).T
        speeds = (f"{1 / geometric_mean(time):.2f} ({1 / max(time):.2f})" for time in times)
        echo_row(ours, theirs, f"{geometric_mean(sizes):.3f} ({max(sizes):.3f})", *speeds)


def on_samples(
    suits: Callable[[Sample], bool], *options: Callable[[Any], Any]
) -> Callable[[Callable[..., None]], click.Command]:
    """Make a command of a function that takes the chosen samples, and then its options."""

    def declare(function: Callable[..., None]) -> click.Command:
        @click.argument("folder", type=EXISTING)
        @click.argument("table", metavar="CSV", type=EXISTING)
        @click.argument("names", nargs=-1)
        def command(folder: Path, table: Path, names: tuple[str, ...], **given: Any) -> None:
            listed = {sample.path.name: sample for sample in read_samples(folder, table)}
            if missing := set(names) - set(listed):
                raise click.UsageError(f"{table} does not list {', '.join(sorted(missing))}")
            samples = [listed[name] for name in names] or list(filter(suits, listed.values()))
            if not samples:
                raise click.UsageError(f"{table} lists no file of this kind")
            function(samples, **given)

        for option in options:
            option(command)
        return main.command(function.__name__, help=function.__doc__)(command)

    return declare


LEVEL = click.option("--level", "-l", default=5, show_default=True)
ROUNDS = click.option("--rounds", type=click.IntRange(1), default=3, show_default=True)


@click.group(help=__doc__)
def main() -> None:
    pass


@on_samples(
    lambda sample: True,
    click.option("--level", "-l", "levels", multiple=True, default=(5, 9), show_default=True),
)
def sizes(samples: list[Sample], levels: tuple[int, ...]) -> None:
    """Each file, given as plain bytes, against its best peer."""
    titles = (title for level in levels for title in (f"level {level}", "ratio"))
    echo_head(2, "file", "best peer", "its bytes", *titles)
    ratios: dict[int, dict[str, float]] = {level: {} for level in levels}
    for path, peer, best_size, *_ in samples:
        cells = []
        for level in levels:
            size = by_ktc([path.read_bytes()], level).size
            ratios[level][path.name] = size / best_size
            cells += f"{size:,}", f"{size / best_size:.3f}"
        echo_row(path.name, peer, f"{best_size:,}", *cells)
    click.echo()
    echo_head(2, "level", "worst file", "its ratio", "geometric mean")
    for level, by_name in ratios.items():
        worst = max(by_name, key=by_name.__getitem__)
        echo_row(level, worst, f"{by_name[worst]:.3f}", f"{geometric_mean(by_name.values()):.3f}")


@on_samples(
    lambda sample: sample.is_float_grid,
    click.option("--release-1", type=EXISTING, required=True, help="The Python that has it."),
    ROUNDS,
)
def grids(samples: list[Sample], release_1: Path, rounds: int) -> None:
    """Float grids as plain bytes: level 5 against release 1's, and level 1 against pcodec."""

    def heat(sample: Sample) -> tuple[str, int, dict[str, Contender]]:
        data = sample.path.read_bytes()
        contenders = {
            "level 5": by_ktc([data], 5),
            "release 1": release.at_level(data, 5),
            "level 1": by_ktc([data], 1),
            "pcodec": by_pcodec(sample.arrays()),
        }
        return sample.path.name, len(data), contenders

    with Release(release_1) as release:
        report(map(heat, samples), [("level 5", "release 1"), ("level 1", "pcodec")], rounds)


def against(
    peer: str, enter: Callable[[Sample], Contender], samples: list[Sample], level: int, rounds: int
) -> None:
    ours = f"level {level}"
    heats = (
        (
            sample.path.name,
            sample.path.stat().st_size,
            {ours: by_ktc([sample.path.read_bytes()], level), peer: enter(sample)},
        )
        for sample in samples
    )
    report(heats, [(ours, peer)], rounds)


@on_samples(lambda sample: sample.is_weights, LEVEL, ROUNDS)
def weights(samples: list[Sample], level: int, rounds: int) -> None:
    """Tensors and safetensors files as plain bytes, against pcodec's default on each tensor."""
    against("pcodec", lambda sample: by_pcodec(sample.arrays()), samples, level, rounds)


@on_samples(lambda sample: sample.path.suffix in PICTURES, LEVEL, ROUNDS)
def pictures(samples: list[Sample], level: int, rounds: int) -> None:
    """PNM files against `cjxl -d 0 -e 7` and `djxl`, whose times include starting a process."""
    with tempfile.TemporaryDirectory() as scratch:
        against("cjxl", lambda sample: by_cjxl(sample.path, Path(scratch)), samples, level, rounds)


@on_samples(lambda sample: sample.is_float_grid, LEVEL, ROUNDS)
def chunks(samples: list[Sample], level: int, rounds: int) -> None:
    """Arrays through Zarr, against plain calls and pcodec on the same chunks."""

    def heat(most: int, sample: Sample) -> tuple[str, int, dict[str, Contender]]:
        array, pieces = chunked(max(sample.arrays(), key=np.size), most)
        contenders = {
            "Zarr": by_zarr(array, pieces[0].shape, level),
            "plain calls": by_ktc([piece.tobytes() for piece in pieces], level),
            "pcodec": by_pcodec(pieces),
        }
        name = f"{sample.path.name}, {len(pieces)} of {pieces[0].nbytes:,} bytes"
        return name, array.nbytes, contenders

    for title, most in CHUNK_SIZES.items():
        click.echo(f"\nChunks of up to {title}\n")
        pairs = [("Zarr", "plain calls"), ("Zarr", "pcodec")]
        report(map(partial(heat, most), samples), pairs, rounds)


@main.command(hidden=True)
def serve() -> None:
    """Answer a `Release`."""
    while sys.stdin.buffer.peek(1):
        match pickle.load(sys.stdin.buffer):
            case "load", _, data, level:
                loaded = by_ktc([data], level)
                print(loaded.size, flush=True)
            case "seconds", direction, _:
                timer = loaded.time_encoding if direction == "encode" else loaded.time_decoding
                print(timer(), flush=True)


if __name__ == "__main__":
    main()
