"""Measure a model that is no fresh built-in one, by driving an `Encoder` with it."""

import copy
from typing import Any, NamedTuple

import numpy as np

from kt_coder.analysis.redundancy.result import Measurement
from kt_coder.analysis.redundancy.tracing import Tracer, with_growth
from kt_coder.analysis.symbols.sequences import Symbols
from kt_coder.coder.decoder import Decoder
from kt_coder.coder.encoder import Encoder
from kt_coder.coder.model_walk import predicted_alphabet, watched
from kt_coder.coder.predictor import Predictor, is_description, started
from kt_coder.errors import CorruptError
from kt_coder.jobs.job import Tick
from kt_coder.models.any_alphabet import AlphabetModel
from kt_coder.models.base import BITS, BYTES, Guarantee
from kt_coder.theory.windows import MAX_ALPHABET, width_of


class Stepped(NamedTuple):
    """A sequence as a model takes it."""

    values: Any
    alphabet: int
    source: Symbols

    @classmethod
    def of(cls, sequence: Symbols, alphabet: int) -> Stepped:
        """Whole numbers stand for themselves, unless declared; other labels for their places."""
        values, labels = sequence.array(), sequence.labels
        if labels is None:
            as_bits = alphabet == BITS or sequence.kind == "bits"
            values = np.unpackbits(values) if as_bits else values
        elif not sequence.is_declared and all(type(label) is int for label in labels):
            values = np.array(labels)[values]
        elif alphabet > BYTES:
            values = values.astype(np.int64)  # `guarantee` gets these
        return cls(values, alphabet, sequence)

    def symbols(self) -> Symbols:
        """On the model's alphabet, once coding has shown that the values lie in it."""
        if self.alphabet > MAX_ALPHABET:
            return self.source
        data = self.values.astype(f">u{width_of(self.alphabet)}").tobytes()
        return Symbols(data, "values", tuple(range(self.alphabet)), True)


def alphabet_of(model: Any) -> int:
    return predicted_alphabet(_state_of(model).predict()) or BITS


def measure_own(
    name: str, model: Any, stepped: Stepped, verify: bool, trace: bool, tick: Tick | None
) -> Measurement:
    """`model` is left as it was."""
    values, sequence = stepped.values, stepped.source
    tracer = Tracer(values.size, trace, tick)
    encoder = watched(Encoder(raw=True), tracer)
    encoder.encode_with(values, _state_of(model))
    found = Measurement(
        name,
        values.size,
        encoder.coded_bits,
        encoder.log_loss_bits,
        verified=_restores(encoder.finish(), model, values, tick) if verify else None,
        model_reads=sequence.kind if values.size == sequence.count else "bits",
        trace=tracer.trace(encoder.coded_bits),
    ).held_to(_stated_guarantee(model, stepped))

    def measure_prefix(prefix: Symbols, tick: Tick | None) -> Measurement:
        return measure_own(name, model, Stepped.of(prefix, stepped.alphabet), False, False, tick)

    return with_growth(found, sequence, measure_prefix, tick) if trace else found


def _state_of(model: Any) -> Predictor:
    return started(model if is_description(model) else copy.deepcopy(model))


def _stated_guarantee(model: Any, stepped: Stepped) -> Guarantee | None:
    if isinstance(model, AlphabetModel):
        form, content, count = stepped.symbols().input_for(model)
        return form.guarantee(content, count)
    if not hasattr(model, "guarantee"):
        return None
    data = stepped.symbols().compact() if stepped.alphabet <= BYTES else stepped.values
    stated = model.guarantee(data, stepped.values.size)
    return stated and Guarantee(*stated)


def _restores(code: bytes, model: Any, values: Any, tick: Tick | None) -> bool:
    decoder = watched(Decoder(code, raw=True), Tracer(values.size, False, tick))
    try:
        return np.array_equal(decoder.decode_with(_state_of(model), values.size), values)
    except CorruptError:
        return False
