"""What the user asked of a file command. options.py has the flag for each field."""

import os
from collections.abc import Sequence
from typing import NamedTuple

import click

from kt_coder.jobs.limits import DEFAULT_MEMLIMIT
lazy from kt_coder.container.dictionary import Dictionary

from .sources import STDIN
lazy from .dictionary import read_dictionary

SUFFIX = ".ktc"

type _Dictionary = Dictionary  # named apart, as a NamedTuple would import what its annotations name


class Request(NamedTuple):
    files: Sequence[str] = ()
    recursive: bool = False
    threads: int | None = None
    scheduler: str | None = None
    memlimit: int = DEFAULT_MEMLIMIT
    quiet: bool = False
    verbose: bool = False
    output: str | None = None
    to_stdout: bool = False
    force: bool = False
    remove: bool = False
    level: int | None = None
    model: str | None = None
    block_size: int | None = None
    recover: bool = False
    suffix: str = SUFFIX
    sparse: bool = True
    dictionary: _Dictionary | None = None
    dictionary_status: os.stat_result | None = None

    @classmethod
    def of(cls, dictionary: str | None = None, **options: object) -> Request:
        """Check the options that click parsed against each other, and read the dictionary."""
        request = cls(**{k: v for k, v in options.items() if v is not None})  # type: ignore[arg-type]
        if request.output == STDIN:
            request = request._replace(output=None, to_stdout=True)
        if request.output == "":
            raise click.UsageError("-o needs a name")
        if request.output and request.to_stdout:
            raise click.UsageError("-o and -c name two outputs; choose one")
        if not request.suffix or os.path.dirname(request.suffix):
            raise click.UsageError("-S needs an ending for file names, such as .ktc")
        if request.remove and request.to_stdout:
            raise click.UsageError("--rm needs an output file, so it cannot go with -c")
        if dictionary is not None:
            found, status = read_dictionary(dictionary)
            request = request._replace(dictionary=found, dictionary_status=status)
        return request

    def require_one_input(self, advice: str) -> None:
        """For `-o`, which names one output."""
        has_folder = any(name != STDIN and os.path.isdir(name) for name in self.files)
        if self.output and (len(self.files) > 1 or self.recursive or has_folder):
            raise click.UsageError(f"-o takes one input, and no folder; {advice}")

    def suffix_of(self, name: str) -> str:
        """The ending that marks `name` as compressed, or "" if it has none."""
        endings = (
            name[-len(s) :] for s in (self.suffix, SUFFIX) if name.lower().endswith(s.lower())
        )
        return next(endings, "")
