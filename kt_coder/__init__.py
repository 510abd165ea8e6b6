"""Lossless compression in which size is log loss, with proven bounds on redundancy.

Names load on first use, so compressing a file imports neither NumPy nor Numba.
"""

import importlib
from typing import TYPE_CHECKING, Any

from kt_coder import models
from kt_coder.errors import (
    CorruptError,
    KTError,
    LimitError,
    OptionError,
    TruncatedError,
    UnsupportedError,
)

if TYPE_CHECKING:
    from kt_coder.analysis.identification import identify
    from kt_coder.analysis.measurement import redundancy
    from kt_coder.coder.decoder import Decoder
    from kt_coder.coder.encoder import Encoder
    from kt_coder.container.file import open
    from kt_coder.container.incremental import Compressor, Decompressor
    from kt_coder.container.one_shot import compress, decompress

__version__ = "1.0.0"
__all__ = [
    "Compressor",
    "CorruptError",
    "Decoder",
    "Decompressor",
    "Encoder",
    "KTError",
    "LimitError",
    "OptionError",
    "TruncatedError",
    "UnsupportedError",
    "compress",
    "decompress",
    "identify",
    "models",
    "open",
    "redundancy",
]

_HOMES = {
    "Compressor": "container.incremental",
    "Decoder": "coder.decoder",
    "Decompressor": "container.incremental",
    "Encoder": "coder.encoder",
    "compress": "container.one_shot",
    "decompress": "container.one_shot",
    "identify": "analysis.identification",
    "open": "container.file",
    "redundancy": "analysis.measurement",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'kt_coder' has no attribute {name!r}")
    globals()[name] = getattr(importlib.import_module(f"kt_coder.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
