"""Which source produced a sequence: the Stubborn rule over the built-in classes."""

from kt_coder.analysis.identification.result import Identification
from kt_coder.analysis.identification.search import identify

__all__ = ["Identification", "identify"]
