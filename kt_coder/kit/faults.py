"""Faults in a user's model, told in one line that names the place in their source."""

import linecache
import re
from collections.abc import Sequence

from kt_coder.errors import ModelError

# Compiled code knows a file only by its number, so that moving a file or a cell compiles nothing.
PLACE = re.compile(r"<model (\d+)>\D{1,8}(\d+)")  # also in the ways that Numba writes one


def numbered_file(number: int) -> str:
    return f"<model {number}>"


def fault_at(file: str, line: int, cause: str) -> ModelError:
    source = linecache.getline(file, line).strip()
    return ModelError(f"{file}, line {line}: {cause}" + (f", in `{source}`" if source else ""))


def fault_from(message: str, files: Sequence[str], model: str) -> ModelError:
    """`message` is from the compiler or its code, and starts with a `PLACE` if one is known."""
    if place := PLACE.match(message):
        return fault_at(files[int(place[1])], int(place[2]), message[place.end() :].strip())
    return ModelError(f"{model}: {message.strip()}")
