"""The coder's loops for the models on one coin. They stand apart since files never need them."""

from kt_coder.coder.model_loop import Run, code_by_p_one, code_run
from kt_coder.models import kt, xie_barron
from kt_coder.native.kernel import inline, kernel
from kt_coder.native.memory import Struct, struct
from kt_coder.native.scalars import local_copy, write_back
from kt_coder.theory.shtarkov import Series, reweighted_kt

_nml_p_one = reweighted_kt.function


@struct
class Horizon(Struct):
    length: int
    ones: int
    zeros: int
    series: Series


@inline
def _predict_kt(counts: kt.Counts, run: Run) -> None:
    run.p_one = kt.p_one(counts)


@kernel
def code_kt(shared: kt.Counts, run: Run) -> None:
    counts = local_copy(shared)
    code_run(_predict_kt, code_by_p_one, kt.learn, run, counts)
    write_back(shared, counts)


@inline
def _predict_xie_barron(mixture: xie_barron.Mixture, run: Run) -> None:
    run.p_one = xie_barron.p_one(mixture)


@kernel
def code_xie_barron(mixture: xie_barron.Mixture, run: Run) -> None:
    code_run(_predict_xie_barron, code_by_p_one, xie_barron.learn, run, mixture)


@inline
def _predict_nml(horizon: Horizon, run: Run) -> None:
    run.p_one = _nml_p_one(horizon.length, horizon.ones, horizon.zeros, horizon.series)


@inline
def _learn_nml(horizon: Horizon, bit: int) -> None:
    horizon.ones += bit
    horizon.zeros += 1 - bit


@kernel
def code_nml(horizon: Horizon, run: Run) -> None:
    code_run(_predict_nml, code_by_p_one, _learn_nml, run, horizon)
