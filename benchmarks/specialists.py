"""Size and speed against the best specialist for each kind of file.

    pip install pcodec openzl fpzip zarr
    apt install xz-utils zstd zpaq libjxl-tools flac wavpack

FOLDER holds the files, and CSV lists them in the column `file`. A raw array also has `dtype` and
`shape`, or "<f4 shape=[3, 4]" in its `note`. With `best_peer` and `best_peer_bytes`, `sizes` takes
those as given and runs no peer. NAMES picks files in place of each command's own choice.

Speeds are MB of the original per CPU second on one thread: the best of several rounds, in which the
contenders take turns. Every round trip is checked.
"""

import csv
import itertools
import json
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any, NamedTuple

import click
import numpy as np
from timing import call_seconds, command_seconds
lazy import fpzip
lazy import openzl.ext as openzl
lazy import pcodec
lazy import zarr

import kt_coder
lazy from kt_coder.planning.headers import arrays_in

EXISTING = click.Path(exists=True, path_type=Path)
WEIGHTS = (".bf16", ".fp16", ".fp32", ".safetensors")
PICTURES = (".pgm", ".ppm")
CONTAINERS = (".docx", ".gz", ".jar", ".pdf", ".png", ".tgz", ".whl", ".xlsx", ".zip")
# The suffixes that each suits, if not all. Then how it codes {plain} as {coded}, and restores it.
PROGRAMS = {
    "xz -9": ((), "xz -9 -T1 -c {plain} > {coded}", "xz -dc {coded} > {restored}"),
    "zstd -19": ((), "zstd -19 {plain} -o {coded}", "zstd -d {coded} -o {restored}"),
    "zpaq -m5": (
        (),
        "zpaq a {coded} {plain} -m5 -t1 -noattributes",
        "zpaq x {coded} {plain} -to {restored} -t1",
    ),
    "cjxl -d0 -e7": (PICTURES, "cjxl -d 0 -e 7 {plain} {coded}", "djxl {coded} {restored}"),
    "cjxl -d0 -e9": (PICTURES, "cjxl -d 0 -e 9 {plain} {coded}", "djxl {coded} {restored}"),
    "flac -8": (
        (".wav",),
        "flac -8 --no-padding {plain} -o {coded}",
        "flac -d {coded} -o {restored}",
    ),
    "wavpack -hh -x3": (
        (".wav",),
        "wavpack -hh -x3 {plain} -o - > {coded}",
        "wvunpack - -o {restored} < {coded}",
    ),
}
CHUNK_SIZES = {"100 kB": 100_000, "4 MB": 4_000_000}
NOTED_TYPES = {"BF16": "<g2", "F16": "<f2", "F32": "<f4"}


class Sample(NamedTuple):
    path: Path
    best_peer: tuple[str, int] | None  # its name and its size, if the table gives them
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


def native(data: bytes, dtype: str) -> np.ndarray:
    """pcodec takes only this machine's byte order, and NumPy has no bfloat16."""
    values = np.frombuffer(data, dtype.replace("g", "u"))
    return values.astype(values.dtype.newbyteorder("="))


def read_samples(folder: Path, table: Path) -> Iterator[Sample]:
    for row in csv.DictReader(table.read_text(encoding="utf-8").splitlines()):
        dtype, shape = row.get("dtype") or "", row.get("shape") or "[]"
        if not dtype and (noted := re.search(r"(\S+) shape=(\[.*?\])", row.get("note", ""))):
            dtype, shape = NOTED_TYPES.get(noted[1], noted[1]), noted[2]
        best = (row["best_peer"], int(row["best_peer_bytes"])) if row.get("best_peer") else None
        yield Sample(folder / row["file"], best, dtype, json.loads(shape))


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


