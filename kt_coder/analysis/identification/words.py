"""Machines in words."""

from fractions import Fraction

from kt_coder.models.stubborn.race import Chain, KTMachine, Machine, Periodic

_LISTED_PROBABILITIES = 4


def family(machine: Machine) -> str:
    """A short name that leaves out the probabilities."""
    if isinstance(machine, Periodic):
        return f"period {len(machine.pattern)}"
    if isinstance(machine, Chain):
        return f"order-{machine.order} chain" if machine.order else "coin"
    return f"order {machine.order}" + f", stride {machine.stride}" * (machine.stride > 1)


def describe(machine: Machine) -> str:
    if isinstance(machine, Periodic):
        period, flip = len(machine.pattern), Fraction(machine.flip)
        return f"the pattern {machine.pattern} (period {period}), with {flip} of its bits flipped"
    if isinstance(machine, Chain):
        return _describe_chain(machine)
    return _describe_bytes(machine)


def _describe_chain(chain: Chain) -> str:
    if chain.p_one == (0.5,):
        return "a fair coin"
    if chain.order == 0:
        return f"a coin with P(1) = {Fraction(chain.p_one[0])}"
    name = f"a Markov chain of order {chain.order}"
    if len(chain.p_one) > _LISTED_PROBABILITIES:
        return f"{name}, with P(1) in odd multiples of 1/{Fraction(chain.p_one[0]).denominator}"
    return f"{name}, with P(1) = {', '.join(str(Fraction(p)) for p in chain.p_one)}"


def _describe_bytes(machine: KTMachine) -> str:
    order, stride = machine
    if order == 0:
        source = "independent bytes"
    elif stride == 1:
        source = "bytes that depend on the " + (f"{order} before" if order > 1 else "one before")
    else:
        places = " and ".join(str(stride * back) for back in range(1, order + 1))
        source = f"bytes that depend on the one{'s' * (order > 1)} {places} places back"
    return f"{source} ({family(machine)})"
