"""A recipe in the making."""

from typing import Any, NamedTuple, Self

from kt_coder.models.mix.described import Described
from kt_coder.models.mix.description import Description
from kt_coder.models.mix.presets import Kind
from kt_coder.segments.plan import Recipe
from kt_coder.transforms.registry import TRANSFORMS, Step, transform_class


class Choice(NamedTuple):
    kind: Kind
    description: Description
    extra_steps: tuple[Step, ...] = ()  # beyond those that go with the kind

    def but(self, **parts: Any) -> Self:
        """With other parts in its description."""
        return self._replace(description=self.description._replace(**parts))

    def suggested(self, excerpt: bytes = b"") -> list[Step]:
        kind = self.kind.label
        found = ((name, transform_class(name).suggest(kind, excerpt)) for name in TRANSFORMS)
        return [Step(name, values) for name, values in found if values is not None]

    def recipe(self) -> Recipe:
        steps = (*self.suggested(), *self.extra_steps)
        return Recipe(self.kind, steps, Described(self.description))
