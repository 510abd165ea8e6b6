"""Lossless compression in which size is log loss, with proven bounds on redundancy.

Names load on first use, so compressing a file imports neither NumPy nor Numba.
"""

from kt_coder import distributions, models
from kt_coder.errors import (
    CorruptError,
    DictionaryError,
    KTError,
    LimitError,
    ModelError,
    OptionError,
    TruncatedError,
    UnsupportedError,
)
lazy from kt_coder.analysis.identification import identify
lazy from kt_coder.analysis.redundancy.measurement import redundancy
lazy from kt_coder.coder.decoder import Decoder
lazy from kt_coder.coder.encoder import Encoder
lazy from kt_coder.container.dictionary import Dictionary
lazy from kt_coder.container.file import open
lazy from kt_coder.container.incremental import Compressor, Decompressor
lazy from kt_coder.container.one_shot import compress, decompress
lazy from kt_coder.kit.compiled import Compiled

__version__ = "2.0.0"
__all__ = [
    "Compiled",
    "Compressor",
    "CorruptError",
    "Decoder",
    "Decompressor",
    "Dictionary",
    "DictionaryError",
    "Encoder",
    "KTError",
    "LimitError",
    "ModelError",
    "OptionError",
    "TruncatedError",
    "UnsupportedError",
    "compress",
    "decompress",
    "distributions",
    "identify",
    "models",
    "open",
    "redundancy",
]
