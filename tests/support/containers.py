"""Seeded files that hold deflate streams, from zlib and from an encoder that chooses at random."""

import binascii
import gzip
import io
import random
import struct
import tarfile
import zipfile
import zlib
from unittest import mock

from kt_coder.unpacking import unpack
from support.samples import noise, prose, table

_ADAM_7 = ["0088", "4088", "0448", "2044", "0224", "1022", "0112"]
_RUN_ORDER = [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15]


def unpacked_whatever_it_costs(data):
    any_terms = unpack._Terms(least_contents=0, most_record=1000)
    with mock.patch.multiple(unpack, _HOPEFUL=any_terms, _SAFE=any_terms):
        return unpack.unpack(data, 128 * len(data), (), lambda: None)


def deflated(data, level=6, window=15, memory=8, strategy=0, flush_at=None):
    encoder = zlib.compressobj(level, zlib.DEFLATED, -window, memory, strategy)
    start = encoder.compress(data[:flush_at])
    if flush_at is None:
        return start + encoder.flush()
    start += encoder.flush(zlib.Z_SYNC_FLUSH)
    return start + encoder.compress(data[flush_at:]) + encoder.flush()


def gzip_of(data, stream=None):
    trailer = struct.pack("<II", binascii.crc32(data), len(data))
    return b"\x1f\x8b\x08\x08" + bytes(6) + b"name\0" + (stream or deflated(data)) + trailer


