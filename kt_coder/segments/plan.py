"""What the encoder decides about a block. It opens the payload, so a decoder decides nothing.

The segments of one recipe are transformed one by one, and then joined in a *strand*, which the
recipe's model codes as one sequence. Strands share no state.
"""

from typing import NamedTuple

from kt_coder.models.base import Model
from kt_coder.models.mix.presets import Kind
from kt_coder.transforms.registry import Step

COPY = -1  # in place of a recipe's index
MAX_RECIPES = 64
MAX_SEGMENTS = 1 << 16
MAX_STEPS = 4


class Recipe(NamedTuple):
    kind: Kind | None  # what the data was taken for; None if the model is not the mixer
    steps: tuple[Step, ...]
    model: Model

    def __str__(self) -> str:
        return ", ".join(map(str, (*self.steps, self.model)))


class Segment(NamedTuple):
    size: int
    recipe: int  # an index into `Plan.recipes`, or COPY
    distance: int = 0  # back to the bytes that a copy repeats
    stages: tuple[int, ...] = ()  # the size after each step, known once they have run

    @property
    def size_in_strand(self) -> int:
        return self.stages[-1] if self.stages else self.size


type Strand = list[tuple[int, Segment]]  # with their offsets in the block


class Plan(NamedTuple):
    recipes: list[Recipe]
    segments: list[Segment]

    def strands(self) -> list[Strand]:
        """One for each recipe, and then the copies."""
        strands: list[Strand] = [[] for _ in range(len(self.recipes) + 1)]
        offset = 0
        for segment in self.segments:
            strands[segment.recipe].append((offset, segment))
            offset += segment.size
        return strands


def size_of(strand: Strand) -> int:
    return sum(segment.size_in_strand for _, segment in strand)
