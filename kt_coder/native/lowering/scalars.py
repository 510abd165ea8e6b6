"""Code for the operations that `native/scalars.py` declares."""

from typing import Any

from llvmlite import ir
from numba import types

from kt_coder.native import scalars
from kt_coder.native.lowering.lanes import LanesType, as_lanes, lanes_among
from kt_coder.native.lowering.memory import PointerType, element_address
from kt_coder.native.lowering.rules import I32, I64, Call, lowers, widened

_I128 = ir.IntType(128)
_FALSE = ir.IntType(1)(0)


def _on_integers(*arguments: Any) -> Any:
    if any(isinstance(argument, types.Float) for argument in arguments):
        return None
    return types.int64(*[types.int64] * len(arguments))


def _select_rule(condition: Any, if_true: Any, if_false: Any) -> Any:
    test = condition if isinstance(condition, LanesType) else types.boolean
    if lanes := lanes_among(if_true, if_false):
        return lanes(test, if_true, if_false)
    if not isinstance(if_true, types.Number):
        return if_true(test, if_true, if_true)
    kind = widened(if_true if isinstance(if_true, types.Float) else if_false)
    return kind(test, kind, kind)


@lowers(scalars.select, _select_rule)
def _select(call: Call, condition: Any, if_true: Any, if_false: Any) -> Any:
    if isinstance(call.result, LanesType):
        if_true = as_lanes(call, if_true, call.types[1], call.result)
        if_false = as_lanes(call, if_false, call.types[2], call.result)
    choice = call.builder.select(condition, if_true, if_false)
    choice.set_metadata("unpredictable", call.builder.module.add_metadata([]))
    return choice


@lowers(scalars.unlikely, lambda _: types.boolean(types.boolean))
def _unlikely(call: Call, condition: Any) -> Any:
    return call.llvm("llvm.expect.i1", condition.type, condition, _FALSE)


@lowers(scalars.shift_right, _on_integers)
def _shift_right(call: Call, value: Any, bits: Any) -> Any:
    return call.builder.lshr(value, bits)


@lowers(scalars.multiply_high, _on_integers)
def _multiply_high(call: Call, left: Any, right: Any) -> Any:
    builder = call.builder
    product = builder.mul(builder.zext(left, _I128), builder.zext(right, _I128))
    return builder.trunc(builder.lshr(product, _I128(64)), I64)


@lowers(scalars.divide, _on_integers)
def _divide(call: Call, dividend: Any, divisor: Any) -> Any:
    return call.builder.udiv(dividend, divisor)


@lowers(scalars.leading_zeros, _on_integers)
def _leading_zeros(call: Call, value: Any) -> Any:
    return call.builder.ctlz(value, _FALSE)


@lowers(scalars.trailing_zeros, _on_integers)
def _trailing_zeros(call: Call, value: Any) -> Any:
    return call.builder.cttz(value, _FALSE)


@lowers(scalars.count_ones, _on_integers)
def _count_ones(call: Call, value: Any) -> Any:
    return call.builder.ctpop(value)


def _same_width(family: str) -> Any:
    def rule(value: Any) -> Any:
        if isinstance(value, LanesType):
            return LanesType(getattr(types, f"{family}{value.element.bitwidth}"), value.count)
        return getattr(types, f"{family}64")

    return rule


@lowers(scalars.float_bits, _same_width("int"))
@lowers(scalars.from_float_bits, _same_width("float"))
def _reinterpret(call: Call, value: Any) -> Any:
    return call.builder.bitcast(value, call.ir_type(call.result))


def _big_endian(call: Call, word: Any) -> Any:
    little = str(call.context.target_data).startswith("e")
    return call.builder.bswap(word) if little else word


@lowers(scalars.load_big_endian, lambda *_: types.int64)
def _load_big_endian(call: Call, pointer: Any, index: Any) -> Any:
    return _big_endian(call, call.builder.load(element_address(call, pointer, index, I64), align=1))


@lowers(scalars.store_big_endian, lambda *_: types.void)
def _store_big_endian(call: Call, pointer: Any, index: Any, value: Any) -> None:
    place = element_address(call, pointer, index, I64)
    call.builder.store(_big_endian(call, value), place, align=1)


def _viewed_type(_pointer: Any, dtype: Any) -> Any:
    is_constant = isinstance(dtype, types.StringLiteral)
    return PointerType(getattr(types, dtype.literal_value)) if is_constant else None


@lowers(scalars.view, _viewed_type)
def _view(_call: Call, pointer: Any, _dtype: Any) -> Any:
    return pointer


@lowers(scalars.prefetch, lambda *_: types.void)
def _prefetch(call: Call, pointer: Any, index: Any) -> None:
    for_reading, into_every_level, as_data = I32(0), I32(3), I32(1)
    place = element_address(call, pointer, index)
    call.llvm("llvm.prefetch.p0", ir.VoidType(), place, for_reading, into_every_level, as_data)
