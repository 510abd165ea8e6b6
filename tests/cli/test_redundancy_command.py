"""`ktc redundancy`: its inputs, outputs and exit status."""

import csv
import html
import io
import json
import os
import re

import pytest
from click.testing import CliRunner
from support.samples import noise, prose

import kt_coder
from kt_coder.analysis.redundancy import survey
from kt_coder.models.base import Guarantee
from kt_coder_cli.ktc import ktc

TWO_MODELS = ("-m", "kt", "-m", "markov")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    (tmp_path / "data/deeper").mkdir(parents=True)
    (tmp_path / "data/prose").write_bytes(prose(20_000))
    (tmp_path / "data/deeper/noise").write_bytes(noise(3000))
    (tmp_path / "data/empty").touch()
    return tmp_path


def run(*arguments, status=0, **options):
    result = CliRunner().invoke(ktc, ["redundancy", *arguments], catch_exceptions=False, **options)
    assert result.exit_code == status, result.output
    return result


def document(*arguments, **options):
    text = run(*arguments, "--format", "json", **options).stdout
    return json.loads(text, parse_constant=pytest.fail)


def test_a_folder_with_the_default_models():
    found = document("data", "--verify")
    models = ["kt", "nml", "markov:order=1", "stubborn", "tree", "mix"]
    files = [os.path.join("data", *parts) for parts in (["deeper", "noise"], ["empty"], ["prose"])]
    assert [(row["file"], row["model"]) for row in found["rows"]] == [
        (file, model) for file in files for model in models
    ]
    assert all(row["verified"] and row["within_bound"] is not False for row in found["rows"])
    for total in found["totals"]:
        rows = [row for row in found["rows"] if row["model"] == total["model"]]
        for field in "coded_bits", "log_loss_bits", "xz_bytes", "order_2_learning_bits", "length":
            assert total[field] == pytest.approx(sum(row[field] for row in rows))
        in_library = kt_coder.redundancy(prose(20_000), total["model"])
        assert rows[-1]["coded_bits"] == in_library.coded_bits


def test_table_json_and_csv_give_the_same_facts():
    found = document("data", *TWO_MODELS)
    records = found["rows"] + found["totals"]
    lines = list(csv.DictReader(io.StringIO(run("data", *TWO_MODELS, "--format", "csv").stdout)))
    spelling = {None: "", True: "true"}
    assert lines == [
        {key: spelling[v] if v is None or v is True else str(v) for key, v in record.items()}
        for record in records
    ]
    table = run("data", *TWO_MODELS).stdout
    for record in records:
        assert re.search(rf"^{record['model']} .* {record['coded_bits']:,} ", table, re.MULTILINE)
    assert max(map(len, table.splitlines())) <= 80
    assert "6 bounds checked, none broken." in table
    assert not re.search(r"\b(nan|inf)\b", table)


def test_the_report_says_what_each_model_read_and_what_is_no_bound(folder):
    (folder / "tosses").write_text("0\n1\n1\n" * 99)
    words = " ".join(run("tosses").stdout.split())
    assert "which --symbols digits reads" in words and "kt and nml read its bits." in words
    assert words.endswith("5 bounds checked, none broken. Also 1 consistency check, none failed.")
    assert "no bound " not in words and "best in class" not in words


def test_a_column_on_a_declared_alphabet(folder):
    (folder / "t.csv").write_text("n;roll\n" + "".join(f"{n};{n % 5 + 1}\n" for n in range(99)))
    rows = document("t.csv", "--column", "roll", "--alphabet", "1..6", "--verify")["rows"]
    assert {(row["length"], row["alphabet_size"], row["verified"]) for row in rows} == {
        (99, 6, True)
    }
    assert len(rows) == 6 and "Skipped a heading" in rows[0]["read"]


def test_nml_is_left_out_of_the_default_on_many_symbols_and_refused_by_name(folder):
    (folder / "few").write_text("abc" * 9)
    arguments = ["few", "data/prose", "--symbols", "letters"]
    found = document(*arguments, "--plot", "p.png", "--html", "r.html")
    assert [row["file"] for row in found["rows"] + found["totals"] if row["model"] == "nml"] == [
        "few"
    ]
    assert "Left out: nml takes at most 16" in found["rows"][-1]["read"]
    assert "data/prose: nml takes at most 16" in run(*arguments, "-m", "nml", status=1).stderr


def test_a_tree_reads_bits_when_asked(folder):
    [row] = document("data/prose", "--symbols", "bits", "-m", "tree:depth=24")["rows"]
    assert (row["symbols"], row["model_reads"], row["within_bound"]) == (160_000, "bits", True)


