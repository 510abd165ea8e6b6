"""The files that the PATHs of `ktc redundancy` stand for."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from kt_coder.analysis.corpora.hashes import SHA256
from kt_coder.analysis.corpora.public import CORPORA
from kt_coder.analysis.redundancy.survey import File
from kt_coder.errors import KTError

from ..files.sources import STDIN, label, standard_input
from .corpus import fetched


def find_files(paths: Sequence[str]) -> dict[str, File]:
    """Each file under the name to report."""
    files = {name: file for path in paths for name, file in _find(path)}
    if not files:
        raise KTError(f"there are no files in {', '.join(paths)}")
    return files


def _find(path: str) -> Iterator[tuple[str, File]]:
    if path == STDIN:
        yield label(path), standard_input()
    elif path in CORPORA and not os.path.lexists(path):
        corpus = fetched(path)
        yield from ((f"{path}/{name}", corpus / name) for name in SHA256[path])
    elif os.path.isdir(path):
        yield from ((name, name) for name in sorted(_files_below(path)))
    else:
        yield path, path


def _files_below(path: str) -> list[str]:
    found: list[str] = []
    # A folder that cannot be listed is kept, so that opening it reports why.
    for folder, _, names in os.walk(path, onerror=lambda error: found.append(error.filename)):
        inside = (os.path.join(folder, name) for name in names)
        # A pipe or a device might never end; a broken link is worth a message.
        found.extend(name for name in inside if os.path.isfile(name) or not os.path.exists(name))
    return found


def total_size(files: dict[str, File]) -> int | None:
    paths = [file for file in files.values() if isinstance(file, str | Path)]
    return sum(os.path.getsize(path) for path in paths if os.path.isfile(path)) or None
