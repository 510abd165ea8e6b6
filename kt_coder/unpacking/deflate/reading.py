"""Inflate a stream piece by piece, as far as it is whole and valid."""

from collections.abc import Iterator

from kt_coder.native.kernel import inline, kernel
from kt_coder.native.memory import Buffer, I16s, Struct, U8s, struct, zeros
from kt_coder.native.scalars import shift_right, view
from kt_coder.unpacking.deflate.pieces import (
    DISTANCE_STEPS,
    DISTANCES,
    DYNAMIC,
    END_OF_BLOCK,
    FIRST_DISTANCE,
    FIRST_LENGTH,
    FIXED,
    LENGTH_STEPS,
    LITERAL,
    LONGEST_LENGTH,
    MAX_CODE_BITS,
    MAX_MATCH,
    MAX_TOKENS,
    MIN_MATCH,
    REPEAT,
    RUN_SYMBOLS,
    STORED,
    SYMBOLS,
    Piece,
    assign_codes,
    extra_bits,
    least_value,
    listed_run_symbol,
    listed_symbol,
    most_pieces,
    new_piece,
    run_extra_bits,
    shortest_run,
    use_fixed_lengths,
)

_NO_CODE = SYMBOLS << 4
_EVERY_BYTE = 0x0101010101010101


@struct
class _Decoding(Struct):
    entries: I16s  # for the next bits: the symbol << 4 | the length of its code
    mask: int


@struct
class Reader(Struct):
    source: U8s
    size: int
    bit: int
    contents: U8s
    room: int
    literals: _Decoding
    distances: _Decoding


class Inflater:
    """Its tables serve one stream after another."""

    def __init__(self) -> None:
        literals, distances = (_Decoding(entries=zeros(2 << MAX_CODE_BITS)) for _ in range(2))
        self._reader = Reader(literals=literals, distances=distances)
        self._piece = new_piece()

    @property
    def bits_read(self) -> int:
        return self._reader.bit

    def pieces(self, source: Buffer, contents: Buffer) -> Iterator[Piece]:
        """Fills `contents`, as far as it has room. Each piece lasts until the next."""
        reader, piece = self._reader, self._piece
        reader.source, reader.size, reader.bit = source, len(source), 0
        reader.contents, reader.room = contents, len(contents)
        piece.stop, piece.closes, count = 0, True, 0
        while count < most_pieces(reader.bit >> 3) and _read_piece(reader, piece):
            yield piece
            count += 1
            if piece.is_final if piece.closes else piece.count < MAX_TOKENS:
                return


@kernel
def _read_piece(reader: Reader, piece: Piece) -> int:
    """Returns 0, having taken no bits, if no piece is there."""
    start = reader.bit
    piece.opens, piece.closes, piece.start, piece.count = piece.closes, 0, piece.stop, 0
    if not piece.opens or _read_header(reader, piece):
        if piece.kind == STORED:
            _read_stored(reader, piece)
        else:
            _read_tokens(reader, piece)
    if piece.closes or piece.count:
        return 1
    reader.bit = start
    return 0


@inline
def _peek(reader: Reader, bit: int) -> int:
    """At least 57 bits, with zeros past the end."""
    at, word = bit >> 3, 0
    if at + 8 <= reader.size:
        word = view(reader.source + at, "int64")[0]
    else:
        for index in range(at, reader.size):
            word |= reader.source[index] << 8 * (index - at)
    return shift_right(word, bit & 7)


@inline
def _take(reader: Reader, count: int) -> int:
    reader.bit += count
    return _peek(reader, reader.bit - count) & (1 << count) - 1


@inline
def _read_header(reader: Reader, piece: Piece) -> bool:
    piece.is_final, piece.kind = _take(reader, 1), _take(reader, 2)
    if piece.kind == FIXED:
        use_fixed_lengths(piece)
    elif piece.kind != DYNAMIC or not _read_lengths(reader, piece):
        return piece.kind == STORED
    has_literals = _tabulate(reader.literals, piece, piece.lengths, 0, FIRST_DISTANCE)
    return has_literals and _tabulate(
        reader.distances, piece, piece.lengths, FIRST_DISTANCE, SYMBOLS
    )


