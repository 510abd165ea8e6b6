"""A *piece* is a deflate block, or part of a long or cut one, with all that its encoder chose."""

from kt_coder.native.kernel import inline
from kt_coder.native.memory import Struct, U8s, U32s, struct, zeros
from kt_coder.native.scalars import leading_zeros

STORED, FIXED, DYNAMIC = range(3)
MAX_TOKENS = 1 << 16  # in a piece
WINDOW = 1 << 15
MIN_MATCH, MAX_MATCH = 3, 258
LITERAL = 1 << 16  # a token is its length << 16 | its distance

# Literals, lengths and distances are numbered in one row of symbols.
END_OF_BLOCK, FIRST_LENGTH, LONGEST_LENGTH, FIRST_DISTANCE, SYMBOLS = 256, 257, 285, 288, 320
DISTANCES = 30
LENGTH_STEPS, DISTANCE_STEPS = 2, 1  # lg of the symbols for each doubling
MAX_CODE_BITS = 15

# A dynamic block spells its code lengths in runs, which have a code of their own.
REPEAT, FEW_ZEROS, MANY_ZEROS, RUN_SYMBOLS = 16, 17, 18, 19
MAX_RUN_CODE_BITS = 7


@struct
class Piece(Struct):
    kind: int
    is_final: int
    opens: int  # whether it has its block's header
    closes: int  # and its block's end
    start: int  # in the contents
    stop: int
    count: int
    tokens: U32s
    padding: int  # the bits before a stored block's length
    # The rest is for Huffman blocks.
    lengths: U8s  # of each symbol's code
    literals_listed: int
    distances_listed: int
    run_symbols_listed: int
    run_lengths: U8s
    run_count: int
    runs: U32s  # the code lengths that each covers << 8 | its symbol
    codes: U32s  # scratch, for `assign_codes`


def new_piece() -> Piece:
    return Piece(
        tokens=zeros(4 * MAX_TOKENS),
        lengths=zeros(SYMBOLS),
        run_lengths=zeros(RUN_SYMBOLS),
        runs=zeros(4 * SYMBOLS),
        codes=zeros(4 * (SYMBOLS + MAX_CODE_BITS + 1)),
    )


def most_pieces(size: int) -> int:
    """That may start in a stream's first `size` bytes. Each takes time, however short it is."""
    return 16 + size // 16


@inline
def bit_length(value: int) -> int:
    return 64 - leading_zeros(value)


@inline
def symbol_for(value: int, steps: int) -> int:
    extra = max(bit_length(value) - 1 - steps, 0)
    return (extra << steps) + (value >> extra)


@inline
def extra_bits(symbol: int, steps: int) -> int:
    return max((symbol >> steps) - 1, 0)


@inline
def least_value(symbol: int, steps: int) -> int:
    extra = extra_bits(symbol, steps)
    return symbol - (extra << steps) << extra


@inline
def length_symbol(length: int) -> int:
    if length == MAX_MATCH:
        return LONGEST_LENGTH
    return FIRST_LENGTH + symbol_for(length - MIN_MATCH, LENGTH_STEPS)


@inline
def distance_symbol(distance: int) -> int:
    return FIRST_DISTANCE + symbol_for(distance - 1, DISTANCE_STEPS)


@inline
def listed_symbol(piece: Piece, index: int) -> int:
    """Whose code length a header lists at `index`."""
    past_literals = index - piece.literals_listed
    return index if past_literals < 0 else FIRST_DISTANCE + past_literals


@inline
def listed_run_symbol(index: int) -> int:
    """16, 17, 18, 0, and then outwards from 8."""
    if index < 4:
        return (REPEAT + index) % RUN_SYMBOLS
    return 9 - (index >> 1) if index & 1 else 6 + (index >> 1)


@inline
def run_extra_bits(symbol: int) -> int:
    return 0 if symbol < REPEAT else 7 if symbol == MANY_ZEROS else symbol - 14


@inline
def shortest_run(symbol: int) -> int:
    return 1 if symbol < REPEAT else 11 if symbol == MANY_ZEROS else 3


@inline
def use_fixed_lengths(piece: Piece) -> None:
    for symbol in range(FIRST_DISTANCE):
        piece.lengths[symbol] = 9 if 144 <= symbol < 256 else 7 if 256 <= symbol < 280 else 8
    for symbol in range(FIRST_DISTANCE, SYMBOLS):
        piece.lengths[symbol] = 5


@inline
def assign_codes(piece: Piece, lengths: U8s, first: int, stop: int) -> bool:
    """Canonical codes, first bit lowest, in `piece.codes`. False if there are too many."""
    following = piece.codes + SYMBOLS
    for length in range(MAX_CODE_BITS + 1):
        following[length] = 0
    for symbol in range(first, stop):
        following[lengths[symbol]] += 1
    code = 0
    for length in range(1, MAX_CODE_BITS + 1):
        count, following[length] = following[length], code << 1
        code = (code << 1) + count
    for symbol in range(first, stop):
        length = lengths[symbol]
        piece.codes[symbol] = _mirrored(following[length]) >> 16 - length
        following[length] += 1
    return code <= 1 << MAX_CODE_BITS


@inline
def _mirrored(word: int) -> int:
    word = (word & 0x5555) << 1 | word >> 1 & 0x5555
    word = (word & 0x3333) << 2 | word >> 2 & 0x3333
    word = (word & 0x0F0F) << 4 | word >> 4 & 0x0F0F
    return (word & 0xFF) << 8 | word >> 8
