"""`ktc redundancy -m package.module:Class`."""

import json
import pickle
from pathlib import Path

import pytest
from support.commands import fails, succeeds
from support.samples import prose

import kt_coder
from kt_coder.analysis.redundancy.named_model import NamedModel
from kt_coder.analysis.symbols.sequences import Symbols

MODELS = """\
import dataclasses, kt_coder, numpy as np

class Coin(kt_coder.Compiled):
    def __init__(self, prior):
        self.ones, self.seen = prior, 2 * prior
    def predict(self):
        return self.ones / self.seen
    def update(self, bit):
        self.ones += bit
        self.seen += 1

@dataclasses.dataclass(frozen=True)
class Estimator:
    prior: float = 0.5
    def start(self):
        return Coin(self.prior)
    def guarantee(self, data, count):
        return *kt_coder.models.KT().guarantee(data, count)[:2], "<b>mine"

class Ascii:
    def predict(self):
        return np.ones(128)
    def update(self, symbol):
        assert symbol != ord("!"), "too loud"
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONSAFEPATH", "1")  # as for the installed command
    Path("mine").mkdir()
    Path("mine/coins.py").write_text(MODELS)
    Path("text").write_bytes(prose(2000))


def test_a_class_in_the_current_folder_is_in_the_tables_and_plots():
    names = "-m", "mine.coins:Estimator", "-m", "kt"
    output = succeeds("ktc", "redundancy", "text", *names, "--verify", "--html=a", "--format=json")
    own, built_in = json.loads(output)["rows"]
    for field in "symbols", "log_loss_bits", "regret_bits", "model_reads", "verified":
        assert own[field] == pytest.approx(built_in[field])
    assert own["bound"] == "<b>mine, as the model's author states it"
    assert "mine.coins:Estimator" in (page := Path("a").read_text()) and "<b>mine" not in page


def test_options_reach_the_class_and_its_bound_can_break():
    Path("zeros").write_bytes(bytes(100))
    message = fails("ktc", "redundancy", "zeros", "-m", "mine.coins:Estimator:prior=1e9")
    assert "mine.coins:Estimator:prior=1e9 breaks its bound" in message


def test_its_jobs_pickle_and_follow_the_code(monkeypatch):
    monkeypatch.syspath_prepend(".")
    (job,) = NamedModel.of("mine.coins:Estimator").jobs(Symbols(prose(2000)), False, True, 1 << 30)
    found = pickle.loads(pickle.dumps(job.function))(*job.arguments, None)
    assert len(found.trace) > 100 and found.trace[-1] == (16_000, found.coded_bits)
    assert [point.length for point in found.growth[-3:]] == [500, 1000, 2000]


def test_a_fault_spoils_only_its_own_file():
    for name, content in ("loud", b"no!"), ("high", b"a\xff"), ("fine", b"yes"):
        Path(name).write_bytes(content)
    message = fails("ktc", "redundancy", "loud", "high", "fine", "-m", "mine.coins:Ascii")
    loud, high = message.splitlines()
    assert "loud: " in loud and "coins.py, line 24: AssertionError: too loud" in loud
    assert "high: " in high and "row 1: symbol 255 is outside the alphabet" in high


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("absent:Model", "No module named 'absent'"),
        ("mine.coins:Absent", "has no attribute 'Absent'"),
        ("mine/coins.py:Coin", "without .py"),
        ("mine.coins:Coin", "missing 1 required positional argument: 'prior'"),
        ("mine.coins:Coin:prior", "write each option as name=value"),
        ("mine.coins:Coin:prior=text", "coins.py, line 7: Coin.ones is a str"),
        ("broken:Model", "broken.py, line 1: SyntaxError"),
    ],
)
def test_a_name_that_gives_no_model(name, message):
    Path("broken.py").write_text("def (")
    assert message in fails("ktc", "redundancy", "text", "-m", name)


def test_compressing_never_imports_a_model():
    Path("loud.py").write_text("open('imported', 'w')")
    assert "only `ktc redundancy`" in fails("ktc", "compress", "text", "-m", "loud:Model")
    with pytest.raises(kt_coder.OptionError):
        kt_coder.compress(b"a", model="loud:Model")
    assert not Path("imported").exists()
