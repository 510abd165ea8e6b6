"""A survey's facts as records, tables and notes, so that every output says the same."""

from dataclasses import fields
from typing import Any, NamedTuple

from kt_coder.analysis.redundancy.baselines import ORDERS, PEERS
from kt_coder.analysis.redundancy.block_measurement import TOLERANCE_BITS, Measurement
from kt_coder.analysis.redundancy.survey import Report, Survey

_MEASURED = [field.name for field in fields(Measurement) if field.name != "trace"]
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
]

BROKEN, FAILED = "BROKEN", "FAILED"
_VERDICTS = {True: "holds", False: BROKEN, None: "no bound"}
_ABSENT = "-"


class Table(NamedTuple):
    headings: list[str]
    rows: list[list[str]]


def records(report: Report, unit: str) -> list[dict[str, Any]]:
    """One record of `FIELDS` for each model. Each repeats the file's baselines."""
    shared = [
        report.files,
        unit,
        report.length,
        *(figure for order in report.entropies for figure in order),
        report.entropy_blocks,
        *report.peer_bytes.values(),
        report.peer_blocks,
    ]
    rows = [[getattr(found, name) for name in _MEASURED] for found in report.measurements]
    return [dict(zip(FIELDS, [report.file, *row, *shared], strict=True)) for row in rows]


def title(report: Report, unit: str) -> str:
    name = f"Total of {_counted(report.files, 'file')}" if report.file is None else report.file
    return f"{name}: {_counted(report.length, unit)}"


def tables(report: Report, unit: str) -> list[Table]:
    """Sizes, bounds and entropies. Each fits 80 columns up to gigabytes of input."""

    def rate(bits: float) -> str:
        return f"{bits / report.length:z.4f}" if report.length else _ABSENT

    sizes = Table(["model", "bytes", f"bits/{unit}", "coded bits", "log loss"], [])
    bounds = Table(["model", "best in class", "regret", "bound", "slack", "verdict"], [])
    for found in report.measurements:
        coded = found.coded_bits
        row = [f"{-(-coded // 8):,}", rate(coded), f"{coded:,}", bits_text(found.log_loss_bits)]
        decoded = [] if found.verified is None else ["yes" if found.verified else FAILED]
        sizes.rows.append([found.model, *row, *decoded])
        figures = found.best_in_class_bits, found.regret_bits, found.bound_bits, found.slack_bits
        bounds.rows.append([found.model, *map(bits_text, figures), _VERDICTS[found.within_bound]])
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
    unit = survey.unit
    spread = "; one on bytes takes each digit as one of 256 values" * (unit == "digit")
    lines = {
        "model": f"what gave the coder its probabilities{spread}",
        "bytes": "the code in whole bytes; only gzip, bzip2, xz and zstd include a frame",
        f"bits/{unit}": f"bits for each {unit} of input",
        "coded bits": "what the arithmetic coder really wrote",
        "log loss": "the ideal length in bits: -log2 of the model's probability",
        "decoded": "whether decoding the code restored the input",
        "best in class": "the log loss of the model's best rival, chosen in hindsight",
        "regret": "log loss, less best in class",
        "bound": "the most regret that is proven possible on this input",
        "slack": "bound, less regret",
        "verdict": f"whether regret is within the bound, give or take {TOLERANCE_BITS:f} bits",
        "entropy": f"the best chain on the previous 0 to {ORDERS[-1]} {unit}s, in hindsight",
        "learning": "what KT estimators spend on top of that to learn the chain",
        "both": "their sum, a real code length; the least is the order to use",
    }
    if not _was_verified(survey.reports[0]):
        del lines["decoded"]
    return lines


def bound_names(total: Report) -> dict[str, str]:
    return {found.model: found.bound for found in total.measurements if found.bound}


def faults(survey: Survey) -> list[str]:
    """Every broken bound and failed decoding, in words."""
    found_faults = []
    for report in survey.reports:
        for found in report.measurements:
            if found.within_bound is False:
                found_faults.append(f"{report.file}: {found.model} breaks its bound")
            if found.verified is False:
                found_faults.append(f"{report.file}: {found.model} does not decode to the input")
    return found_faults


def conclusion(survey: Survey) -> str:
    verdicts = [found.within_bound for report in survey.reports for found in report.measurements]
    checked = len(verdicts) - verdicts.count(None)
    if not checked:
        return "No bound is proven for these models."
    return f"{_counted(checked, 'bound')} checked, {verdicts.count(False) or 'none'} broken."


def bits_text(bits: float | None) -> str:
    """As many decimals as matter at that size."""
    if bits is None:
        return _ABSENT
    return f"{bits:z,.{3 if abs(bits) < 100 else 1 if abs(bits) < 100_000 else 0}f}"


def _was_verified(report: Report) -> bool:
    return any(found.verified is not None for found in report.measurements)


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
