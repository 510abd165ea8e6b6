"""What any set of contexts would spend on an excerpt, at a small part of the cost of coding it.

Each context predicts whole bytes by itself, from its counts and the last byte that it saw, and is
trusted as far as that byte has been right in its state. A set predicts the average of its members,
weighted by trust. That is a sum, so a member is added or removed in one pass over a few thousand
probes. The figure is well above the mixer's, and serves only to compare sets.
"""

from array import array
from collections.abc import Sequence

from kt_coder.models.mix.buckets import NEXT_HISTORY
from kt_coder.models.mix.counters import Contexts, context_structs, hash_parts
from kt_coder.models.mix.description import Context, Description
from kt_coder.models.mix.engine import Engine, absorb, new_engine, open_gate, set_features
from kt_coder.models.mix.features import new_features
from kt_coder.models.mix.gate import CERTAIN, teach_gate
from kt_coder.models.mix.hashing import SCRAMBLE, SCRAMBLE_32, table_bits
from kt_coder.native.kernel import inline, kernel
from kt_coder.native.lanes import Lanes, convert, load, total
from kt_coder.native.memory import Buffer, F32s, F64s, I32s, I64s, Struct, U8s, U32s, struct, zeros
from kt_coder.native.scalars import float_bits, local_copy, select, shift_right, trailing_zeros

MAX_CONTEXTS = 62  # a set is the bits of an integer
_BASE = MAX_CONTEXTS  # the row of the match and of order 0, which every set has
_MAX_PROBES = 4096
_LANES = 8
_STATES = 16
_BASE_TRUST = 0.02
_COUNT, _HISTORY, _CHECK = 8, 16, 20  # shifts within a slot, above its last byte


@struct
class _Sample(Struct):
    count: int  # of the bytes that the gate leaves to the mixer
    capacity: int
    feature_count: int
    features: I64s  # a column for each
    values: U8s
    by_match: F32s  # the gate's probability that the match is right; negative where it was not
    frequencies: F32s
    probe_count: int
    probes: I32s
    # For the context in hand:
    hashes: U32s
    slots: U32s  # by context
    pairs: U32s  # by context and byte: a check over a count
    shift: int
    seen: U32s  # at each byte: its slot as it was, with the pair's count in place of the check
    next_history: U8s
    tallies: F64s  # by state: visits, hits and escapes
    # For each context, at each probe:
    trust: F32s
    shares: F32s  # trust times the probability of the byte


class Estimate:
    def __init__(self, excerpt: Buffer, usual: Description, contexts: Sequence[Context]) -> None:
        size, bits = len(excerpt), table_bits(4 * len(excerpt), 22)
        self._count, capacity = len(contexts), size | 72  # columns must not share cache sets
        feature_count = 1 + max(bits.feature for context in contexts for bits in context)
        self._sample = sample = _Sample(
            capacity=capacity,
            feature_count=feature_count,
            features=zeros(8 * feature_count * capacity),
            values=zeros(size),
            frequencies=zeros(4 * 256),
            probes=zeros(4 * _MAX_PROBES),
            shift=32 - (bits - 2),
            next_history=NEXT_HISTORY,
            tallies=zeros(8 * 3 * _STATES),
            **{name: zeros(4 * size) for name in ("by_match", "hashes", "seen")},
            **{name: zeros(1 << bits) for name in ("slots", "pairs")},
            **{name: zeros(4 * (_BASE + 1) * _MAX_PROBES) for name in ("trust", "shares")},
        )
        engine = new_engine(usual._replace(contexts=usual.contexts[:1], selectors=()), size)
        engine.features = new_features(usual._replace(contexts=tuple(contexts)))
        gather(sample, engine, excerpt, size)
        try_contexts(sample, context_structs(contexts), len(contexts))
        self.probes = sample.probe_count

    def losses(self, chosen: int) -> tuple[float, list[float]]:
        """Bits a probe: for a set, and for that set with each context put in or taken out."""
        losses = array("d", [0.0]) * (self._count + 1)
        weigh_sets(self._sample, chosen, self._count, losses)
        return losses[self._count], losses[: self._count].tolist()


@kernel
def gather(shared: _Sample, engine: Engine, data: U8s, size: int) -> None:
    """Note the features at each byte that would be mixed, and pick the probes among those."""
    sample, count = local_copy(shared), 0
    for position in range(size):
        byte = data[position]
        is_gated, is_right = open_gate(engine), byte == engine.matches.expected
        if not (is_gated and is_right):
            set_features(engine, data, position, is_gated)
            for feature in range(sample.feature_count):
                sample.features[feature * sample.capacity + count] = engine.features.values[feature]
            p_right = select(is_gated | (engine.matches.grade == 0), 0, engine.gate.p_right)
            sample.by_match[count] = select(is_right, p_right, -p_right) / CERTAIN
            sample.values[count] = byte
            sample.frequencies[byte] += 1.0
            count += 1
        teach_gate(engine.gate, is_right)
        absorb(engine, data, position, byte)
    for byte in range(256):
        sample.frequencies[byte] /= count + 1.0
    first = count >> 3  # by then, the contexts have learnt something
    probes = min(count - first, _MAX_PROBES) // _LANES * _LANES
    for probe in range(probes):
        jitter = shift_right(probe * probe * SCRAMBLE, 32) % (count - first)
        at = sample.probes[probe] = first + (probe * (count - first) + jitter) // probes
        plain, p_right = sample.frequencies[sample.values[at]], abs(sample.by_match[at])
        trust = _trust(p_right)
        by_match = select(sample.by_match[at] > 0, p_right, 0.0) + (1 - p_right) * plain
        sample.trust[_BASE * _MAX_PROBES + probe] = _BASE_TRUST + trust
        sample.shares[_BASE * _MAX_PROBES + probe] = _BASE_TRUST * plain + trust * by_match
    shared.count, shared.probe_count = count, probes


