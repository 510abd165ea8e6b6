"""A codec's options, as an array's metadata stores them."""

from typing import Any

from kt_coder.container.settings import DEFAULT_LEVEL, choose_model, has_levels


def checked(level: int | None, model: Any) -> tuple[int | None, str | None]:
    """Refuses bad options now and not at the first chunk, and gives them types that JSON has."""
    chosen = choose_model(level, model)
    return chosen.values[0] if has_levels(model) else None, model and str(model)


def to_stored(level: int | None, model: str | None) -> dict[str, Any]:
    return {"model": model} if level is None else {"level": level, "model": model}


def from_stored(stored: dict[str, Any]) -> dict[str, Any]:
    """Release 1 stored the default level beside any model, and a level given as text as text."""
    options = dict(stored)
    if not has_levels(options.get("model")) and options.get("level") == DEFAULT_LEVEL:
        del options["level"]
    elif isinstance(level := options.get("level"), str) and level.strip().isdecimal():
        options["level"] = int(level)
    return options
