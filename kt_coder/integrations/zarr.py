"""A bytes-to-bytes codec for Zarr format 3."""

import asyncio
import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from zarr import config
from zarr.abc.buffer import Buffer
from zarr.abc.codec import BytesBytesCodec

from kt_coder.container.one_shot import compress, decompress
from kt_coder.integrations import configuration


@dataclass(frozen=True)
class KTCodec(BytesBytesCodec):
    """Each chunk is one .ktc stream. `level` and `model` are those of `kt_coder.compress`."""

    is_fixed_size = False

    level: int | None = None
    model: str | None = None

    def __post_init__(self) -> None:
        level, model = configuration.checked(self.level, self.model)
        vars(self).update(level=level, model=model)

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        return cls(**configuration.from_stored(data.get("configuration", {})))

    def to_dict(self) -> dict[str, Any]:
        return {"name": "ktc", "configuration": configuration.to_stored(self.level, self.model)}

    async def _encode_single(self, chunk: Buffer, spec: Any) -> Buffer:
        coded = await asyncio.to_thread(compress, _as_stored(chunk, spec), self.level, self.model)
        return spec.prototype.buffer.from_bytes(coded)

    async def _decode_single(self, chunk: Buffer, spec: Any) -> Buffer:
        data = await asyncio.to_thread(decompress, chunk.as_numpy_array(), max_output=_cap(spec))
        return spec.prototype.buffer.from_bytes(data)

    def compute_encoded_size(self, input_byte_length: int, chunk_spec: Any) -> int:
        raise NotImplementedError("a compressed chunk's size depends on its contents")


def _as_stored(chunk: Buffer, spec: Any) -> Any:
    """The chunk with its type and shape, unless an earlier codec has rewritten its bytes.

    `spec` tells neither that nor the stored byte order. But Zarr's `bytes` codec hands on a view of
    an array in that order, and the codecs that may follow it make new bytes.
    """
    data, dtype = chunk.as_numpy_array(), spec.dtype.to_native_dtype()
    is_whole = data.nbytes == dtype.itemsize * math.prod(spec.shape)
    if not (is_whole and isinstance(data.base, np.ndarray) and dtype.kind in "biufcmM"):
        return data
    order = ">" if data.base.dtype.str.startswith(">") else "<"
    return data.view(dtype.newbyteorder(order)).reshape(spec.shape)


def _cap(spec: Any) -> int | None:
    """What Zarr allows its own compressors to return: the chunk's size, where it can know it."""
    known = getattr(spec, "_decode_limit", None)  # private; a test notices if it goes
    caps = known and known.nbytes, config.get("codec_pipeline.max_decompressed_nbytes", None)
    return min((cap for cap in caps if cap is not None), default=None)
