"""Every built-in model, by name and by the number that streams store.

A released number keeps its meaning for ever. Modules load on first use, to keep start-up short.
"""

import functools
import importlib
from collections.abc import Iterator
from typing import TypeGuard

from kt_coder.errors import OptionError, UnsupportedError
from kt_coder.models.base import Model
from kt_coder.native.forking import no_fork

# name: (stream number, module under kt_coder.models, class)
MODELS = {
    "stored": (0, "stored", "Stored"),
    "mix": (1, "mix.model", "Mix"),
    "kt": (2, "kt", "KT"),
    "nml": (3, "nml", "NML"),
    "markov-256": (4, "markov", "Markov256"),
    "stubborn": (5, "stubborn.model", "Stubborn"),
    "xie-barron": (6, "xie_barron", "XieBarron"),
    "ctw": (7, "ctw.model", "CTW"),
    "markov": (8, "markov", "Markov"),
    "tree": (9, "weighting.tree", "Tree"),
    "piecewise": (10, "weighting.piecewise", "Piecewise"),
    "unpacked": (11, "mix.unpacked", "Unpacked"),
}
MESSAGE_MARK, PATCH_MARK = 128, 129  # before a model's number: it is used with a dictionary


def model_class(name: str) -> type[Model]:
    if name not in MODELS:
        raise OptionError(f"unknown model {name!r}; choose from {', '.join(MODELS)}")
    _, module, class_name = MODELS[name]
    with no_fork:
        return getattr(importlib.import_module(f"kt_coder.models.{module}"), class_name)


def is_built_in(model: object) -> TypeGuard[Model]:
    """A subclass is not: it inherits a name and a compiled loop, but may predict otherwise."""
    name = getattr(model, "name", None)
    return isinstance(model, Model) and name in MODELS and type(model) is model_class(model.name)


def names_a_class(text: str) -> bool:
    """Whether it is written as `package.module:Class`, and not as a built-in model's option."""
    module, _, rest = text.partition(":")
    path = rest.partition(":")[0]
    is_dotted_name = all(part.isidentifier() for part in path.split("."))
    return is_dotted_name and (module not in MODELS or path[0].isupper())


def parse(text: str) -> Model:
    """The model written as `name` or `name:option=value,option=value`."""
    if names_a_class(text):
        raise OptionError(
            f"{text!r} is no built-in model; only `ktc redundancy` takes a class by its name"
        )
    name, _, settings = text.partition(":")
    cls = model_class(name.strip())
    values = {option.name: option.default for option in cls.options}
    for key, value in options_in(settings).items():
        if key not in values:
            known = ", ".join(values) or "none"
            raise OptionError(f"{cls.name} has no option {key!r}; its options: {known}")
        values[key] = int(value) if value.isdecimal() else value
    return cls(*values.values())


@functools.lru_cache
def shared(text: str) -> Model:
    """As `parse`, but every caller gets the same instance, so none may train it."""
    return parse(text)


def options_in(settings: str) -> dict[str, str]:
    """From `option=value,option=value`."""
    options = {}
    for setting in filter(None, settings.split(",")):
        key, has_value, value = map(str.strip, setting.partition("="))
        if not has_value:
            raise OptionError(f"write each option as name=value, not {setting!r}")
        options[key] = value
    return options


def to_bytes(model: Model) -> bytes:
    """The model's number, then one byte for each option."""
    pairs = zip(model.options, model.values, strict=True)
    return bytes([MODELS[model.name][0], *(option.choices.index(value) for option, value in pairs)])


def from_bytes(source: Iterator[int]) -> Model:
    """The inverse of `to_bytes`. Takes from `source` only the bytes that it needs."""
    number = next(source)
    name = next((name for name, entry in MODELS.items() if entry[0] == number), None)
    if name is None:
        raise UnsupportedError(f"unsupported model number {number}")
    cls = model_class(name)
    try:
        return cls(*[option.choices[next(source)] for option in cls.options])
    except IndexError:
        raise UnsupportedError(f"unsupported option for model {name}") from None
