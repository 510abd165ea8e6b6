"""Users' own models, through `kt_coder.Compiled`."""

import copy
import math
import pickle
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pytest
from support.samples import prose
from support.streams import Stepped, coded_with

import kt_coder
from kt_coder import Compiled, CorruptError, Decoder, Encoder, ModelError
from kt_coder.native import children, loader

TEXT = np.frombuffer(prose(3000), np.uint8)
BITS = np.unpackbits(TEXT[:400])
RATES = (0.02, 0.3)


def squashed(x):
    return 1 / (1 + math.exp(-x))


class Decay:
    def __init__(self, which):
        self.which, self.p = which, 0.5

    def learn(self, bit):
        self.p += RATES[self.which] * (bit - self.p)


@dataclass(frozen=True, slots=True)
class Settings:
    gain: float = 0.1


class PlainMixer:
    BIAS = 0.0

    def __init__(self):
        self.settings, self.slow, self.fast = Settings(), Decay(0), Decay(1)
        self.again = self.slow
        self.weights, self.p, self.was_one, self.calls = np.ones(2), 0.5, False, 0
        self.notes = ["only Python reads this"]

    def predict(self):
        self.calls += 1
        pull = self.weights[0] * (self.again.p - 0.5) + self.weights[1] * (self.fast.p - 0.5)
        self.p = squashed(pull + self.BIAS + (0.1 if self.was_one else -0.1))
        return self.p

    def update(self, bit):
        for index in range(len(self.weights)):
            self.weights[index] += self.settings.gain * (bit - self.p) / (1 + index)
        self.slow.learn(bit)
        self.fast.learn(bit)
        self.was_one = bit == 1


class Mixer(PlainMixer, Compiled):
    pass


class PlainCounts:
    def __init__(self, alphabet=256, dtype=float):
        self.counts, self.previous = np.ones((alphabet, alphabet), dtype), 0

    def predict(self):
        return self.counts[self.previous]

    def update(self, symbol):
        self.counts[self.previous, symbol] += 4
        self.previous = symbol


class Counts(PlainCounts, Compiled):
    pass


@dataclass(frozen=True)
class Chain:
    alphabet: int = 256

    def start(self):
        return Counts(self.alphabet)


class Script(Compiled):
    """Gives each of `rows` in turn."""

    def __init__(self, rows):
        self.rows, self.done = np.array(rows, float), 0

    def predict(self):
        self.done += 1
        return self.rows[self.done - 1]

    def update(self, symbol):
        pass


@pytest.mark.parametrize(
    ("compiled", "plain", "arguments", "symbols"),
    [
        (Mixer, PlainMixer, (), BITS),
        (Counts, PlainCounts, (), TEXT),
        (Counts, PlainCounts, (3,), TEXT % 3),
        (Counts, PlainCounts, (600,), TEXT.astype(int) * 2),
        (Counts, PlainCounts, (256, np.uint16), TEXT),
    ],
)
def test_the_loop_single_steps_and_plain_python_agree(compiled, plain, arguments, symbols):
    state, reference = compiled(*arguments), plain(*arguments)
    blob = coded_with(symbols, state)
    assert blob == coded_with(symbols, reference)
    assert blob == coded_with(symbols, Stepped(compiled(*arguments)))
    assert np.array_equal(state.predict(), reference.predict())
    assert np.array_equal(Decoder(blob).decode_with(compiled(*arguments)), symbols)


def test_the_loop_does_the_coding(monkeypatch):
    for name in "encode", "encode_bits":
        monkeypatch.setattr(Encoder, name, None)
    assert kt_coder.redundancy(TEXT, Chain()).log_loss_bits < 6 * len(TEXT)
    assert kt_coder.redundancy(BITS, Mixer()).symbols == len(BITS)


@pytest.mark.parametrize("duplicate", [copy.copy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_keeps_what_was_learnt_and_goes_its_own_way(duplicate):
    coded_with(BITS, state := Mixer())
    twin = duplicate(state)
    blob = coded_with(BITS, state)
    assert blob != coded_with(BITS, Mixer())
    assert (twin.calls, state.calls) == (len(BITS), 2 * len(BITS))
    assert np.array_equal(Decoder(blob).decode_with(twin), BITS)


def test_python_may_change_attributes_between_calls():
    state = Counts()
    state.update(7)
    assert state.previous == 7 and state.counts[0, 7] == 5
    state.previous = np.uint8(0)
    assert state.predict()[7] == 5
    state.counts = np.eye(3)
    assert state.predict().tolist() == [1, 0, 0]
    state.previous = 1 << 63
    with pytest.raises(ModelError, match="no 64-bit signed integer"):
        state.predict()


def test_threads_share_a_description_and_take_turns_on_a_state():
    shared = Counts()
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(coded_with, [TEXT] * 8, [Chain()] * 8))) == 1
        list(pool.map(coded_with, [TEXT] * 8, [shared] * 8))
    assert shared.counts.sum() == 256 * 256 + 4 * 8 * len(TEXT)


