"""The `ktc` command. Each subcommand is the function of its name in the module of its name."""

import importlib

import click

import kt_coder

COMMANDS = {  # and the package of each
    **dict.fromkeys(("compress", "decompress", "verify", "info"), ".files."),
    **dict.fromkeys(("redundancy", "identify", "regret", "corpus"), ".analysis."),
    "compile": ".",
}


class _LazyGroup(click.Group):
    """Imports only the subcommand that runs."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return getattr(
            importlib.import_module(COMMANDS[cmd_name] + cmd_name, __package__), cmd_name
        )


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(kt_coder.__version__, "-V", "--version")
def ktc() -> None:
    """Compress files, and measure how far a model's code is from the best possible.

    \b
    Examples:
      ktc compress notes.txt
      ktc decompress -c notes.txt.ktc
      ktc redundancy notes.txt
      ktc identify --help
    """
