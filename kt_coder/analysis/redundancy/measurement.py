"""`kt_coder.redundancy`: how far one model's code is from the best in its class."""

import copy
from typing import Any
lazy from concurrent.futures import Executor

import numpy as np

from kt_coder.analysis.redundancy.block_measurement import Measurement, model_jobs
from kt_coder.analysis.symbols.sequences import Symbols, as_symbols
from kt_coder.coder.decoder import Decoder
from kt_coder.coder.encoder import Encoder
from kt_coder.errors import CorruptError, OptionError
from kt_coder.jobs.limits import DEFAULT_MEMLIMIT, checked_limit, require_memory
from kt_coder.jobs.queue import run_in_order
from kt_coder.models import registry
from kt_coder.models.base import BITS, BYTES, Guarantee, Model, Predictor
from kt_coder.theory.machines import is_binary


def redundancy(
    data: Any,
    model: str | Model | Predictor = "kt",
    threads: int | None = None,
    executor: Executor | None = None,
    *,
    symbols: str | None = None,
    against: str | Model | None = None,
    verify: bool = False,
    memlimit: int | None = DEFAULT_MEMLIMIT,
) -> Measurement:
    """Really code `data` with `model`, and hold its regret against the proven bound.

    `data` is bytes, which a binary model reads high bit first; a string of 0s and 1s; or an
    array with one symbol in each element. `symbols` ("bits", "bytes" or "digits") overrides that.

    `model` is a built-in model or its name, or any object with `predict()` and `update(symbol)`.
    A copy does the coding, so yours is left as it was. Its bound comes from its own
    `guarantee(data, count)`, if it has one, or from the built-in model named by `against`.
    A trained model starts from what it has learnt, and has no bound of its own.

    `verify` also decodes. Where a built-in model would need over `memlimit` bytes, blocks are
    measured apart, on `threads` threads or by `executor`, and summed.
    """
    name = model if isinstance(model, str) else _name_of(model)
    model = registry.parse(model) if isinstance(model, str) else model
    referee = registry.parse(against) if isinstance(against, str) else against
    if not isinstance(referee, Model | None):
        raise TypeError(f"against is a built-in model or its name, not {against!r}")
    if referee:
        referee.require_untrained()
    memlimit = checked_limit(memlimit, "memlimit")
    if registry.is_built_in(model) and not model.is_trained:
        sequence = _read(data, symbols, model.alphabet)
        jobs = model_jobs(name, model, sequence, verify, False, memlimit)
        found = Measurement.summed(list(run_in_order(jobs, threads, executor)))
    else:
        found = _measure_stepwise(name, model, data, symbols, verify)
    if referee is None:
        return found
    sequence = _read(data, symbols, referee.alphabet).for_alphabet(referee.alphabet)
    require_memory(referee.memory(len(sequence.data)), memlimit, f"the bound of {referee}")
    guarantee = referee.guarantee(sequence.data, sequence.count)
    if guarantee is None:
        raise OptionError(f"no bound is proven for {referee}, so nothing can be held against it")
    return found.held_to(guarantee)


def _name_of(model: Any) -> str:
    return str(model) if registry.is_built_in(model) else type(model).__name__


def _read(data: Any, symbols: str | None, alphabet: int) -> Symbols:
    """To a binary model, a 2 in a list is a mistake, and not a byte whose bits are wanted."""
    holds_bytes = isinstance(data, str | bytes) or np.asarray(data).dtype == np.uint8
    return as_symbols(data, symbols or ("bits" if alphabet == BITS and not holds_bytes else None))


def _measure_stepwise(
    name: str, model: Any, data: Any, symbols: str | None, verify: bool
) -> Measurement:
    if isinstance(model, type) or not (hasattr(model, "predict") and hasattr(model, "update")):
        raise TypeError(f"a model is a name, or an object with predict and update; not {model!r}")
    prediction = copy.deepcopy(model).predict()
    alphabet = BITS if is_binary(prediction) else len(prediction)
    if alphabet > BYTES and not symbols and not isinstance(data, str | bytes):
        content = values = np.asarray(data)  # too wide for `Symbols`; the encoder checks it
    else:
        sequence = _read(data, symbols, alphabet).for_alphabet(BITS if alphabet == BITS else BYTES)
        content, values = sequence.data, sequence.array()
    encoder = Encoder(raw=True)
    encoder.encode_with(values, copy.deepcopy(model))
    verified = _restores(encoder.finish(), model, values) if verify else None
    found = Measurement(
        name, values.size, encoder.coded_bits, encoder.log_loss_bits, verified=verified
    )
    stated = model.guarantee(content, values.size) if hasattr(model, "guarantee") else None
    return found.held_to(stated and Guarantee(*stated))


def _restores(code: bytes, model: Predictor, values: Any) -> bool:
    try:
        restored = Decoder(code, raw=True).decode_with(copy.deepcopy(model), values.size)
    except CorruptError:
        return False
    return np.array_equal(restored, values.ravel())
