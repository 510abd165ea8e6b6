"""`ktc corpus`. Downloads come only from a server that the test starts on loopback."""

import functools
import hashlib
import http.server
import json
import re
import threading
import zipfile
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from support.commands import fails
from support.pages import ROOT

from kt_coder import CorruptError, KTError, OptionError
from kt_coder.analysis.corpora import public as corpora
from kt_coder.analysis.corpora.hashes import SHA256
from kt_coder.analysis.corpora.sources import parse_source
from kt_coder.analysis.symbols.reading import Reader
from kt_coder_cli.ktc import ktc

FILES = {"first": b"one" * 100, "second.txt": b"two"}
SAMPLE = ROOT / "corpora"


def run(*arguments):
    return CliRunner().invoke(ktc, [*map(str, arguments)], catch_exceptions=False)


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Registers the corpus "tiny", and gives a function that puts a zip at its address."""
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        url = f"http://127.0.0.1:{server.server_port}/tiny.zip"
        hashes = {name: hashlib.sha256(data).hexdigest() for name, data in FILES.items()}
        monkeypatch.setenv("KT_CODER_CORPORA", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setitem(corpora.CORPORA, "tiny", corpora.Corpus(303, "a test", url))
        monkeypatch.setitem(SHA256, "tiny", hashes)

        def publish(members, name="tiny.zip"):
            with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
                for member, data in members.items():
                    archive.writestr(member, data)
            return url.replace("tiny.zip", name)

        yield publish
        server.shutdown()


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def is_listed_as_fetched():
    listed = json.loads(run("corpus", "list", "--format", "json").stdout)
    return next(entry["fetched"] for entry in listed if entry["name"] == "tiny")


def test_members_are_found_by_base_name_and_hash(publish):
    members = {"old/first": b"other", "README": b"", **{f"a/b/{n}": d for n, d in FILES.items()}}
    mirror = publish(members, "mirror.zip")
    assert not is_listed_as_fetched()
    assert contents(run("corpus", "fetch", "tiny", "--url", mirror).stdout.strip()) == FILES
    assert is_listed_as_fetched()


def test_a_corpus_is_fetched_again_only_when_it_has_changed(publish, tmp_path):
    publish(FILES)
    (corpora.fetch("tiny") / "first").write_bytes(b"edited")
    assert contents(corpora.fetch("tiny")) == FILES
    (tmp_path / "tiny.zip").unlink()
    assert contents(corpora.fetch("tiny")) == FILES


def test_bad_downloads_are_named_and_not_kept(publish, tmp_path):
    with pytest.raises(KTError, match=r"cannot download .*404"):
        corpora.fetch("tiny")
    (tmp_path / "tiny.zip").write_text("<html>moved</html>")
    with pytest.raises(CorruptError, match="not a zip"):
        corpora.fetch("tiny")
    publish({**FILES, "first": b"changed"})
    with pytest.raises(CorruptError, match="no first with the known SHA-256"):
        corpora.fetch("tiny")
    assert [path.name for path in (tmp_path / "cache").rglob("*")] == ["tiny"]
    with pytest.raises(OptionError, match="choose from calgary"):
        corpora.fetch("calgari")


def test_the_sample_corpus_is_what_its_readme_says():
    rows = re.findall(r"\| `(sample/.*?)` \| `(.*?)` \| (\S+)", (SAMPLE / "README.md").read_text())
    assert {SAMPLE / file for file, _, _ in rows} == set((SAMPLE / "sample").iterdir())
    for file, arguments, entropy in rows:
        result = run("corpus", "generate", *arguments.split())
        assert result.stdout_bytes == (SAMPLE / file).read_bytes()
        assert f"entropy: {entropy} " in result.stderr


@pytest.mark.parametrize(
    ("text", "state"),
    [
        ("coin:p=0.2", lambda x: np.zeros_like(x)),
        ("die:p=0.1/0.2/0.3", lambda x: np.zeros_like(x)),
        ("chain:p=0.1/0.7/0.95/0.4", lambda x: np.roll(x, 1) + 2 * np.roll(x, 2)),
        ("pattern:bits=011,noise=0.1", lambda x: np.arange(len(x)) % 3),
    ],
)
def test_samples_have_the_stated_entropy(text, state):
    source = parse_source(text)
    sample = np.concatenate(list(source.generate(2_000_000, seed=1))).astype(int)

    def entropy(values):
        shares = np.unique_counts(values).counts / len(values)
        return -shares @ np.log2(shares)

    observed = entropy(256 * state(sample) + sample) - entropy(state(sample))
    assert observed == pytest.approx(source.entropy, abs=0.003)


def test_digits_and_packed_bits_are_the_same_sequence():
    packed = run("corpus", "generate", "chain", "-n", 200).stdout_bytes
    typed = run("corpus", "generate", "chain", "-n", 200, "--digits").stdout
    assert Reader().read(typed).packed() == packed
    assert run("corpus", "generate", "chain", "-n", 200, "--seed", 1).stdout_bytes != packed


@pytest.mark.parametrize(
    "text", ["dice", "coin:q=1", "coin:p=1", "coin:p=nan", "chain:p=.1/.2/.3", "pattern:bits=012"]
)
def test_a_wrong_source_is_refused(text):
    with pytest.raises(OptionError):
        parse_source(text)


def test_generating_keeps_an_existing_file(tmp_path):
    (tmp_path / "f").write_text("mine")
    assert "already exists" in fails("ktc", "corpus", "generate", "coin", "-o", tmp_path / "f")
    assert (tmp_path / "f").read_text() == "mine"


def test_redundancy_takes_a_corpus_by_name(publish):
    publish(FILES)
    rows = json.loads(run("redundancy", "tiny", "-m", "kt", "--format", "json").stdout)["rows"]
    assert {row["file"]: row["length"] for row in rows} == {"tiny/first": 300, "tiny/second.txt": 3}
