"""The `ktzip` command: the file commands of `ktc` behind the flags of gzip and zstd."""

from typing import Any

import click

import kt_coder

from . import options
from .files.request import Request
lazy from .files.compress import compress_files
lazy from .files.decompress import decompress_files
lazy from .files.info import list_files
lazy from .files.verify import verify_files


@click.command(cls=options.LevelCommand, context_settings={"help_option_names": ["-h", "--help"]})
@options.files_argument
@click.option(
    "-d/-z",
    "--decompress/--compress",
    "--uncompress",
    "decompress",
    help="Restore each FILE.ktc to FILE, or compress (the default).",
)
@click.option("-t", "--test", is_flag=True, help="Decode and check, writing nothing.")
@click.option("-l", "--list", "listing", is_flag=True, help="Show sizes, without decoding.")
@options.model_options
@options.output_options
@options.recover_option
@options.run_options
@click.option(
    "-n/-N",
    "--no-name/--name",
    expose_value=False,
    help="Accepted as in gzip. A .ktc file never holds a name or a time.",
)
@click.version_option(kt_coder.__version__, "-V", "--version")
def ktzip(decompress: bool, test: bool, listing: bool, **given: Any) -> None:
    """Compress each FILE to FILE.ktc, or with -d restore it.

    With no FILE, or with -, filter standard input to standard output.

    \b
    Examples:
      ktzip notes.txt
      ktzip -dc notes.txt.ktc | less
      tar -I 'ktzip -9' -cf src.tar.ktc src
    """
    request = Request.of(**given)
    if (test or listing) and (request.remove or request.output or request.recover):
        raise click.UsageError("-t and -l write nothing, so they take no --rm, -o or --recover")
    if request.recover and not decompress:
        raise click.UsageError("--recover needs -d")
    if listing:
        list_files(request)
    elif test:
        verify_files(request)
    elif decompress:
        decompress_files(request)
    else:
        compress_files(request)
