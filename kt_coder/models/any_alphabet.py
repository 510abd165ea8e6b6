"""The base of the models that take any alphabet."""

from abc import abstractmethod
from collections.abc import Callable

from kt_coder.coder.channel import Channel, Watcher
from kt_coder.coder.range_coder import MEASURE
from kt_coder.models.base import BYTES, Coded, Guarantee, Model
from kt_coder.models.used_bytes import as_ranks, code_used, restore_bytes, used_bits, used_bytes
from kt_coder.native.memory import Buffer
from kt_coder.theory.windows import as_array, checked_alphabet, width_of

type Verdict = Callable[[], Guarantee]  # from the tables that coding left


class AlphabetModel(Model):
    """Given an `alphabet`, it takes the symbols from 0 to one less than that.

    Otherwise it takes bytes: a block's code names those that occur, and then treats them as the
    whole alphabet. If there is only one, that is all. Step by step they cannot be known, so all
    256 count.
    """

    alphabet = BYTES

    def __init__(self, *values: int | str, alphabet: int | None = None) -> None:
        super().__init__(*values)
        if alphabet is not None:
            self.alphabet, self.is_declared = checked_alphabet(alphabet), True

    @abstractmethod
    def _tables(self, size: int, alphabet: int) -> int:
        """As `memory`, for up to `alphabet` symbols."""

    @abstractmethod
    def _code_symbols(
        self, channel: Channel, data: Buffer, count: int, alphabet: int
    ) -> Verdict | None:
        """As `_code`. It may offer a quicker way than `_bound`."""

    @abstractmethod
    def _bound(self, data: Buffer, count: int, alphabet: int) -> Guarantee:
        """As `_guarantee`."""

    def over(self, alphabet: int) -> Model:
        if self._takes_all:
            return self
        return self._with(alphabet=checked_alphabet(alphabet), is_declared=True)

    @property
    def symbol_bits(self) -> int:
        return 8 * width_of(self.alphabet)

    def memory(self, size: int) -> int:
        return self._tables(size, self.alphabet) + (0 if self._takes_all else size)

    @property
    def _takes_all(self) -> bool:
        """Whether the alphabet is the same for any data."""
        return self.is_declared

    def _checked(self, data: Buffer, count: int) -> memoryview:
        view = super()._checked(data, count)
        highest = as_array(view, self.alphabet).max(initial=0) if self.is_declared else 0
        if int(highest) >= self.alphabet:
            raise ValueError(f"{self} takes symbols below {self.alphabet}, not {highest}")
        return view

    def _code(self, channel: Channel, data: Buffer, count: int) -> None:
        if not channel.decoding:
            self._write(channel, data, count)
        elif self._takes_all:
            self._code_symbols(channel, data, count, self.alphabet)
        elif count:
            used = code_used(channel, b"")
            if len(used) > 1:
                self._code_symbols(channel, data, count, len(used))
            restore_bytes(data, used)

    def _write(self, channel: Channel, data: Buffer, count: int) -> Verdict:
        used, symbols, alphabet = self._numbered(data)
        if used:
            code_used(channel, used)
        verdict = None if len(used) == 1 else self._code_symbols(channel, symbols, count, alphabet)
        return lambda: _with_cost_of(
            used, verdict() if verdict else self._bound(symbols, count, alphabet)
        )

    def _guarantee(self, data: Buffer, count: int) -> Guarantee:
        used, symbols, alphabet = self._numbered(data)
        return _with_cost_of(used, self._bound(symbols, count, alphabet))

    def _measure(self, data: Buffer, count: int, watch: Watcher | None) -> tuple[Coded, Guarantee]:
        channel = Channel(MEASURE, watch=watch)
        verdict = self._write(channel, data, count)
        return self._coded(channel), verdict()

    def _numbered(self, data: Buffer) -> tuple[bytes, Buffer, int]:
        """The bytes to name, the symbols to code, and the size of their alphabet."""
        if self._takes_all or not len(data):
            return b"", data, self.alphabet
        used = used_bytes(data)
        return used, as_ranks(data, used), len(used)


def _with_cost_of(used: bytes, guarantee: Guarantee) -> Guarantee:
    return guarantee._replace(bound_bits=guarantee.bound_bits + used_bits(used))