@pytest.mark.parametrize(
    ("prediction", "message"),
    [
        (0.0, "symbol 1 has probability 0"),
        (math.nan, "p_one is nan"),
        (1.5, "p_one is 1.5"),
        ([1, 0], "symbol 1 has probability 0"),
        ([math.nan, 1], "the probability of symbol 0 is nan"),
        ([-1, 3], "the probability of symbol 0 is -1"),
        ([0, 0], "every probability is 0"),
    ],
)
def test_a_bad_prediction_is_named_and_the_call_undone(prediction, message):
    encoder, sound = Encoder(), np.full_like(prediction, 0.3, float)
    with pytest.raises(ValueError, match=f"row 12: {message}"):
        encoder.encode_with([1] * 20, Script([sound] * 12 + [prediction] + [sound] * 7))
    assert encoder.finish() == Encoder().finish()


@pytest.mark.parametrize("rows", [[0.0, 1.0, 0.5], [[7, 0], [0, 1e-320], [1e308, 1e308]]])
def test_certain_and_unscaled_predictions_code_as_in_arrays(rows):
    rows, symbols, encoder = rows * 5, [0, 1, 1] * 5, Encoder()
    (encoder.encode if np.ndim(rows) == 2 else encoder.encode_bits)(symbols, rows)
    assert coded_with(symbols, Script(rows)) == encoder.finish()
    assert Decoder(encoder.finish()).decode_with(Script(rows)).tolist() == symbols


def test_a_code_that_points_at_an_impossible_bit_is_corrupt():
    with pytest.raises(CorruptError):
        Decoder(bytes(6) + b"\xff" * 30, raw=True).decode_with(Script([0.0] * 20), 20)


def test_an_index_out_of_bounds_names_its_line():
    encoder, state = Encoder(), Script([0.5] * 10)
    with pytest.raises(ModelError, match=r"line \d+: IndexError.*`return self.rows\["):
        encoder.encode_with([0] * 20, state)
    assert state.done == 11 and encoder.finish() == Encoder().finish()


SOURCE = """\
import kt_coder, numpy as np
LIST = [1]
def helper(x):
    return x.nothing
class Model(kt_coder.Compiled):
    def __init__(self):
        self.n, self.table, self.items = 0, np.ones(4), []
    def update(self, bit):
        pass
    def predict(self):
        {}
"""


@pytest.mark.parametrize(
    ("body", "line", "message"),
    [
        ("self.n += 0.5", 11, "Model.n cannot hold a float"),
        ("self.new = 1", 11, "Model has no attribute new"),
        ("self.table = self.table", 11, "can be changed in place, but not replaced"),
        ("return self.items[0]", 11, "Model.items is a list"),
        ("return LIST[0]", 11, "LIST gives a list"),
        ("return missing", 11, "missing is not defined"),
        ("return helper(1.5)", 4, "Unknown attribute 'nothing'"),
        ("return self.table[0.5]", 11, "cannot compile getitem(array(float64, 1d, C), float64)"),
        ("return self.table.flat[9]", 11, "cannot be checked"),
        ("return np.ones(2)", 11, "cannot make arrays"),
        ("self.table *= 2", 11, "no arithmetic on whole arrays"),
        ("return self.predict()", 10, "calls itself"),
        ("return super().predict()", 11, "no super()"),
        ("pass", 10, "predict must return P(1) or a row"),
        ("return min(1, 1 / self.n)", 11, "ZeroDivisionError"),
    ],
)
def test_a_fault_in_the_code_is_one_line_with_its_place(body, line, message):
    exec(compile(SOURCE.format(body), "cell", "exec"), names := {})
    with pytest.raises(ModelError, match=f"^cell, line {line}: .*{re.escape(message)}") as caught:
        coded_with(BITS, names["Model"]())
    assert "\n" not in str(caught.value) and len(str(caught.value)) < 160


def test_a_part_of_numpy_that_needs_the_interpreter_is_refused():
    exec(SOURCE.format("return np.random.random()"), names := {})
    with pytest.raises(ModelError, match="cannot be compiled"):
        names["Model"]().predict()


def test_the_cache_notices_edits_in_imports_but_not_a_new_cell(tmp_path, monkeypatch):
    def prediction(rate, cell):
        (tmp_path / "own_rates.py").write_text(f"RATE = {rate}\ndef rate(): return RATE")
        sys.modules.pop("own_rates", None)
        source = "lazy import own_rates; " + SOURCE.format("return own_rates.rate()")
        exec(compile(source, cell, "exec"), names := {})
        return names["Model"]().predict()

    monkeypatch.syspath_prepend(tmp_path)
    assert [prediction(rate, "cell 1") for rate in (0.25, 0.125)] == [0.25, 0.125]
    monkeypatch.setattr(loader, "_loaded", {})
    monkeypatch.setattr(children, "_ask", None)
    assert prediction(0.25, "cell 2") == 0.25
