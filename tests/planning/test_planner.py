"""What the planner finds, on made-up data whose make is known."""

import io
import lzma
import random
import struct
import tarfile
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.plans import payload_of, recipe, whole
from support.samples import BLOCK_KINDS, image, machine_code, noise, prose, records, sound, table

import kt_coder
from kt_coder.models.mix.presets import Kind, preset
from kt_coder.planning import hints
from kt_coder.planning.planner import plan_block
from kt_coder.segments.plan import COPY


def size_of(data, level=5):
    blob = kt_coder.compress(data, level=level)
    assert kt_coder.decompress(blob) == data
    return len(blob)


def reading_of(data):
    (only,) = plan_block(data, 5).recipes
    return only.kind, *only.model.description.grid


def models_of(data, level):
    return [each.model.name for each in plan_block(data, level).recipes]


def test_the_fast_levels_sort_long_prose_but_not_rows():
    text, rows = prose(200_000), records(200_000)
    assert models_of(text, 1) == models_of(text, 2) == ["sorted"]
    assert "sorted" not in models_of(rows, 1) + models_of(text, 5) + models_of(text[:9000], 1)
    assert size_of(text, 2) < size_of(text, 1)


def test_a_sorted_part_keeps_its_transform_and_loses_its_long_repeats():
    code = machine_code(100_000)
    (only,) = plan_block(code, 1).recipes
    assert (only.model.name, [step.name for step in only.steps]) == ("sorted", ["x86"])
    digits = bytes(random.Random(0).choices(b"0123456 ", k=100_000))
    assert size_of(digits * 3, 1) < 1.05 * size_of(digits, 1)


def test_a_trial_keeps_a_sorted_list_with_the_mixer():
    """Each line is like the one before, which the block sort cannot see."""
    lines = b"\n".join(sorted(random.Random(n).randbytes(4).hex().encode() for n in range(40_000)))
    assert models_of(lines, 2) == ["mixer"]


def tar_of(members):
    with tarfile.open(fileobj=(output := io.BytesIO()), mode="w") as archive:
        for number, member in enumerate(members):
            (info := tarfile.TarInfo(f"src/file{number}")).size = len(member)
            archive.addfile(info, io.BytesIO(member))
    return output.getvalue()


def zip_of(members):
    with zipfile.ZipFile(output := io.BytesIO(), "w") as archive:
        for number, member in enumerate(members):
            archive.writestr(zipfile.ZipInfo(f"file{number}"), member)
    return output.getvalue()


@pytest.mark.parametrize("name", BLOCK_KINDS)
def test_each_kind_of_data_is_recognised(name):
    (kind, *grid), data = BLOCK_KINDS[name].plan, BLOCK_KINDS[name].make(100_000)
    if kind == "SAMPLES":
        layout = plan_block(data[grid[2] :], 5).recipes[0].model.layout
        assert (layout.pixel_size, layout.pixel_size * layout.row) == tuple(grid[:2])
    else:
        assert reading_of(data) == (Kind[kind], *grid)


@pytest.mark.parametrize(
    ("encoding", "first_letter", "space"),
    [
        ("koi8-r", "\u0430", " "),
        ("cp1251", "\u0430", " "),
        ("shift_jis", "\u3042", ""),
        ("gbk", "\u4e00", ""),
        ("euc-kr", "\u3131", " "),
        ("utf-8", "\u0430", " "),
    ],
)
def test_text_is_found_in_any_encoding(encoding, first_letter, space):
    letters = {ord("a") + n: chr(ord(first_letter) + n) for n in range(26)}
    data = prose(60_000).decode().translate(letters | {32: space}).encode(encoding)
    assert reading_of(data)[0] in (Kind.TEXT, Kind.PROSE)


@pytest.mark.parametrize("between", [noise(30), bytes(400) + b"\1\2\3\4"], ids=len)
def test_text_is_found_with_binary_between_its_parts(between):
    text = prose(100_000)
    data = between.join(text[start : start + 500] for start in range(0, len(text), 500))
    assert reading_of(data)[0] in (Kind.TEXT, Kind.PROSE)


