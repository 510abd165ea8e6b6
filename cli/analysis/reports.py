"""The files that `--plot` and `--html` write. They are as safe as any other output."""

import contextlib
import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import IO, Any

from kt_coder.analysis.figures import figure_format, save_figure
from kt_coder.errors import KTError
lazy from kt_coder.analysis.redundancy.survey import File

from ..files.destination import check_destination, open_destination, through_link


def check_reports(reports: Sequence[Path | None], inputs: Collection[File], force: bool) -> None:
    """Raise before the work what writing would raise after it."""
    paths = [str(path) for path in reports if path]
    if len(set(map(os.path.realpath, paths))) < len(paths):
        raise KTError("--plot and --html name the same file")
    for path in paths:
        check_destination(path, _statuses(inputs), force)


def open_report(path: Path, force: bool) -> contextlib.AbstractContextManager[IO[bytes]]:
    return open_destination(through_link(str(path)), force=force)


def write_plot(figure: Any, path: Path, force: bool) -> None:
    with open_report(path, force) as file:
        save_figure(figure, file, figure_format(path))


def _statuses(inputs: Collection[File]) -> Iterator[os.stat_result]:
    for file in inputs:
        with contextlib.suppress(OSError):  # whoever reads it reports that
            yield os.stat(file if isinstance(file, str | os.PathLike) else file.fileno())
