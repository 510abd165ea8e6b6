"""What Python and kernels share: typed pointers, structs and zeroed tables.

In a kernel every integer is a signed 64-bit value and every float a double. Reading
`pointer[i]` widens to those, writing narrows, and `pointer + i` moves by `i` elements.
Nothing is bounds-checked: kernels mask their indices and stop at buffer ends.
"""

import contextlib
import ctypes
import mmap
from typing import Annotated, Any, ClassVar, NamedTuple, get_origin

# Anything with the buffer protocol: bytes, bytearray, mmap, a memoryview or a NumPy array.
type Buffer = Any


class Pointer(NamedTuple):
    """Marks an annotation as a pointer. `element` is a NumPy dtype name or a `Struct` class."""

    element: Any


type U8s = Annotated[Any, Pointer("uint8")]
type U32s = Annotated[Any, Pointer("uint32")]
type I16s = Annotated[Any, Pointer("int16")]
type I32s = Annotated[Any, Pointer("int32")]
type I64s = Annotated[Any, Pointer("int64")]
type F32s = Annotated[Any, Pointer("float32")]
type F64s = Annotated[Any, Pointer("float64")]

SCALAR_CTYPES: dict[Any, Any] = {int: ctypes.c_int64, float: ctypes.c_double, None: None}

_HUGE_PAGE = 2 << 20
_CACHE_LINE = 64
_SMALL_TABLE = 64 << 10


def pointer_in(annotation: Any) -> Pointer | None:
    annotation = getattr(annotation, "__value__", annotation)  # of a `type` statement
    return annotation.__metadata__[0] if get_origin(annotation) is Annotated else None


_PyBuffer = ctypes.c_size_t * 11  # Py_buffer, whose first member is the address
_get_buffer = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, _PyBuffer, ctypes.c_int)(
    ("PyObject_GetBuffer", ctypes.pythonapi)
)
_release_buffer = ctypes.PYFUNCTYPE(None, _PyBuffer)(("PyBuffer_Release", ctypes.pythonapi))
_first_byte = ctypes.c_char.from_buffer
_BYTES_START = bytes.__basicsize__ - 1  # within the object, which ends with a zero after them


def address(buffer: Buffer) -> int:
    """Where a contiguous buffer starts."""
    # Asking about a read-only buffer takes five times as long, and most are all of some bytes.
    owner = buffer.obj if type(buffer) is memoryview and buffer.contiguous else buffer
    if type(owner) is bytes and (owner is buffer or buffer.nbytes == len(owner)):
        return id(owner) + _BYTES_START
    try:
        return ctypes.addressof(_first_byte(buffer))
    except TypeError, ValueError:  # read-only or empty, which takes the slower C API
        view = _PyBuffer()
        _get_buffer(buffer, view, 0)
        start = view[0]
        _release_buffer(view)
        return start


def zeros(size: int) -> memoryview:
    """`size` zero bytes on cache lines of their own. Large tables cost only the pages touched."""
    if size <= _SMALL_TABLE:
        return _aligned(bytearray(size + 2 * _CACHE_LINE), size, _CACHE_LINE)
    if size < _HUGE_PAGE:
        return memoryview(mmap.mmap(-1, size, access=mmap.ACCESS_COPY))
    pages = mmap.mmap(-1, size + _HUGE_PAGE, access=mmap.ACCESS_COPY)
    # Hash tables miss the TLB on most lookups without huge pages, which only Linux offers.
    with contextlib.suppress(AttributeError, OSError):
        pages.madvise(mmap.MADV_HUGEPAGE)
    return _aligned(pages, size, _HUGE_PAGE)


def _aligned(buffer: Buffer, size: int, alignment: int) -> memoryview:
    start = -address(buffer) % alignment
    return memoryview(buffer)[start : start + size]


class Struct(ctypes.Structure):
    """State that Python sets up and kernels read and write by attribute. See `struct`."""

    offsets: ClassVar[dict[str, int]]

    def __init__(self, **fields: Any) -> None:
        for name, value in fields.items():
            setattr(self, name, value)


def struct_array(cls: type[Struct], count: int) -> Any:
    """Zeroed structs on cache lines of their own, so that threads do not contend for them."""
    return (cls * count).from_buffer(zeros(count * ctypes.sizeof(cls)))


def array_of[S: Struct](structs: list[S]) -> Any:
    """Copies of at least one, side by side. The array keeps their buffers alive."""
    copies = (type(structs[0]) * len(structs))(*structs)
    vars(copies)["originals"] = structs
    return copies


def struct[S: Struct](cls: type[S]) -> type[S]:
    """Lay out a `Struct` from its annotations: `int`, `float`, pointers and other structs.

    Python assigns a buffer to a pointer field, and the struct keeps that buffer alive. An inner
    struct is copied in on assignment, so set its fields first.
    """
    fields: list[tuple[str, Any]] = []
    for name, annotation in cls.__annotations__.items():
        is_pointer = pointer_in(annotation) is not None
        ctype = ctypes.c_void_p if is_pointer else SCALAR_CTYPES.get(annotation, annotation)
        fields.append((name, ctype))
    cls._fields_ = fields
    cls.offsets = {name: getattr(cls, name).offset for name, _ in fields}
    for name, annotation in cls.__annotations__.items():
        if annotation not in SCALAR_CTYPES:
            setattr(cls, name, _owning(name, getattr(cls, name), pointer_in(annotation)))
    return cls


def _owning(name: str, field: Any, pointer: Pointer | None) -> property:
    def get(self: Struct) -> Any:
        return self.__dict__[name] if pointer else field.__get__(self)

    set_field = field.__set__

    def assign(self: Struct, value: Any) -> None:
        set_field(self, address(value) if pointer else value)
        self.__dict__[name] = value

    return property(get, assign)
