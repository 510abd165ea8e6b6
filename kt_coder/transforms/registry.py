"""Every transform, by name and by the number that payloads store.

A released number keeps its meaning for ever. Modules load on first use, to keep start-up short.
"""

import functools
import importlib
from typing import NamedTuple

from kt_coder.errors import UnsupportedError
from kt_coder.native.forking import no_fork
lazy from kt_coder.transforms.base import Transform

# name: (payload number, module, class)
TRANSFORMS = {
    "x86": (0, "kt_coder.transforms.x86", "X86"),
    "arm64": (1, "kt_coder.transforms.arm64", "ARM64"),
    "recurring": (2, "kt_coder.transforms.recurring", "Recurring"),
    "palette": (3, "kt_coder.transforms.palette", "Palette"),
    "padding": (4, "kt_coder.transforms.padding", "Padding"),
}


class Step(NamedTuple):
    """A transform and the values of its options."""

    name: str
    values: tuple[int, ...] = ()

    def __str__(self) -> str:
        pairs = zip(self.transform.options, self.values, strict=True)
        settings = ",".join(f"{option}={value}" for option, value in pairs)
        return f"{self.name}:{settings}" if settings else self.name

    @property
    def transform(self) -> type[Transform]:
        return transform_class(self.name)

    def start(self) -> Transform:
        return self.transform(*self.values)


@functools.cache
def transform_class(name: str) -> type[Transform]:
    _, module, class_name = TRANSFORMS[name]
    with no_fork:
        return getattr(importlib.import_module(module), class_name)


def number_of(name: str) -> int:
    return TRANSFORMS[name][0]


def name_of(number: int) -> str:
    for name, entry in TRANSFORMS.items():
        if entry[0] == number:
            return name
    raise UnsupportedError(f"unsupported transform number {number}")
