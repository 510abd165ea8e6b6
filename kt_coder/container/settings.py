"""From a user's level, model and block size to what a writer uses."""

import functools
import operator

from kt_coder.container.header import MAX_BLOCK_SIZE
from kt_coder.errors import OptionError
from kt_coder.jobs.limits import DEFAULT_MEMLIMIT, checked_limit, memory_to_write, require_memory
from kt_coder.models import registry
from kt_coder.models.base import Model

DEFAULT_LEVEL = 5
MIN_BLOCK_SIZE = 1 << 10

_parse = functools.lru_cache(registry.parse)


def has_levels(model: str | Model | None) -> bool:
    return model is None or model == "mix"


def choose_model(
    level: int | None, model: str | Model | None, memlimit: int | None = None
) -> Model:
    """An instance that the user cannot reach, and so cannot train while it is in use."""
    return _limited_to(_chosen(level, model), checked_limit(memlimit, "memlimit"))


def limited_to(model: Model, memlimit: int) -> Model:
    """Its form that unpacks no more than the limit allows. The default allows all that it would."""
    return model.limited_to(memlimit) if memlimit < DEFAULT_MEMLIMIT else model


_limited_to = functools.lru_cache(limited_to)


def _chosen(level: int | None, model: str | Model | None) -> Model:
    if has_levels(model):
        return _parse(f"mix:level={DEFAULT_LEVEL if level is None else _whole(level)}")
    if level is not None:
        raise OptionError(f"give a level or the model {model}, not both: levels belong to mix")
    if isinstance(model, str):
        return _parse(model)
    if not registry.is_built_in(model):
        raise OptionError(f"files hold built-in models only; code with {model!r} through Encoder")
    model.require_untrained()
    if model.is_declared:
        raise OptionError(f"files name the bytes that occur, so give {model} no alphabet")
    return _parse(str(model))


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
