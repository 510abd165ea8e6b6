"""The options of `ktzip` and the file commands of `ktc`. Other commands borrow a few."""

import itertools
import re
from collections.abc import Callable
from typing import Any

import click

type Decorator = Callable[[Any], Any]


class LevelCommand(click.Command):
    """Refuses zstd's `-19`, which click would take for `-1 -9`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = [each for each in self.params if isinstance(each, click.Option)]
        with_value = {name for option in options if not option.is_flag for name in option.opts}
        letters = "".join(name[1] for name in with_value if len(name) == 2)
        words = iter(args)
        while (word := next(words, "--")) != "--":
            bundle = word[1:] if word.startswith("-") and not word.startswith("--") else ""
            flags = "".join(itertools.takewhile(lambda letter: letter not in letters, bundle))
            for is_number, run in itertools.groupby(flags, "0123456789".__contains__):
                if is_number and (len(level := "".join(run)) > 1 or level == "0"):
                    raise click.UsageError(f"levels run from -1 to -9; there is no -{level}", ctx)
            if word in with_value or len(bundle) == len(flags) + 1:
                next(words, None)
        return super().parse_args(ctx, args)


def size(text: str) -> int:
    """Bytes, or binary multiples such as 64K, 16M or 2GiB."""
    match = re.fullmatch(r"([0-9]{1,20}(?:\.[0-9]+)?) *(?:([KMGT])I?)?B?", text.strip().upper())
    if match is None:
        raise ValueError(f"{text!r} is not a size such as 65536, 64K, 16M or 2G")
    return int(float(match[1]) * 1024 ** " KMGT".index(match[2] or " "))


def format_option(*formats: str) -> Decorator:
    """Passes `output_format`: "table" or one of `formats`."""
    return click.option(
        "--format",
        "output_format",
        type=click.Choice(["table", *formats]),
        default="table",
        show_default=True,
        help="How to print the results.",
    )


def _together(*decorators: Decorator) -> Decorator:
    def apply(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def _level(level: int, *aliases: str, help: str | None = None) -> Decorator:
    return click.option(
        f"-{level}", *aliases, "level", flag_value=level, type=int, help=help, hidden=not help
    )


files_argument = click.argument(
    "files", nargs=-1, metavar="[FILE]...", type=click.Path(readable=False, allow_dash=True)
)
recursive_option = click.option(
    "-r", "--recursive", is_flag=True, help="Take the files in folders, at any depth."
)
threads_option = click.option(
    "-T",
    "--threads",
    type=click.IntRange(min=0),
    metavar="N",
    help="Run N jobs at once. Default, or 0: every core, as far as memory allows.",
)
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Run the jobs on the Dask cluster at ADDRESS."
)
memlimit_option = click.option(
    "-M", "--memlimit", type=size, help="Refuse blocks that need more memory. Default: 2G."
)
dictionary_option = click.option(
    "-D",
    "--dict",
    "--patch-from",
    "dictionary",
    metavar="FILE",
    type=click.Path(readable=False),
    help="A dictionary: sample data, or an earlier version. Restoring needs the same one.",
)
quiet_option = click.option("-q", "--quiet", is_flag=True, help="Show no progress.")
several_levels_option = _together(
    *(
        click.option(f"-{level}", f"level_{level}", flag_value=level, type=int, hidden=True)
        for level in range(1, 10)
    )
)
model_options = _together(
    _level(1, "--fast", help="Fastest. -2 to -8 lie between; the default is -5."),
    *map(_level, range(2, 9)),
    _level(9, "--best", help="Smallest."),
    click.option(
        "-m", "--model", metavar="MODEL", help="In place of a level: kt, markov:order=2, ctw, ..."
    ),
    click.option(
        "-B",
        "--block-size",
        type=size,
        help="From 1K to 1G. Smaller blocks seek faster and compress less.",
    ),
)
output_options = _together(
    click.option(
        "-o", "--output", metavar="OUT", type=click.Path(readable=False), help="Write to OUT."
    ),
    click.option(
        "-c", "--stdout", "--to-stdout", "to_stdout", is_flag=True, help="Write to standard output."
    ),
    click.option(
        "-f", "--force", is_flag=True, help="Overwrite files, follow links, accept a terminal."
    ),
    click.option(
        "--rm/--keep",
        " /-k",
        "remove",
        help="Remove each source once its output is on disk, or keep it (the default).",
    ),
    click.option(
        "--sparse/--no-sparse",
        default=True,
        help="Restore runs of zeros as holes (the default), or write them out.",
    ),
)
recover_option = click.option(
    "--recover", is_flag=True, help="Write a damaged file's intact blocks, and list what is lost."
)
run_options = _together(
    dictionary_option,
    recursive_option,
    click.option("-S", "--suffix", metavar=".SUF", help="In place of .ktc."),
    threads_option,
    scheduler_option,
    memlimit_option,
    quiet_option,
    click.option("-v", "--verbose", is_flag=True, help="Report on each file."),
)
