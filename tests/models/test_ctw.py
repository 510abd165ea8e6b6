import itertools
import math
from collections import defaultdict

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.bit_strings import all_sequences, fed, stepwise_bits
from support.reference import close_to, each_row
from support.samples import noise, prose

from kt_coder import LimitError
from kt_coder.coder.channel import Channel
from kt_coder.coder.range_coder import ENCODE
from kt_coder.models import CTW
from kt_coder.models.ctw.model import _code
from kt_coder.models.ctw.tree import MAX_SIZE, most_nodes, new_tree
from kt_coder.theory.code_lengths import best_bits
from kt_coder.theory.context_trees import ctw_bits

FEW_LETTERS = st.lists(st.sampled_from(b"\0\1ab\xff"), max_size=120).map(bytes)


def decisions(data):
    """Each bit, the bits of its byte before it, and the history, nearest first."""
    for index, byte in enumerate(data):
        history = (*reversed(data[max(0, index - 8) : index]), *[None] * 8)
        for place in reversed(range(8)):
            yield byte >> place & 1, (256 + byte) >> place + 1, history


def naive_log_loss(data, depth):
    """The model's definition, with a dictionary entry for every node."""
    counts, weights, total = defaultdict(lambda: [0, 0]), defaultdict(lambda: 0.5), 0.0
    for bit, prefix, history in decisions(data):
        for length in range(depth, -1, -1):
            node = (prefix, history[:length])
            own = (counts[node][bit] + 0.5) / (sum(counts[node]) + 1)
            counts[node][bit] += 1
            if length == depth:
                mixed = own
                continue
            mixed = weights[node] * own + (1 - weights[node]) * mixed
            posterior = weights[node] * own / mixed
            weights[node] = posterior + (0.5 - posterior) / (4 * (sum(counts[node]) + 1))
        total -= math.log2(mixed)
    return total


def naive_bound(visits, length, depth):
    """The least loss plus cost of any tree, for the (bit, history) pairs that reach a node."""
    count, ones = len(visits), sum(bit for bit, _ in visits)
    leaf = best_bits([ones, count - ones]) + math.log2(count) / 2 + 1
    if length == depth:
        return leaf
    children = defaultdict(list)
    for bit, history in visits:
        children[history[length]].append((bit, history))
    split = sum(naive_bound(child, length + 1, depth) for child in children.values())
    return min(leaf, split) + (math.log2(count) / 8 + 1 if count > 1 else 0)


def assert_within_bound(data, depth):
    coded, guarantee = CTW(depth).measure(data, len(data))
    assert coded.log_loss_bits <= guarantee.best_in_class_bits + guarantee.bound_bits + 1e-9


@given(FEW_LETTERS | st.binary(max_size=60), st.integers(0, 7))
def test_log_loss_follows_the_definition(data, depth):
    coded = CTW(depth).encode(data, len(data), measure=True)
    assert coded.log_loss_bits == pytest.approx(naive_log_loss(data, depth), abs=1e-5)


def test_log_loss_follows_the_definition_on_text():
    text = prose(3000)
    coded = CTW().encode(text, len(text), measure=True)
    assert coded.log_loss_bits == pytest.approx(naive_log_loss(text, 6), abs=1e-3)


@pytest.mark.parametrize("depth", [0, 1, 2, 7])
@pytest.mark.parametrize("data", [bytes(40), b"\0\0a\0\0ab" * 12, prose(150)], ids=len)
def test_the_guarantee_is_that_of_the_best_trees(data, depth):
    trees = defaultdict(list)
    for bit, prefix, history in decisions(data):
        trees[prefix].append((bit, history))
    expected = sum(naive_bound(visits, 0, depth) for visits in trees.values())
    guarantee = CTW(depth).guarantee(data, len(data))
    assert guarantee.best_in_class_bits + guarantee.bound_bits == pytest.approx(expected)


def test_a_cycle_is_predicted_perfectly_by_its_best_trees():
    data = b"abc" * 5000
    guarantee = CTW().guarantee(data, len(data))
    assert guarantee.best_in_class_bits == 0
    assert guarantee.bound_bits < 200


@pytest.mark.parametrize("length", range(8))
def test_bound_on_all_short_sequences(length):
    for data in itertools.product(b"\0\1", repeat=length):
        assert_within_bound(bytes(data), 2)


@pytest.mark.parametrize("depth", [1, 6])
def test_bound_on_hard_long_sequences(depth):
    model, contrary = CTW(depth), bytearray()
    while len(contrary) < 2000:
        contrary.append(model.predict()[:4].argmin())
        model.update(contrary[-1])
    for data in (contrary, bytes(300_000), noise(9000) * 2, b"ab" * 20_000 + noise(20_000)):
        assert_within_bound(data, depth)


@pytest.mark.parametrize("depth", [0, 6])
def test_stepwise_log_loss_is_the_coders(depth):
    text = prose(4500)  # long enough that the stepwise tables grow
    coded = CTW(depth).encode(text, len(text), measure=True)
    assert stepwise_bits(CTW(depth), text) == pytest.approx(coded.log_loss_bits, abs=1e-8)
    assert fed(CTW(depth), text[:500]).predict().sum() == pytest.approx(1)


@given(FEW_LETTERS | st.binary(max_size=300), st.integers(1, 3), st.integers(0, 7))
def test_nodes_stay_within_their_pool(piece, repeats, depth):
    data = piece * repeats
    tree = new_tree(10 * len(data), depth)
    Channel(ENCODE).run(_code, tree, data, len(data), steps=8)
    assert tree.last < most_nodes(len(data), depth)


def test_an_oversized_block_is_refused_before_any_work():
    with pytest.raises(LimitError, match="128 MiB"):
        CTW().encode(bytes(MAX_SIZE + 1), MAX_SIZE + 1)


@each_row("ctw")
def test_binary_reference(row):
    assert ctw_bits([int(bit) for bit in row["x"]], row["depth"]) == close_to(row["bits"])


@pytest.mark.parametrize("length", range(1, 9))
def test_binary_weighting_is_a_distribution_within_its_bound(length):
    trees = [[""], ["0", "1"], ["0", "10", "11"], ["00", "01", "1"], ["00", "01", "10", "11"]]
    total = 0.0
    for bits in all_sequences(length):
        loss, text = ctw_bits(bits, 2), "00" + "".join(map(str, bits))
        total += 2**-loss
        for leaves in trees:
            counts = [[0, 0] for _ in leaves]
            for index, bit in enumerate(bits):
                context = text[index : index + 2][::-1]
                counts[[context.startswith(leaf) for leaf in leaves].index(True)][bit] += 1
            share = length / len(leaves)
            learning = len(leaves) * (share if share < 1 else math.log2(share) / 2 + 1)
            shape = len(leaves) - 1 + sum(len(leaf) < 2 for leaf in leaves)
            assert loss <= best_bits(counts) + shape + learning + 1e-9
    assert total == pytest.approx(1)