def test_a_broken_bound_is_named_and_exits_1(monkeypatch):
    monkeypatch.setattr(kt_coder.models.KT, "guarantee", lambda *_: Guarantee(0.0, 1.0, "a boast"))
    result = run("data/prose", *TWO_MODELS, status=1)
    assert "BROKEN" in result.stdout
    assert result.stderr == "ktc: data/prose: kt breaks its bound\n"


def test_a_code_that_does_not_decode_exits_1(monkeypatch):
    monkeypatch.setattr(kt_coder.models.KT, "decode", lambda *_, watch: bytearray(20_000))
    run("data/prose", "-m", "kt")
    assert "does not decode" in run("data/prose", "-m", "kt", "--verify", status=1).stderr


def test_bad_files_do_not_stop_the_others(folder):
    (folder / "good").write_bytes(b"\xef\xbb\xbf0, 1;1\r\n0")
    (folder / "typo").write_text("01\n0l")
    arguments = ["absent", "typo", "good", "--symbols", "digits", *TWO_MODELS]
    result = run(*arguments, "--format", "json", status=1)
    assert [row["symbols"] for row in json.loads(result.stdout)["rows"]] == [4, 4]
    assert result.stderr.splitlines() == [
        "ktc: absent: No such file or directory",
        "ktc: typo: line 2, column 2: expected 0 or 1, found 'l'",
    ]
    assert document("absent", "-m", "kt", status=1) == {"rows": [], "totals": []}


@pytest.mark.skipif(os.name != "posix", reason="needs pipes and names that Windows refuses")
def test_odd_names_stay_text(folder):
    names = ["=1+1", "<script>alert(1)<x>", "$\\bad{$", 'a,"b"', "\x1b[2J\n", "名前"]
    for name in names:
        (folder / name).write_bytes(b"abc")
    os.mkfifo(folder / "data/pipe")
    arguments = [*names, "data", "-m", "kt"]
    assert [row["file"] for row in document(*arguments)["rows"]][: len(names)] == names
    lines = list(csv.reader(io.StringIO(run(*arguments, "--format", "csv").stdout)))
    assert (lines[1][0], lines[4][0]) == ("'=1+1", names[3])
    table = run(*arguments, "--html", "r.html", "--plot", "r.svg", color=True).stdout
    assert "\x1b[2J" not in table
    page = (folder / "r.html").read_text(encoding="utf-8")
    assert "<script" not in page
    assert html.escape(names[1]) in page
    assert set(re.findall(r'(?:src|href)="(.{5})', page)) == {"data:"}


@pytest.mark.parametrize("path", ["data/prose", "data/empty"])
def test_plots(folder, path):
    run(path, *TWO_MODELS, "-m", "stored", "--plot", "p.png")
    assert (folder / "p.png").read_bytes().startswith(b"\x89PNG")


def test_an_output_that_cannot_be_right_is_refused_before_the_work(folder):
    assert ".png, .svg or .pdf" in run("data", "--plot", "p.txt", status=2).stderr
    assert "no folder" in run("data", "--html", "nowhere/r.html", status=2).stderr
    with pytest.raises(kt_coder.KTError, match="is the input"):
        run("data/prose", "--html", "data/prose")
    assert (folder / "data/prose").read_bytes() == prose(20_000)


def test_standard_input_and_threads_change_nothing():
    [piped] = document("-", "-m", "kt", "-T", "1", input=prose(20_000))["rows"]
    [read] = document("data/prose", "-m", "kt", "-T", "3")["rows"]
    assert piped == read | {"file": "stdin"}


def test_bits_change_the_entropies_and_not_the_codes():
    as_bytes, as_bits = (
        document("data/prose", *TWO_MODELS, "--symbols", kind)["rows"] for kind in ("bytes", "bits")
    )
    assert [row["coded_bits"] for row in as_bits] == [row["coded_bits"] for row in as_bytes]
    assert as_bits[0]["order_0_entropy_bits"] == pytest.approx(as_bits[0]["best_in_class_bits"])
    assert as_bytes[1]["order_1_entropy_bits"] == pytest.approx(as_bytes[1]["best_in_class_bits"])


def test_a_file_past_the_memory_limit_is_measured_in_blocks_and_says_so(monkeypatch):
    monkeypatch.setattr(survey, "MAX_BLOCK_SIZE", 5000)
    [row] = document("data/prose", "-m", "kt")["rows"]
    assert (row["blocks"], row["symbols"], row["within_bound"]) == (4, 160_000, True)
    assert "kt in 4 blocks" in " ".join(run("data/prose", "-m", "kt").stdout.split())
    assert "read whole" in run("data/prose", "--symbols", "digits", "-m", "kt", status=1).stderr


def test_a_dask_cluster_gives_the_same_figures():
    from distributed import LocalCluster

    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=2, **loopback) as cluster:
        remote = document("data", *TWO_MODELS, "--scheduler", cluster.scheduler_address)
    assert remote == document("data", *TWO_MODELS)
