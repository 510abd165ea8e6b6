"""Finding the intact blocks of a damaged file."""

import io

import pytest
from samples import noise
from streams import BLOCK, TEXT, flip, forged_header, layout, pieces, split, stream

import kt_coder
from kt_coder.container.recovery import Loss, recover

PARTS = pieces(TEXT, BLOCK)
GAP, UNKNOWN = Loss(BLOCK), Loss(None)


@pytest.fixture(params=["kt", "stored"])
def blocks(request):
    return split(stream(model=request.param))


def recovered(*parts):
    return list(recover(io.BytesIO(b"".join(parts))))


def test_an_intact_file_loses_nothing(blocks):
    assert recovered(*blocks, *blocks, stream(b"a"), stream(b"a")) == PARTS * 2 + [b"a", b"a"]


@pytest.mark.parametrize("index", range(4))
@pytest.mark.parametrize(
    "damage",
    [
        lambda block: flip(block, 0),
        lambda block: flip(block, 6),
        lambda block: flip(block, 500),
        lambda block: block[:100] + block[200:],
        lambda block: block[:100] + b"inserted" + block[100:],
        lambda block: b"",
    ],
)
def test_damage_costs_only_its_block(blocks, index, damage):
    blocks[index] = damage(blocks[index])
    assert recovered(*blocks) == [*PARTS[:index], GAP, *PARTS[index + 1 :]]


def test_swapped_and_repeated_blocks_are_put_right(blocks):
    assert recovered(*(blocks[index] for index in (0, 2, 2, 1, 4, 3))) == PARTS


def test_a_lost_end_has_no_known_length(blocks):
    assert recovered(*blocks[:2], blocks[2][:100]) == [*PARTS[:2], GAP, UNKNOWN]
    assert recovered(*blocks[:2], stream(b"next")) == [*PARTS[:2], UNKNOWN, b"next"]
    assert recovered(stream(b"a"), flip(stream(b"b"), 5), stream(b"c")) == [b"a", UNKNOWN, b"c"]


@pytest.mark.parametrize("index", range(2))
@pytest.mark.parametrize("position", [5, 2000])
def test_a_ktc_file_stored_inside_is_not_taken_for_the_outer_one(index, position):
    inner = stream(noise(10 * BLOCK), "stored")
    outer = kt_coder.compress(inner, model="stored", block_size=4 * BLOCK)
    expected = pieces(inner, 4 * BLOCK)
    expected[index] = Loss(4 * BLOCK)
    assert recovered(flip(outer, layout(outer)[index].position + position)) == expected


def test_headers_that_claim_each_others_bytes_are_read_once():
    class Counting(io.BytesIO):
        total = 0

        def read(self, size):
            self.total += len(data := super().read(size))
            return data

    file = Counting(forged_header("kt", 1, 1 << 20) * 2000)
    assert all(isinstance(piece, Loss) for piece in recover(file, threads=1))
    assert file.total == len(file.getvalue())


def test_a_header_across_the_edge_of_the_search_window():
    assert recovered(bytes((1 << 20) - 2), stream(b"found")) == [UNKNOWN, b"found"]
