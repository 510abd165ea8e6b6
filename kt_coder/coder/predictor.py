"""The two methods that make any object a model, and what else a model may offer."""

from collections.abc import Callable
from typing import Any, Protocol

type Loop = Callable[[Any], None]  # carries out a `model_loop.Run`, as far as it can


class Predictor(Protocol):
    """Anything that assigns probabilities one symbol at a time, a user's own model included."""

    def predict(self) -> Any:
        """P(1) for a binary model, else one probability for each symbol, or a distribution."""

    def update(self, symbol: int, /) -> None:
        """Learn the symbol that came."""


class Description(Protocol):
    """A model's settings, apart from anything that it learns."""

    def start(self) -> Predictor:
        """A new state, which has learnt nothing."""


def is_description(model: object) -> bool:
    return hasattr(model, "start") and not hasattr(model, "predict")


def started(model: Any) -> Predictor:
    """A description's new state; or else the model itself."""
    if not isinstance(model, type) and is_description(model):
        model = model.start()
    if isinstance(model, type) or not (hasattr(model, "predict") and hasattr(model, "update")):
        raise TypeError(
            "a model is an object with predict and update, or with a start that returns one; "
            f"not {model!r}"
        )
    return model


def loop_of(model: Any) -> Loop | None:
    """Compiled code that does just what the model's `predict` and `update` do, if there is any."""
    # Ask the class: a wrapper may pass unknown names on to a model that it alters.
    offer = getattr(type(model), "_compiled_loop", None)
    is_patched = offer and not vars(model).keys().isdisjoint(("predict", "update"))
    return offer(model) if offer and not is_patched else None
