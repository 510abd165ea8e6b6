"""Built-in models in `encode_with` and `decode_with`: the compiled loop against single steps."""

import copy
import hashlib

import numpy as np
import pytest
from support.streams import Stepped, coded_with

from kt_coder import CorruptError, Decoder, Encoder, OptionError
from kt_coder.models import CTW, KT, NML, Markov, Mix, Piecewise, Stubborn, Tree, XieBarron
from kt_coder.models.base import Model

LENGTH = 4200  # the tables grow after 4,096 bytes
TEXT = np.frombuffer(b"".join(b"%d is %x; " % (n * n % 977, n) for n in range(500))[:LENGTH], "u1")


def symbols_for(model):
    return TEXT.astype(int) * (3 if model.alphabet > 256 else 1) % model.alphabet


@pytest.mark.parametrize(
    ("model", "digest"),
    [
        (KT(), "283d53943b49006a"),
        (NML(LENGTH), "b93ba426b48a51b3"),
        (XieBarron(LENGTH), "71b1a0eb7365b44c"),
        (Markov(2), "419d470e2b574de6"),
        (Stubborn(), "b5b2b29ceb270e6c"),
        (Stubborn("binary"), "6640f41cea3ab2b4"),
        (CTW(2), "c726893c44d400fa"),
        (Mix(1), "a99eb98447f01427"),
        (Mix(5), "ff5b846f225aabb8"),
    ],
    ids=str,
)
def test_the_loop_writes_and_reads_what_release_1_wrote(model, digest, monkeypatch):
    steps, update = [], Model.update
    monkeypatch.setattr(Model, "update", lambda *given: steps.append(update(*given)))
    blob = coded_with(symbols_for(model), copy.copy(model))
    assert hashlib.sha256(blob).hexdigest()[:16] == digest
    assert np.array_equal(Decoder(blob).decode_with(model), symbols_for(model))
    assert len(steps) <= 3 and model.is_trained


@pytest.mark.parametrize(
    "model",
    [
        Markov(3, alphabet=2),
        Markov(1, alphabet=300),
        Stubborn(alphabet=5),
        Tree(3, alphabet=300),
        Piecewise(LENGTH, alphabet=7),
    ],
    ids=str,
)
def test_the_loop_and_single_steps_can_take_turns(model):
    symbols, stepped = symbols_for(model), Stepped(copy.copy(model))
    decoder = Decoder(coded_with(symbols, stepped))
    parts = [decoder.decode_with(each, 1400) for each in (model, Stepped(model), model)]
    assert np.array_equal(np.concatenate(parts), symbols)
    assert parts[0].dtype == (np.int64 if model.alphabet > 256 else np.uint8)
    assert np.array_equal(model.predict(), stepped.predict())


def test_a_subclass_or_a_patched_model_is_asked_for_its_own_predictions():
    class Even(KT):
        def predict(self):
            return 0.5

    patched = KT()
    patched.predict = lambda: 0.5
    encoder = Encoder()
    encoder.encode_bits([0] * 100, 0.5)
    assert coded_with([0] * 100, Even()) == coded_with([0] * 100, patched) == encoder.finish()


@pytest.mark.parametrize(
    ("model", "last", "message"),
    [
        (KT(), 2, "row 20: symbol 2 is not a bit"),
        (Markov(alphabet=3), -1, "row 20: symbol -1 is outside the alphabet"),
        (NML(200), 0, "horizon of 200 bits has been reached"),
    ],
)
def test_a_fault_in_the_loop_is_explained_and_undone(model, last, message):
    encoder = Encoder()
    with pytest.raises(ValueError, match=message):
        encoder.encode_with([0, 1] * 10 + [last] * 200, model)
    assert encoder.finish() == Encoder().finish()
    with pytest.raises(OptionError, match="has been trained"):
        model.require_untrained()


def test_the_frame_notices_another_model():
    with pytest.raises(CorruptError):
        Decoder(coded_with(TEXT, Markov(1))).decode_with(Markov(2))
