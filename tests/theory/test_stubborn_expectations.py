"""The bounds on expectations, exactly: by summing over every string of 12 bits."""

import functools
import itertools
import math
import random
from collections import Counter

import pytest
from support.machines import Chain, holdings

from kt_coder.theory.epsilon_bayes import EpsilonBayes
from kt_coder.theory.stubborn import Max, Stubborn
from kt_coder.theory.stubborn_bounds import (
    bayes_excess_mistakes_bound,
    excess_mistakes_bound,
    switches_bound,
)

LENGTH = 12
STRINGS = list(itertools.product((0, 1), repeat=LENGTH))
SIZES = [0, 1, 2, 2]
each_class = pytest.mark.parametrize("seed, c", [(0, 0.5), (1, 1), (2, 4)])


@functools.cache
def tables(seed):
    """P(1) after a 0 and after a 1, for each of four chains."""
    rng = random.Random(seed)
    return [[rng.uniform(0.03, 0.97), rng.uniform(0.03, 0.97)] for _ in SIZES]


def steps(bits):
    return zip((0, *bits), bits, strict=False)


@functools.cache
def chances(seed, source):
    p_one = tables(seed)[source]
    return [math.prod(abs(1 - bit - p_one[last]) for last, bit in steps(bits)) for bits in STRINGS]


@functools.cache
def runs(rule_class, seed, c):
    """For each string, what the rule held at each step, and its mistakes."""
    rules = (rule_class([Chain(*table) for table in tables(seed)], c) for _ in STRINGS)
    return [
        (holdings(rule, bits), rule.mistakes) for rule, bits in zip(rules, STRINGS, strict=True)
    ]


def mean(seed, source, values):
    return math.fsum(p * value for p, value in zip(chances(seed, source), values, strict=True))


def excess(seed, source, mistakes):
    p_one = tables(seed)[source]
    own = (sum((p_one[last] >= 0.5) != bit for last, bit in steps(bits)) for bits in STRINGS)
    return mean(seed, source, mistakes) - mean(seed, source, own)


@each_class
def test_resoluteness(seed, c):
    held = [indices for indices, _ in runs(Stubborn, seed, c)]
    moves = [Counter(pair for pair in itertools.pairwise(h) if pair[0] != pair[1]) for h in held]
    priors = [2 ** (-c * size) for size in SIZES]
    assert any(moves)
    for source, prior in enumerate(priors):
        for index in range(4):  # Lemma 2
            assert mean(seed, source, (index in h for h in held)) <= priors[index] / prior + 1e-12
        for pair in itertools.permutations(range(4), 2):  # Lemma 3
            bound = 2 * priors[max(pair)] / prior
            assert mean(seed, source, (counts[pair] for counts in moves)) <= bound
        switches = mean(seed, source, (counts.total() for counts in moves))
        assert switches <= switches_bound(SIZES[source], c)  # Theorem 1A


@pytest.mark.parametrize("rule_class", [Stubborn, Max])
def test_reliability(rule_class, seed=2, c=4):
    """Theorem 1B exceeds the length here, so also check the bound that log loss implies."""
    for source in range(4):
        extra = excess(seed, source, (mistakes for _, mistakes in runs(rule_class, seed, c)))
        assert -1e-12 <= extra <= excess_mistakes_bound(LENGTH, SIZES[source], c)
        ratios = (
            sum(
                math.log((1 - bit - tables(seed)[source][last]) / (1 - bit - tables(seed)[i][last]))
                for i, (last, bit) in zip(held, steps(bits), strict=False)
            )
            for bits, (held, _) in zip(STRINGS, runs(rule_class, seed, c), strict=True)
        )
        extra_nats = mean(seed, source, ratios)
        assert extra <= math.sqrt(2 * LENGTH * extra_nats)
        moves = (
            sum(a != b for a, b in itertools.pairwise(h)) for h, _ in runs(rule_class, seed, c)
        )
        widest_gap = 1 - math.log2(0.03)
        assert extra_nats / math.log(2) <= c * SIZES[source] + 1 + widest_gap * mean(
            seed, source, moves
        )


@pytest.mark.parametrize("epsilon", [0, 0.2])
def test_bayes_against_the_worst_thresholds(epsilon, seed=3):
    """Lemma 4. At each step the adversary picks the guess that is worst under the source."""

    @functools.cache
    def guesses(prefix):
        mixture = EpsilonBayes([Chain(*table) for table in tables(seed)], epsilon, [1] * 4)
        for bit in prefix:
            mixture.update(bit)
        return {mixture.guess(lean) for lean in (-1, 0, 1)}

    for source, p_one in enumerate(tables(seed)):
        mistakes = (
            sum(
                max(guesses(bits[:t]), key=lambda guess: abs(guess - p_one[last])) != bit
                for t, (last, bit) in enumerate(steps(bits))
            )
            for bits in STRINGS
        )
        assert excess(seed, source, mistakes) <= bayes_excess_mistakes_bound(LENGTH, 1 / 4, epsilon)
