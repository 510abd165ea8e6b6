"""From a user's level, model, dictionary and block size to what a writer uses."""

import functools
import operator
from collections.abc import Buffer

from kt_coder.container.header import MAX_BLOCK_SIZE
from kt_coder.errors import OptionError
from kt_coder.jobs.limits import DEFAULT_MEMLIMIT, checked_limit, memory_to_write, require_memory
from kt_coder.models import registry
from kt_coder.models.base import Model
from kt_coder.native.forking import no_fork
lazy from kt_coder.container.dictionary import Dictionary, sample_and_level
lazy from kt_coder.dictionaries.models import Patch, model_for
lazy from kt_coder.dictionaries.sample import Sample

DEFAULT_LEVEL = 5
MIN_BLOCK_SIZE = 1 << 10


def has_levels(model: str | Model | None) -> bool:
    return model is None or model == "mix"


def choose_model(
    level: int | None, model: str | Model | None, memlimit: int | None = None
) -> Model:
    """An instance that the user cannot reach, and so cannot train while it is in use."""
    return _limited_to(_chosen(level, model), checked_limit(memlimit, "memlimit"))


def choose_writer(
    level: int | None,
    model: str | Model | None,
    memlimit: int | None,
    dictionary: Dictionary | Buffer | None,
) -> tuple[Model, Sample | None]:
    """`choose_model`, with the sample that it is to use. A level overrides the dictionary's."""
    if dictionary is None:
        return choose_model(level, model, memlimit), None
    sample, its_level = _opened(dictionary)
    mix = _chosen(its_level if level is None and has_levels(model) else level, model)
    if mix.name != "mix":
        raise OptionError(f"a dictionary goes with a level of mix, not with the model {mix}")
    return _limited_to(model_for(Patch.mark, mix), checked_limit(memlimit, "memlimit")), sample


def choose_sample(dictionary: Dictionary | Buffer | None) -> Sample | None:
    """For a reader."""
    return None if dictionary is None else _opened(dictionary)[0]


def _opened(dictionary: Dictionary | Buffer) -> tuple[Sample, int]:
    with no_fork:
        open_it = sample_and_level  # its first use imports it
    return open_it(dictionary)


def limited_to(model: Model, memlimit: int) -> Model:
    """Its form that unpacks no more than the limit allows. The default allows all that it would."""
    return model.limited_to(memlimit) if memlimit < DEFAULT_MEMLIMIT else model


_limited_to = functools.lru_cache(limited_to)


def _chosen(level: int | None, model: str | Model | None) -> Model:
    if has_levels(model):
        return registry.shared(f"mix:level={DEFAULT_LEVEL if level is None else _whole(level)}")
    if level is not None:
        raise OptionError(f"give a level or the model {model}, not both: levels belong to mix")
    if isinstance(model, str):
        return registry.shared(model)
    if not registry.is_built_in(model):
        raise OptionError(f"files hold built-in models only; code with {model!r} through Encoder")
    model.require_untrained()
    if model.is_declared:
        raise OptionError(f"files name the bytes that occur, so give {model} no alphabet")
    return registry.shared(str(model))


def choose_block_size(model: Model, block_size: int | None, memlimit: int | None) -> int:
    """Writing obeys the same limit as reading, so that what is written can be read."""
    size = model.block_size if block_size is None else block_size
    if not hasattr(size, "__index__") or not MIN_BLOCK_SIZE <= size <= MAX_BLOCK_SIZE:
        raise OptionError(f"the block size is from 1 KiB to 1 GiB, not {size!r} bytes")
    size = int(size)
    limit = checked_limit(memlimit, "memlimit")
    require_memory(memory_to_write(model, size), limit, f"a block of {size} bytes")
    return size


def _whole(level: int) -> int:
    if isinstance(level, bool) or not hasattr(level, "__index__"):
        raise OptionError(f"the level is a whole number from 1 to 9, not {level!r}")
    return operator.index(level)
