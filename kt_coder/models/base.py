"""What every model offers: block coding, a proven bound, and step-by-step prediction."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

from kt_coder.coder.channel import Channel, Watcher
from kt_coder.coder.predictor import Predictor as Predictor
from kt_coder.coder.range_coder import DECODE, ENCODE, MEASURE
from kt_coder.errors import OptionError
from kt_coder.native.memory import Buffer

BITS, BYTES = 2, 256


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


class Guarantee(NamedTuple):
    """On one sequence, log loss is proven to be at most `best_in_class_bits + bound_bits`."""

    best_in_class_bits: float
    bound_bits: float
    bound: str  # its name and source


class Model(ABC):
    """A model and its options. Coding always starts afresh, whatever `update` has seen.

    `data` is always bytes. A binary model reads them high bit first, and `count`, the number of
    symbols, may stop inside the last byte.
    """

    name: ClassVar[str]
    options: ClassVar[tuple[Option, ...]] = ()
    alphabet: int
    block_size = 16 << 20  # the default, in bytes

    def __init__(self, *values: int | str) -> None:
        """`values` follow `options`."""
        for option, value in zip(self.options, values, strict=True):
            if value not in option.choices:
                choices = ", ".join(map(str, option.choices))
                raise OptionError(f"{self.name}: {option.name} is one of {choices}, not {value!r}")
        self.values = values

    def __str__(self) -> str:
        """The name and options, as `-m` takes them."""
        pairs = zip(self.options, self.values, strict=True)
        settings = ",".join(f"{option.name}={value}" for option, value in pairs)
        return f"{self.name}:{settings}" if settings else self.name

    def __repr__(self) -> str:
        return f"<model {self}>"

    def __getstate__(self) -> dict[str, Any]:
        """Copies and pickles start afresh too."""
        return {name: value for name, value in vars(self).items() if name != "_online"}

    def code(self, channel: Channel, data: Buffer, count: int) -> None:
        """Code `count` symbols: from `data`, or when decoding into `data`, which starts as zeros.

        Decoding any payload must stay within its buffers and end. It may raise `CorruptError`.
        """
        raise NotImplementedError(f"{self.name} must define `code`, or `encode` and `decode`")

    @abstractmethod
    def memory(self, size: int) -> int:
        """The most bytes of tables that coding `size` bytes of data needs."""

    @abstractmethod
    def predictor(self) -> Predictor:
        """A fresh step-by-step form of this model."""

    def guarantee(self, data: Buffer, count: int) -> Guarantee | None:
        """The bound that is proven for this sequence, if there is one."""
        return None

    def symbols_in(self, size: int) -> int:
        return 8 * size if self.alphabet == BITS else size

    def encode(
        self, data: Buffer, count: int, *, measure: bool = False, watch: Watcher | None = None
    ) -> Coded:
        channel = Channel(MEASURE if measure else ENCODE, watch=watch)
        self.code(channel, data, count)
        return self._coded(channel)

    def measure(
        self, data: Buffer, count: int, *, watch: Watcher | None = None
    ) -> tuple[Coded, Guarantee | None]:
        """`encode(measure=True)` and `guarantee`. Override it where one pass can give both."""
        return self.encode(data, count, measure=True, watch=watch), self.guarantee(data, count)

    def _coded(self, channel: Channel) -> Coded:
        log_loss_bits = channel.log_loss_bits if channel.mode == MEASURE else None
        return Coded(self, channel.finish(), channel.coded_bits, log_loss_bits)

    def decode(self, payload: Buffer, count: int, *, watch: Watcher | None = None) -> bytearray:
        data = bytearray(-(-count // self.symbols_in(1)))
        self.code(Channel(DECODE, payload, watch), data, count)
        return data

    @cached_property
    def _online(self) -> Predictor:
        return self.predictor()

    def predict(self) -> Any:
        """P(1) for a binary model, else an array of 256 probabilities."""
        return self._online.predict()

    def update(self, symbol: int) -> None:
        """Learn the symbol that came."""
        if symbol not in range(self.alphabet):
            raise ValueError(f"{self} takes symbols from 0 to {self.alphabet - 1}, not {symbol!r}")
        self._online.update(int(symbol))
