"""Code a dynamic block's header, against the one that zlib would write for the same tokens."""

from kt_coder.coder.range_coder import RangeCoder, code_uniform
from kt_coder.native.kernel import inline, kernel
from kt_coder.native.memory import Buffer, I64s, Struct, U8s, U32s, struct, zeros
from kt_coder.unpacking.deflate.pieces import (
    END_OF_BLOCK,
    FEW_ZEROS,
    FIRST_DISTANCE,
    FIRST_LENGTH,
    LITERAL,
    MANY_ZEROS,
    MAX_CODE_BITS,
    MAX_RUN_CODE_BITS,
    REPEAT,
    RUN_SYMBOLS,
    SYMBOLS,
    Piece,
    distance_symbol,
    length_symbol,
    listed_run_symbol,
    listed_symbol,
    run_extra_bits,
    shortest_run,
)
from kt_coder.unpacking.record.counts import NUMBER, code_near, code_number
from kt_coder.unpacking.record.huffman import Forest, fit_lengths, new_forest

MAX_TABLE_BYTES = 1 << 16  # of code

# Contexts of numbers. Each has a twin for after the header's first miss.
_LENGTHS, _RUNS, _RUN_LENGTHS, _LISTED, _CONTEXTS = 0, 8, 12, 13, 14
TABLE_COUNTS = 2 * NUMBER * _CONTEXTS


@struct
class Tables(Struct):
    counts: U32s
    has_missed: int
    weights: I64s
    guesses: U8s
    forest: Forest


def new_tables(counts: Buffer) -> Tables:
    scratch = {"weights": zeros(8 * SYMBOLS), "guesses": zeros(SYMBOLS)}
    return Tables(counts=counts, forest=new_forest(), **scratch)


@kernel
def code_tables(mode: int, coder: RangeCoder, tables: Tables, piece: Piece, contents: U8s) -> None:
    """Every value is cut to its field's width, so even a forged header can be written."""
    tables.has_missed = 0
    _weigh_symbols(tables.weights, piece, contents)
    for first in range(0, SYMBOLS, FIRST_DISTANCE):  # the literals and lengths, then the distances
        weights, guesses = tables.weights + first, tables.guesses + first
        count = min(SYMBOLS - first, FIRST_DISTANCE)
        fit_lengths(tables.forest, weights, count, MAX_CODE_BITS, guesses)
    _code_lengths(mode, coder, tables, piece)
    _code_runs(mode, coder, tables, piece)
    fit_lengths(tables.forest, tables.weights, RUN_SYMBOLS, MAX_RUN_CODE_BITS, tables.guesses)
    _code_run_lengths(mode, coder, tables, piece)


@inline
def _weigh_symbols(weights: I64s, piece: Piece, contents: U8s) -> None:
    for symbol in range(SYMBOLS):
        weights[symbol] = symbol == END_OF_BLOCK
    at = piece.start
    for index in range(piece.count):
        token = piece.tokens[index]
        if token == LITERAL:
            weights[contents[at]] += 1
        else:
            weights[length_symbol(token >> 16)] += 1
            weights[distance_symbol(token & 0xFFFF)] += 1
        at += token >> 16


@inline
def _counts(tables: Tables, context: int) -> U32s:
    return tables.counts + NUMBER * (2 * context + tables.has_missed)


@inline
def _code_value(
    mode: int, coder: RangeCoder, tables: Tables, context: int, value: int, guess: int
) -> int:
    value = code_near(mode, coder, _counts(tables, context), value, guess)
    tables.has_missed |= value != guess
    return value


@inline
def _code_lengths(mode: int, coder: RangeCoder, tables: Tables, piece: Piece) -> None:
    previous = 0
    literals, distances = FIRST_LENGTH, 1
    for symbol in range(SYMBOLS):
        guess = tables.guesses[symbol]
        # Some encoders even out the lengths of neighbours, and even give unused symbols a code.
        side = (previous > 0) + (previous >= guess) + (previous > guess)
        context = _LENGTHS + (min(tables.weights[symbol] >> 3, 1) * 3 + max(side, 1) - 1)
        context = (context if guess else _LENGTHS + 6 + (previous > 0)) * tables.has_missed
        previous = _code_value(mode, coder, tables, context, piece.lengths[symbol], guess) & 15
        piece.lengths[symbol] = previous
        if previous and symbol < FIRST_DISTANCE:
            literals = max(literals, symbol + 1)
        elif previous:
            distances = symbol + 1 - FIRST_DISTANCE
    literals = _code_value(mode, coder, tables, _LISTED, piece.literals_listed, literals)
    distances = _code_value(mode, coder, tables, _LISTED, piece.distances_listed, distances)
    piece.literals_listed = FIRST_LENGTH + (literals - FIRST_LENGTH & 31)
    piece.distances_listed = 1 + (distances - 1 & 31)


@inline
def _code_runs(mode: int, coder: RangeCoder, tables: Tables, piece: Piece) -> None:
    """Leaves the weights of the runs' symbols."""
    for symbol in range(RUN_SYMBOLS):
        tables.weights[symbol] = 0
    index = count = 0
    while index < piece.literals_listed + piece.distances_listed:
        run, guess = piece.runs[count], _usual_run(piece, index)
        counts = _counts(tables, _RUNS + _run_kind(guess) * tables.has_missed)
        kind = code_number(mode, coder, counts, 0 if run == guess else 1 + _run_kind(run))
        if kind:
            symbol = piece.lengths[listed_symbol(piece, index)]
            symbol = symbol if kind == 1 else min(REPEAT + kind - 2, MANY_ZEROS)
            least, choices = shortest_run(symbol), 1 << run_extra_bits(symbol)
            guess = least + code_uniform(mode, coder, (run >> 8) - least, choices) << 8 | symbol
            tables.has_missed = 1
        piece.runs[count] = guess
        tables.weights[guess & 0xFF] += 1
        index, count = index + (guess >> 8), count + 1
    piece.run_count = count


@inline
def _run_kind(run: int) -> int:
    return max((run & 0xFF) + 1 - REPEAT, 0)


@inline
def _usual_run(piece: Piece, index: int) -> int:
    """The longest that does not pass from the literals to the distances."""
    symbol = listed_symbol(piece, index)
    is_distance = symbol >= FIRST_DISTANCE
    left = piece.literals_listed + is_distance * piece.distances_listed - index
    here, same = piece.lengths + symbol, 1
    while same < min(left, 6 if here[0] else 138) and here[same] == here[0]:
        same += 1
    if same >= 3 and not here[0]:
        return same << 8 | (MANY_ZEROS if same >= 11 else FEW_ZEROS)
    if same >= 3 and symbol != 0 and symbol != FIRST_DISTANCE and here[-1] == here[0]:
        return same << 8 | REPEAT
    return 1 << 8 | here[0]


@inline
def _code_run_lengths(mode: int, coder: RangeCoder, tables: Tables, piece: Piece) -> None:
    listed = 4
    for index in range(RUN_SYMBOLS):
        symbol = listed_run_symbol(index)
        length, guess = piece.run_lengths[symbol], tables.guesses[symbol]
        length = _code_value(mode, coder, tables, _RUN_LENGTHS, length, guess) & 7
        piece.run_lengths[symbol] = length
        if length:
            listed = max(listed, index + 1)
    listed = _code_value(mode, coder, tables, _LISTED, piece.run_symbols_listed, listed)
    piece.run_symbols_listed = 4 + (listed - 4 & 15)
