"""Measure many files with many models, beside the baselines, as independent jobs.

A file is read once, in parts of an eighth of the memory limit. Each pass over a part is one job,
or several where its tables would outgrow the limit. No figure depends on where jobs run.
"""

import math
import os
from collections import defaultdict, deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import IO, Any, NamedTuple

from kt_coder.analysis.redundancy.baselines import PEERS, Entropy, entropy_jobs, peer_job
from kt_coder.analysis.redundancy.block_measurement import model_jobs
from kt_coder.analysis.redundancy.result import Measurement
from kt_coder.analysis.symbols.reading import Reader
from kt_coder.analysis.symbols.recognition import hint, typed_kind
from kt_coder.analysis.symbols.sequences import SymbolError, Symbols
from kt_coder.analysis.symbols.summary import Summary
from kt_coder.container.header import MAX_BLOCK_SIZE
from kt_coder.container.whole_io import read_fully
from kt_coder.errors import LimitError, ModelError, OptionError
from kt_coder.jobs.job import Job, Progress
from kt_coder.jobs.limits import require_memory
from kt_coder.jobs.queue import run_in_order
from kt_coder.jobs.resources import Resources
from kt_coder.models.base import Model
lazy from kt_coder.analysis.redundancy.named_model import NamedModel

type File = str | os.PathLike[str] | IO[bytes]

_PARTS_IN_LIMIT = 8  # leaves room for a model's copies of one part, or for parsing its text
_ENTROPY = "entropy"
_READ_BITS = ("tree", "piecewise")  # under `bits`; the other models on bytes keep to those


@dataclass(frozen=True)
class Report:
    """All that was found about one file, or about several in total."""

    file: str | None  # None for a total
    files: int
    length: int  # in the symbols that the file was read as
    unit: str  # one of those, such as "byte"
    read: Summary | None  # None for a total
    measurements: list[Measurement]
    entropies: list[Entropy]  # by order
    entropy_blocks: int
    peer_bytes: dict[str, int]
    peer_blocks: int


class Survey(NamedTuple):
    memlimit: int
    reports: list[Report]
    failures: dict[str, Exception]  # the files that could not be read, or that a model failed on

    def total(self) -> Report:
        """For the models that measured every file."""
        reports, by_model = self.reports, defaultdict(list)
        for found in (each for report in reports for each in report.measurements):
            by_model[found.model].append(found)
        units = {report.unit for report in reports}
        return Report(
            None,
            len(reports),
            sum(report.length for report in reports),
            units.pop() if len(units) == 1 else "symbol",
            None,
            [Measurement.summed(each) for each in by_model.values() if len(each) == len(reports)],
            _summed_entropies([report.entropies for report in reports]),
            sum(report.entropy_blocks for report in reports),
            {name: sum(report.peer_bytes[name] for report in reports) for name in PEERS},
            sum(report.peer_blocks for report in reports),
        )


def survey(
    files: Mapping[str, File],
    models: Mapping[str, Model | NamedModel],
    reader: Reader,
    resources: Resources,
    *,
    optional: Collection[str] = (),
    verify: bool = False,
    trace: bool = False,
    progress: Progress | None = None,
) -> Survey:
    """Measure named paths or open files with named models. A bad file does not stop the rest.

    An `optional` model is left out, with a note, where it cannot take a file's alphabet.
    """
    memlimit = resources.memlimit
    hungriest = max(peer.memory for peer in PEERS.values())
    require_memory(hungriest * _PARTS_IN_LIMIT // (_PARTS_IN_LIMIT - 1), memlimit, "xz")
    results: dict[str, dict[str, list[Any]]] = {name: defaultdict(list) for name in files}
    summaries: dict[str, Summary] = {}
    failures: dict[str, Exception] = {}
    awaiting: deque[tuple[str, str]] = deque()  # for each job in flight, its file and its pass

    def passes(part: Symbols) -> Iterator[tuple[str, list[Job]]]:
        """The slow ones tend to come first, so that quick ones fill the gaps."""
        for name, model in reversed(list(models.items())):
            if not isinstance(model, Model):
                yield name, model.jobs(part, verify, trace, memlimit)
            elif not (name in optional and _objection(model, part)):
                as_bytes = part.kind == "bits" and model.name not in _READ_BITS
                coded = Symbols(part.data) if as_bytes else part
                yield name, model_jobs(name, model, coded, verify, trace, memlimit)
        yield _ENTROPY, entropy_jobs(part, memlimit)
        for name in reversed(PEERS):
            yield name, [peer_job(name, part)]

    def jobs() -> Iterator[Job]:
        for name, file in files.items():
            try:
                for part, size in _read_parts(file, reader, memlimit):
                    left_out = filter(None, (_objection(models[each], part) for each in optional))
                    read = Summary.of(replace(part, notes=(*part.notes, *left_out)))
                    summaries[name] = (
                        summaries[name].followed_by(read) if name in summaries else read
                    )
                    share = size // (len(models) + 1 + len(PEERS))
                    for key, blocks in list(passes(part)):
                        awaiting.extend([(name, key)] * len(blocks))
                        yield from (job._replace(size=share // len(blocks)) for job in blocks)
            except (OSError, SymbolError, LimitError, OptionError) as error:
                failures[name] = error.with_traceback(None)  # its frames hold the file's content

    for result in run_in_order(jobs(), resources, progress):
        name, key = awaiting.popleft()
        if isinstance(result, ModelError):
            failures.setdefault(name, result)
        else:
            results[name][key].append(result)
    reports = [
        Report(
            name,
            1,
            summaries[name].length,
            summaries[name].kind.removesuffix("s"),
            summaries[name],
            [Measurement.summed(found[model]) for model in models if model in found],
            _summed_entropies(found[_ENTROPY]),
            len(found[_ENTROPY]),
            {peer: sum(found[peer]) for peer in PEERS},
            len(found["xz"]),
        )
        for name, found in results.items()
        if name not in failures
    ]
    return Survey(memlimit, reports, failures)


def _objection(model: Model | NamedModel, part: Symbols) -> str | None:
    try:
        if isinstance(model, Model):
            part.model_for(model)
    except OptionError as error:
        return f"Left out: {error}."
    return None


def _read_parts(file: File, reader: Reader, memlimit: int) -> Iterator[tuple[Symbols, int]]:
    """Each part and its size in the file. An empty file is one empty part."""
    most = min(memlimit // _PARTS_IN_LIMIT, MAX_BLOCK_SIZE)
    with open(file, "rb") if isinstance(file, str | os.PathLike) else nullcontext(file) as stream:
        content = read_fully(stream, most)
        if not reader.is_plain and read_fully(stream, 1):
            raise LimitError(
                f"typed symbols are read whole, up to {most >> 20} MiB; that is an eighth of "
                "--memlimit"
            )
        first = reader.read(content)
        if reader.kind is None and reader.is_plain and (doubt := hint(typed_kind(content))):
            first = replace(first, notes=(f"{doubt}.",))
        yield first, len(content)
        while len(content) == most and (content := read_fully(stream, most)):
            yield reader.read(content), len(content)


def _summed_entropies(parts: Sequence[list[Entropy]]) -> list[Entropy]:
    by_order = zip(*parts, strict=True)
    return [Entropy(*map(math.fsum, zip(*order, strict=True))) for order in by_order]
