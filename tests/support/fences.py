"""Put every buffer that a kernel is given between two pages that cannot be touched.

A buffer can lie against only one of them at a time, so callers alternate. Tables from `zeros`
are made that way. Any other buffer gets a fenced twin, which is copied to and fro at each call.
"""

import ctypes
import mmap
import weakref
from collections import defaultdict

from kt_coder.native import kernel, memory

_PAGE = mmap.PAGESIZE
_POOLED_PAGES = 128  # larger regions are quicker to map afresh than to clear
_GUARD_BYTE = b"\xa5"

_libc = ctypes.CDLL(None)
_real_address, _real_owning, _real_call = memory.address, memory._owning, kernel.Kernel.__call__


class _Region(mmap.mmap):
    def __new__(cls, pages):
        region = super().__new__(cls, -1, (pages + 2) * _PAGE, access=mmap.ACCESS_COPY)
        region.pages, region.start = pages, _real_address(region)
        for page in (0, pages + 1):
            fence = ctypes.c_void_p(region.start + page * _PAGE)
            assert _libc.mprotect(fence, ctypes.c_size_t(_PAGE), 0) == 0
        return region


class Fences:
    """Create it before any model is imported. An access past a fence ends the process."""

    def __init__(self):
        self.against_end = True
        self._free = defaultdict(list)
        self._used, self._released = [], []
        self._twins = {}
        memory.zeros = lambda size: self._allocate(size, alignment=64)
        memory.address = kernel.address = self._address
        memory._owning = self._owning
        kernel.Kernel.__call__ = lambda *arguments: self._call(arguments)

    def recycle(self):
        """End a case: check its regions, and take back those that are no longer in use."""
        self._twins.clear()
        while self._used:
            region = self._used.pop()
            assert not region[region.slack].strip(_GUARD_BYTE), "a kernel wrote past a table"
        while self._released:
            region = self._released.pop()
            if region.pages <= _POOLED_PAGES:
                self._free[region.pages].append(region)

    def _owning(self, name, field, pointer):
        """A struct keeps the twin that it points at, since a cached one outlives its case."""
        real = _real_owning(name, field, pointer)

        def assign(struct, value):
            real.fset(struct, value)
            if pointer:
                vars(struct)[f"twin of {name}"] = self._twins.get(id(memoryview(value).obj))

        return property(real.fget, assign)

    def _allocate(self, size, alignment):
        padded = size + -size % alignment
        pages = padded // _PAGE + 1
        start = (pages + 1) * _PAGE - padded if self.against_end else _PAGE
        if free := self._free[pages]:
            region = free.pop()
            ctypes.memset(region.start + start, 0, size)
        else:
            region = _Region(pages)
        region.slack = slice(start + size, start + padded)
        region[region.slack] = _GUARD_BYTE * (padded - size)
        self._used.append(region)
        # Every view of the region holds the lease, so it ends when the last of them goes.
        lease = (ctypes.c_uint8 * len(region)).from_buffer(region)
        lease.is_fenced = True
        weakref.finalize(lease, self._released.append, region)
        return memoryview(lease).cast("B")[start : start + size]

    def _address(self, buffer):
        owner = memoryview(buffer).obj
        if hasattr(owner, "is_fenced"):
            return _real_address(buffer)
        size = memoryview(owner).nbytes
        pair = self._twins.get(id(owner))
        if pair is None or len(pair[1]) != size:
            pair = (owner, self._allocate(size, alignment=1))
            pair[1][:] = memoryview(owner).tobytes()
        self._twins[id(owner)] = pair
        return _real_address(pair[1]) + _real_address(buffer) - _real_address(owner)

    def _call(self, arguments):
        function, *values = arguments
        for index in function._pointers:
            self._address(values[index])
        pairs = [
            (memoryview(owner).cast("B"), twin)
            for owner, twin in self._twins.values()
            if len(twin) == memoryview(owner).nbytes > 0
        ]
        for original, twin in pairs:
            twin[:] = original
        result = _real_call(*arguments)
        for original, twin in pairs:
            if not original.readonly:
                original[:] = twin
        return result
