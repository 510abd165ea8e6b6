"""The file that `-D` names."""

import io
import os

import click

from kt_coder.container.dictionary import Dictionary
from kt_coder.dictionaries.sample import require_size

from .sources import STDIN, known_size, open_source

_READ_SIZE = 1 << 20


def read_dictionary(name: str) -> tuple[Dictionary, os.stat_result]:
    if name in (STDIN, ""):
        raise click.UsageError("-D needs the name of a file")
    with open_source(name) as file:
        require_size(known_size(file) or 0)
        sample = io.BytesIO()
        while sample.write(file.read(_READ_SIZE)):
            require_size(sample.tell())  # a pipe states no size
        return Dictionary(sample.getvalue()), os.fstat(file.fileno())
