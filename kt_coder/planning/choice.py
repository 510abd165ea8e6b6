"""A recipe in the making."""

from typing import Any, NamedTuple, Self

from kt_coder.models.mix.described import Described
from kt_coder.models.mix.description import Description
from kt_coder.models.mix.presets import Kind
from kt_coder.segments.plan import Recipe
from kt_coder.transforms.base import Finding
from kt_coder.transforms.registry import TRANSFORMS, Step, transform_class


class Choice(NamedTuple):
    kind: Kind
    description: Description
    extra_steps: tuple[Step, ...] = ()  # beyond those that go with the kind

    def but(self, **parts: Any) -> Self:
        """With other parts in its description."""
        return self._replace(description=self.description._replace(**parts))

    def suggested(self, needing_trial: bool, excerpt: bytes = b"") -> list[Step]:
        finding = Finding(self.kind.label, *self.description.grid, excerpt)
        names = (name for name in TRANSFORMS if transform_class(name).needs_trial == needing_trial)
        found = ((name, transform_class(name).suggest(finding)) for name in names)
        return [Step(name, values) for name, values in found if values is not None]

    def recipe(self) -> Recipe:
        steps = (*self.suggested(needing_trial=False), *self.extra_steps)
        return Recipe(self.kind, steps, Described(self.description))
