"""What every model offers: block coding, a proven bound, and step-by-step prediction."""

import io
import operator
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

from kt_coder.coder.channel import Channel, Watcher
from kt_coder.coder.predictor import Loop, loop_of
from kt_coder.coder.predictor import Predictor as Predictor
from kt_coder.coder.range_coder import DECODE, ENCODE, MEASURE
from kt_coder.errors import LimitError, OptionError
from kt_coder.native.arrays import Array
from kt_coder.native.buffers import as_bytes, frozen
from kt_coder.native.kernel import Kernel
from kt_coder.native.memory import Buffer
from kt_coder.theory.copying import CopiedWhole
from kt_coder.theory.symbols import checked_symbol

BITS, BYTES = 2, 256

type Curve = tuple[tuple[int, int], ...]  # (symbols so far, coded bits so far)


class Option(NamedTuple):
    """A model parameter, as in `markov:order=2`. Streams store the value's index in `choices`."""

    name: str
    choices: Sequence[int | str]
    default: int | str


class Coded(NamedTuple):
    model: Model  # the one that decodes `payload`
    payload: bytes
    coded_bits: int  # before padding to whole bytes
    log_loss_bits: float | None  # only when asked to measure
    curve: Curve = ()  # from a model that a watcher cannot follow: it has no coder, or several


class Guarantee(NamedTuple):
    """On one sequence, log loss is proven to be at most `best_in_class_bits + bound_bits`."""

    best_in_class_bits: float  # the rival's log loss
    bound_bits: float
    bound: str  # its name and source
    rival: str = "the best of the model's class in hindsight"
    is_bound: bool = True  # and not a consistency check, which rests on the very run it judges


class Output(io.BytesIO):
    """Unlike a bytearray, it costs only the pages written, so a forged size costs nothing."""

    def close(self) -> None:
        """Closing would fail while an error's traceback still holds a view."""