@inline
def _read_lengths(reader: Reader, piece: Piece) -> bool:
    piece.literals_listed = FIRST_LENGTH + _take(reader, 5)
    piece.distances_listed = 1 + _take(reader, 5)
    piece.run_symbols_listed = 4 + _take(reader, 4)
    for index in range(RUN_SYMBOLS):
        width = 3 if index < piece.run_symbols_listed else 0
        piece.run_lengths[listed_run_symbol(index)] = _take(reader, width)
    runs = reader.literals
    if not _tabulate(runs, piece, piece.run_lengths, 0, RUN_SYMBOLS):
        return False
    for symbol in range(SYMBOLS):
        piece.lengths[symbol] = 0
    index = length = piece.run_count = 0
    listed = piece.literals_listed + piece.distances_listed
    while index < listed:
        entry = runs.entries[_peek(reader, reader.bit) & runs.mask]
        symbol = entry >> 4
        if entry == _NO_CODE or (symbol == REPEAT and index == 0):
            return False
        reader.bit += entry & 15
        covered = shortest_run(symbol) + _take(reader, run_extra_bits(symbol))
        if index + covered > listed:
            return False
        length = symbol if symbol < REPEAT else length if symbol == REPEAT else 0
        for each in range(index, index + covered):
            piece.lengths[listed_symbol(piece, each)] = length
        piece.runs[piece.run_count] = covered << 8 | symbol
        piece.run_count += 1
        index += covered
    return True


@inline
def _tabulate(table: _Decoding, piece: Piece, lengths: U8s, first: int, stop: int) -> bool:
    if not assign_codes(piece, lengths, first, stop):
        return False
    size = 1
    for symbol in range(first, stop):
        size = max(size, 1 << lengths[symbol])
    table.mask = size - 1
    for index in range(size):
        table.entries[index] = _NO_CODE
    for symbol in range(first, stop):
        length = lengths[symbol]
        index = piece.codes[symbol] if length else size
        while index < size:
            table.entries[index] = symbol << 4 | length
            index += 1 << length
    return True


@inline
def _read_stored(reader: Reader, piece: Piece) -> None:
    piece.padding = _take(reader, -reader.bit & 7)
    size, complement = _take(reader, 16), _take(reader, 16)
    at = reader.bit >> 3
    if size ^ complement == 0xFFFF and size <= min(reader.size - at, reader.room - piece.start):
        source, target = reader.source + at, reader.contents + piece.start
        for index in range(size):
            target[index] = source[index]
        reader.bit += 8 * size
        piece.stop, piece.closes = piece.start + size, 1


@inline
def _read_tokens(reader: Reader, piece: Piece) -> None:
    contents, bit, at, count = reader.contents, reader.bit, piece.start, 0
    while count < MAX_TOKENS:
        bits = _peek(reader, bit)
        entry = reader.literals.entries[bits & reader.literals.mask]
        symbol, used, token = entry >> 4, entry & 15, LITERAL
        if symbol > END_OF_BLOCK:
            token, used = _match(reader, bits, symbol, used)
        length, distance = token >> 16, token & 0xFFFF
        if bit + used > 8 * reader.size or not token or distance > at:
            break
        if symbol == END_OF_BLOCK:
            bit, piece.closes = bit + used, 1
            break
        if at + length > reader.room:
            break
        if distance:
            _copy(contents + at, distance, length)
        else:
            contents[at] = symbol
        piece.tokens[count] = token
        bit, at, count = bit + used, at + length, count + 1
    reader.bit, piece.stop, piece.count = bit, at, count


@inline
def _copy(here: U8s, distance: int, length: int) -> None:
    done = 0
    while done + 8 <= length and (distance >= 8 or distance == 1):
        earlier = here + (done - distance)
        word = earlier[0] * _EVERY_BYTE if distance == 1 else view(earlier, "int64")[0]
        view(here + done, "int64")[0] = word
        done += 8
    while done < length:
        here[done] = here[done - distance]
        done += 1


@inline
def _match(reader: Reader, bits: int, symbol: int, used: int) -> tuple[int, int]:
    """Its token and the bits used, or 0 for one that could not be written back."""
    length = MAX_MATCH
    if symbol != LONGEST_LENGTH:
        length, used = _value(bits, used, symbol - FIRST_LENGTH, LENGTH_STEPS)
        length += MIN_MATCH
        if length >= MAX_MATCH:
            return 0, 0
    entry = reader.distances.entries[bits >> used & reader.distances.mask]
    symbol = (entry >> 4) - FIRST_DISTANCE
    if symbol >= DISTANCES:
        return 0, 0
    distance, used = _value(bits, used + (entry & 15), symbol, DISTANCE_STEPS)
    return length << 16 | distance + 1, used


@inline
def _value(bits: int, used: int, symbol: int, steps: int) -> tuple[int, int]:
    extra = extra_bits(symbol, steps)
    return least_value(symbol, steps) + (bits >> used & (1 << extra) - 1), used + extra
