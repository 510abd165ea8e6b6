"""Time the ways in and out of a .ktc file, and watch their memory.

    python benchmarks/files.py TEXT_FILE [streaming] [many] [seek] [pipe]

All but `pipe`, which sends 4.3 GB through `ktzip | ktzip -d`, run by default.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from timing import KTC, KTZIP, call_seconds, command_cost

import kt_coder

MB = 1_000_000

# Shell commands that turn `data` into `data.ktc`, and that into `copy`.
_PYTHON = f'{sys.executable} -c "import kt_coder, shutil, sys; from pathlib import Path; {{}}"'
_COPY = "shutil.copyfileobj({}, sink := {}); sink.close()"
WAYS = {
    "compress()": (
        _PYTHON.format(
            "Path('data.ktc').write_bytes(kt_coder.compress(Path('data').read_bytes(), 1, None, 1))"
        ),
        _PYTHON.format(
            "Path('copy').write_bytes(kt_coder.decompress(Path('data.ktc').read_bytes(), 1))"
        ),
    ),
    "file": (f"{KTC} compress -f -1 -T1 data", f"{KTC} decompress -f -T1 data.ktc -o copy"),
    "pipe": (f"cat data | {KTZIP} -1 -T1 > data.ktc", f"cat data.ktc | {KTZIP} -d -T1 > copy"),
    "open()": (
        _PYTHON.format(
            _COPY.format("open('data', 'rb')", "kt_coder.open('data.ktc', 'w', level=1, threads=1)")
        ),
        _PYTHON.format(_COPY.format("kt_coder.open('data.ktc', threads=1)", "open('copy', 'wb')")),
    ),
}


def many(text, folder):
    paths = [folder / f"{number}.txt" for number in range(1000)]
    for number, path in enumerate(paths):
        path.write_bytes(text[500 * number :][:1000])
    for name, command in (("ktc", [KTC, "compress"]), ("xz", ["xz", "-k"])):
        first, rest = (command_cost(command + part).cpu_seconds for part in (paths[:1], paths[1:]))
        print(f"{name}: one 1 kB file {1000 * first:.0f} ms, 999 in one call {1000 * rest:.0f} ms")


def write_sparse_text(path, text, size):
    """1% text and 99% runs: quick to code, which makes the cost of everything else stand out."""
    rng = random.Random(0)
    with path.open("wb") as file:
        for _ in range(size // MB):
            start = rng.randrange(len(text) - MB // 100)
            file.write(text[start : start + MB // 100].ljust(MB, rng.randbytes(1)))


def streaming(text, folder):
    for size, repeats in ((100 * MB, 3), (1000 * MB, 1)):
        write_sparse_text(folder / "data", text, size)
        for way, commands in WAYS.items():
            scripts = [["sh", "-c", f"cd {folder} && {line}"] for line in commands]
            costs = [min(map(command_cost, [script] * repeats)) for script in scripts]
            subprocess.run(["cmp", "data", "copy"], cwd=folder, check=True)
            figures = (
                f"{size / MB / seconds:4.0f} MB/s {peak / MB:5.0f} MB" for seconds, peak in costs
            )
            print(f"{size // MB:5} MB  {way:11}", *figures, sep="  ", flush=True)
            (folder / "data.ktc").unlink()
            (folder / "copy").unlink()


def seek(text, folder):
    block = text[:MB].ljust(MB)
    alone = kt_coder.compress(block, 1)
    with kt_coder.open(folder / "large.ktc", "w", level=1, block_size=MB) as file:
        file.writelines([block] * 50)

    def read_middle():
        with kt_coder.open(folder / "large.ktc") as file:
            file.seek(25 * MB + 5000)
            assert file.read(1000) == block[5000:6000]

    middle, one = call_seconds(read_middle), call_seconds(lambda: kt_coder.decompress(alone))
    print(f"1 kB from the middle of 50 blocks: {1000 * middle:.0f} ms, {middle / one:.2f} blocks")


def pipe(text, folder):
    chunk, count = text[:MB].ljust(MB), 4300
    line = f"{KTZIP} -v -T1 -m stored | {KTZIP} -dv -T1"
    process = subprocess.Popen(line, shell=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def send():
        with process.stdin:
            process.stdin.writelines(b"%8d" % number + chunk for number in range(count))

    with ThreadPoolExecutor() as pool:
        pool.submit(send)
        for number in range(count):
            assert process.stdout.read(8 + MB) == b"%8d" % number + chunk
    assert process.stdout.read() == b""
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    print(f"{count * (8 + MB):,} bytes restored; peak {usage.ru_maxrss * 1024 / MB:.0f} MB")


if __name__ == "__main__":
    # A child's peak memory is never below ours, so `streaming` runs before we code anything.
    jobs = {job.__name__: job for job in (streaming, many, seek, pipe)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, help="at least 600 kB of prose")
    parser.add_argument("jobs", nargs="*", default=list(jobs)[:-1])
    options = parser.parse_args()
    for name in options.jobs:
        with tempfile.TemporaryDirectory() as scratch:
            jobs[name](options.text.read_bytes(), Path(scratch))
