"""Imports of optional dependencies."""

import importlib
from typing import Any

from kt_coder.errors import KTError


def require(module: str, extra: str) -> Any:
    """Import `module`, or say which extra installs it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        advice = f'in kt-coder\'s source folder, run: pip install ".[{extra}]"'
        raise KTError(f"this needs {error.name}; {advice}") from error
