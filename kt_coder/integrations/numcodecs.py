"""A numcodecs codec, for Zarr format 2 and anything else that takes one."""

from typing import Any, Self

from numcodecs.abc import Codec
from numcodecs.compat import ensure_contiguous_ndarray, ndarray_copy

from kt_coder.container.one_shot import compress, decompress
from kt_coder.integrations import configuration


class KTCodec(Codec):  # type: ignore[misc]
    """Each chunk is one .ktc stream. `level` and `model` are those of `kt_coder.compress`."""

    codec_id = "ktc"

    def __init__(self, level: int | None = None, model: str | None = None) -> None:
        self.level, self.model = configuration.checked(level, model)

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**configuration.from_stored(config))

    def get_config(self) -> dict[str, Any]:
        return {"id": self.codec_id, **configuration.to_stored(self.level, self.model)}

    def encode(self, buf: Any) -> bytes:
        array = ensure_contiguous_ndarray(buf, flatten=False)
        # Codecs keep the order in memory, and Fortran's is the transpose's C order.
        return compress(array if array.flags.c_contiguous else array.T, self.level, self.model)

    def decode(self, buf: Any, out: Any = None) -> Any:
        size = None if out is None else ensure_contiguous_ndarray(out).nbytes
        return ndarray_copy(decompress(ensure_contiguous_ndarray(buf), max_output=size), out)
