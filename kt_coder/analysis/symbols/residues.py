"""The sequences in FASTA and FASTQ files, without their names and qualities."""

import re

from kt_coder.analysis.symbols.sequences import Labels, SymbolError
from kt_coder.analysis.symbols.summary import counted
from kt_coder.analysis.symbols.text import place, sample_lines

# A comment starts its line. A header need not, since joined files may lack a last line end.
_FASTA_HEADER = re.compile(r"[>;](?<![^\r\n];)[^\r\n]*")
_RESIDUES = re.compile(r"[A-Za-z*.\-\s]*")
_FASTQ_START = re.compile(r"\s*@.*\n.*\n(?:[A-Za-z]+\r?\n)*\+.*\n")
_FASTQ_READ = re.compile(r"@.*\n(?P<read>.*)\n\+.*\n.*|(?P<cut>@.*+(\n.*+){0,2}+\s*\Z)|\S")


def is_fasta(text: str) -> bool:
    sample = "".join(sample_lines(text)).strip()
    is_headed = sample[:1] in (">", ";") and re.search(r"(^|[\r\n])>", sample)
    return bool(is_headed and _RESIDUES.fullmatch(_FASTA_HEADER.sub("", sample)))


def is_fastq(text: str) -> bool:
    return bool(_FASTQ_START.match(text))


def residues_in(text: str, declared: Labels) -> tuple[str, tuple[str, ...]] | None:
    """Joined, and with notes on what was changed; None if the text is neither format."""
    if is_fasta(text) or text[:1] == ">":
        residues, note = _from_fasta(text.lstrip())
    elif is_fastq(text):
        residues, note = _from_fastq(text)
    else:
        return None
    upper = residues.upper()  # lower case marks repeats in a genome, and is no other base
    if upper == residues or any(str(label).islower() for label in declared):
        return residues, (note,)
    return upper, (note, "Lower case was read as upper case.")


def _from_fasta(text: str) -> tuple[str, str]:
    records = sum(header[0][0] == ">" for header in _FASTA_HEADER.finditer(text))
    joined = ", and joined the records" * (records > 1)
    return _FASTA_HEADER.sub("", text), f"Skipped {counted(records, 'FASTA header')}{joined}."


def _from_fastq(text: str) -> tuple[str, str]:
    reads, cut = [], ""
    for found in _FASTQ_READ.finditer(text):
        if found["read"] is not None:
            reads.append(found["read"])
        elif found["cut"]:
            cut = " Skipped one more that was cut short."
        else:
            where = place(text, found.start())
            raise SymbolError(f"{where}: this is no FASTQ read of four lines; unwrap or remove it")
    joined = counted(len(reads), "FASTQ read")
    return "".join(reads), f"Joined {joined}, without their names and qualities.{cut}"
