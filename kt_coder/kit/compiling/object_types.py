"""Users' objects as Numba types."""

import functools
from typing import Any

from numba import types
from numba.core import errors, ir, lowering
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import models, overload_method, register_model

from kt_coder.kit import entry
from kt_coder.kit.capture import rebuilt
from kt_coder.kit.compiling.jit import OPTIONS, jitable
from kt_coder.kit.faults import PLACE
from kt_coder.kit.layouts import Layout, Table
from kt_coder.kit.records import word_places
from kt_coder.native.lowering.memory import PointerType
from kt_coder.native.lowering.rules import I8, I64, Call, lowers

_SCALARS = {bool: types.boolean, int: types.int64, float: types.float64}


class ObjectType(types.Type):
    """The address of a record. Each layout has a subclass, to which its methods belong."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.places, words = word_places(layout)
        self.size = 8 * words
        self.fields = {name: _field_type(kind) for name, kind in layout.fields.items()}
        super().__init__(layout.name)


def object_type(layout: Layout) -> ObjectType:
    cls = type(layout.name, (ObjectType,), {})
    register_model(cls)(models.OpaqueModel)
    for name, method in layout.methods.items():
        chooser = _choosing(rebuilt(method, jitable))
        overload_method(cls, name, strict=False, jit_options=OPTIONS)(chooser)
    return cls(layout)


def _choosing(method: Any) -> Any:
    return functools.wraps(method)(lambda *_, **__: method)


def _field_type(kind: Any) -> Any:
    if type(kind) is Table:
        element = types.boolean if kind.dtype == "bool" else getattr(types, kind.dtype)
        order = "C" if kind.is_contiguous else "A"
        return types.Array(element, kind.ndim, order, readonly=not kind.is_writable)
    return object_type(kind) if type(kind) is Layout else _SCALARS[kind]


@infer_getattr
class _Fields(AttributeTemplate):
    key = ObjectType

    def generic_resolve(self, owner: ObjectType, name: str) -> Any:
        if name in owner.fields or name in owner.layout.methods:
            return owner.fields.get(name)
        if what := owner.layout.unusable.get(name):
            raise errors.TypingError(
                f"{owner}.{name} is {what}, but compiled code takes only numbers, NumPy arrays "
                "of them, methods, and objects that hold those"
            )
        raise errors.TypingError(f"{owner} has no attribute {name}; set it in __init__")


def _word(builder: Any, owner: ObjectType, record: Any, name: str, pointee: Any) -> Any:
    place = builder.gep(record, [I64(8 * owner.places[name])], inbounds=True)
    return builder.bitcast(place, pointee.as_pointer())


@lower_getattr_generic(ObjectType)
def _get_field(context: Any, builder: Any, owner: ObjectType, record: Any, name: str) -> Any:
    kind = owner.fields[name]
    stored = types.int64 if kind == types.boolean else kind
    value = builder.load(_word(builder, owner, record, name, context.get_value_type(stored)))
    return context.cast(builder, value, stored, kind)


@lower_setattr_generic(ObjectType)
def _set_field(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    (owner, kind), (record, value) = signature.args, values
    stored = types.int64 if kind == types.boolean else kind
    value = context.cast(builder, value, kind, stored)
    builder.store(value, _word(builder, owner, record, name, context.get_value_type(stored)))


@lowers(entry.start_of, lambda _: PointerType(types.uint8))
def _start_of(call: Call, array: Any) -> Any:
    start = call.context.make_array(call.types[0])(call.context, call.builder, array).data
    return call.builder.bitcast(start, I8.as_pointer())


def _check_assignment(owner: ObjectType, name: str, given: Any) -> None:
    """Numba would convert in silence, where Python would change the attribute's type."""
    kind = owner.fields[name]
    if owner.layout.is_frozen:
        raise errors.TypingError(f"{owner} is frozen")
    if kind not in _SCALARS.values():
        raise errors.TypingError(f"{owner}.{name} can be changed in place, but not replaced")
    if not isinstance(given, types.Boolean | types.Integer | types.Float):
        raise errors.TypingError(f"{owner}.{name} is a number, and cannot hold {given}")
    if isinstance(given, types.Float) and kind != types.float64:
        raise errors.TypingError(f"{owner}.{name} cannot hold a float unless it starts as one")
    if isinstance(given, types.Integer) and kind == types.boolean:
        raise errors.TypingError(f"{owner}.{name} cannot hold an int, since it starts as a bool")


def _check_instruction(self: Any, instruction: Any, lower: Any = lowering.Lower.lower_inst) -> None:
    is_users = PLACE.match(f"{instruction.loc.filename}:{instruction.loc.line}")
    if is_users and isinstance(instruction, ir.SetAttr | ir.Assign):
        target = self.typeof(instruction.target.name)
        if isinstance(target, types.NumpyFlatType):
            raise errors.TypingError("an index into flat cannot be checked; index the array itself")
        if isinstance(target, ObjectType) and isinstance(instruction, ir.SetAttr):
            _check_assignment(target, instruction.attr, self.typeof(instruction.value.name))
    lower(self, instruction)


lowering.Lower.lower_inst = _check_instruction
