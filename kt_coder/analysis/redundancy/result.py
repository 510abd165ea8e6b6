"""What a model spent on a sequence, and how that stands to a bound."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from kt_coder.models.base import Curve, Guarantee

# NML always meets its bound exactly, and KT does on constant input, so rounding must not decide.
TOLERANCE_BITS = 1e-6
_RELATIVE_TOLERANCE = 2.0**-50  # four roundings of a double; it matters from 10**9 bits on


class Growth(NamedTuple):
    """A model's figures on the first `length` symbols, taken alone."""

    length: int
    regret_bits: float
    bound_bits: float


@dataclass(frozen=True)
class Measurement:
    """What a model spent on a sequence, in bits. Where no bound is proven, its fields are None."""

    model: str
    symbols: int
    coded_bits: int  # from running the coder; before padding to bytes, and with no frame
    log_loss_bits: float
    best_in_class_bits: float | None = None
    regret_bits: float | None = None  # log loss, less the best in class
    bound_bits: float | None = None
    slack_bits: float | None = None  # bound, less regret
    bound: str | None = None  # its name and source
    within_bound: bool | None = None  # in every block
    blocks: int = 1  # with more than one, each started afresh and the figures are sums
    verified: bool | None = None  # whether decoding restored the sequence, if that was tried
    rival: str | None = None  # whose log loss `best_in_class_bits` is
    is_bound: bool | None = None  # False for a consistency check
    model_reads: str = field(default="", compare=False)  # what `symbols` counts
    read: str = field(default="", compare=False)  # the input, in words
    trace: Curve = field(default=(), repr=False)
    growth: tuple[Growth, ...] = field(default=(), repr=False)  # within the first block

    def held_to(self, guarantee: Guarantee | None) -> Self:
        """The same code, judged by `guarantee`."""
        if guarantee is None:
            return self
        best, bound = float(guarantee.best_in_class_bits), float(guarantee.bound_bits)
        regret = self.log_loss_bits - best
        tolerance = TOLERANCE_BITS + _RELATIVE_TOLERANCE * self.log_loss_bits
        return replace(
            self,
            best_in_class_bits=best,
            regret_bits=regret,
            bound_bits=bound,
            slack_bits=bound - regret,
            bound=guarantee.bound,
            within_bound=regret <= bound + tolerance,
            rival=guarantee.rival,
            is_bound=guarantee.is_bound,
        )

    @classmethod
    def summed(cls, parts: Sequence[Measurement]) -> Self:
        """One model's total. Slack in one part does not make up for a broken bound in another."""

        def total(name: str) -> float | None:
            values = [getattr(part, name) for part in parts]
            return None if None in values else math.fsum(values)

        def joined(name: str) -> str | None:
            texts = {getattr(part, name) for part in parts}
            return None if None in texts else "; ".join(sorted(texts))

        trace: list[tuple[int, int]] = []
        symbols = coded_bits = 0
        for part in parts:
            trace += [(symbols + done, coded_bits + bits) for done, bits in part.trace]
            symbols += part.symbols
            coded_bits += part.coded_bits
        return cls(
            parts[0].model,
            symbols,
            coded_bits,
            math.fsum(part.log_loss_bits for part in parts),
            best_in_class_bits=total("best_in_class_bits"),
            regret_bits=total("regret_bits"),
            bound_bits=total("bound_bits"),
            slack_bits=total("slack_bits"),
            bound=joined("bound"),
            within_bound=_every(part.within_bound for part in parts),
            blocks=sum(part.blocks for part in parts),
            verified=_every(part.verified for part in parts),
            rival=joined("rival"),
            is_bound=_every(part.is_bound for part in parts),
            model_reads=joined("model_reads") or "",
            trace=tuple(trace),
            growth=parts[0].growth,
        )


def _every(verdicts: Iterable[bool | None]) -> bool | None:
    found = set(verdicts)
    return False if False in found else None if None in found else True
