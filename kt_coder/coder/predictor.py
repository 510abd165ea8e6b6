"""The two methods that make any object a model."""

from typing import Any, Protocol


class Predictor(Protocol):
    """Anything that assigns probabilities one symbol at a time, a user's own model included."""

    def predict(self) -> Any:
        """P(1) for a binary model, else one probability for each symbol."""

    def update(self, symbol: int, /) -> None:
        """Learn the symbol that came."""