def zip_of(members, is_streamed=False):
    """A streamed zip states each member's sizes after it."""
    file = io.BytesIO()
    sink = type("Pipe", (), {"write": file.write, "flush": file.flush})() if is_streamed else file
    with zipfile.ZipFile(sink, "w") as archive:
        for number, data in enumerate(members):
            archive.writestr(zipfile.ZipInfo(f"part/{number}.txt"), data, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def tar_of(members):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w") as archive:
        for number, data in enumerate(members):
            entry = tarfile.TarInfo(str(number))
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return file.getvalue()


def pdf_of(members, line_end=b"\n"):
    streams = (
        b"<<>>stream" + line_end + zlib.compress(data) + b"\nendstream\n" for data in members
    )
    return b"%PDF-1.5\n" + b"".join(streams) + b"%%EOF\n"


def pixel_rows(row_bytes, rows, seed=0):
    """Gentle slopes with a little noise."""
    rng = random.Random(seed)
    return [
        bytes((x // 2 + y + rng.randrange(3)) % 256 for x in range(row_bytes)) for y in range(rows)
    ]


def png_of(width, height, depth=8, colour=2, is_interlaced=False, chunk_size=1000):
    """Its rows take each filter in turn."""
    bits, lines = depth * {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}[colour], bytearray()
    for each in _ADAM_7 if is_interlaced else ["0011"]:
        column, row, across, down = map(int, each)
        row_bytes = -(-len(range(column, width, across)) * bits // 8)
        rows = pixel_rows(row_bytes, len(range(row, height, down)) if row_bytes else 0)
        for number, (above, own) in enumerate(zip([bytes(row_bytes), *rows], rows, strict=False)):
            lines += _filtered(number % 5, above, own, bytes(-(-bits // 8)))
    body = zlib.compress(lines)
    header = struct.pack(">IIBBxxB", width, height, depth, colour, is_interlaced)
    images = [b"IDAT" + body[at : at + chunk_size] for at in range(0, len(body), chunk_size)]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        (len(chunk) - 4).to_bytes(4) + chunk + binascii.crc32(chunk).to_bytes(4)
        for chunk in [b"IHDR" + header, b"tEXtTitle\0slope", *images, b"IEND"]
    )


def _filtered(method, above, own, margin):
    line = bytearray([method])
    for byte, a, b, c in zip(own, margin + own, above, margin + above, strict=False):
        paeth = min((abs(b - c), 0, a), (abs(a - c), 1, b), (abs(a + b - 2 * c), 2, c))[2]
        line.append((byte - (0, a, b, (a + b) // 2, paeth)[method]) % 256)
    return line


class _Bits:
    def __init__(self):
        self.value = self.count = 0

    def put(self, value, count):
        self.value, self.count = self.value | value << self.count, self.count + count

    def put_code(self, codes, symbol):
        self.put(int(codes[symbol][::-1], 2), len(codes[symbol]))


def _codes(lengths):
    codes, code = {}, 0
    for length, symbol in sorted(
        (length, symbol) for symbol, length in enumerate(lengths) if length
    ):
        codes[symbol] = f"{code >> 15 - length:0{length}b}"
        code += 1 << 15 - length
    return codes


def _any_lengths(rng, used, count, longest):
    """Of a complete code for at least the symbols in `used`."""
    symbols = list({*used, *rng.sample(range(count), 2)})
    depths = [0]
    while len(depths) < len(symbols):
        depth = rng.choice([min(depths)] * 4 + [rng.choice([d for d in depths if d < longest])])
        depths.remove(depth)
        depths += [depth + 1] * 2
    lengths = dict(zip(symbols, depths, strict=True))
    return [lengths.get(symbol, 0) for symbol in range(count)]


def _symbol(value, steps):
    width = max(value.bit_length() - 1 - steps, 0)
    return (width << steps) + (value >> width), value % 2**width, width


def _any_tokens(rng, data, at, stop):
    """Literals, and pairs of a length and a distance. All are symbols with their extra bits."""
    while at < stop:
        length = min(rng.choice([3, 3, 4, 5, 9, 40, 258]), stop - at)
        find = rng.choice([data.rfind, data.rfind, data.find])
        source = find(data[at : at + length], max(at - 32768, 0), at + length - 1)
        if length < 3 or source < 0:
            yield (data[at], 0, 0), None
            at += 1
            continue
        symbol, *extra = (28, 0, 0) if length == 258 else _symbol(length - 3, 2)
        yield (257 + symbol, *extra), _symbol(at - source - 1, 1)
        at += length


def _any_header(rng, bits, literals, distances):
    row, runs, at = literals + distances, [], 0
    while at < len(row):
        same = next((n for n, each in enumerate(row[at:]) if each != row[at]), len(row) - at)
        count = rng.choice([same, same, rng.randint(1, same)])
        if count >= 3 and at and row[at - 1] == row[at] and rng.random() < 0.7:
            runs.append((16, (count := min(count, 6)) - 3, 2))
        elif count >= 3 and not row[at]:
            count = min(count, 138)
            runs.append((17, count - 3, 3) if count < 11 else (18, count - 11, 7))
        else:
            runs.append((row[at], (count := 1) - 1, 0))
        at += count
    lengths = _any_lengths(rng, [symbol for symbol, _, _ in runs], 19, 7)
    bits.put(len(literals) - 257 | len(distances) - 1 << 5 | 15 << 10, 14)
    for symbol in _RUN_ORDER:
        bits.put(lengths[symbol], 3)
    for symbol, *extra in runs:
        bits.put_code(_codes(lengths), symbol)
        bits.put(*extra)


def whimsically_deflated(data, seed=0):
    """A valid stream whose blocks, matches, codes and padding are any that the format allows."""
    rng, bits, at, is_final = random.Random(seed), _Bits(), 0, False
    while not is_final:
        stop = min(at + rng.choice([0, 30, 700, 2000]), len(data))
        is_final, kind = stop == len(data) and rng.random() < 0.7, rng.choice([0, 1, 2, 2])
        bits.put(is_final | kind << 1, 3)
        if kind == 0:
            bits.put(rng.getrandbits(-bits.count % 8), -bits.count % 8)
            block = struct.pack("<Hh", stop - at, ~(stop - at)) + data[at:stop]
            bits.put(int.from_bytes(block, "little"), 8 * len(block))
        else:
            tokens = [*_any_tokens(rng, data, at, stop), ((256, 0, 0), None)]
            literals, distances = [8] * 144 + [9] * 112 + [7] * 24 + [8] * 8, [5] * 32
            if kind == 2:
                literals = _any_lengths(rng, [first[0] for first, _ in tokens], 286, 15)
                distances = _any_lengths(rng, [far[0] for _, far in tokens if far], 30, 15)
                _any_header(rng, bits, literals, distances)
            both_codes = _codes(literals), _codes(distances)
            for token in tokens:
                for codes, (symbol, *extra) in zip(both_codes, filter(None, token), strict=False):
                    bits.put_code(codes, symbol)
                    bits.put(*extra)
        at = stop
    bits.put(rng.getrandbits(-bits.count % 8), -bits.count % 8)
    return bits.value.to_bytes(bits.count // 8, "little")


def containers(size):
    """One of each kind, with about `size` bytes in it."""
    texts = [prose(size // 2), table(size // 4), prose(size // 4, 1)]
    side = int((size / 3) ** 0.5)
    return {
        "gzip": gzip.compress(prose(size), 9, mtime=0),
        "zip": zip_of([*texts, b"", noise(100)]),
        "streamed zip": zip_of(texts, is_streamed=True),
        "pdf": pdf_of(texts) + pdf_of([table(size // 4, 1)], b"\r\n"),
        "png": png_of(side + 1, side),
        "nested": tar_of([texts[1], gzip_of(zip_of([texts[0], png_of(side, side // 2)]))]),
    }
