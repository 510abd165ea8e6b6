"""A file whose blocks hold each kind of payload, written with and without a dictionary."""

import random
from types import SimpleNamespace

import pytest
from support.containers import gzip_of, zip_of
from support.samples import noise, prose, sound
from support.streams import layout
from support.versions import edited, log_lines

import kt_coder
from kt_coder.container.blocks import list_block

BLOCK = 1 << 17
OLD = noise(BLOCK) + b"".join(log_lines(50))


def chain(size):
    """Only a context tree sees that it depends on the third symbol back."""
    rng, symbols = random.Random(0), [0, 0, 0]
    while len(symbols) < size:
        symbols.append((symbols[-1] + symbols[-3] + (rng.random() < 0.2)) % 3)
    return bytes(symbols)


@pytest.fixture(
    scope="session",
    params=[
        (1, None, {"sorted", "numbers"}),
        (5, None, {"numbers", "deflate", "tree"}),
        (1, OLD, {"patch", "new sorted", "new numbers", "message"}),
        (5, OLD, {"patch", "new numbers", "new deflate", "new tree", "message"}),
    ],
    ids=["1", "5", "1-dictionary", "5-dictionary"],
)
def varied(request, tmp_path_factory):
    level, dictionary, kinds = request.param
    archives = gzip_of(prose(50_000, 1)), zip_of([prose(30_000, 2), prose(30_000, 3)])
    whole = prose(BLOCK), sound(BLOCK), *archives, chain(BLOCK), edited(OLD, 9)
    parts = [*(part[:BLOCK].ljust(BLOCK, b"\0") for part in whole), log_lines(1, 7)[0]]
    options = {"level": level, "dictionary": dictionary, "block_size": BLOCK}
    blob = kt_coder.compress(data := b"".join(parts), **options)
    blocks = layout(blob)
    entries = (list_block(each, blob[each.payload_position : each.end]) for each in blocks)
    assert kinds <= {entry.kind for listed in entries for entry in listed}
    (path := tmp_path_factory.mktemp("varied") / "old").write_bytes(OLD)
    return SimpleNamespace(
        **options,
        options=options,
        parts=parts,
        data=data,
        blob=blob,
        blocks=blocks,
        dictionary_flags=("-D", path) if dictionary else (),
    )
