"""`Dictionary`: sample bytes that writer and reader both have, and the frame of a short message.

A frame is three bytes before the code. They hold its checksum, which starts from the dictionary's
name, moved by a step for each method: the few values that name one are all that pass.
"""

import binascii
from collections.abc import Buffer
from typing import Any

from kt_coder.container.one_shot import compress, decompress
from kt_coder.container.settings import DEFAULT_LEVEL, choose_model
from kt_coder.dictionaries.messages import LONGEST, UNKNOWN, MessageCoder
from kt_coder.dictionaries.sample import Sample, require_size
from kt_coder.errors import CorruptError, TruncatedError, UnsupportedError
from kt_coder.jobs.limits import checked_limit, require_room
from kt_coder.native.buffers import as_bytes

_FRAME = 3  # bytes
_CHECKS = 1 << 8 * _FRAME
_STEP = 0x9E3779  # no small multiple of it is a flip of one bit
_STEP_BACK = pow(_STEP, -1, _CHECKS)
_STORED, _STREAM, _METHODS = 0, 10, 16  # the levels lie between the first two


class Dictionary:
    """Bytes like those that will be compressed: earlier messages, or an earlier version.

    It never changes, and can be shared between threads and pickled. Only its bytes are needed to
    read what was written with it: `level` is for writing.
    """

    def __init__(self, sample: Buffer, level: int = DEFAULT_LEVEL) -> None:
        if isinstance(sample, str) or not isinstance(sample, Buffer):
            raise TypeError(f"a dictionary is made of bytes, not of a {type(sample).__name__}")
        (self._level,) = choose_model(level, None).values
        require_size(len(view := as_bytes(sample)))
        self._sample = Sample(sample if type(sample) is bytes else view.tobytes())

    @property
    def sample(self) -> bytes:
        return self._sample.data

    @property
    def level(self) -> int:
        return self._level

    @property
    def name(self) -> str:
        """The first 8 digits of its SHA-256, by which files name it."""
        return self._sample.name.hex()

    def __repr__(self) -> str:
        return f"<Dictionary {self.name} of {len(self.sample):,} bytes, level {self.level}>"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Dictionary):
            return NotImplemented
        return (self.level, self.sample) == (other.level, other.sample)

    def __hash__(self) -> int:
        return hash(self._sample.name)

    def __deepcopy__(self, memo: Any) -> Dictionary:
        return self

    def pack(self, message: Buffer) -> bytes:
        """One message, in a frame of a few bytes. The caller keeps track of where it ends."""
        data = message if type(message) is bytes else as_bytes(message)
        if len(data) > LONGEST:
            method, code = _STREAM, compress(message, dictionary=self)
        else:
            method = self._level
            code = self._sample.messages(method).run(MessageCoder.encode, data, True)
            if len(code) >= len(data):
                method, code = _STORED, bytes(data)
        return ((self._check(code) + method * _STEP) % _CHECKS).to_bytes(_FRAME) + code

    def unpack(self, blob: Buffer, *, max_output: int | None = None) -> bytes:
        """The inverse of `pack`. Damage and the wrong dictionary both raise `CorruptError`."""
        frame = blob if type(blob) is bytes else as_bytes(blob).tobytes()
        if len(frame) < _FRAME:
            raise TruncatedError(f"truncated: a packed message has at least {_FRAME} bytes")
        code = frame[_FRAME:]
        method = (int.from_bytes(frame[:_FRAME]) - self._check(code)) * _STEP_BACK % _CHECKS
        if method >= _METHODS:
            raise CorruptError(f"the message is damaged, or its dictionary is not {self.name}")
        if method > _STREAM:
            raise UnsupportedError(f"unsupported message method {method}; try a newer kt-coder")
        if method == _STREAM:
            return decompress(code, dictionary=self, max_output=max_output)
        if method != _STORED:
            code = self._sample.messages(method).run(MessageCoder.decode, code, UNKNOWN)
        require_room(len(code), checked_limit(max_output, "max_output"), 0)
        return code

    def _check(self, code: bytes) -> int:
        return binascii.crc32(code, int.from_bytes(self._sample.name))


def sample_and_level(dictionary: Dictionary | Buffer) -> tuple[Sample, int]:
    found = dictionary if isinstance(dictionary, Dictionary) else Dictionary(dictionary)
    return found._sample, found.level
