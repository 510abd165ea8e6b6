"""`kt_coder.redundancy`: how far one model's code is from the best in its class."""

from dataclasses import replace
from typing import Any
lazy from concurrent.futures import Executor

from kt_coder.analysis.redundancy.block_measurement import model_jobs
from kt_coder.analysis.redundancy.own_measurement import Stepped, alphabet_of, measure_own
from kt_coder.analysis.redundancy.result import Measurement
from kt_coder.analysis.symbols.reading import Reader
from kt_coder.analysis.symbols.summary import Summary
from kt_coder.coder.predictor import Description
from kt_coder.errors import OptionError
from kt_coder.jobs.limits import DEFAULT_MEMLIMIT, require_memory
from kt_coder.jobs.queue import run_in_order
from kt_coder.jobs.resources import Resources
from kt_coder.models import registry
from kt_coder.models.any_alphabet import AlphabetModel
from kt_coder.models.base import BYTES, Model, Predictor


def redundancy(
    data: Any,
    model: str | Model | Predictor | Description = "kt",
    threads: int | None = None,
    executor: Executor | None = None,
    *,
    symbols: str | None = None,
    column: int | str | None = None,
    alphabet: Any = None,
    against: str | Model | None = None,
    verify: bool = False,
    memlimit: int | None = DEFAULT_MEMLIMIT,
) -> Measurement:
    """Really code `data` with `model`, and hold its regret against the proven bound.

    `data` is bytes, which a binary model reads high bit first; a string of digits or letters; or
    a list, array or categorical with one symbol in each element. `symbols` ("bits", "bytes",
    "digits", "letters" or "values") and `column` say how to read a file's content. The alphabet is
    the symbols that occur, unless `alphabet` lists it or gives its size.

    `model` is a built-in model or its name, or any object with `predict()` and `update(symbol)`,
    or with a `start()` that returns one. Yours is left as it was. Its bound comes from its own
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
    resources = Resources(threads, executor, memlimit)
    if alphabet is None and isinstance(model, Model) and model.is_declared:
        alphabet = None if _is_text(data, symbols) else model.alphabet
        if symbols is None and column is None and _are_symbols(data, model.alphabet):
            symbols = "bytes"  # with an alphabet, a reader would look for typed symbols
    reader = Reader.of(symbols, column, alphabet)
    sequence = judged = reader.read(data)
    if registry.is_built_in(model) and not model.is_trained:
        if model.is_declared and model.alphabet != sequence.alphabet:
            raise OptionError(f"{model} has {model.alphabet:,} symbols. {Summary.of(sequence)}")
        jobs = model_jobs(name, model, sequence, verify, False, resources.memlimit)
        found = Measurement.summed(list(run_in_order(jobs, resources)))
    else:
        stepped = Stepped.of(sequence, alphabet_of(model))
        found = measure_own(name, model, stepped, verify, False, None)
        # A referee that takes any alphabet takes the model's, and not the symbols that occur.
        if isinstance(referee, AlphabetModel) and found.symbols == sequence.count:
            judged = stepped.symbols()
    found = replace(found, read=str(Summary.of(sequence)))
    if referee is None:
        return found
    form, content, count = judged.input_for(referee)
    require_memory(form.memory(len(content)), resources.memlimit, f"the bound of {referee}")
    guarantee = form.guarantee(content, count)
    if guarantee is None:
        raise OptionError(f"no bound is proven for {referee}, so nothing can be held against it")
    return found.held_to(guarantee._replace(is_bound=True))  # it is another model's run


def _name_of(model: Any) -> str:
    return str(model) if registry.is_built_in(model) else type(model).__name__


def _is_text(data: Any, symbols: str | None) -> bool:
    return isinstance(data, str) or symbols not in (None, "bytes")


def _are_symbols(data: Any, alphabet: int) -> bool:
    """Whether it is bytes that the alphabet holds as they are."""
    if not isinstance(data, bytes | bytearray | memoryview) or alphabet > BYTES:
        return False
    return not bytes(data).translate(None, bytes(range(alphabet)))