class Model(CopiedWhole, ABC):
    """A model and its options. Copies and pickles keep what `update` has taught it.

    `data` is always bytes. A binary model reads them high bit first, and `count`, the number of
    symbols, may stop inside the last byte. Above 256 symbols, each takes two bytes, the high one
    first. Kernels check nothing, so the public methods check their arguments, and a subclass
    overrides the private ones.
    """

    name: ClassVar[str]
    options: ClassVar[tuple[Option, ...]] = ()
    alphabet: int
    block_size = 16 << 20  # the default, in bytes
    max_size: ClassVar[int] = 1 << 30  # of one sequence, in bytes; tables hold 32-bit positions
    is_measured_in_blocks = False  # by `redundancy`, as files code it, and not as one sequence
    can_be_followed = True  # whether a watcher sees what each stretch of the data costs
    is_trained = False
    is_declared = False  # whether it was given its alphabet, which a file could not state

    def __init__(self, *values: int | str) -> None:
        """`values` follow `options`."""
        pairs = list(zip(self.options, values, strict=True))
        for option, value in pairs:
            if value not in option.choices:
                choices = ", ".join(map(str, option.choices))
                raise OptionError(f"{self.name}: {option.name} is one of {choices}, not {value!r}")
        plain = (option.choices[option.choices.index(value)] for option, value in pairs)
        vars(self)["values"] = tuple(plain)  # pickles hold it under this name

    @property
    def values(self) -> tuple[Any, ...]:
        return vars(self)["values"]

    def __str__(self) -> str:
        """The name and options, as `-m` takes them."""
        pairs = zip(self.options, self.values, strict=True)
        settings = ",".join(f"{option.name}={value}" for option, value in pairs)
        return f"{self.name}:{settings}" if settings else self.name

    def __repr__(self) -> str:
        return f"<model {self}>"

    @abstractmethod
    def memory(self, size: int) -> int:
        """The most bytes of tables that coding `size` bytes of data needs."""

    def memory_to_write(self, size: int) -> int:
        """The same, for any model that it may write a block with."""
        return self.memory(size)

    def memory_to_unpack(self, data: Buffer) -> int:
        """The most that writing this block needs in all, if it may be unpacked; or else 0."""
        return 0

    def limited_to(self, memlimit: int) -> Model:
        """Its form that unpacks no more than can be written and read in `memlimit` bytes."""
        return self

    @abstractmethod
    def predictor(self) -> Predictor:
        """A fresh step-by-step form of this model."""

    def kernels(self) -> list[Kernel]:
        """For `ktc compile`: those that only some inputs need to compress or decompress."""
        return []

    def in_format(self, version: int) -> Model:
        """The model that reads this one's payloads of that version of the format."""
        return self

    def told_of(self, arrays: Sequence[Array]) -> Model:
        """Its form for data that is known to hold these; or itself, if it has no use for them."""
        return self

    def over(self, alphabet: int) -> Model:
        """Its form for the symbols 0 to `alphabet` - 1; or itself, if it has no other."""
        return self

    @property
    def symbol_bits(self) -> int:
        """That each symbol takes in `data`."""
        return 1 if self.alphabet == BITS else 8

    def symbols_in(self, size: int) -> int:
        return 8 * size // self.symbol_bits

    def encode(
        self, data: Buffer, count: int, *, measure: bool = False, watch: Watcher | None = None
    ) -> Coded:
        return self._encode(self._checked(data, count), int(count), measure, watch)

    def decode(self, payload: Buffer, count: int, *, watch: Watcher | None = None) -> bytes:
        self._size_of(count)
        return self._decode(payload, int(count), watch)

    def decode_from(self, channel: Channel, count: int) -> bytes:
        data = Output(bytes(self._size_of(count)))
        self._code(channel, data.getbuffer(), count)
        return data.getvalue()

    def guarantee(self, data: Buffer, count: int) -> Guarantee | None:
        """The bound that is proven for this sequence, if any. None is, after training."""
        return None if self.is_trained else self._guarantee(self._checked(data, count), int(count))

    def measure(
        self, data: Buffer, count: int, *, watch: Watcher | None = None
    ) -> tuple[Coded, Guarantee | None]:
        """`encode(measure=True)` and `guarantee`."""
        return self._measure(self._checked(data, count), int(count), watch)

    def predict(self) -> Any:
        """P(1) for a binary model, else an array with one probability for each symbol."""
        return self._online.predict()

    def update(self, symbol: int) -> None:
        """Learn the symbol that came."""
        self._online.update(checked_symbol(symbol, self.alphabet))
        self.is_trained = True

    def require_untrained(self) -> None:
        if self.is_trained:
            raise OptionError(
                f"this {self} has been trained, but files, blocks and bounds start afresh; "
                "give a new model, or code with this one through Encoder.encode_with"
            )

    def _compiled_loop(self) -> Loop | None:
        """See `loop_of`. A subclass with its own `predict` or `update` has none."""
        is_unchanged = (type(self).predict, type(self).update) == (Model.predict, Model.update)
        if not (is_unchanged and (loop := loop_of(self._online))):
            return None

        def train(run: Any) -> None:
            try:
                loop(run)
            finally:
                self.is_trained |= run.done > 0

        return train

    @cached_property
    def _online(self) -> Predictor:
        # Threads that race to be first all get the same one.
        return vars(self).setdefault("_first_online", self.predictor())

    def _with(self, **changes: Any) -> Self:
        """A twin that shares all else but its predictor. `copy.copy` would copy everything."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), **changes)
        for name in ("_online", "_first_online"):
            vars(twin).pop(name, None)
        return twin

    def _size_of(self, count: int) -> int:
        """The bytes that hold `count` symbols, if this model can code as many."""
        self.require_untrained()
        size = -(-operator.index(count) * self.symbol_bits // 8)
        if count < 0:
            raise ValueError(f"count is {count}, not 0 or more")
        if size > self.max_size:
            raise LimitError(f"{self.name} takes at most {self.max_size >> 20} MiB as one sequence")
        return size

    def _checked(self, data: Buffer, count: int) -> memoryview:
        view = as_bytes(data)
        if count > (most := self.symbols_in(len(view))):
            raise ValueError(f"count is {count}, but the data holds {most} symbols")
        return frozen(view[: self._size_of(count)])

    def _code(self, channel: Channel, data: Buffer, count: int) -> None:
        """Code `count` symbols: from `data`, or when decoding into `data`, which starts as zeros.

        Decoding any payload must stay within its buffers and end. It may raise `CorruptError`.
        """
        raise NotImplementedError(f"{self.name} must define `_code`, or `_encode` and `_decode`")

    def _encode(self, data: Buffer, count: int, measure: bool, watch: Watcher | None) -> Coded:
        channel = Channel(MEASURE if measure else ENCODE, watch=watch)
        self._code(channel, data, count)
        return self._coded(channel)

    def _decode(self, payload: Buffer, count: int, watch: Watcher | None) -> bytes:
        return self.decode_from(Channel(DECODE, as_bytes(payload), watch), count)

    def _guarantee(self, data: Buffer, count: int) -> Guarantee | None:
        return None

    def _measure(
        self, data: Buffer, count: int, watch: Watcher | None
    ) -> tuple[Coded, Guarantee | None]:
        """Override it where one pass can give both."""
        return self._encode(data, count, True, watch), self.guarantee(data, count)

    def _coded(self, channel: Channel) -> Coded:
        log_loss_bits = channel.log_loss_bits if channel.mode == MEASURE else None
        return Coded(self, channel.finish(), channel.coded_bits, log_loss_bits)
