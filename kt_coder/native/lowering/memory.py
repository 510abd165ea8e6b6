"""Pointers and structs as Numba types. Both are a bare address."""

import ctypes
import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import models, register_model

from kt_coder.native import calls, scalars
from kt_coder.native.lowering.rules import I8, I64, Call, lowers, widened
from kt_coder.native.memory import pointer_in


class PointerType(types.Type):
    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(f"{element}*")


class StructType(types.Type):
    def __init__(self, layout: Any) -> None:
        self.layout = layout
        self.size = ctypes.sizeof(layout)
        super().__init__(f"{layout.__module__}.{layout.__name__}")

    def field(self, name: str) -> Any:
        return numba_type(self.layout.__annotations__[name])


register_model(PointerType)(models.OpaqueModel)
register_model(StructType)(models.OpaqueModel)


def numba_type(annotation: Any) -> Any:
    if pointer := pointer_in(annotation):
        element = pointer.element
        return PointerType(getattr(types, element) if type(element) is str else StructType(element))
    scalar = {int: types.int64, float: types.float64, None: types.void}.get(annotation)
    return StructType(annotation) if scalar is None else scalar


def element_address(call: Call, pointer: Any, index: Any, pointee: Any = I8) -> Any:
    """The address of `pointer[index]`, where these are the call's first two arguments."""
    element = call.types[0].element
    size = element.size if isinstance(element, StructType) else element.bitwidth // 8
    offset = call.builder.mul(call.cast(index, call.types[1], types.int64), I64(size))
    return call.builder.bitcast(call.builder.gep(pointer, [offset]), pointee.as_pointer())


def _on_pointers(rule: Any) -> Any:
    return lambda pointer, *_: rule(pointer) if isinstance(pointer, PointerType) else None


def _item_type(pointer: PointerType) -> Any:
    element = pointer.element
    return element if isinstance(element, StructType) else widened(element)


_INDEXED = (PointerType, types.Integer)


@lowers(operator.getitem, _on_pointers(_item_type), _INDEXED)
def _get_item(call: Call, pointer: Any, index: Any) -> Any:
    element = call.types[0].element
    if isinstance(element, StructType):
        return element_address(call, pointer, index)
    place = element_address(call, pointer, index, call.ir_type(element))
    return call.cast(call.builder.load(place, align=1), element, call.result)


@lowers(operator.setitem, _on_pointers(lambda _: types.void), (*_INDEXED, types.Any))
def _set_item(call: Call, pointer: Any, index: Any, value: Any) -> None:
    element = call.types[0].element
    place = element_address(call, pointer, index, call.ir_type(element))
    call.builder.store(call.cast(value, call.types[2], element), place, align=1)


for _add in (operator.add, operator.iadd):
    lowers(_add, _on_pointers(lambda pointer: pointer), _INDEXED)(element_address)


@infer_getattr
class _Fields(AttributeTemplate):
    key = StructType

    def generic_resolve(self, state: StructType, name: str) -> Any:
        return state.field(name) if name in state.layout.offsets else None


def _field_address(context: Any, builder: Any, state: StructType, base: Any, name: str) -> Any:
    place = builder.gep(base, [I64(state.layout.offsets[name])], inbounds=True)
    if isinstance(state.field(name), StructType):
        return place
    return builder.bitcast(place, context.get_value_type(state.field(name)).as_pointer())


@lower_getattr_generic(StructType)
def _get_field(context: Any, builder: Any, state: StructType, base: Any, name: str) -> Any:
    place = _field_address(context, builder, state, base, name)
    return place if isinstance(state.field(name), StructType) else builder.load(place)


@lower_setattr_generic(StructType)
def _set_field(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    state, value_type = signature.args
    value = context.cast(builder, values[1], value_type, state.field(name))
    builder.store(value, _field_address(context, builder, state, values[0], name))


@lowers(scalars.write_back, lambda *_: types.void)
def _copy_struct(call: Call, target: Any, source: Any) -> None:
    cgutils.raw_memcpy(call.builder, target, source, I64(call.types[0].size), 1)


@lowers(scalars.local_copy, lambda state: state)
def _local_copy(call: Call, state: Any) -> Any:
    words = cgutils.alloca_once(call.builder, I64, size=call.result.size // 8)
    copy = call.builder.bitcast(words, I8.as_pointer())
    _copy_struct(call, copy, state)
    return copy


@lowers(calls.call, lambda *_: types.void)
def _call(call: Call, address: Any, *arguments: Any) -> None:
    prototype = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
    call.builder.call(call.builder.inttoptr(address, prototype.as_pointer()), arguments)
