"""Code for the vector type that `native/lanes.py` declares.

Two operations have an AVX2 instruction that LLVM does not find by itself. Each has a portable
form with the same result, and the tests compare the two.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import models, register_model

from kt_coder.native import lanes
from kt_coder.native.lowering.memory import element_address
from kt_coder.native.lowering.rules import I8, I32, I64, Call, lowers, widened
from kt_coder.native.target import target_cpu

_HAS_AVX2 = "+avx2" in target_cpu()[1].split(",")


class LanesType(types.Type):
    def __init__(self, element: Any, count: int) -> None:
        self.element, self.count = element, count
        self.is_float = isinstance(element, types.Float)
        self.is_signed = getattr(element, "signed", False)
        super().__init__(f"{element}x{count}")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: LanesType) -> None:
        element = manager.lookup(kind.element).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.count))


def lanes_among(*arguments: Any) -> Any:
    """The one vector type among the arguments, if there is exactly one."""
    kinds = {argument for argument in arguments if isinstance(argument, LanesType)}
    return kinds.pop() if len(kinds) == 1 else None


def as_lanes(call: Call, value: Any, source: Any, target: LanesType) -> Any:
    if isinstance(source, LanesType):
        return value
    scalar = call.cast(value, source, target.element)
    first = call.builder.insert_element(call.ir_type(target)(None), scalar, I32(0))
    return _shuffle(call, first, [0] * target.count)


def _shuffle(call: Call, vector: Any, order: Any) -> Any:
    """Pick lanes by constant index; an index past the end gives zero."""
    indices = ir.VectorType(I32, len(order))(list(order))
    return call.builder.shuffle_vector(vector, vector.type(None), indices)


def _operands(call: Call, left: Any, right: Any) -> tuple[LanesType, Any, Any]:
    kind = lanes_among(*call.types)
    left_type, right_type = call.types
    return kind, as_lanes(call, left, left_type, kind), as_lanes(call, right, right_type, kind)


_EITHER_SIDE = [(LanesType, LanesType), (LanesType, types.Number), (types.Number, LanesType)]


def _arithmetic(name: str, signed: str, unsigned: str, floating: str) -> None:
    def emit(call: Call, left: Any, right: Any) -> Any:
        kind, left, right = _operands(call, left, right)
        instruction = floating if kind.is_float else signed if kind.is_signed else unsigned
        return getattr(call.builder, instruction)(left, right)

    for spelling in (f"__{name}__", f"__i{name}__"):
        lowers(getattr(operator, spelling), lanes_among, *_EITHER_SIDE)(emit)


_arithmetic("add", "add", "add", "fadd")
_arithmetic("sub", "sub", "sub", "fsub")
_arithmetic("mul", "mul", "mul", "fmul")
_arithmetic("truediv", "", "", "fdiv")
_arithmetic("and", "and_", "and_", "")
_arithmetic("or", "or_", "or_", "")
_arithmetic("xor", "xor", "xor", "")
_arithmetic("lshift", "shl", "shl", "")
_arithmetic("rshift", "ashr", "lshr", "")


def _compare(call: Call, symbol: str, kind: LanesType, left: Any, right: Any) -> Any:
    if kind.is_float:
        return call.builder.fcmp_ordered(symbol, left, right)
    compare = call.builder.icmp_signed if kind.is_signed else call.builder.icmp_unsigned
    return compare(symbol, left, right)


def _mask_type(*arguments: Any) -> Any:
    kind = lanes_among(*arguments)
    return kind and LanesType(types.boolean, kind.count)


def _comparison(function: Any, symbol: str) -> None:
    @lowers(function, _mask_type, *_EITHER_SIDE)
    def emit(call: Call, left: Any, right: Any) -> Any:
        return _compare(call, symbol, *_operands(call, left, right))


def _extremum(function: Any, symbol: str) -> None:
    @lowers(function, lanes_among)
    def emit(call: Call, left: Any, right: Any) -> Any:
        kind, left, right = _operands(call, left, right)
        return call.builder.select(_compare(call, symbol, kind, left, right), left, right)


_comparison(operator.eq, "==")
_comparison(operator.ne, "!=")
_comparison(operator.lt, "<")
_comparison(operator.le, "<=")
_comparison(operator.gt, ">")
_comparison(operator.ge, ">=")
_extremum(lanes.minimum, "<")
_extremum(lanes.maximum, ">")


@lowers(operator.invert, lanes_among, (LanesType,))
def _invert(call: Call, vector: Any) -> Any:
    return call.builder.not_(vector)


def _scalar_type(kind: Any, *_: Any) -> Any:
    return widened(kind.element) if isinstance(kind, LanesType) else None


@lowers(operator.getitem, _scalar_type, (LanesType, types.Integer))
def _lane(call: Call, vector: Any, index: Any) -> Any:
    lane = call.builder.extract_element(vector, index)
    return call.cast(lane, call.types[0].element, call.result)


def _loaded_type(pointer: Any, _index: Any, count: Any) -> Any:
    is_constant = isinstance(count, types.IntegerLiteral)
    return LanesType(pointer.element, count.literal_value) if is_constant else None


@lowers(lanes.load, _loaded_type)
def _load(call: Call, pointer: Any, index: Any, _count: Any) -> Any:
    place = element_address(call, pointer, index, call.ir_type(call.result))
    return call.builder.load(place, align=1)


@lowers(lanes.load_where, lambda pointer, _, mask: LanesType(pointer.element, mask.count))
def _load_where(call: Call, pointer: Any, index: Any, mask: Any) -> Any:
    kind, vector = call.result, call.ir_type(call.result)
    name = (
        f"llvm.masked.load.v{kind.count}{'f' if kind.is_float else 'i'}{kind.element.bitwidth}.p0"
    )
    place, alignment = element_address(call, pointer, index, vector), I32(1)
    return call.llvm(name, vector, place, alignment, mask, vector(None))


@lowers(lanes.gather, _loaded_type)
def _gather(call: Call, pointer: Any, indices: Any, _count: Any) -> Any:
    # Plain loads: the gather instruction is slower on most CPUs.
    builder, vector = call.builder, call.ir_type(call.result)(None)
    elements = builder.bitcast(pointer, vector.type.element.as_pointer())
    indices = builder.bitcast(indices, I32.as_pointer())
    for lane in map(I32, range(call.result.count)):
        index = builder.sext(builder.load(builder.gep(indices, [lane]), align=1), I64)
        element = builder.load(builder.gep(elements, [index]), align=1)
        vector = builder.insert_element(vector, element, lane)
    return vector


@lowers(lanes.store, lambda to, _, kind: types.void if to.element == kind.element else None)
def _store(call: Call, pointer: Any, index: Any, vector: Any) -> None:
    call.builder.store(vector, element_address(call, pointer, index, vector.type), align=1)


@lowers(lanes.repeat, lambda _, like: like)
def _repeat(call: Call, value: Any, _like: Any) -> Any:
    return as_lanes(call, value, call.types[0], call.result)


def _numbered_type(like: Any) -> Any:
    is_count = isinstance(like, types.IntegerLiteral)
    return LanesType(types.int32, like.literal_value) if is_count else lanes_among(like)


@lowers(lanes.lane_numbers, _numbered_type)
def _lane_numbers(call: Call, _like: Any) -> Any:
    return call.ir_type(call.result)(list(range(call.result.count)))


def _converted_type(kind: LanesType, dtype: Any) -> Any:
    is_constant = isinstance(dtype, types.StringLiteral)
    return LanesType(getattr(types, dtype.literal_value), kind.count) if is_constant else None


@lowers(lanes.convert, _converted_type)
def _convert(call: Call, vector: Any, _dtype: Any) -> Any:
    source, target = call.types[0], call.result
    grows = target.element.bitwidth > getattr(source.element, "bitwidth", 1)
    if source.is_float and target.is_float:
        instruction = "fpext" if grows else "fptrunc"
    elif source.is_float:
        instruction = "fptosi" if target.is_signed else "fptoui"
    elif target.is_float:
        instruction = "sitofp" if source.is_signed else "uitofp"
    else:
        instruction = ("sext" if source.is_signed else "zext") if grows else "trunc"
    return getattr(call.builder, instruction)(vector, call.ir_type(target))


@lowers(lanes.add_saturating, lanes_among)
def _add_saturating(call: Call, left: Any, right: Any) -> Any:
    kind, left, right = _operands(call, left, right)
    name = f"llvm.sadd.sat.v{kind.count}i{kind.element.bitwidth}"
    return call.llvm(name, left.type, left, right)


@lowers(lanes.multiply_q15, lanes_among)
def _multiply_q15(call: Call, left: Any, right: Any) -> Any:
    kind, left, right = _operands(call, left, right)
    if _HAS_AVX2 and kind.count == 16:
        return call.llvm("llvm.x86.avx2.pmul.hr.sw", left.type, left, right)
    builder, wide = call.builder, ir.VectorType(I32, kind.count)
    product = builder.mul(builder.sext(left, wide), builder.sext(right, wide))
    rounded = builder.add(product, wide([1 << 14] * kind.count))
    return builder.trunc(builder.ashr(rounded, wide([15] * kind.count)), left.type)


@lowers(lanes.look_up, lambda _, indices: indices)
def _look_up(call: Call, table: Any, indices: Any) -> Any:
    builder = call.builder
    if _HAS_AVX2:
        # A byte index with its top bit set gives 0, which clears each lane's upper byte.
        selectors = builder.or_(indices, indices.type([-0x8000] * 16))
        as_bytes = builder.bitcast(selectors, ir.VectorType(I8, 32))
        both_halves = _shuffle(call, table, [*range(16)] * 2)
        found = call.llvm("llvm.x86.avx2.pshuf.b", as_bytes.type, both_halves, as_bytes)
        return builder.bitcast(found, indices.type)
    found = table
    for lane in map(I32, range(16)):
        entry = builder.extract_element(table, builder.extract_element(indices, lane))
        found = builder.insert_element(found, entry, lane)
    return builder.zext(found, indices.type)


@lowers(lanes.shift_lanes, lambda kind, n: kind if isinstance(n, types.IntegerLiteral) else None)
def _shift_lanes(call: Call, vector: Any, _places: Any) -> Any:
    places, count = call.types[1].literal_value, call.result.count
    return _shuffle(call, vector, [count] * places + [*range(count - places)])


@lowers(lanes.total, _scalar_type)
def _total(call: Call, vector: Any) -> Any:
    add = call.builder.fadd if call.types[0].is_float else call.builder.add
    while half := vector.type.count // 2:
        lower, upper = range(half), range(half, 2 * half)
        vector = add(_shuffle(call, vector, lower), _shuffle(call, vector, upper))
    return _lane(call, vector, I32(0))


@lowers(lanes.mask_bits, lambda _: types.int64)
def _mask_bits(call: Call, mask: Any) -> Any:
    return call.builder.zext(call.builder.bitcast(mask, ir.IntType(mask.type.count)), I64)
