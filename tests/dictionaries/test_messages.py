"""`Dictionary.pack` and `unpack`."""

import copy
import hashlib
import os
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support.commands import posix_only
from support.samples import noise, prose
from support.streams import flip
from support.versions import log_lines

import kt_coder
from kt_coder import Dictionary
from kt_coder.dictionaries import message_pool, sample
from kt_coder.dictionaries.messages import LONGEST

SAMPLE, LINES = b"".join(log_lines(500)), log_lines(200, seed=1)
WORDS = Dictionary(SAMPLE)


@pytest.mark.parametrize("level", range(1, 10))
def test_a_message_leaves_no_trace(level):
    words = Dictionary(SAMPLE, level)
    first = words.pack(LINES[0])
    for message in [*LINES[:20], prose(3000), noise(3000), bytes(3000), b""]:
        assert words.unpack(words.pack(message)) == message
        assert words.pack(LINES[0]) == first
    assert WORDS.unpack(first) == LINES[0]  # at another level, which has seen other messages


def test_lines_are_far_smaller_than_without_the_sample():
    packed = sum(len(WORDS.pack(line)) for line in LINES)
    assert 4 * packed < sum(len(kt_coder.compress(line)) for line in LINES)


@pytest.mark.parametrize("text", [b"", b"a", SAMPLE], ids=len)
def test_every_length(text):
    words = Dictionary(text)
    for size in [*range(300), LONGEST, LONGEST + 1]:
        message = (SAMPLE * 2)[size % 99 :][:size]
        assert words.unpack(words.pack(message)) == message


@pytest.mark.parametrize("size", [0, 1, 200, LONGEST])
def test_noise_grows_by_the_frame(size):
    assert len(WORDS.pack(noise(size))) == size + 3


def test_any_buffer_will_do_and_is_copied():
    changing = bytearray(SAMPLE)
    words = Dictionary(changing)
    changing[:] = b""
    blob = words.pack(np.frombuffer(LINES[0] * 2, "u2"))
    assert WORDS.unpack(memoryview(blob)) == LINES[0] * 2


@pytest.mark.parametrize("message", [LINES[0], noise(20), b""], ids=len)
def test_damage_and_other_dictionaries_are_noticed(message):
    blob = WORDS.pack(message)
    flipped = [flip(blob, at, bit) for at in range(len(blob)) for bit in range(8)]
    for damaged in [*flipped, *(blob[:end] for end in range(len(blob))), blob + b"\0"]:
        with pytest.raises(kt_coder.CorruptError):
            WORDS.unpack(damaged)
    with pytest.raises(kt_coder.CorruptError, match="dictionary"):
        Dictionary(SAMPLE[1:]).unpack(blob)


@pytest.mark.parametrize("size", [100, LONGEST + 1])
def test_max_output(size):
    blob = WORDS.pack(bytes(size))
    assert WORDS.unpack(blob, max_output=size) == bytes(size)
    with pytest.raises(kt_coder.LimitError):
        WORDS.unpack(blob, max_output=size - 1)


def test_bad_arguments(monkeypatch):
    with pytest.raises(TypeError, match="bytes"):
        Dictionary("samples.txt")
    with pytest.raises(TypeError):
        WORDS.pack("text")
    with pytest.raises(kt_coder.OptionError, match="level"):
        Dictionary(SAMPLE, 10)
    monkeypatch.setattr(sample, "LARGEST", 10)
    with pytest.raises(kt_coder.LimitError, match="at most"):
        Dictionary(SAMPLE)


def test_copies_are_equal_and_a_process_primes_them_once(monkeypatch):
    blob, pickled = WORDS.pack(LINES[0]), pickle.dumps(WORDS)
    assert len(pickled) < len(SAMPLE) + 300
    assert pickle.loads(pickled).pack(LINES[0]) == blob
    monkeypatch.delattr(message_pool, "description_for")
    for other in pickle.loads(pickled), copy.copy(WORDS), copy.deepcopy(WORDS):
        assert other.pack(LINES[0]) == blob
        assert {other} == {WORDS} and other != Dictionary(SAMPLE, 4)
        assert other.name == hashlib.sha256(SAMPLE).hexdigest()[:8]


def test_threads_share_one():
    words, messages = Dictionary(SAMPLE), [line * 9 for line in LINES] * 5
    with ThreadPoolExecutor(12) as pool:
        blobs = list(pool.map(words.pack, messages))
        assert list(pool.map(words.unpack, blobs)) == messages
    assert blobs == list(map(WORDS.pack, messages))


@posix_only
@pytest.mark.filterwarnings("ignore:.*multi-threaded")
def test_a_child_does_not_wait_for_its_parents_threads(monkeypatch):
    monkeypatch.setattr(message_pool, "_MOST_CODERS", 1)
    words, blob, meeting = Dictionary(SAMPLE), WORDS.pack(LINES[0]), threading.Barrier(2)
    arguments = lambda *_: (meeting.wait(), meeting.wait()), b"", None
    busy = threading.Thread(target=words._sample.messages(5).run, args=arguments)
    busy.start()
    meeting.wait()
    if not (child := os.fork()):
        threading.Timer(30, os._exit, [2]).start()
        os._exit(words.pack(LINES[0]) != blob)
    meeting.wait()
    assert os.waitpid(child, 0)[1] == 0
