"""What each part of format 2 earns: how much larger files come out when the encoder lacks it."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from unittest import mock

import click

import kt_coder
from kt_coder.models.mix import features
from kt_coder.models.mix.description import GATE_KEY
from kt_coder.models.numbers import finder, lattices
from kt_coder.models.numbers.model import Numbers
from kt_coder.planning import long_blocks, sorting
from kt_coder.planning.arrays import carving, choosing, efforts
from kt_coder.planning.choice import Choice
from kt_coder.transforms.arm64 import ARM64
from kt_coder.transforms.x86 import X86
from kt_coder.unpacking import finding, unpack

type Removal = AbstractContextManager[object]

LATER_FEATURES = """letters classes position line numbers field run
    instruction opcodes instructions offsets jumps""".split()  # noqa: SIM905


def giving(owner: object, name: str, result: object) -> Removal:
    return mock.patch.object(owner, name, lambda *_: result)


def after(owner: object, name: str, change: Callable) -> Removal:
    real = getattr(owner, name)
    return mock.patch.object(owner, name, lambda *given: change(real(*given)))


def described(change: Callable[[Choice], Choice]) -> Removal:
    real = Choice.recipe
    return mock.patch.object(Choice, "recipe", lambda choice: real(change(choice)))


def without_feature(feature: int) -> Removal:
    def change(choice: Choice) -> Choice:
        contexts, selectors = choice.description[:2]
        return choice.but(
            contexts=tuple(c for c in contexts if all(bits.feature != feature for bits in c)),
            selectors=tuple(each for each in selectors if each.bits.feature != feature),
        )

    return described(change)


def without_lattices(kind: int) -> Removal:
    return after(finder, "_guesses", lambda found: (each for each in found if each.kind != kind))


def flattened(model: Numbers) -> Numbers:
    return Numbers(model.layout._replace(plane=0), model.effort)


def removals() -> Iterator[tuple[str, int, Removal]]:
    """Each part, and the level at which to try it."""
    yield "x86", 5, giving(X86, "suggest", None)
    yield "arm64", 5, giving(ARM64, "suggest", None)
    yield "recurring", 5, giving(long_blocks, "recurring_step", None)
    yield "palette", 5, giving(choosing, "_palettes", [])
    yield "padding", 5, after(carving, "hinted", lambda each: [a for a in each if not a.padding])
    yield "numbers", 5, giving(carving, "_recipe", None)
    for kind in "integers", "floats", "exact", "near", "digits":
        yield f"lattices: {kind}", 5, without_lattices(getattr(lattices, kind.upper()))
    yield "planes", 5, after(choosing, "numbers_for", flattened)
    yield "scattered floats", 5, giving(choosing, "are_scattered", False)
    yield "gate mask", 5, described(lambda choice: choice.but(gate_mask=GATE_KEY))
    yield "PNG pixels", 5, giving(finding.Finder, "_png", None)
    zip_fields = mock.patch.multiple(unpack, toggle_fields=mock.DEFAULT, _rebuilds=mock.DEFAULT)
    yield "zip fields", 5, zip_fields
    yield "nested streams", 5, mock.patch.object(unpack, "MAX_DEPTH", 1)
    yield "repeats before sorting", 2, mock.patch.object(sorting, "_LEAST_REPEATS", (0, 0))
    yield "network", 9, mock.patch.object(efforts, "_LEAST_TO_TRAIN", 1 << 40)
    yield "fine mixer", 7, described(lambda choice: choice.but(is_fine=False))
    for name in LATER_FEATURES:
        yield f"feature: {name}", 9, without_feature(getattr(features, name.upper()))


@click.command(help=__doc__)
@click.argument("paths", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--only", default="", help="Parts whose names start so.")
@click.option("--level", type=int, help="Parts that are tried at this level.")
def main(paths: tuple[Path, ...], only: str, level: int | None) -> None:
    def sizes(level: int) -> list[int]:
        return [len(kt_coder.compress(path.read_bytes(), level=level, threads=1)) for path in paths]

    usual: dict[int, list[int]] = {}
    click.echo("| part | level | files | most growth | on | least |\n|---|--:|--:|--:|---|--:|")
    for name, tried_at, removal in removals():
        if not name.startswith(only) or level not in (None, tried_at):
            continue
        with_it = usual.get(tried_at) or usual.setdefault(tried_at, sizes(tried_at))
        with removal:
            rows = zip(sizes(tried_at), with_it, paths, strict=True)
        changes = sorted((new / old - 1, path.name) for new, old, path in rows if new != old)
        (least, _), (most, file) = (changes[0], changes[-1]) if changes else [(0, "")] * 2
        click.echo(
            f"| {name} | {tried_at} | {len(changes)} | {most:+.1%} | {file} | {least:+.1%} |"
        )


if __name__ == "__main__":
    main()
