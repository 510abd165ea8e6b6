"""Write pieces as the bits of a deflate stream."""

from kt_coder.native.kernel import inline, kernel
from kt_coder.native.memory import Struct, U8s, struct
from kt_coder.native.scalars import local_copy, write_back
from kt_coder.unpacking.deflate.pieces import (
    DISTANCE_STEPS,
    DYNAMIC,
    END_OF_BLOCK,
    FIRST_DISTANCE,
    FIRST_LENGTH,
    FIXED,
    LENGTH_STEPS,
    LITERAL,
    MAX_MATCH,
    MIN_MATCH,
    RUN_SYMBOLS,
    STORED,
    SYMBOLS,
    Piece,
    assign_codes,
    distance_symbol,
    extra_bits,
    length_symbol,
    listed_run_symbol,
    run_extra_bits,
    shortest_run,
    use_fixed_lengths,
)


@struct
class Writer(Struct):
    target: U8s
    room: int
    size: int  # it goes on counting past `room`
    waiting: int  # bits short of a byte
    waiting_count: int


@kernel
def write_piece(shared: Writer, piece: Piece, contents: U8s) -> None:
    writer = local_copy(shared)
    if piece.opens:
        _put(writer, piece.is_final | piece.kind << 1, 3)
    if piece.kind == STORED:
        size = piece.stop - piece.start
        _put(writer, piece.padding, -writer.waiting_count & 7)
        _put(writer, size | ~size << 16, 32)
        for index in range(piece.start, piece.stop):
            _put(writer, contents[index], 8)
    else:
        if piece.kind == FIXED:
            use_fixed_lengths(piece)
        if piece.kind == DYNAMIC and piece.opens:
            _write_lengths(writer, piece)
        _write_tokens(writer, piece, contents)
    write_back(shared, writer)


@inline
def _put(writer: Writer, value: int, count: int) -> None:
    writer.waiting |= (value & (1 << count) - 1) << writer.waiting_count
    writer.waiting_count += count
    while writer.waiting_count >= 8:
        if writer.size < writer.room:
            writer.target[writer.size] = writer.waiting
        writer.size += 1
        writer.waiting >>= 8
        writer.waiting_count -= 8


@inline
def _write_lengths(writer: Writer, piece: Piece) -> None:
    _put(writer, piece.literals_listed - FIRST_LENGTH, 5)
    _put(writer, piece.distances_listed - 1, 5)
    _put(writer, piece.run_symbols_listed - 4, 4)
    for index in range(piece.run_symbols_listed):
        _put(writer, piece.run_lengths[listed_run_symbol(index)], 3)
    assign_codes(piece, piece.run_lengths, 0, RUN_SYMBOLS)
    for index in range(piece.run_count):
        covered, symbol = piece.runs[index] >> 8, piece.runs[index] & 0xFF
        _put(writer, piece.codes[symbol], piece.run_lengths[symbol])
        _put(writer, covered - shortest_run(symbol), run_extra_bits(symbol))


@inline
def _write_tokens(writer: Writer, piece: Piece, contents: U8s) -> None:
    assign_codes(piece, piece.lengths, 0, FIRST_DISTANCE)
    assign_codes(piece, piece.lengths, FIRST_DISTANCE, SYMBOLS)
    at = piece.start
    for index in range(piece.count):
        token = piece.tokens[index]
        length, distance = token >> 16, token & 0xFFFF
        if token == LITERAL:
            _put_symbol(writer, piece, contents[at], 0, 0)
        else:
            symbol = length_symbol(length)
            extra = extra_bits(symbol - FIRST_LENGTH, LENGTH_STEPS) * (length < MAX_MATCH)
            _put_symbol(writer, piece, symbol, length - MIN_MATCH, extra)
            symbol = distance_symbol(distance)
            extra = extra_bits(symbol - FIRST_DISTANCE, DISTANCE_STEPS)
            _put_symbol(writer, piece, symbol, distance - 1, extra)
        at += length
    if piece.closes:
        _put_symbol(writer, piece, END_OF_BLOCK, 0, 0)


@inline
def _put_symbol(writer: Writer, piece: Piece, symbol: int, value: int, extra: int) -> None:
    """Its code, and then the `extra` lowest bits of `value`."""
    length = piece.lengths[symbol]
    _put(writer, piece.codes[symbol] | value << length, length + extra)
