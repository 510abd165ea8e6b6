"""`ktc compile`."""

from collections.abc import Sequence

import click

from kt_coder.container.settings import choose_model
from kt_coder.errors import KTError
from kt_coder.jobs.job import Job, Tick
from kt_coder.jobs.queue import run_in_order
from kt_coder.jobs.resources import Resources
from kt_coder.models import registry
from kt_coder.models.base import Model
from kt_coder.native.kernel import Kernel
lazy from kt_coder.container.one_shot import compress, decompress
lazy from kt_coder.native import cache, loader
lazy from kt_coder.native.catalogue import kernels_in

from . import options
from .terminal.reporting import printable

_PACKAGES_WITH_KERNELS = (
    "theory",
    "coder",
    "distributions",
    "transforms",
    "models",
    "planning",
    "unpacking",
    "dictionaries",
    "analysis",
)
_SAMPLE = b"to be or not to be " * 20
_COMPILER_MEMORY = 512 << 20


@click.command(
    cls=options.LevelCommand,
    short_help="Compile models ahead of time.",
    options_metavar="[-1..-9] [OPTIONS]",
)
@options.several_levels_option
@click.option("-m", "--model", "names", multiple=True, metavar="MODEL", help="A model, by name.")
@click.option(
    "--all", "everything", is_flag=True, help="Every kernel: all models, measuring and Encoder."
)
@options.threads_option
def compile(
    names: Sequence[str], everything: bool, threads: int | None, **levels: int | None
) -> None:
    """Compile what compressing and decompressing need, and print the cache's folder.

    Run it when you build an image, or before a home becomes read-only. Give any number of levels
    and models; with none, it compiles the default level.

    \b
    Examples:
      ktc compile
      ktc compile -1 -9 -m ctw
      KT_CODER_CACHE=/opt/kernels KT_CODER_CPU=x86-64-v3 ktc compile --all
    """
    models = [choose_model(level, None) for level in levels.values() if level]
    models += map(registry.parse, names)
    models = models or [choose_model(None, None)]
    kernels = every_kernel() if everything else [k for model in models for k in model.kernels()]
    by_module: dict[str, list[Kernel]] = {}  # a compiler shares its work among these
    for kernel in kernels:
        by_module.setdefault(kernel.function.__module__, []).append(kernel)
    jobs = [Job(_load, (each,), memory=_COMPILER_MEMORY) for each in by_module.values()]
    jobs += [Job(_round_trip, (model,), memory=_COMPILER_MEMORY) for model in models]
    list(run_in_order(jobs, Resources(threads)))
    entries = [cache.read(loader.cache_key(name)) for name in loader.loaded()]
    if None in entries:
        raise KTError("the kernels could not be kept")
    for folder in sorted({entry.folder for entry in entries if entry}):
        click.echo(printable(folder))


def every_kernel() -> list[Kernel]:
    return kernels_in(*_PACKAGES_WITH_KERNELS)


def _load(kernels: list[Kernel], tick: Tick) -> None:
    for kernel in kernels:
        tick(0)
        loader.load(kernel.name)


def _round_trip(model: Model, tick: Tick) -> None:
    """Loads the kernels that the model needs on any input."""
    decompress(compress(_SAMPLE, model=model))
