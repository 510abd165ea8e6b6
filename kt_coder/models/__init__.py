"""Sequential probability assigners: every class in the registry, such as `models.KT`."""

from typing import Any


def __dir__() -> list[str]:
    from kt_coder.models.registry import MODELS

    return [class_name for _, _, class_name in MODELS.values()]


def __getattr__(class_name: str) -> Any:
    from kt_coder.models.registry import MODELS, model_class

    if class_name == "__all__":
        return __dir__()
    for name, entry in MODELS.items():
        if entry[2] == class_name:
            return model_class(name)
    raise AttributeError(f"module 'kt_coder.models' has no attribute {class_name!r}")
