"""Find the kernels that packages define, to compile them ahead of time."""

import importlib
import pkgutil

from kt_coder.native.kernel import Kernel


def kernels_in(*packages: str) -> list[Kernel]:
    """Every variant of every kernel, in packages of `kt_coder`."""
    found: list[Kernel] = []
    for name in packages:
        package = importlib.import_module(f"kt_coder.{name}")
        for module in pkgutil.walk_packages(package.__path__, f"kt_coder.{name}."):
            members = list(vars(importlib.import_module(module.name)).values())
            found += (member for member in members if type(member) is Kernel)
    return list(dict.fromkeys(each for kernel in found for each in kernel.variants()))
