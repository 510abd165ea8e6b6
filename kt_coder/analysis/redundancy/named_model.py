"""A user's model as `ktc redundancy -m package.module:Class` names it. Nothing else imports one."""

import ast
import contextlib
import importlib
import operator
import traceback
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from kt_coder.analysis.redundancy.own_measurement import Stepped, alphabet_of, measure_own
from kt_coder.analysis.redundancy.result import Measurement
from kt_coder.analysis.redundancy.splitting import block_jobs
from kt_coder.analysis.symbols.sequences import Symbols
from kt_coder.errors import ModelError, OptionError
from kt_coder.jobs.job import Job, Tick
from kt_coder.kit.faults import fault_at
from kt_coder.models.base import BITS
from kt_coder.models.registry import options_in

_COPIES = 4  # of a block's symbols: themselves, the code twice, and the restored ones


@dataclass(frozen=True)
class NamedModel:
    """Jobs carry only this, and each makes the model anew wherever it runs."""

    name: str  # as `package.module:Class`, or with `:option=value,option=value` after it
    alphabet: int

    @classmethod
    def of(cls, name: str) -> NamedModel:
        """It makes one prediction, so that a model that cannot fails before any file is read."""
        with _faults_of(name):
            return cls(name, alphabet_of(_made(name)))

    def jobs(self, sequence: Symbols, verify: bool, trace: bool, memlimit: int) -> list[Job]:
        """Each gives a `Measurement`, or a `ModelError`, which spoils only its own file."""
        is_unpacked = self.alphabet == BITS or sequence.kind == "bits"
        widening = 8 if is_unpacked or sequence.labels is not None else 1
        measure = partial(self._measure, verify, trace)
        memory = partial(operator.mul, _COPIES * widening)
        return block_jobs(measure, sequence, memory, memlimit, self.name)

    def _measure(
        self, verify: bool, trace: bool, block: Symbols, tick: Tick | None
    ) -> Measurement | ModelError:
        try:
            with _faults_of(self.name):
                stepped = Stepped.of(block, self.alphabet)
                found = measure_own(self.name, _made(self.name), stepped, verify, trace, tick)
        except ModelError as error:
            return error
        if found.bound is None:
            return found
        return replace(found, bound=f"{found.bound}, as the model's author states it")


def _made(name: str) -> Any:
    module, path, settings = (*name.split(":", 2), "")[:3]
    if module.endswith(".py"):
        raise OptionError("name a module as Python imports it, with dots and without .py")
    make = operator.attrgetter(path)(importlib.import_module(module))
    return make(**{key: _literal(value) for key, value in options_in(settings).items()})


def _literal(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except ValueError, SyntaxError:
        return text


@contextlib.contextmanager
def _faults_of(name: str) -> Iterator[None]:
    """Whatever the user's code raises becomes one line, with the last place in that code."""
    try:
        yield
    except SyntaxError as error:
        fault = fault_at(str(error.filename), error.lineno or 0, f"SyntaxError: {error.msg}")
        raise ModelError(f"{name}: {fault}") from None
    except Exception as error:
        cause, package = str(error) or type(error).__name__, _package_of(name.partition(":")[0])
        for frame, line in traceback.walk_tb(error.__traceback__):
            if _package_of(frame.f_globals.get("__name__", "")) == package:
                described = f"{type(error).__name__}: {error}"
                cause = str(fault_at(frame.f_code.co_filename, line, described))
        raise ModelError(f"{name}: {cause}") from None


def _package_of(module: str) -> str:
    return module.partition(".")[0]
