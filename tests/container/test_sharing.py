"""One object in several threads, or on both sides of a fork."""

import io
import os
import subprocess
import sys
import textwrap
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support.commands import posix_only
from support.samples import KERNEL, noise
from support.streams import BLOCK, pieces

import kt_coder
from kt_coder.models import Markov


def in_four_threads(work):
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as pool:
            return list(pool.map(work, range(4)))
    finally:
        sys.setswitchinterval(interval)


@pytest.mark.parametrize("mode", ["wb", "wt"])
def test_threads_write_to_one_file(mode):
    lines = [f"{number}" * 699 + "\n" for number in range(4)]
    with kt_coder.open(sink := io.BytesIO(), mode, model="kt", block_size=BLOCK) as file:
        items = lines if mode == "wt" else [line.encode() for line in lines]
        in_four_threads(lambda number: [file.write(items[number]) for _ in range(200)])
    found = kt_coder.decompress(sink.getvalue()).decode().splitlines(keepends=True)
    assert Counter(found) == dict.fromkeys(lines, 200)


def test_threads_feed_one_compressor():
    compressor = kt_coder.Compressor(model="kt")
    in_four_threads(lambda n: [compressor.compress(bytes([n]) * 700) for _ in range(200)])
    found = pieces(kt_coder.decompress(compressor.flush()), 700)
    assert Counter(found) == {bytes([n]) * 700: 200 for n in range(4)}
    compressor = kt_coder.Compressor(model="kt", block_size=BLOCK)
    output = in_four_threads(lambda _: [compressor.compress(bytes(700)) for _ in range(200)])
    size = sum(len(piece) for each in output for piece in each) + len(compressor.flush())
    assert size == len(kt_coder.compress(bytes(800 * 700), model="kt", block_size=BLOCK))


def test_threads_drain_one_decompressor():
    data, decompressor = noise(400 * BLOCK), kt_coder.Decompressor()
    decompressor.decompress(kt_coder.compress(data, model="kt", block_size=BLOCK), 0)
    output = in_four_threads(lambda _: [decompressor.decompress(b"", 512) for _ in range(200)])
    assert Counter(piece for each in output for piece in each) == Counter(pieces(data, 512))


def test_threads_share_one_encoder_and_one_decoder():
    encoder, coin = kt_coder.Encoder(), np.array([0.5, 0.5])

    def encode(number):
        for _ in range(3000):
            encoder.encode_bits(number % 2, 0.5)
            if number == 3:
                encoder.encode_bits([1, 1], 0.5)

    in_four_threads(encode)
    decoder = kt_coder.Decoder(encoder.finish())
    ones = in_four_threads(lambda _: sum(decoder.decode_bits(0.5) for _ in range(4500)))
    assert (sum(ones), decoder.remaining) == (12_000, 0)

    encoder = kt_coder.Encoder()
    in_four_threads(lambda n: [encoder.encode([n % 2] * 3 if n else 0, coin) for _ in range(500)])
    decoder = kt_coder.Decoder(encoder.finish())
    ones = in_four_threads(lambda _: sum(decoder.decode(coin) for _ in range(1250)))
    assert (sum(ones), decoder.remaining) == (3000, 0)


def test_threads_train_one_model():
    model = Markov(0)
    in_four_threads(lambda number: [(model.update(number), model.predict()) for _ in range(5000)])
    assert list(model.predict()[:4]) == [10_001 / 40_256] * 4


FORK = """
import os, signal, sys, threading, time
import kt_coder

def fork(work):
    if child := os.fork():
        return child
    signal.alarm(100)
    work()
    sys.exit()

def join(child):
    assert os.waitpid(child, 0)[1] == 0
"""


@pytest.fixture
def run(tmp_path):
    def run(script, **environment):
        command = [sys.executable, "-W", "ignore", "-c", FORK + textwrap.dedent(script)]
        options = {"cwd": tmp_path, "env": os.environ | environment, "timeout": 200}
        result = subprocess.run(command, capture_output=True, text=True, **options)
        assert (result.returncode, result.stderr) == (0, "")

    return run


@posix_only
@pytest.mark.parametrize("executor", ["None", "ThreadPoolExecutor(2)"])
def test_parent_and_children_each_finish_reading_an_open_file(run, executor):
    run(f"""
        from concurrent.futures import ThreadPoolExecutor
        data = os.urandom(2 << 20)
        with kt_coder.open("a.ktc", "wb", model="kt", block_size=1 << 16) as file:
            file.write(data)
        file = kt_coder.open("a.ktc", threads=2, executor={executor})
        start = file.read(10)

        def finish():
            assert start + file.read() == data
            assert file.seek(1 << 20) and file.read(10) == data[1 << 20 :][:10]

        children = [fork(finish), fork(finish), fork(file.close), fork(int)]
        finish()
        list(map(join, children))
    """)


@posix_only
def test_a_compressor_in_mid_flow_goes_on_in_both(run):
    run("""
        data = os.urandom(1 << 20)
        compressor = kt_coder.Compressor(model="kt", threads=2, block_size=1 << 17)
        start = compressor.compress(data)

        def finish():
            assert kt_coder.decompress(start + compressor.flush()) == data

        child = fork(finish)
        finish()
        join(child)
    """)


@posix_only
@pytest.mark.parametrize(("mode", "line"), [("wb", b"line\n"), ("wt", "line\n")])
def test_a_child_that_ends_leaves_its_parents_writer_alone(run, mode, line):
    run(f"""
        files = [kt_coder.open("a.ktc", {mode!r}, model="kt", block_size=1024)]
        for _ in range(3001):
            files[0].write({line!r})
        join(fork(int))
        join(fork(files.clear))
        files[0].close()
        assert kt_coder.open("a.ktc").read() == b"line\\n" * 3001
    """)


@posix_only
@pytest.mark.parametrize(("mode", "prefix"), [("wb", "b"), ("wt", "")])
def test_a_child_that_takes_over_a_writer_finishes_it(run, mode, prefix):
    run(f"""
        file = kt_coder.open("a.ktc", {mode!r}, model="kt")
        file.write({prefix}"parent, ")
        join(fork(lambda: file.write({prefix}"child")))
        assert kt_coder.open("a.ktc").read() == b"parent, child"
        os._exit(0)
    """)


@posix_only
@pytest.mark.parametrize("seconds", [0.01, 0.4])
def test_a_fork_while_another_thread_compiles(run, tmp_path, seconds):
    (tmp_path / "tiny.py").write_text(KERNEL.format(2))
    run(
        f"""
        import tiny

        def call():
            assert tiny.add(40) == 42

        threading.Thread(target=call).start()
        time.sleep({seconds})
        join(fork(call))
        """,
        KT_CODER_CACHE=str(tmp_path / "cache"),
    )
