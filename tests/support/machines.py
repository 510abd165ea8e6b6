"""Small machines, and the Stubborn rule done the slow, obvious way, for the tests."""

import math
from collections import Counter, defaultdict


class Chain:
    """P(1) for each context of bits. One value makes a coin."""

    def __init__(self, *p_one):
        self.p_one, self.context = p_one, 0

    def predict(self):
        return self.p_one[self.context]

    def update(self, bit):
        self.context = (2 * self.context + bit) % len(self.p_one)


class Pattern(Chain):
    def __init__(self, bits, flip):
        super().__init__(*(1 - flip if int(bit) else flip for bit in bits))

    def update(self, bit):
        self.context = (self.context + 1) % len(self.p_one)


class ByteKT:
    def __init__(self, order, stride):
        self.window, self.stride = bytes(order * stride), stride
        self.counts = defaultdict(Counter)

    def predict(self):
        counts = self.counts[self.window[:: self.stride]]
        return [(counts[byte] + 0.5) / (counts.total() + 128) for byte in range(256)]

    def update(self, byte):
        self.counts[self.window[:: self.stride]][byte] += 1
        self.window = (self.window + bytes([byte]))[1:]


def eager_holdings(machines, symbols, c=4, margin=1):
    """The index held after each bit, with every machine scored at every step."""
    scores = [c * math.ceil(math.log2(number)) for number in range(1, len(machines) + 1)]
    held = [0]
    for bit in symbols:
        for index, machine in enumerate(machines):
            scores[index] -= math.log2(machine.predict() if bit else 1 - machine.predict())
            machine.update(bit)
        keeps = scores[held[-1]] < min(scores) + margin
        held.append(held[-1] if keeps else scores.index(min(scores)))
    return held


def holdings(rule, symbols):
    held = [rule.held]
    for symbol in symbols:
        rule.update(symbol)
        held.append(rule.held)
    return held