@kernel
def try_contexts(shared: _Sample, contexts: Contexts, count: int) -> None:
    sample = local_copy(shared)
    for index in range(count):
        context = local_copy(contexts[index])
        first = sample.features + context.first * sample.capacity
        second = sample.features + context.second * sample.capacity
        for at in range(sample.count):
            sample.hashes[at] = hash_parts(context, index, first[at], second[at])
        _count_bytes(sample)
        _predict_probes(sample, index * _MAX_PROBES)


@inline
def _count_bytes(sample: _Sample) -> None:
    for slot in range(1 << 32 - sample.shift):
        sample.slots[slot] = sample.pairs[slot] = 0
    for at in range(sample.count):
        key, byte = sample.hashes[at], sample.values[at]
        pair_key = (key + byte + 1) * SCRAMBLE_32 & 0xFFFFFFFF
        slot, pair = sample.slots[key >> sample.shift], sample.pairs[pair_key >> sample.shift]
        check = key << _CHECK & 0xFFFFFFFF
        slot = select(slot ^ check < 1 << _CHECK, slot ^ check, 0)
        times = select(pair >> 16 == pair_key & 0xFFFF, pair & 0xFFFF, 0)
        is_full = slot >> _COUNT & 255 == 255  # from then on, the counts stand
        sample.seen[at] = slot | times << _CHECK
        history = sample.next_history[select(slot & 255 == byte, 0, 16) | slot >> _HISTORY]
        visits = (slot & 255 << _COUNT) + select(is_full, 0, 1 << _COUNT)
        sample.slots[key >> sample.shift] = check | history << _HISTORY | visits | byte
        sample.pairs[pair_key >> sample.shift] = pair_key << 16 | min(times + 1 - is_full, 255)


@inline
def _predict_probes(sample: _Sample, row: int) -> None:
    visits, hits, escapes = sample.tallies, sample.tallies + _STATES, sample.tallies + 2 * _STATES
    for state in range(_STATES):
        visits[state], hits[state], escapes[state] = 1.0, 0.3, 0.5
    for probe in range(sample.probe_count):
        seen = sample.seen[sample.probes[probe]]
        state = seen >> _HISTORY & 15
        visits[state] += 1.0
        hits[state] += select(seen & 255 == sample.values[sample.probes[probe]], 1.0, 0.0)
        escapes[state] += select(seen >> _CHECK, 0.0, 1.0)
    for state in range(_STATES):
        hits[state] /= visits[state]
        escapes[state] /= visits[state]
    hits[0] = 0.0
    for probe in range(sample.probe_count):
        seen, byte = sample.seen[sample.probes[probe]], sample.values[sample.probes[probe]]
        state, count = seen >> _HISTORY & 15, seen >> _COUNT & 255
        hit, escape, trust = hits[state], escapes[state], _trust(hits[state])
        share = min(seen >> _CHECK, count) / max(count, 1)
        by_counts = (1 - escape) * share + escape * sample.frequencies[byte]
        by_history = select(seen & 255 == byte, hit, (1 - hit) * by_counts)
        trust += select(state, 1 - escape, 0.0)
        sample.trust[row + probe] = trust
        sample.shares[row + probe] = trust * (by_counts + by_history) * 0.5


@inline
def _trust(p_right: float) -> float:
    return p_right / (1.002 - p_right)


@kernel
def weigh_sets(shared: _Sample, chosen: int, count: int, losses: F64s) -> None:
    sample = local_copy(shared)
    for probe in range(0, sample.probe_count, _LANES):
        trust, shares = _at_probes(sample, _BASE, probe)
        members = chosen
        while members:
            more_trust, more_shares = _at_probes(sample, trailing_zeros(members), probe)
            trust, shares, members = trust + more_trust, shares + more_shares, members & members - 1
        losses[count] += _bits(trust, shares)
        for index in range(count):
            sign = select(chosen >> index & 1, -1.0, 1.0)
            more_trust, more_shares = _at_probes(sample, index, probe)
            losses[index] += _bits(trust + more_trust * sign, shares + more_shares * sign)
    for index in range(count + 1):
        losses[index] /= max(sample.probe_count, 1)


@inline
def _at_probes(sample: _Sample, row: int, probe: int) -> tuple[Lanes, Lanes]:
    at = row * _MAX_PROBES + probe
    trust, shares = load(sample.trust, at, _LANES), load(sample.shares, at, _LANES)
    return convert(trust, "float64"), convert(shares, "float64")


@inline
def _bits(trust: Lanes, shares: Lanes) -> float:
    """A float's bits are close to its logarithm."""
    return total(float_bits(trust) - float_bits(shares) >> 20) / (1 << 32)
