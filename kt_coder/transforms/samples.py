"""Format 1's filter, which replaces 16-bit little-endian samples by their prediction errors.

The predictor is a normalised LMS filter for each channel, over the last 16 samples and 8 from
each of the two rows above. Errors are whole numbers, so no weight can become denormal.
"""

from kt_coder.coder.folding import folded, unfolded
from kt_coder.native.kernel import inline, kernel
from kt_coder.native.lanes import Lanes, convert, load, maximum, minimum, store, total
from kt_coder.native.memory import Buffer, F32s, I16s, U8s, zeros
from kt_coder.native.scalars import select

MAX_CHANNELS = 4
MIN_ROW_SAMPLES = 5  # the taps in the row above reach four samples to the right
_TAPS = 32
_MAX_WEIGHT = 8.0
_RATE = 0.03
_QUIET = 4000.0  # below this energy the inputs are mostly rounding noise, so learn less
_ROUNDING = 1 << 24  # keeps any weighted sum positive, where truncating rounds down
_SLICE = 1 << 16  # samples that join the history at a time


@inline
def size_at(data: U8s, index: int) -> int:
    """The stored error at byte `index`, still folded."""
    return data[index] << 4 | data[index + 1] & 15 | data[index + 1] >> 4 << 12


@inline
def _store_error(data: U8s, index: int, error: int) -> None:
    # Bits 4 to 11 go first. Then both bytes are usually small, and take one mixer step each.
    size = folded(error)
    data[index], data[index + 1] = size >> 4, size & 15 | size >> 12 << 4


@inline
def _wrapped(value: int) -> int:
    return value << 48 >> 48


@inline
def _adapt(weights: F32s, at: int, inputs: Lanes, step: float) -> None:
    moved = load(weights, at, 8) + inputs * step
    store(weights, at, maximum(minimum(moved, _MAX_WEIGHT), -_MAX_WEIGHT))


@inline
def _slopes(samples: I16s, index: int, channels: int) -> Lanes:
    return convert(load(samples, index, 8) - load(samples, index - channels, 8), "float32")


@inline
def _above(samples: I16s, index: int, row: int, base: int) -> Lanes:
    return convert(load(samples, index - row - 3, 8) - base, "float32") * select(row, 1.0, 0.0)


@kernel
def _rewrite_slice(
    data: U8s,
    count: int,
    samples: I16s,
    all_weights: F32s,
    channel: int,
    channels: int,
    row: int,
    undo: int,
) -> None:
    for index in range(count):
        weights = all_weights + channel * _TAPS
        channel = select(channel + 1 == channels, 0, channel + 1)
        base = samples[index - channels]
        near, far = _slopes(samples, index - 8, channels), _slopes(samples, index - 16, channels)
        up, up_two = _above(samples, index, row, base), _above(samples, index - row, row, base)
        along = near * load(weights, 0, 8) + far * load(weights, 8, 8)
        down = up * load(weights, 16, 8) + up_two * load(weights, 24, 8)
        predicted = base + int(total(along + down) + (_ROUNDING + 0.5)) - _ROUNDING
        if undo:
            error = unfolded(size_at(data, 2 * index))
            sample = predicted + error
            data[2 * index], data[2 * index + 1] = sample, sample >> 8
        else:
            sample = data[2 * index] | data[2 * index + 1] << 8
            error = _wrapped(sample - predicted)
            _store_error(data, 2 * index, error)
        samples[index] = sample
        energy = total(near * near + far * far + (up * up + up_two * up_two))
        step = _RATE * error / (energy + _QUIET)
        _adapt(weights, 0, near, step)
        _adapt(weights, 8, far, step)
        _adapt(weights, 16, up, step)
        _adapt(weights, 24, up_two, step)


def rewrite_samples(data: Buffer, channels: int, row: int, undo: bool) -> None:
    """In place. `row` is in samples, and 0 for sound."""
    reach = 2 * (2 * row + _TAPS)  # in bytes, back into the history
    weights, history = zeros(4 * _TAPS * MAX_CHANNELS), zeros(reach + 2 * (_SLICE + _TAPS))
    for start in range(0, len(data) - 1, 2 * _SLICE):
        count, channel = min((len(data) - start) // 2, _SLICE), start // 2 % channels
        _rewrite_slice(data[start:], count, history[reach:], weights, channel, channels, row, undo)
        history[:reach] = history[2 * count : 2 * count + reach]
