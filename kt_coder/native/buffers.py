"""Users' buffers as plain bytes."""

import re

from kt_coder.native.memory import Buffer


def as_bytes(data: Buffer) -> memoryview:
    """The bytes of any buffer or array, in C order, copied only if they do not lie that way."""
    if type(data) is bytes:
        return memoryview(data)
    dtype = getattr(data, "dtype", None)
    if getattr(dtype, "hasobject", False):
        raise _holds_objects()
    try:
        view = memoryview(data)
    except ValueError:
        if dtype is None:
            raise
        view = memoryview(data.view(f"V{dtype.itemsize}"))  # NumPy exports no dates or times
    if "O" in view.format and "O" in re.sub(":[^:]*:", "", view.format):  # less its fields' names
        raise _holds_objects()
    return view.cast("B") if view.c_contiguous and view.nbytes else memoryview(view.tobytes())


def frozen(data: Buffer) -> memoryview:
    """Like `as_bytes`, but copied if anyone could change them between one pass and the next."""
    view = as_bytes(data)
    return view if type(view.obj) is bytes else memoryview(view.tobytes())


def _holds_objects() -> TypeError:
    return TypeError(
        "the bytes of an array of Python objects are memory addresses; "
        "give it a dtype of fixed size, or serialise it first"
    )
