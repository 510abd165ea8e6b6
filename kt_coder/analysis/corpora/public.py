"""Public corpora, downloaded once into the user's cache.

Hashes are of the files, not of their zip, so any mirror that repacks them will do.
"""

import hashlib
import os
import tempfile
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import platformdirs

from kt_coder.analysis.corpora.hashes import SHA256
from kt_coder.errors import CorruptError, KTError, OptionError
from kt_coder.extras import require


class Corpus(NamedTuple):
    size: int  # of all its files, in bytes
    credit: str
    url: str


_CANTERBURY = "https://corpus.canterbury.ac.nz/resources"
CORPORA = {
    "calgary": Corpus(3_141_622, "Witten, Bell and Cleary, 1987", f"{_CANTERBURY}/calgary.zip"),
    "canterbury": Corpus(2_810_784, "Arnold and Bell, 1997", f"{_CANTERBURY}/cantrbry.zip"),
    "large": Corpus(11_159_482, "Arnold and Bell", f"{_CANTERBURY}/large.zip"),
    "artificial": Corpus(300_001, "Arnold and Bell", f"{_CANTERBURY}/artificl.zip"),
    "silesia": Corpus(
        112_007_453,
        "Sebastian Deorowicz; 9 files of 12",
        "https://sun.aei.polsl.pl/~sdeor/corpus/silesia.zip",
    ),
}


def corpus_folder(name: str) -> Path:
    if name not in CORPORA:
        raise OptionError(f"unknown corpus {name!r}; choose from {', '.join(CORPORA)}")
    try:
        root = os.environ.get("KT_CODER_CORPORA") or platformdirs.user_cache_dir("kt-coder-corpora")
    except RuntimeError:
        raise KTError("this user has no home folder for corpora; set KT_CODER_CORPORA") from None
    return Path(root, name)


def missing_files(name: str) -> list[str]:
    """The files of a corpus that are not in its folder, or have changed there."""
    folder = corpus_folder(name)
    return [
        file
        for file, digest in SHA256[name].items()
        if not (folder / file).is_file() or _sha256((folder / file).read_bytes()) != digest
    ]


def fetch(name: str, url: str | None = None) -> Path:
    """Make the corpus whole, from the zip at `url` or its official one, and return its folder."""
    folder = corpus_folder(name)
    if missing := missing_files(name):
        download = require("pooch", "corpus").HTTPDownloader(chunk_size=1 << 16)
        url = url or CORPORA[name].url
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            try:
                download(url, Path(scratch, "zip"), None)
            except OSError as error:
                raise KTError(f"cannot download {url}: {error}") from error
            try:
                with zipfile.ZipFile(Path(scratch, "zip")) as archive:
                    for file in missing:
                        Path(scratch, file).write_bytes(_member(archive, name, file))
                        Path(scratch, file).replace(folder / file)
            except (zipfile.BadZipFile, zlib.error, CorruptError) as error:
                raise CorruptError(f"{url}: {error}") from error
    return folder


def _member(archive: zipfile.ZipFile, name: str, file: str) -> bytes:
    for entry in archive.infolist():
        if PurePosixPath(entry.filename).name == file and entry.file_size <= CORPORA[name].size:
            content = archive.read(entry)
            if _sha256(content) == SHA256[name][file]:
                return content
    raise CorruptError(f"it holds no {file} with the known SHA-256")


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
