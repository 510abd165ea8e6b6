"""A survey's facts as records, tables and notes, so that every output says the same."""

from typing import Any, NamedTuple

from kt_coder.analysis.redundancy.baselines import ORDERS, PEERS
from kt_coder.analysis.redundancy.result import TOLERANCE_BITS, Measurement
from kt_coder.analysis.redundancy.survey import Report, Survey
from kt_coder.analysis.symbols.summary import counted

_MEASURED = [
    *("model", "symbols", "coded_bits", "log_loss_bits", "best_in_class_bits", "regret_bits"),
    *("bound_bits", "slack_bits", "bound", "within_bound", "blocks", "verified"),
]
_EXPLAINED = ["rival", "is_bound", "model_reads"]
FIELDS = [
    "file",
    *_MEASURED,
    "files",
    "unit",
    "length",
    *(f"order_{order}_{figure}_bits" for order in ORDERS for figure in ("entropy", "learning")),
    "entropy_blocks",
    *(f"{name}_bytes" for name in PEERS),
    "peer_blocks",
    *_EXPLAINED,
    "alphabet_size",
    "read",
]

BROKEN, FAILED = "BROKEN", "FAILED"
_VERDICTS = {True: "holds", False: BROKEN, None: "no bound"}
_ABSENT = "-"


class Table(NamedTuple):
    headings: list[str]
    rows: list[list[str]]


def records(report: Report) -> list[dict[str, Any]]:
    """One record of `FIELDS` for each model. Each repeats the file's baselines."""
    shared = [
        report.files,
        report.unit,
        report.length,
        *(figure for order in report.entropies for figure in order),
        report.entropy_blocks,
        *report.peer_bytes.values(),
        report.peer_blocks,
    ]
    read = [len(report.read.labels), str(report.read)] if report.read else [None, None]

    def record(found: Measurement) -> dict[str, Any]:
        measured, explained = (
            [getattr(found, n) for n in names] for names in (_MEASURED, _EXPLAINED)
        )
        return dict(zip(FIELDS, [report.file, *measured, *shared, *explained, *read], strict=True))

    return list(map(record, report.measurements))


def title(report: Report) -> str:
    name = f"Total of {counted(report.files, 'file')}" if report.file is None else report.file
    return f"{name}: {counted(report.length, report.unit)}"


def reading(report: Report) -> str | None:
    """What was read, and which models read something else."""
    if report.read is None:
        return None
    sentences = [str(report.read)]
    for reads in "bits", "bytes":
        names = [found.model for found in report.measurements if found.model_reads == reads]
        if names and reads != report.read.kind:
            what = f"its {reads}" if report.read.kind in ("bits", "bytes") else "it as bytes"
            sentences.append(f"{_and(names)} read{'s' * (len(names) == 1)} {what}.")
    return " ".join(sentences)


def tables(report: Report) -> list[Table]:
    """Sizes, bounds and entropies. Each fits 80 columns up to gigabytes of input."""
    unit = report.unit

    def rate(bits: float) -> str:
        return f"{bits / report.length:z.4f}" if report.length else _ABSENT

    sizes = Table(["model", "bytes", f"bits/{unit}", "coded bits", "log loss"], [])
    bounds = Table(["model", "rival's loss", "regret", "bound", "slack", "verdict"], [])
    for found in report.measurements:
        coded = found.coded_bits
        row = [f"{-(-coded // 8):,}", rate(coded), f"{coded:,}", bits_text(found.log_loss_bits)]
        decoded = [] if found.verified is None else ["yes" if found.verified else FAILED]
        sizes.rows.append([found.model, *row, *decoded])
        figures = found.best_in_class_bits, found.regret_bits, found.bound_bits, found.slack_bits
        bounds.rows.append([found.model, *map(bits_text, figures), _verdict(found)])
    if _was_verified(report):
        sizes.headings.append("decoded")
    for name, size in report.peer_bytes.items():
        row = [f"{name} -{PEERS[name].level}", f"{size:,}", rate(8 * size)]
        sizes.rows.append(row + [""] * (len(sizes.headings) - len(row)))
    entropies = Table(
        [f"bits/{unit}", *(f"order {order}" for order in ORDERS)],
        [
            ["entropy", *(rate(order.entropy_bits) for order in report.entropies)],
            ["learning", *(rate(order.learning_bits) for order in report.entropies)],
            ["both", *(rate(sum(order)) for order in report.entropies)],
        ],
    )
    return [sizes, bounds, entropies]


