"""The arrays that files' own headers describe."""

import re
import struct
from collections.abc import Callable
from typing import Any
lazy import json

from kt_coder.native.arrays import ENDLESS, Array, array_at, within
from kt_coder.native.forking import no_fork
from kt_coder.native.memory import Buffer

_LONGEST_TEXT_HEADER = 1 << 16
_MOST_WAV_CHUNKS = 64
_WAV_KINDS = {1: "i", 3: "f"}  # by format tag: PCM and IEEE floats
_WAV_EXTENSIBLE = 0xFFFE
_WAV_UNKNOWN_SIZES = (0, 0xFFFF_FFFF)  # from a writer that could not seek back, or from RF64
_BMP_UNCOMPRESSED = (0, 3, 6)  # BI_RGB, BI_BITFIELDS and BI_ALPHABITFIELDS
_PNM_NUMBER = rb"(?:\s|#[^\r\n]*+)++(\d{1,9})"
_TENSOR_TYPES = {"BF16": "<g2", "BOOL": "|u1"}


def arrays_in(data: Buffer, start: int, stop: int) -> list[Array]:
    """Those of the file that starts at `start`, in order and within `stop`.

    They do not overlap. If `data` is only the start of a stream, `stop` may lie past its end.
    """
    file = memoryview(data)[start:stop]
    if not (read := _reader_for(bytes(file[:12]))):
        return []
    size = stop - start
    try:
        return within(read(file, size), 0, size, origin=-start)
    except struct.error, ValueError, RecursionError:  # a cut header, or bad JSON
        return []


def _reader_for(magic: bytes) -> Callable[[memoryview, int], list[Array]] | None:
    if magic[4:9] == b"\0\0\0\0{":  # first, as its length may spell another's magic
        return _safetensors
    if magic.startswith(b"\x93NUMPY"):
        return _npy
    if magic.startswith((b"RIFF", b"RF64")) and magic[8:] == b"WAVE":
        return _wav
    if magic.startswith((b"P5", b"P6")):
        return _pnm
    return _bmp if magic.startswith(b"BM") else None


def _npy(file: memoryview, size: int) -> list[Array]:
    (version,) = struct.unpack_from("B", file, 6)
    if version not in (1, 2, 3):
        return []
    prefix = struct.Struct("<8xH" if version == 1 else "<8xI")
    (length,) = prefix.unpack_from(file)
    header = file[prefix.size : prefix.size + min(length, _LONGEST_TEXT_HEADER)]
    dtype, order, shape = (
        re.search(rb"""['"]%b['"]\s*:\s*%b""" % entry, header)
        for entry in (
            (b"descr", rb"""['"]([^'"]++)"""),  # a list here describes records
            (b"fortran_order", b"(True|False)"),
            (b"shape", rb"\(([\d\s,L]*+)\)"),
        )
    )
    if not (dtype and order and shape):
        return []
    lengths = [int(digits) for digits in re.findall(rb"\d+", shape[1])]
    if order[1] == b"True":
        lengths.reverse()
    return array_at(prefix.size + length, dtype[1].decode(), lengths)


def _safetensors(file: memoryview, size: int) -> list[Array]:
    body = 8 + int.from_bytes(file[:8], "little")
    if body > len(file):
        return []
    with no_fork:
        parse = json.loads  # its first use imports it
    entries = parse(str(file[8:body], "utf-8")).values()
    apart: list[Array] = []
    for tensor in sorted(tensor for entry in entries for tensor in _tensor(entry, body)):
        if not apart or tensor.start >= apart[-1].stop:
            apart.append(tensor)
    return apart


def _tensor(entry: Any, body: int) -> list[Array]:
    match entry:
        case {"dtype": str(name), "shape": [*shape], "data_offsets": [int(first), int(last)]} if (
            0 <= first < ENDLESS and all(type(length) is int for length in shape)
        ):
            found = array_at(body + first, _tensor_type(name), shape)
            return [tensor for tensor in found if tensor.stop == body + last]
    return []


def _tensor_type(name: str) -> str:
    if plain := re.fullmatch(r"([UIFC])(\d\d?)", name):
        return f"<{plain[1].lower()}{int(plain[2]) // 8}"
    return "|u1" if name.startswith("F8_") else _TENSOR_TYPES.get(name, "")


def _wav(file: memoryview, size: int) -> list[Array]:
    position, form = 12, b""
    for _ in range(_MOST_WAV_CHUNKS):
        name, length = struct.unpack_from("<4sI", file, position)
        position += 8
        if name == b"data":
            return _samples(
                form, position, size - position if length in _WAV_UNKNOWN_SIZES else length
            )
        if name == b"fmt ":
            form = bytes(file[position : position + min(length, 40)])
        position += length + length % 2
    return []


def _samples(form: bytes, start: int, size: int) -> list[Array]:
    """`form` is the `fmt ` chunk. Samples fill their share of a frame, whatever bits they use."""
    tag, channels, frame = struct.unpack_from("<HH8xH", form)
    if tag == _WAV_EXTENSIBLE:
        (tag,) = struct.unpack_from("<H", form, 24)
    if tag not in _WAV_KINDS or not channels or not frame or frame % channels:
        return []
    dtype = f"<{_WAV_KINDS[tag]}{frame // channels}"
    return array_at(start, "|u1" if dtype == "<i1" else dtype, (size // frame, channels))


def _pnm(file: memoryview, size: int) -> list[Array]:
    pattern = rb"P(.)" + 3 * _PNM_NUMBER + rb"(?:#[^\r\n]*+)?\s"
    if not (header := re.match(pattern, file[:_LONGEST_TEXT_HEADER])):
        return []
    kind, width, height, brightest = map(int, header.groups())
    if not 0 < brightest < 1 << 16:
        return []
    shape = (height, width, 3) if kind == 6 else (height, width)
    return array_at(header.end(), "|u1" if brightest < 256 else ">u2", shape)


def _bmp(file: memoryview, size: int) -> list[Array]:
    start, header_size = struct.unpack_from("<10xII", file)
    if header_size == 12:  # OS/2's, which has no compression
        width, height, planes, bits, method = *struct.unpack_from("<4H", file, 18), 0
    else:
        width, height, planes, bits, method = struct.unpack_from("<iiHHI", file, 18)
    if planes != 1 or bits not in (8, 24, 32) or method not in _BMP_UNCOMPRESSED:
        return []
    if start < 14 + header_size:
        return []
    channels = bits // 8
    stride = -(-width * channels // 4) * 4
    # Padding that is no whole pixel shifts the channels from row to row.
    row = (stride // channels, channels) if channels > 1 and not stride % channels else (stride,)
    return array_at(start, "|u1", (abs(height), *row))  # a negative height runs top down
