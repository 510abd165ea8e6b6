"""Finding the intact blocks of a damaged file."""

import io
import itertools

import pytest
from support.commands import fails
from support.samples import noise
from support.streams import BLOCK, TEXT, flip, forged_header, layout, pieces, split, stream

import kt_coder
from kt_coder.container.blocks import header_for
from kt_coder.container.placement import Loss
from kt_coder.container.recovery import recover
from kt_coder.container.settings import ReadSettings
from kt_coder.jobs.resources import Resources
from kt_coder.models import registry

PARTS = pieces(TEXT, BLOCK)
GAP, UNKNOWN = Loss(BLOCK), Loss(None)


@pytest.fixture(params=["kt", "stored"])
def blocks(request):
    return split(stream(model=request.param))


def recovered(*parts):
    return list(recover(io.BytesIO(b"".join(parts)), ReadSettings(Resources())))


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
    ],
)
def test_damage_costs_only_its_block(blocks, index, damage):
    blocks[index] = damage(blocks[index])
    assert recovered(*blocks) == [*PARTS[:index], GAP, *PARTS[index + 1 :]]


def test_a_block_that_is_cut_out_leaves_a_gap_of_at_least_its_size(blocks):
    """What follows could as well be the end of a second stream."""
    assert recovered(*blocks[1:]) == [GAP, *PARTS[1:]]
    assert recovered(blocks[0], *blocks[2:]) == [PARTS[0], Loss(BLOCK, False), *PARTS[2:]]


@pytest.mark.parametrize("model", ["kt", "stored"])
def test_zeros_across_the_join_of_two_streams(model):
    first, second = pieces(noise(8 * BLOCK, 1), BLOCK), pieces(noise(12 * BLOCK, 2), BLOCK)
    blocks = [*split(stream(b"".join(first), model)), *split(stream(b"".join(second), model))]
    for kept, lost in itertools.product(range(1, 8), range(1, 12)):
        zeros = bytes(len(b"".join(blocks[kept : 8 + lost])))
        found = recovered(*blocks[:kept], zeros, *blocks[8 + lost :])
        assert found == [*first[:kept], UNKNOWN, Loss(lost * BLOCK), *second[lost:]]


def test_a_block_of_another_stream_does_not_fill_a_gap():
    ours, theirs = (split(stream(noise(5 * BLOCK, seed), "stored")) for seed in (1, 2))
    found = recovered(ours[0], bytes(len(ours[1])), ours[2], theirs[1])
    assert found[1::2] == [GAP, UNKNOWN, noise(5 * BLOCK, 2)[BLOCK : 2 * BLOCK]]


def test_a_loss_between_two_streams_that_begin_alike_is_reported(blocks):
    zeros = bytes(len(b"".join(blocks)))
    assert recovered(*blocks[:2], zeros, *blocks[2:]) == [*PARTS[:2], UNKNOWN, *PARTS[2:]]


@pytest.mark.parametrize("size", [20 * BLOCK, 3 * BLOCK])
def test_a_stream_appended_to_a_cut_stored_block(blocks, size):
    cut = kt_coder.compress(noise(size), model="stored")[:500]
    assert recovered(cut, *blocks) == [Loss(size), *PARTS]
    assert recovered(b"".join([cut, *blocks]).ljust(10_240, b"\0")) == [Loss(size), *PARTS]


def test_a_cut_that_spans_two_blocks(blocks):
    found = recovered(blocks[0], blocks[1][:100], blocks[2][-100:], *blocks[3:])
    assert found == [PARTS[0], GAP, Loss(BLOCK, False), *PARTS[3:]]


def test_a_file_inside_a_cut_stored_block_is_not_an_appended_stream():
    inner = stream(b"first") + stream()
    assert recovered(kt_coder.compress(inner, model="stored")[:-100]) == [Loss(len(inner))]


def test_nor_is_one_that_ends_where_a_padded_file_does():
    outer = kt_coder.compress(stream(), model="stored")
    assert recovered(outer.ljust(10_240, b"\0")) == [stream()]


def test_tars_padding_is_no_loss(blocks):
    assert recovered(b"".join(blocks).ljust(10_240, b"\0")) == PARTS
    assert recovered(b"".join(blocks).ljust(10_239, b"\0")) == [*PARTS, UNKNOWN]


def test_the_fill_is_limited_for_the_whole_file(tmp_path):
    file = b""
    for index in range(50):
        header = header_for(registry.parse("stored"), b"x", b"x", last=False)
        file += header._replace(offset=index * 600_000, distance=len(file)).pack() + b"x"
    limit = "from kt_coder_cli.files import recover; recover._MAX_FILL = 1_300_000"
    output = tmp_path / "output"
    message = fails("ktc", "decompress", "--recover", "-o", output, input=file, prelude=limit)
    assert output.read_bytes() == (b"x" + bytes(599_999)) * 2 + b"x" * 48
    assert (message.count("filled with zeros"), message.count("too many to fill")) == (2, 47)


@pytest.mark.parametrize("order", ["022143", "04231", "010234", "10234", "43210"])
def test_swapped_and_repeated_blocks_are_put_right(blocks, order):
    assert recovered(*(blocks[int(index)] for index in order)) == PARTS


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
    assert all(isinstance(piece, Loss) for piece in recover(file, ReadSettings(Resources(1))))
    assert file.total == len(file.getvalue())


def test_a_header_across_the_edge_of_the_search_window():
    assert recovered(bytes((1 << 20) - 2), stream(b"found")) == [UNKNOWN, b"found"]
