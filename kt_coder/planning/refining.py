"""At the high levels, try changes to a choice by really coding an excerpt with each."""

from kt_coder.models.mix.presets import Kind, preset
from kt_coder.planning.budget import LEAST_TRIAL, Budget
from kt_coder.planning.byte_codes import depths_for
from kt_coder.planning.choice import Choice
from kt_coder.planning.excerpts import Excerpt
from kt_coder.planning.parts import Part

_TRIALS = 5
_SHORT_TRIAL, _TRIAL_SHARE = 16384, 1 / 24
_MOST_TO_HURRY = 2 << 20  # in a longer part, fast learning that wins a trial loses over the whole
_LEAST_GAIN = 0.003
_MOST_LOSS = 0.005  # for a fitted byte code, which is up to twice as fast
_LEAST_TO_FIT = 1 << 20
_RIVALS = {
    Kind.TEXT: Kind.PROSE,
    Kind.PROSE: Kind.TEXT,
    Kind.BINARY: Kind.TEXT,
    Kind.NOISE: Kind.X86,
    Kind.X86: Kind.BINARY,
    Kind.X86_64: Kind.BINARY,
    Kind.RECORDS: Kind.BINARY,
}


def refined(usual: Choice, estimated: Choice, part: Part, budget: Budget) -> Choice:
    """`estimated` has the contexts that the estimate chose. It too must win its trial."""
    size = budget.take(LEAST_TRIAL, max(part.fresh * _TRIAL_SHARE, _SHORT_TRIAL), _TRIALS)
    if not size:
        return estimated
    excerpt = Excerpt(part, size, usual.description.grid)
    best, least = usual, excerpt.trial_bits(usual)
    changes = [lambda *_: estimated, _with_rival_contexts]
    if part.fresh <= _MOST_TO_HURRY:
        changes.append(_learning_faster)
    for change in changes:
        rival = change(best, budget.level)
        if rival != best and (bits := excerpt.trial_bits(rival)) < least * (1 - _LEAST_GAIN):
            best, least = rival, bits
    if best.kind is Kind.TEXT and part.size >= _LEAST_TO_FIT:
        quicker = best.but(depths=depths_for(excerpt.rewritten(best)))
        if excerpt.trial_bits(quicker) < least * (1 + _MOST_LOSS):
            return quicker
    return best


def _with_rival_contexts(choice: Choice, level: int) -> Choice:
    """In place of the last third of its own, the best of the kind that is most like it."""
    own = choice.description.contexts
    theirs = preset(_RIVALS.get(choice.kind, choice.kind), level).contexts
    ranked = dict.fromkeys((*own[: len(own) * 2 // 3], *theirs, *own))
    return choice.but(contexts=tuple(ranked)[: len(own)])


def _learning_faster(choice: Choice, level: int) -> Choice:
    rates = choice.description.rates
    return choice.but(
        rates=rates._replace(by_state=2 * rates.by_state, by_selector=2 * rates.by_selector)
    )
