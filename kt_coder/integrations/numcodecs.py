"""A numcodecs codec, for Zarr format 2 and anything else that takes one."""

from typing import Any

from numcodecs.abc import Codec
from numcodecs.compat import ensure_contiguous_ndarray, ndarray_copy

from kt_coder.container.one_shot import compress, decompress
from kt_coder.container.writer import DEFAULT_LEVEL, choose_model


class KTCodec(Codec):  # type: ignore[misc]
    """Each chunk is one .ktc stream. `level` and `model` are those of `kt_coder.compress`."""

    codec_id = "ktc"

    def __init__(self, level: int = DEFAULT_LEVEL, model: str | None = None) -> None:
        choose_model(level, model)  # refuses bad options now, and not at the first chunk
        self.level = level
        self.model = model and str(model)

    def encode(self, buf: Any) -> bytes:
        return compress(ensure_contiguous_ndarray(buf), self.level, self.model)

    def decode(self, buf: Any, out: Any = None) -> Any:
        return ndarray_copy(decompress(ensure_contiguous_ndarray(buf)), out)
