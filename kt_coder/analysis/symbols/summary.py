"""What was read, as every report states it."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from kt_coder.analysis.symbols.sequences import Labels, Symbols
from kt_coder.models.used_bytes import used_bytes

_LISTED = 24
_LONGEST_LABEL = 20


class Summary(NamedTuple):
    kind: str
    length: int
    labels: Labels
    is_declared: bool
    notes: tuple[str, ...]

    @classmethod
    def of(cls, symbols: Symbols) -> Summary:
        labels, is_bits = symbols.labels, symbols.kind == "bits"
        if labels is None:
            labels = (0, 1) if is_bits else tuple(used_bytes(symbols.data))
        is_declared = symbols.is_declared or is_bits
        return cls(symbols.kind, symbols.count, labels, is_declared, symbols.notes)

    def followed_by(self, part: Summary) -> Summary:
        """For a plain file that is read in parts."""
        labels = tuple(sorted({*self.labels, *part.labels}))  # type: ignore[type-var]
        return self._replace(length=self.length + part.length, labels=labels)

    def __str__(self) -> str:
        read, size = f"Read {counted(self.length, self.kind[:-1])}", len(self.labels)
        if size and self.kind != "bits":
            which = "an alphabet of" if self.is_declared else "the"
            occur = "" if self.is_declared else " that occur" + "s" * (size == 1)
            read += f", over {which} {counted(size, 'symbol')}{occur}"
            if self.kind != "bytes" or size <= _LISTED:
                read += f": {listed(self.labels)}"
        return " ".join((f"{read}.", *self.notes))

    def plain_labels(self) -> list[Any]:
        """As JSON can hold them."""
        return [each if isinstance(each, int | float | str) else str(each) for each in self.labels]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(labels: Sequence[Hashable], most: int = _LISTED) -> str:
    more = f" and {len(labels) - most:,} more" * (len(labels) > most)
    return ", ".join(map(shown, labels[:most])) + more


def shown(label: Hashable, longest: int = _LONGEST_LABEL) -> str:
    """In quotes, unless it is one plain word or number."""
    if not isinstance(label, str):
        return str(label)
    text = label if len(label) <= longest else f"{label[:longest]}..."
    return text if label.isalnum() else repr(text)
