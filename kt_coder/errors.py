"""The errors that kt-coder raises."""


class KTError(Exception):
    """Base of all kt-coder errors."""


class CorruptError(KTError):
    """The input is damaged, or was not written by kt-coder."""


class TruncatedError(CorruptError, EOFError):
    """The input ends before its stream does."""


class UnsupportedError(KTError):
    """The input is intact, but needs a format version or model that this release lacks."""


class DictionaryError(KTError):
    """The input is intact, but needs a dictionary that was not given."""


class LimitError(KTError):
    """The job needs more memory, or is larger, than a stated limit allows."""


class ModelError(KTError):
    """A model of your own could not be loaded or compiled, or failed as it ran."""


class OptionError(KTError, ValueError):
    """A model name, level or other option is not valid."""
