"""The `bad-*` and `unsupported-*` golden files: one fault each, and the error that it must get.

    cd tests && python -m support.faulty_cases

writes those that are missing. One that exists is never written again.
"""

from typing import NamedTuple

from kt_coder import CorruptError, LimitError, TruncatedError, UnsupportedError
from kt_coder.container.blocks import header_for
from kt_coder.container.header import seal
from kt_coder.models import registry
from support.golden_cases import FOLDER
from support.samples import prose
from support.streams import BLOCK, flip, forged_header, split, stream


class Fault(NamedTuple):
    error: type[Exception]
    message: str
    make: object  # returns the file


def _short():
    return stream(prose(60), "mix")


def _blocks(*order, fill=b"a"):
    blocks = split(stream(fill * 3 * BLOCK, "markov:order=0"))
    return b"".join(blocks[index] for index in order)


def _checked(model, payload, data=b"abc"):
    """Checksums that hold, so that the payload is read."""
    header = header_for(registry.parse(model), data, payload, last=True)
    return header._replace(version=1).pack() + payload


def _empty(model):
    return seal(b"\x01" + bytes(7) + model)


def _damaged(message, make):
    return Fault(CorruptError, message, make)


def _cut(make):
    return Fault(TruncatedError, "truncated", make)


def _unsupported(message, make):
    return Fault(UnsupportedError, f"unsupported {message}", make)


FAULTS = {
    "bad-magic": _damaged("not in .ktc format", lambda: flip(_short(), 1)),
    "bad-header-checksum": _damaged("damaged block header", lambda: flip(_short(), 5)),
    "bad-header-fields": _damaged("invalid block header", lambda: seal(b"\x01")),
    "bad-size": _damaged("invalid block header", lambda: forged_header("kt", 2**30 + 1, 0)),
    "bad-payload-checksum": _damaged("its payload does not", lambda: flip(_short(), -1)),
    "bad-content-checksum": _damaged("its contents do not", lambda: _checked("stored", b"abd")),
    "bad-stored-length": _damaged("of 3 bytes holds 2", lambda: _checked("stored", b"ab")),
    "bad-first-block-missing": _damaged("a block is missing", lambda: _blocks(1, 2)),
    "bad-block-missing": _damaged("a block is missing", lambda: _blocks(0, 2)),
    "bad-block-repeated": _damaged("repeated", lambda: _blocks(0, 1, 1, 2)),
    "bad-block-foreign": _damaged("out of order", lambda: _blocks(0) + _blocks(1, 2, fill=b"b")),
    "bad-trailing-text": _damaged("trailing data", lambda: _short() + b"\n"),
    "bad-second-stream": _damaged("its payload does not", lambda: _short() + flip(_short(), -1)),
    "bad-cut-to-nothing": _cut(bytes),
    "bad-cut-header": _cut(lambda: _short()[:9]),
    "bad-cut-payload": _cut(lambda: _short()[:-1]),
    "bad-cut-between-blocks": _cut(lambda: _blocks(0, 1)),
    "bad-memory-need": Fault(LimitError, "--memlimit", lambda: forged_header("kt", 1, 2**60)),
    # These use the last number of each kind, so that they stay unknown for longest.
    "unsupported-version": _unsupported("format version 3", lambda: seal(b"fields", version=3)),
    "unsupported-model": _unsupported("model number 255", lambda: _empty(b"\xff")),
    "unsupported-option": _unsupported("option for model mix", lambda: _empty(b"\x01\xff")),
    "unsupported-extra-option": _unsupported("option for model kt", lambda: _empty(b"\x02\xff")),
    "unsupported-kind": _unsupported("mixer description 63", lambda: _checked("mix", b"\xfd")),
}

if __name__ == "__main__":
    for name, fault in FAULTS.items():
        if not (path := FOLDER / f"{name}.ktc").exists():
            path.write_bytes(fault.make())