@pytest.mark.parametrize("pack", [tar_of, zip_of, b"".join])
def test_unlike_files_together_cost_what_they_do_apart(pack):
    members = [make(200_001) for make in (prose, sound, machine_code, records, image)]
    assert size_of(pack(members)) < 1.02 * sum(map(size_of, members))


@pytest.mark.parametrize("pack", [tar_of, zip_of])
def test_headers_say_where_large_members_start(pack):
    members = [prose(20_000), b"small", noise(30_001)]
    data = pack(members)
    assert [start for start, _ in hints.members(data, 16_000)] == [
        data.index(member) for member in members[::2]
    ]


def test_many_small_sources_share_one_state():
    text = prose(600_000)
    data = tar_of(text[start : start + 1500] for start in range(0, len(text), 1500))
    assert len(plan_block(data, 5).segments) == 1


@pytest.mark.parametrize("level", [1, 5, 9])
@pytest.mark.parametrize(("make", "size"), [(sound, 20_000), (image, 8000), (machine_code, 9000)])
def test_no_transform_hides_a_repeat(make, size, level):
    source = make(10 * size)
    clips = [source[start : start + size] for start in range(0, len(source), size)]
    data = source + b"".join(random.Random(0).choices(clips, k=30))
    plan = plan_block(data, level)
    hides_repeats = plan.recipes[0].steps or plan.recipes[0].model.name == "numbers"
    assert hides_repeats and any(each.recipe == COPY for each in plan.segments)
    assert size_of(data, level) < 1.03 * size_of(source, level) + 30 * 20


@pytest.mark.parametrize(("header", "separator"), [(b"", b""), (b"keys:", b"\n")])
def test_keys_from_a_pool_beat_xz(header, separator):
    rng = random.Random(0)
    pool = [rng.randbytes(16) + separator for _ in range(20_000)]
    data = header + b"".join(rng.choices(pool, k=60_000))
    assert size_of(data) < len(lzma.compress(data))


def test_keys_are_known_across_files_and_their_repeats_are_copied():
    rng = random.Random(0)
    pool = [rng.randbytes(16) for _ in range(5000)]
    first, second = (b"".join(rng.choices(pool, k=30_000)) for _ in range(2))
    text = prose(100_000)
    assert size_of(first * 3) < 1.01 * size_of(first)
    assert size_of(tar_of([first, text, second])) < 1.02 * (size_of(first + second) + size_of(text))


@pytest.mark.parametrize("level", [5, 9])
def test_contexts_are_fitted_to_the_data(level):
    """Each number tells only the one that comes two later, which no preset for text looks at."""
    rng, lines = random.Random(0), []
    follower = [rng.randrange(1000, 9999) for _ in range(300)]
    for _ in range(30_000):
        first = rng.randrange(300)
        lines.append(f"{first:04} {rng.randrange(1000):03} {follower[first]}\n".replace("\n", " "))
    data = "".join(lines).encode()
    (chosen,) = plan_block(data, level).recipes
    usual = preset(chosen.kind, level).contexts
    with_usual = recipe(chosen.kind, **chosen.model.description._replace(contexts=usual)._asdict())
    with_usual = with_usual._replace(kind=chosen.kind)
    assert size_of(data, level) < 0.95 * len(payload_of(data, whole(data, with_usual), level))


def test_a_short_period_pays_for_no_description():
    data = bytes(range(97, 123)) * 4000
    assert plan_block(data, 5).recipes[0].model.description == preset(Kind.SHORT_TEXT, 5)


def test_planning_can_be_stopped():
    def stop():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        plan_block(table(200_000), 9, stop)


FORGED_ZIP = b"PK\3\4" + bytes(14) + struct.pack("<I4xHH", 2**32 - 1, 0, 0)
MAKERS = [prose, sound, image, machine_code, noise, records, bytes, lambda n: b"ustar" * n]


@given(st.lists(st.tuples(st.sampled_from(MAKERS), st.integers(1, 90_000)), max_size=4), st.data())
def test_any_mixture_is_restored(makers, draw):
    pieces = [make(size) for make, size in makers]
    pack = draw.draw(st.sampled_from([tar_of, zip_of, b"".join, FORGED_ZIP.join]))
    size_of(pack([b"", *pieces, *pieces[:1]]), draw.draw(st.sampled_from([1, 5])))
