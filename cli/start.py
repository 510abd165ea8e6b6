"""The programs' entry points. Importing would take most of a short run, so they put it off."""

import gc
import sys

lazy from .ktc import ktc as ktc_command
lazy from .ktzip import ktzip as ktzip_command
lazy from .terminal.running import run

# These rely on no side effect of an import. Other libraries may, and import as they always do.
_CAN_WAIT = sys.stdlib_module_names | {"click", "platformdirs", "kt_coder", "kt_coder_cli"}


def ktc() -> None:
    _hurry()
    run(ktc_command)


def ktzip() -> None:
    _hurry()
    run(ktzip_command)


def _hurry() -> None:
    gc.set_threshold(100_000)  # imports make no garbage, and searching them for it is slow
    sys.set_lazy_imports_filter(lambda importer, *_: str(importer).partition(".")[0] in _CAN_WAIT)
    sys.set_lazy_imports("all")