def block_note(report: Report, memlimit: int) -> str | None:
    """Says what was not measured as one sequence for each file."""
    counts = {found.model: found.blocks for found in report.measurements}
    counts |= {"the entropies": report.entropy_blocks, ", ".join(PEERS): report.peer_blocks}
    split = [f"{name} in {count} blocks" for name, count in counts.items() if count > report.files]
    if not split:
        return None
    return (
        f"Measured block by block, as files are coded or to stay within {memlimit >> 20:,} MiB "
        "(--memlimit): "
        f"{'; '.join(split)}. Each block starts afresh; sizes and bounds are summed."
    )


def legend(survey: Survey) -> dict[str, str]:
    """A line for each column."""
    unit = survey.total().unit
    lines = {
        "model": "what gave the coder its probabilities",
        "bytes": "the code in whole bytes; only gzip, bzip2, xz and zstd include a frame",
        f"bits/{unit}": f"bits for each {unit} of input",
        "coded bits": "what the arithmetic coder really wrote",
        "log loss": "the ideal length in bits: -log2 of the model's probability",
        "decoded": "whether decoding the code restored the input",
        "rival's loss": "the log loss of the model's rival, which is named below",
        "regret": "log loss, less the rival's",
        "bound": "the most regret that is proven possible on this input",
        "slack": "bound, less regret",
        "verdict": f"whether regret is within the bound, give or take {TOLERANCE_BITS:f} bits",
        "entropy": f"the best chain on the previous 0 to {ORDERS[-1]} {unit}s, in hindsight",
        "learning": "what KT estimators spend on top of that to learn the chain",
        "both": "their sum, a real code length; the least is the order to use, unless it is "
        "only about log2 of the alphabet's size, as on noise",
    }
    if not _was_verified(survey.reports[0]):
        del lines["decoded"]
    return lines


def bound_names(total: Report) -> dict[str, str]:
    bounded = (found for found in total.measurements if found.bound)
    return {found.model: f"against {found.rival}: {found.bound}" for found in bounded}


def faults(survey: Survey) -> list[str]:
    """Every broken bound and failed decoding, in words."""
    found_faults = []
    for report in survey.reports:
        for found in report.measurements:
            if found.within_bound is False:
                fault = "breaks its bound" if found.is_bound else "fails its consistency check"
                found_faults.append(f"{report.file}: {found.model} {fault}")
            if found.verified is False:
                found_faults.append(f"{report.file}: {found.model} does not decode to the input")
    return found_faults


def conclusion(survey: Survey) -> str:
    every = [found for report in survey.reports for found in report.measurements]
    bounds = [found.within_bound for found in every if found.is_bound]
    checks = [found.within_bound for found in every if found.is_bound is False]
    text = "No bound is proven for these models."
    if bounds:
        text = f"{counted(len(bounds), 'bound')} checked, {bounds.count(False) or 'none'} broken."
    if checks:
        failed = checks.count(False) or "none"
        text += f" Also {counted(len(checks), 'consistency check')}, {failed} failed."
    return text


def bits_text(bits: float | None) -> str:
    """As many decimals as matter at that size."""
    if bits is None:
        return _ABSENT
    return f"{bits:z,.{3 if abs(bits) < 100 else 1 if abs(bits) < 100_000 else 0}f}"


def _verdict(found: Measurement) -> str:
    is_consistent = found.within_bound and not found.is_bound
    return "consistent" if is_consistent else _VERDICTS[found.within_bound]


def _and(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _was_verified(report: Report) -> bool:
    return any(found.verified is not None for found in report.measurements)
