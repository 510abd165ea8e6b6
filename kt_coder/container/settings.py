"""A user's options, checked once, as the one value that a writer or a reader takes."""

import operator
from collections.abc import Buffer

from kt_coder.container.header import MAX_BLOCK_SIZE
from kt_coder.errors import OptionError
from kt_coder.jobs.limits import checked_limit, limited_to, memory_to_write, require_memory
from kt_coder.jobs.resources import Resources
from kt_coder.models import registry
from kt_coder.models.base import Model
from kt_coder.native.forking import no_fork
lazy from kt_coder.container.dictionary import Dictionary, sample_and_level
lazy from kt_coder.dictionaries.models import model_for
lazy from kt_coder.dictionaries.sample import Sample

DEFAULT_LEVEL = 5
MIN_BLOCK_SIZE = 1 << 10


class WriteSettings:
    """A `level` overrides the dictionary's own."""

    def __init__(
        self,
        resources: Resources,
        level: int | None = None,
        model: str | Model | None = None,
        dictionary: Dictionary | Buffer | None = None,
        block_size: int | None = None,
    ) -> None:
        self.resources = resources
        model, self.sample = _model_and_sample(level, model, dictionary)
        self.model = limited_to(model, resources.memlimit)
        self.block_size = _block_size(self.model, block_size, resources.memlimit)


class ReadSettings:
    def __init__(
        self,
        resources: Resources,
        dictionary: Dictionary | Buffer | None = None,
        max_output: int | None = None,
    ) -> None:
        self.resources = resources
        self.max_output = checked_limit(max_output, "max_output")
        self.sample = choose_sample(dictionary)


def has_levels(model: str | Model | None) -> bool:
    return model is None or model == "mix"


def choose_model(level: int | None, model: str | Model | None) -> Model:
    """An instance that the user cannot reach, and so cannot train while it is in use."""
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


def choose_sample(dictionary: Dictionary | Buffer | None) -> Sample | None:
    return None if dictionary is None else _opened(dictionary)[0]


def _model_and_sample(
    level: int | None, model: str | Model | None, dictionary: Dictionary | Buffer | None
) -> tuple[Model, Sample | None]:
    if dictionary is None:
        return choose_model(level, model), None
    sample, its_level = _opened(dictionary)
    mix = choose_model(its_level if level is None and has_levels(model) else level, model)
    if mix.name != "mix":
        raise OptionError(f"a dictionary goes with a level of mix, not with the model {mix}")
    return model_for(registry.PATCH_MARK, mix), sample


def _opened(dictionary: Dictionary | Buffer) -> tuple[Sample, int]:
    with no_fork:
        open_it = sample_and_level  # its first use imports it
    return open_it(dictionary)


def _block_size(model: Model, block_size: int | None, memlimit: int) -> int:
    """Writing obeys the same limit as reading, so that what is written can be read."""
    size = model.block_size if block_size is None else block_size
    if not hasattr(size, "__index__") or not MIN_BLOCK_SIZE <= size <= MAX_BLOCK_SIZE:
        raise OptionError(f"the block size is from 1 KiB to 1 GiB, not {size!r} bytes")
    size = int(size)
    require_memory(memory_to_write(model, size), memlimit, f"a block of {size} bytes")
    return size


def _whole(level: int) -> int:
    if isinstance(level, bool) or not hasattr(level, "__index__"):
        raise OptionError(f"the level is a whole number from 1 to 9, not {level!r}")
    return operator.index(level)
