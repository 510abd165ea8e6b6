"""The mixer on the inputs that a corpus leaves out: noise, runs, repeats, 1 kB, and two threads.

python benchmarks/mix_edges.py TEXT
python benchmarks/mix_edges.py --cores FILE...
"""

import functools
import random
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

from timing import KTC, call_seconds, command_cost

import kt_coder

SIZE = 16 << 20
LEVELS = (1, 5, 9)


def speed(data: bytes, level: int) -> tuple[int, float, float]:
    """The compressed size, and MB/s in each direction."""
    blob = kt_coder.compress(data, level, threads=1)
    assert kt_coder.decompress(blob) == data
    forth = call_seconds(functools.partial(kt_coder.compress, data, level, threads=1), 1)
    back = call_seconds(functools.partial(kt_coder.decompress, blob, threads=1), 1)
    return len(blob), len(data) / 1e6 / forth, len(data) / 1e6 / back


def kinds(text: bytes) -> None:
    noise = random.Random(0).randbytes(SIZE)
    inputs = {
        "text": text[:2_000_000],
        "noise": noise,
        "zeros": bytes(SIZE),
        "noise, twice": 2 * noise[: SIZE // 2],
    }
    for level in LEVELS:
        for name, data in inputs.items():
            size, forth, back = speed(data, level)
            print(
                f"level {level}, {name}: {len(data):,} to {size:,}, {forth:.1f} / {back:.1f} MB/s"
            )


def kilobyte(text: bytes) -> None:
    data = text[len(text) // 2 :][:1000]
    zstd = subprocess.run(["zstd", "-19"], input=data, capture_output=True, check=True).stdout
    print(f"1 kB: {len(kt_coder.compress(data))} bytes; zstd -19, {len(zstd)}")


def threads(text: bytes) -> None:
    """Wall time of whole processes, on four default blocks of shuffled lines."""
    lines, rng = text.splitlines(keepends=True), random.Random(0)
    with tempfile.TemporaryDirectory() as scratch:
        source, packed, restored = (Path(scratch, name) for name in ("text", "packed", "restored"))
        with source.open("wb") as file:
            while file.tell() < 128 << 20:
                file.writelines(rng.choices(lines, k=10_000))
            file.truncate(128 << 20)
        outputs = set()
        for count in ("-T1", "-T2"):
            for verb, given, made in ("compress", source, packed), ("decompress", packed, restored):
                start = time.perf_counter()
                peak = command_cost([KTC, verb, count], given, made).peak_bytes
                print(f"{verb} {count}: {time.perf_counter() - start:.1f} s, {peak / 1e6:.0f} MB")
            subprocess.run(["cmp", source, restored], check=True)
            outputs.add(subprocess.check_output(["cksum"], stdin=packed.open("rb")))
        assert len(outputs) == 1


def cores(path: Path) -> None:
    """How many times as fast two threads are as one, by the clock. Needs an idle machine."""
    data = path.read_bytes()
    blob = kt_coder.compress(data, threads=2)
    assert kt_coder.decompress(blob, threads=2) == data
    with tempfile.NamedTemporaryFile() as packed:
        Path(packed.name).write_bytes(blob)
        calls = {
            "compress": lambda count: kt_coder.compress(data, threads=count),
            "decompress": lambda count: kt_coder.decompress(blob, threads=count),
            "ktc compress": lambda count: command_cost([KTC, "compress", f"-cT{count}", path]),
            "ktc decompress": lambda n: command_cost([KTC, "decompress", f"-cT{n}", packed.name]),
        }
        for name, call in calls.items():
            one, two = functools.partial(call, 1), functools.partial(call, 2)
            count = 5 if len(data) < 50e6 else 1
            turns = [[timeit.timeit(each, number=1) for each in (one, two)] for _ in range(count)]
            gain = statistics.median(slow / fast for slow, fast in turns)
            print(f"{path.name}, {name}: {min(turns)[0]:.2f} s on one thread; x{gain:.2f} on two")


if __name__ == "__main__":
    if sys.argv[1] == "--cores":
        for name in sys.argv[2:]:
            cores(Path(name))
    else:
        # A child's peak memory is never below ours, so `threads` runs before we code anything.
        for job in (threads, kilobyte, kinds):
            job(Path(sys.argv[1]).read_bytes())
