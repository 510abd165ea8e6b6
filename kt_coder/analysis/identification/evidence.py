"""Holding explanations against real codes: the test of fit, change points and the entropy bound.

Any code whose probabilities sum to at most 1 beats the true source by e bits with probability at
most 2**-e. Everything here rests on that, for an equal mixture of eight such codes.
"""

import math
from typing import NamedTuple

import numpy as np

from kt_coder.analysis.symbols.sequences import Symbols
from kt_coder.models.mix.model import Mix
from kt_coder.theory.code_lengths import LN2
from kt_coder.theory.hidden_states import hidden_bits
from kt_coder.theory.pieces import Pieces, find_pieces, partition_bits
from kt_coder.theory.rhythms import Rhythm, find_rhythm
from kt_coder.theory.stubborn_bounds import prior_sum
from kt_coder.theory.windows import greatest_order

REJECTION_BITS = 10
RISK = 0.05  # that the entropy bound fails

_MIX_LEVEL = 1
_MOST_PIECE_ORDER = 3
_MOST_PIECE_CELLS = 1 << 14
_HIDDEN_STATES = (2, 3)
_FAR_BEHIND, _FAR_BEHIND_BITS = 1.01, 5000
_BINARY_VARIANCE = 0.563  # the most that the mean of ln(p)**2 can be


class Fit(NamedTuple):
    rejected: bool
    evidence_bits: float  # against every source of the form


class Codes(NamedTuple):
    """The length of the sequence under each."""

    uniform: float
    stubborn: float  # the machine of least score, with its prior
    tree: float
    piecewise: float
    change_points: float
    # These two are infinite where they were not worth working out.
    rhythm: float
    hidden_states: float
    mix: float

    def mixture_bits(self) -> float:
        return float(math.log2(len(self)) - np.logaddexp2.reduce(-np.array(self)))

    def fit(self, least_loss_bits: float) -> Fit:
        """Of a class of sources, given the least log loss of any."""
        evidence_bits = least_loss_bits - self.mixture_bits()
        return Fit(evidence_bits >= REJECTION_BITS, evidence_bits)

    def entropy_rate_at_most(self, length: int, alphabet: int) -> float:
        """The mean conditional entropy along the sequence, in bits, but for a risk of `RISK`."""
        if not length:
            return math.log2(alphabet)
        variance = _BINARY_VARIANCE if alphabet == 2 else math.log(alphabet) ** 2
        surprise = math.log(2 / RISK)
        margin_nats = surprise / length + math.sqrt(2 * variance * surprise / length)
        return min(self.mixture_bits() / length + margin_nats / LN2, math.log2(alphabet))


def compressed_bits(sequence: Symbols) -> float:
    """`mix` finds what no chain does, such as long repeats."""
    data = sequence.compact()
    return Mix(_MIX_LEVEL).encode(data, len(data)).coded_bits


def gather_codes(
    sequence: Symbols, order: int, score_bits: float, tree_bits: float, mix_bits: float
) -> tuple[Codes, Rhythm, Pieces | None]:
    """The pieces are None unless clearly shorter than any chain or tree that never changes."""
    data, length, alphabet = given = sequence.data, sequence.count, sequence.alphabet
    stubborn_bits = score_bits + math.log2(prior_sum())
    # A code that is far behind adds nothing to the mixture, and leaving it out is only cautious.
    far_behind = _FAR_BEHIND * min(stubborn_bits, tree_bits) + _FAR_BEHIND_BITS
    most = min(max(order, 1), _MOST_PIECE_ORDER, greatest_order(alphabet, _MOST_PIECE_CELLS))
    tried = [find_pieces(*given, each, far_behind) for each in range(most + 1)]
    pieces = min(tried, key=lambda each: each.code_bits)
    hidden = [hidden_bits(data, length, alphabet, states, far_behind) for states in _HIDDEN_STATES]
    rhythm = find_rhythm(*given)
    codes = Codes(
        uniform=length * math.log2(alphabet),
        stubborn=stubborn_bits,
        tree=tree_bits,
        piecewise=partition_bits(*given),
        change_points=pieces.code_bits + math.log2(_MOST_PIECE_ORDER + 1),
        rhythm=rhythm.code_bits,
        hidden_states=min(hidden) + math.log2(len(hidden)),
        mix=mix_bits,
    )
    steady = codes.uniform, stubborn_bits, tree_bits, codes.rhythm, *(p.uncut_bits for p in tried)
    return codes, rhythm, pieces if pieces.code_bits + REJECTION_BITS <= min(steady) else None