def by_pcodec(arrays: Iterable[np.ndarray], **options: int) -> Contender:
    config = pcodec.ChunkConfig(enable_8_bit=True, **options)
    return piece_by_piece(
        [array.ravel() for array in arrays],
        lambda array: pcodec.standalone.simple_compress(array, config),
        pcodec.standalone.simple_decompress,
    )


def by_openzl(arrays: Iterable[np.ndarray]) -> Contender:
    compressor = openzl.Compressor()
    compressor.select_starting_graph(openzl.graphs.Compress()(compressor))

    def encode(array: np.ndarray) -> bytes:
        context = openzl.CCtx()
        context.ref_compressor(compressor)
        context.set_parameter(openzl.CParam.FormatVersion, openzl.MAX_FORMAT_VERSION)
        return context.compress([openzl.Input(openzl.Type.Numeric, array)])

    return piece_by_piece(
        [array.ravel().view(f"u{array.itemsize}") for array in arrays],
        encode,
        lambda blob: openzl.DCtx().decompress(blob)[0].content.as_bytes(),
    )


def program_size(path: Path, *commands: str) -> int:
    suffix = path.suffix if path.suffix in (*PICTURES, ".wav") else ""  # which tells the format
    names = {"plain": f"a{suffix}", "coded": "b.coded", "restored": f"c{suffix}"}
    with tempfile.TemporaryDirectory() as scratch:
        plain, coded, restored = (Path(scratch, name) for name in names.values())
        shutil.copyfile(path, plain)
        for command in commands:
            line = command.format_map(names)
            done = subprocess.run(line, shell=True, cwd=scratch, capture_output=True, check=False)
            if done.returncode:
                raise click.ClickException(f"{line}: {done.stderr.decode(errors='replace')}")
        require_round_trip(restored.read_bytes(), plain.read_bytes())
        return coded.stat().st_size


def best_peer(sample: Sample) -> tuple[str, int]:
    """Of those that suit it. Coders of arrays are told the type, and not charged for a header."""
    found = {
        name: program_size(sample.path, *commands)
        for name, (suffixes, *commands) in PROGRAMS.items()
        if not suffixes or sample.path.suffix in suffixes
    }
    if sample.dtype or sample.is_weights:
        arrays = sample.arrays()
        found["pcodec 12"] = by_pcodec(arrays, compression_level=12).size
        found["openzl numeric"] = by_openzl(arrays).size
        if sample.is_float_grid:
            found["fpzip"] = piece_by_piece(arrays, fpzip.compress, fpzip.decompress).size
    click.echo(f"{sample.path.name}: {found}", err=True)
    return min(found.items(), key=lambda entry: entry[1])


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
    ratios: dict[int, dict[Path, float]] = {level: {} for level in levels}
    for sample in samples:
        path, (peer, best_size) = sample.path, sample.best_peer or best_peer(sample)
        cells = []
        for level in levels:
            size = by_ktc([path.read_bytes()], level).size
            ratios[level][path] = size / best_size
            cells += f"{size:,}", f"{size / best_size:.3f}"
        echo_row(f"`{path.name}`", peer, f"{best_size:,}", *cells)
    click.echo("\nGeometric means.\n")
    echo_head(1, "files", "count", *(f"level {level}" for level in levels))
    paths = [sample.path for sample in samples]
    groups = {
        "all": paths,
        "containers": [path for path in paths if path.suffix in CONTAINERS],
        "the rest": [path for path in paths if path.suffix not in CONTAINERS],
    }
    for title, group in groups.items():
        if group:
            means = (geometric_mean(ratios[level][path] for path in group) for level in levels)
            echo_row(title, len(group), *(f"{mean:.3f}" for mean in means))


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


@on_samples(lambda sample: sample.is_float_grid, LEVEL, ROUNDS)
def grids(samples: list[Sample], level: int, rounds: int) -> None:
    """Float grids as plain bytes, against pcodec's default."""
    against("pcodec", lambda sample: by_pcodec(sample.arrays()), samples, level, rounds)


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


if __name__ == "__main__":
    main()
