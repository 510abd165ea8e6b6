"""Files of format version 1 must decode for ever, on every CPU."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import golden_cases as golden
from support.faulty_cases import FAULTS
from support.samples import BLOCK_KINDS, every_model, noise

import kt_coder

CASES = golden.file_cases()


@pytest.mark.parametrize("name", CASES)
def test_files_decode(name):
    assert kt_coder.decompress((golden.FOLDER / f"{name}.ktc").read_bytes()) == CASES[name].data


@pytest.mark.parametrize("name", FAULTS)
def test_a_faulty_file_gets_its_own_error(name):
    with pytest.raises(kt_coder.KTError, match=FAULTS[name].message) as caught:
        kt_coder.decompress((golden.FOLDER / f"{name}.ktc").read_bytes())
    assert caught.type is FAULTS[name].error


@pytest.mark.parametrize("name", ["framed", "raw"])
def test_encoder_streams_decode(name):
    stream = (golden.FOLDER / f"encoder-{name}.bin").read_bytes()
    decoder = kt_coder.Decoder(stream, raw=name == "raw")
    assert list(decoder.decode_bits(golden.P_ONE, len(golden.BITS))) == golden.BITS
    assert list(decoder.decode(golden.TABLE, len(golden.SYMBOLS))) == golden.SYMBOLS
    assert list(decoder.decode(golden.ROWS)) == golden.SYMBOLS
    samples = decoder.decode_gaussian(golden.MEAN, golden.STD, len(golden.SAMPLES))
    assert list(samples) == golden.SAMPLES


def on_a_generic_cpu(*arguments, data=b""):
    environment = {**os.environ, "KT_CODER_CPU": "generic"}
    command = [sys.executable, *arguments]
    result = subprocess.run(command, input=data, capture_output=True, env=environment)
    assert result.returncode == 0, (result.stdout + result.stderr).decode(errors="replace")
    return result.stdout


@pytest.mark.parametrize("which", ["model-", "level-", "not model- and not level-"])
def test_a_generic_cpu_decodes_them_too(which):
    tests = [f"{Path(__file__)}::test_{name}_decode" for name in ("files", "encoder_streams")]
    on_a_generic_cpu("-m", "pytest", "-q", "-p", "no:cacheprovider", "-k", which, *tests)


def test_a_generic_cpu_decodes_those_of_format_2():
    tests = f"{Path(__file__).with_name('test_golden_2.py')}::test_files_decode"
    on_a_generic_cpu("-m", "pytest", "-q", "-p", "no:cacheprovider", tests)


COMPRESS = """
import sys, kt_coder
data = sys.stdin.buffer.read()
sys.stdout.buffer.write(kt_coder.compress(data, model=sys.argv[1], block_size=8192))
"""


@pytest.mark.parametrize("model", [m for m in every_model() if m[:3] != "mix" or m[-1] == "5"])
def test_a_generic_cpu_writes_the_same_bytes(model):
    data = CASES["level-5"].data
    expected = kt_coder.compress(data, model=model, block_size=8192)
    assert on_a_generic_cpu("-c", COMPRESS, model, data=data) == expected


def test_a_generic_cpu_makes_the_same_plan():
    keys = b"".join(noise(16, seed % 3001) for seed in range(0, 7 * 9000, 7))
    data = b"".join(kind.make(90_000) for kind in BLOCK_KINDS.values()) + keys
    plan = "from kt_coder.planning.planner import plan_block as p; import sys\n"
    plan += "r, s = p(sys.stdin.buffer.read(), 5); print(s, [(str(e), vars(e.model)) for e in r])"
    here = subprocess.run([sys.executable, "-c", plan], input=data, capture_output=True, check=True)
    assert on_a_generic_cpu("-c", plan, data=data) == here.stdout
