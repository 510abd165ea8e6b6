"""Imports point one way, and the public names are the stated ones."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

import kt_coder
from kt_coder.models import registry

PACKAGE = Path(__file__).parent.parent / "kt_coder"
LAYERS = [
    *("kt_coder.__version__", "kt_coder.errors", "kt_coder.extras"),
    *("kt_coder.native", "kt_coder.theory", "kt_coder.coder", "kt_coder.distributions"),
    *(f"kt_coder.coder.{name}" for name in ("single_steps", "stream", "model_loop")),
    *(f"kt_coder.coder.{name}" for name in ("model_walk", "encoder", "decoder")),
    "kt_coder.kit",
    *("kt_coder.transforms", "kt_coder.models", "kt_coder.segments", "kt_coder.planning"),
    *("kt_coder.unpacking", "kt_coder.models.mix.model", "kt_coder.models.mix.unpacked"),
    "kt_coder.dictionaries",
    *("kt_coder.jobs", "kt_coder.container", "kt_coder.analysis", "kt_coder.integrations"),
    "kt_coder",  # its names lead into every layer
    "kt_coder_cli",
]
SOURCES = sorted(set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"})


def layer_of(name):
    """The place in `LAYERS` of a dotted name, or -1 for another project's."""
    holders = [layer for layer in LAYERS if f"{name}.".startswith(f"{layer}.")]
    return LAYERS.index(max(holders, key=len)) if holders else -1


def upward_imports(module, source):
    """Those inside functions and those for type checkers count too."""
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            origin = resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
            names += [f"{origin}.{alias.name}" for alias in node.names]
    return [name for name in names if layer_of(name) > layer_of(module)]


def test_imports_point_one_way():
    assert SOURCES
    for path in SOURCES:
        module = ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)
        assert LAYERS[layer_of(module)] != "kt_coder", f"give {module} a place in LAYERS"
        assert upward_imports(module, path.read_text(encoding="utf-8")) == [], module


@pytest.mark.parametrize(
    "source",
    [
        "import kt_coder.container.header",
        "from kt_coder import compress",
        "from kt_coder import models",
        "from ..models.base import Model",
        "def late():\n    from kt_coder_cli import ktc",
    ],
)
def test_an_upward_import_is_found(source):
    assert upward_imports("kt_coder.coder.encoder", source)


def test_every_public_name_loads():
    for package in (kt_coder, kt_coder.models):
        assert all(getattr(package, name) for name in package.__all__)
    assert len(kt_coder.models.__all__) == len(registry.MODELS)
