"""The compiled races, against the rule in Python and against a search of every shape."""

import math
import random
from collections import Counter

import numpy as np
import pytest
from support.machines import ByteKT
from support.pages import TESTS
from support.reference import close_to, rows
from support.samples import noise, prose

from kt_coder import Decoder, compress, models, redundancy
from kt_coder.models.stubborn.binary_class import shapes
from kt_coder.models.stubborn.binary_machines import BinaryRace
from kt_coder.models.stubborn.kt_machines import KTRace, kt_class
from kt_coder.models.stubborn.race import KTMachine
from kt_coder.theory.machines import likeliest, loss_bits
from kt_coder.theory.rhythms import running_losses
from kt_coder.theory.stubborn import Stubborn
from kt_coder.theory.stubborn_bounds import Certificate
from kt_coder.theory.stubborn_rule import machine_size

CHANGING = prose(200) + b"abcabd" * 100 + b"".join(b"%cxy%c" % (i % 5, i % 3) for i in range(200))
KT_CLASS = kt_class(256, by_decisions=False)
each_class = pytest.mark.parametrize("machine_class", ["kt", "binary", "decisions"])


def new_model(machine_class):
    return models.Stubborn(machine_class, alphabet=256 if machine_class == "decisions" else None)


def phases(seed, length):
    """Bits from a coin, then a pattern, then a sticky chain."""
    rng, bits = random.Random(seed), []
    bits += [int(rng.random() < 0.15) for _ in range(length // 6)]
    bits += [int("00111"[t % 5]) ^ (rng.random() < 0.03) for t in range(length // 3)]
    while len(bits) < length:
        bits.append(bits[-2] ^ (rng.random() < 0.02))
    return bits


@pytest.mark.parametrize("given, named", [(None, "kt"), ("decisions", "decisions")])
def test_a_trained_model_is_reported_as_the_class_that_ran(given, named):
    reports = []
    for model in models.Stubborn(given), models.Stubborn(named):
        model.update(97)
        reports.append(redundancy(b"abc" * 99, model))
    assert reports[0] == reports[1] and reports[0].model == f"stubborn:class={named}"


def test_reference_trace():
    row = next(row for row in rows("identification_traces") if "KT" in row["name"])
    machines = [KTMachine(spec["order"], spec["stride"]) for spec in row["machines"]]
    data, expected = bytes(row["symbols"]), row["stubborn"]
    race = KTRace(len(data), {machine: machine_size(i) for i, machine in enumerate(machines)})
    for index, number in enumerate(expected["hypothesis"][1:]):
        race.follow(data, index, index + 1)
        assert race.held.machine == machines[number - 1]
    assert race.log_loss_bits == close_to(expected["log_loss_bits"])
    scores = {standing.machine: standing.phi_bits for standing in race.standings(data, len(data))}
    assert [scores[m] for m in machines] == list(map(close_to, expected["final_phi_bits"]))


def test_the_compiled_race_makes_the_choices_of_the_python_rule():
    race, rule = (
        KTRace(len(CHANGING), KT_CLASS),
        Stubborn([ByteKT(*machine[:2]) for machine in KT_CLASS]),
    )
    for index, byte in enumerate(CHANGING):
        race.follow(CHANGING, index, index + 1)
        rule.update(byte)
        assert race.held.machine == list(KT_CLASS)[rule.held]
    assert race.switches == len(rule.switches) > 1
    assert race.mistakes == rule.mistakes
    assert race.gaps_bits == pytest.approx(rule.certificate().gaps_bits)


class AfterOpening(ByteKT):
    """All bytes are equally likely until there is a whole context."""

    def __init__(self, order, stride):
        super().__init__(order, stride)
        self.left = order * stride

    def predict(self):
        return np.ones(256) if self.left > 0 else super().predict()

    def update(self, byte):
        super().update(byte)
        self.left -= 1
        if self.left >= 0:
            self.counts.clear()


def race_with_openings(data):
    machines = [KTMachine(0, 1, learns=False), *KT_CLASS]
    race = KTRace(len(data), {machine: machine_size(i) for i, machine in enumerate(machines)})
    race.skip_openings(len(data))
    return race


def test_openings_charged_at_once_give_the_choices_of_the_python_rule():
    uniform = AfterOpening(0, 1)
    uniform.left = math.inf
    rule = Stubborn([uniform, *(AfterOpening(*machine[:2]) for machine in KT_CLASS)])
    race = race_with_openings(CHANGING)
    for index, byte in enumerate(CHANGING):
        rule.update(byte)
        race.follow(CHANGING, index, index + 1)
        assert race.held.phi_bits == pytest.approx(rule.phi_bits)
    assert race.switches == len(rule.switches) > 1


@pytest.mark.parametrize("stretch", [1, 50])
def test_foretold_losses_change_no_choice(stretch):
    data = CHANGING * 9 + prose(5000)
    plain, told, finals = race_with_openings(data), race_with_openings(data), {}
    for stride in 1, 2, 3, 4:
        losses = running_losses(data, len(data), 256, False, stride, stretch=stretch)
        told.foretell(KTMachine(1, stride), losses, stretch)
        finals[KTMachine(1, stride)] = losses[-1]
    for race in (plain, told):
        race.learner().learn(data, 0, len(data))
    assert (told.log_loss_bits, told.switches) == (plain.log_loss_bits, plain.switches)
    standings = list(plain.standings(data, len(data)))
    assert list(told.standings(data, len(data))) == standings
    losses = {each.machine: each.log_loss_bits for each in standings}
    assert finals == pytest.approx({machine: losses[machine] for machine in finals})


def least_scores(bits, skips_openings):
    """The least score in the binary class after each bit, trying every value in every context."""
    best = np.arange(1.0, len(bits) + 1)
    padded = "0" * 8 + "".join(map(str, bits))
    for shape in shapes():
        if 4 * shape.size < best[-1]:
            costs = -np.log2([1 - np.array(shape.menu), shape.menu])
            losses, scores = np.zeros((shape.contexts, len(shape.menu))), []
            opening = shape.order * skips_openings
            for t, bit in enumerate(bits):
                context = t % shape.period if shape.period else int(padded[t : t + 8], 2)
                losses[context % shape.contexts] += costs[bit] * (t >= opening)
                scores.append(4 * shape.size + min(opening, t + 1) + losses.min(axis=1).sum())
            best = np.minimum(best, scores)
    return best


@pytest.mark.parametrize("skips_openings", [False, True])
@pytest.mark.parametrize("seed", range(2))
def test_binary_search_is_exact_at_every_step(seed, skips_openings):
    bits = phases(seed, 600)
    data, race = np.packbits(bits).tobytes(), BinaryRace(skips_openings=skips_openings)
    scores = least_scores(bits, skips_openings)
    for index, (bit, least) in enumerate(zip(bits, scores, strict=True)):
        before, p_one = race.held, race.learner().predict(data, index)
        kept_phi = before.phi_bits - math.log2(p_one if bit else 1 - p_one)
        race.follow(data, index, index + 1)
        switches = kept_phi >= least + 1
        assert (race.held.machine != before.machine) == switches
        assert race.held.phi_bits == pytest.approx(least if switches else kept_phi)
    assert race.switches > 5


def test_binary_sizes_leave_room_for_every_machine():
    machines = Counter()
    for shape in shapes()[1:]:
        machines[shape.size] += len(shape.menu) ** shape.contexts
    assert all(count <= 2 ** (size - 1) for size, count in machines.items())


@each_class
def test_steps_give_the_log_loss_of_the_coder(machine_class):
    model = new_model(machine_class)
    is_binary = model.alphabet == 2
    symbols = phases(0, 5003) if is_binary else CHANGING + prose(3500)
    losses = []
    for symbol in symbols:
        losses.append(loss_bits(model.predict(), symbol))
        model.update(symbol)
    data = np.packbits(symbols).tobytes() if is_binary else symbols
    coded, _ = new_model(machine_class).measure(data, len(symbols))
    assert coded.log_loss_bits == pytest.approx(math.fsum(losses), abs=1e-8)


def test_a_stream_that_release_1_stepped_out_still_decodes():
    stream = (TESTS / "golden/encoder-stepwise.bin").read_bytes()
    decoder = Decoder(stream)
    for model in models.Stubborn(), models.Markov(2):
        assert bytes(list(decoder.decode_with(model, len(CHANGING)))) == CHANGING


def test_decisions_learn_words_far_sooner_than_whole_bytes():
    data = prose(50_000)
    new, old = (len(compress(data, model=name)) for name in ("stubborn", "stubborn:class=kt"))
    assert new < 0.85 * old


def contrary(model, length):
    """Bits that the held machine expects least, in bursts; bytes that a rival expects most."""
    rng, rivals, symbols = random.Random(0), [models.Markov(1), models.Markov(0)], []
    for index in range(length):
        if model.alphabet == 2:
            symbol = int(index % 100 < 70) if index % 400 < 200 else 1 - likeliest(model.predict())
        else:
            surprise = sum(rival.predict() for rival in rivals) / model.predict()
            symbol = int(surprise[:6].argmax()) if index > 50 else rng.randrange(6)
            for rival in rivals:
                rival.update(symbol)
        model.update(symbol)
        symbols.append(symbol)
    return np.packbits(symbols).tobytes() if model.alphabet == 2 else bytes(symbols)


@each_class
@pytest.mark.parametrize("kind", ["noise", "changing", "contrary"])
def test_certificate(machine_class, kind):
    model = new_model(machine_class)
    data = {"noise": noise(50_000), "changing": CHANGING * 9}.get(kind) or contrary(model, 4000)
    count = model.symbols_in(len(data))
    race = BinaryRace() if model.alphabet == 2 else KTRace(count, kt_class(256, model.is_declared))
    race.learner().learn(data, 0, count)
    best = next(race.standings(data, count))
    certificate = Certificate.of(best.phi_bits, race.switches, race.gaps_bits)
    coded, guarantee = new_model(machine_class).measure(data, count)
    assert certificate.admits(coded.log_loss_bits)
    assert guarantee.best_in_class_bits + guarantee.bound_bits == pytest.approx(
        certificate.upper_bits, abs=1e-6
    )
    assert kind != "contrary" or race.switches > 20
