"""The centre and the scale of each value, from its neighbours and from their errors."""

from array import array
from typing import Annotated, Any

from kt_coder.models.numbers.layout import LANES, Effort, Layout
from kt_coder.models.numbers.neighbours import distances, window_for
from kt_coder.models.numbers.regression import add_lesson, solve
from kt_coder.models.numbers.values import HUGE, TINY
from kt_coder.native.kernel import inline
from kt_coder.native.lanes import gather, load, mask_bits, maximum, minimum, store, total
from kt_coder.native.memory import F64s, I32s, Pointer, Struct, array_of, struct, zeros
from kt_coder.native.scalars import select

MOST_SIZES = 2 * LANES
_MEAN_RATE, _MEAN_ERROR_RATE = 2.0**-10, 2.0**-7
_SHARE_RATE, _MOST_SURPRISE = 2.0**-6, 8.0
_LEAST_SHARE, _MOST_SHARE = 2.0**-12, 4.0  # low enough that a copied channel costs little
_OUTLIER = 0.375  # of its error, by which a lesson's spread grows


@struct
class Track(Struct):
    """What one channel has learnt."""

    wanted: I32s  # where its neighbours lie, after a 0 that stands for its own means
    places: I32s  # the same, but the last pixel in place of any that would lie before the start
    shares: F64s  # of the neighbours' errors in the scale
    weights: F64s
    moments: F64s
    mean: float
    mean_error: float


@struct
class Predictor(Struct):
    values: F64s  # these two windows slide back when they are full
    errors: F64s  # negative for a gap
    at: int
    reach: int
    room: int
    channels: int
    width: int  # of `inputs`
    size_count: int
    kept: float
    inputs: F64s
    sizes: F64s  # of the neighbours' errors
    work: F64s
    tracks: Annotated[Any, Pointer(Track)]


def new_predictor(layout: Layout, effort: Effort, pixels: int) -> Predictor:
    width, tracks = LANES * effort.groups, []
    size_count, (reach, room) = min(width, MOST_SIZES), window_for(layout, effort, pixels)
    for channel in range(layout.channels):
        # One that is out of reach of every value need only stay so, in 32 bits.
        back = (min(each, (1 << 31) - 1) for each in distances(layout, channel, width - 1))
        track = Track(
            wanted=array("i", [0, *(-each for each in back)]),
            places=zeros(4 * width),
            shares=array("d", [1 / size_count] * size_count),
            weights=zeros(8 * width),
            moments=zeros(8 * width * width),
        )
        tracks.append(track)
    return Predictor(
        values=zeros(8 * room),
        errors=zeros(8 * room),
        at=reach,
        reach=reach,
        room=room,
        channels=layout.channels,
        width=width,
        size_count=size_count,
        kept=1 - 1 / (1 << effort.memory_bits),
        inputs=zeros(8 * width),
        sizes=zeros(8 * size_count),
        work=zeros(8 * width * width),
        tracks=array_of(tracks),
    )


@inline
def last_value(predictor: Predictor) -> float:
    return predictor.values[predictor.at - predictor.channels]


@inline
def gaps_around(predictor: Predictor, track: Track) -> int:
    """A bit for each of the seven nearest neighbours."""
    return mask_bits(gather(predictor.errors + predictor.at, track.places, LANES) < 0.0) >> 1


@inline
def centre_of(predictor: Predictor, track: Track) -> float:
    """The inputs are the channel's mean and the neighbours, each less the last value."""
    here, base = predictor.values + predictor.at, last_value(predictor)
    here[0] = track.mean
    sums = load(track.weights, 0, LANES) * 0.0
    for first in range(0, predictor.width, LANES):
        inputs = gather(here, track.places + first, LANES) - base
        store(predictor.inputs, first, inputs)
        sums += inputs * load(track.weights, first, LANES)
    change = total(sums)
    return base + select(abs(change) < HUGE, change, 0.0)


@inline
def scale_of(predictor: Predictor, track: Track) -> float:
    here = predictor.errors + predictor.at
    here[0] = track.mean_error + TINY
    sums = load(track.shares, 0, LANES) * 0.0
    for first in range(0, predictor.size_count, LANES):
        errors = gather(here, track.places + first, LANES)
        sizes = maximum(errors, 0.0 - errors)
        store(predictor.sizes, first, sizes)
        sums += sizes * load(track.shares, first, LANES)
    return total(sums)


@inline
def learn(
    predictor: Predictor, track: Track, value: float, error: float, scale: float, stride: float
) -> None:
    """From the value that the last centre and scale were for. `stride` is its lattice's."""
    pull = (min(error / scale, _MOST_SURPRISE) - 1) * _SHARE_RATE / scale
    for first in range(0, predictor.size_count, LANES):
        shares = load(track.shares, first, LANES)
        shares += shares * load(predictor.sizes, first, LANES) * pull
        store(track.shares, first, minimum(maximum(shares, _LEAST_SHARE), _MOST_SHARE))
    predictor.inputs[predictor.width - 1] = value - last_value(predictor)
    spread = scale + _OUTLIER * error + 0.5 * stride
    add_lesson(track.moments, predictor.inputs, predictor.width, 1 / (spread * spread))


@inline
def refit(predictor: Predictor, track: Track, pixel: int) -> None:
    for lane in range(predictor.width):
        exists = -track.wanted[lane] <= pixel * predictor.channels
        track.places[lane] = select(exists, track.wanted[lane], -predictor.channels)
    solve(track.moments, predictor.work, track.weights, predictor.width, predictor.kept)


@inline
def take_value(predictor: Predictor, track: Track, value: float, error: float, rate: float) -> None:
    """`rate` is the least at which the means move."""
    track.mean += (value + TINY - track.mean) * max(rate, _MEAN_RATE)
    track.mean_error += (error + TINY - track.mean_error) * max(rate, _MEAN_ERROR_RATE)
    _append(predictor, value, error)


@inline
def take_gap(predictor: Predictor, track: Track) -> None:
    _append(predictor, last_value(predictor), -track.mean_error - TINY)


@inline
def _append(predictor: Predictor, value: float, error: float) -> None:
    predictor.values[predictor.at], predictor.errors[predictor.at] = value, error
    predictor.at += 1
    if predictor.at == predictor.room:
        slide(predictor, predictor.values)
        slide(predictor, predictor.errors)
        predictor.at = predictor.reach


@inline
def slide(predictor: Predictor, window: F64s) -> None:
    for index in range(predictor.reach):
        window[index] = window[predictor.room - predictor.reach + index]
