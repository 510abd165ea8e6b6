"""Which source produced a sequence, if any that is known here does."""

from kt_coder.analysis.identification.result import Identification
from kt_coder.analysis.identification.search import identify

__all__ = ["Identification", "identify"]
