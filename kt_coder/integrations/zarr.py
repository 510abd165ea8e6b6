"""A bytes-to-bytes codec for Zarr format 3."""

import asyncio
from dataclasses import dataclass
from typing import Any, Self

from zarr.abc.buffer import Buffer
from zarr.abc.codec import BytesBytesCodec

from kt_coder.container.one_shot import compress, decompress
from kt_coder.container.writer import DEFAULT_LEVEL, choose_model


@dataclass(frozen=True)
class KTCodec(BytesBytesCodec):
    """Each chunk is one .ktc stream. `level` and `model` are those of `kt_coder.compress`."""

    is_fixed_size = False

    level: int = DEFAULT_LEVEL
    model: str | None = None

    def __post_init__(self) -> None:
        choose_model(self.level, self.model)  # refuses bad options now, and not at the first chunk

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        return cls(**data.get("configuration", {}))

    def to_dict(self) -> dict[str, Any]:
        configuration = {"level": self.level, "model": self.model and str(self.model)}
        return {"name": "ktc", "configuration": configuration}

    async def _encode_single(self, chunk: Buffer, spec: Any) -> Buffer:
        coded = await asyncio.to_thread(compress, chunk.as_numpy_array(), self.level, self.model)
        return spec.prototype.buffer.from_bytes(coded)

    async def _decode_single(self, chunk: Buffer, spec: Any) -> Buffer:
        data = await asyncio.to_thread(decompress, chunk.as_numpy_array())
        return spec.prototype.buffer.from_bytes(data)

    def compute_encoded_size(self, input_byte_length: int, chunk_spec: Any) -> int:
        raise NotImplementedError("a compressed chunk's size depends on its contents")
