"""The sequences in FASTA, FASTQ and GenBank files, without names, qualities and positions."""

import re

from kt_coder.analysis.symbols.sequences import Labels, SymbolError
from kt_coder.analysis.symbols.summary import counted
from kt_coder.analysis.symbols.text import place, sample_lines

# A comment starts its line. A header need not, since joined files may lack a last line end.
_FASTA_HEADER = re.compile(r"[>;](?<![^\r\n];)[^\r\n]*")
_RESIDUES = re.compile(r"[A-Za-z*.\-\s]*")
_FASTQ_START = re.compile(r"\s*@.*\n.*\n(?:[A-Za-z]+\r?\n)*\+.*\n")
_FASTQ_READ = re.compile(r"@.*\n(?P<read>.*)\n\+.*\n.*|(?P<cut>@.*+(\n.*+){0,2}+\s*\Z)|\S")
_GENBANK_START = re.compile(r"\s*(LOCUS {2,}\S+ +\d+ (bp|aa)\b|ORIGIN *[\r\n]+ *1 )")
_GENBANK_SEQUENCE = re.compile(r"(?<![^\r\n]) *ORIGIN\b[^\r\n]*([^/]*)")
_NUMBERED_LINE = re.compile(r"\s*(\d{1,12})[ \t]+([A-Za-z][A-Za-z*.\- ]*)\d*\s*")
# At either end of a line of residues.
_POSITION = re.compile(
    r"(?<![^\r\n])[ \t]*+\d++(?=[ \t]+[A-Za-z*.\-])"
    r"|(?<=[A-Za-z*.\-])[ \t]++\d++(?=[ \t]*+(?![^\r\n]))"
)
_FEWEST_IN_LINE = 10  # with fewer letters, a numbered line is a row of a table


def holds_residues(text: str) -> bool:
    return _is_fasta(text) or bool(_FASTQ_START.match(text)) or _is_listing(text)


def _is_fasta(text: str) -> bool:
    sample = "".join(sample_lines(text)).strip()
    is_headed = sample[:1] in (">", ";") and re.search(r"(^|[\r\n])>", sample)
    return bool(is_headed and _RESIDUES.fullmatch(_POSITION.sub("", _FASTA_HEADER.sub("", sample))))


def _is_listing(text: str) -> bool:
    """GenBank's, or lines alone that each start with the position of their first letter."""
    if _GENBANK_START.match(text):
        return True
    lines = [line for line in sample_lines(text) if line.strip() not in ("", "//")]
    position = None
    for line in lines:
        if not (found := _NUMBERED_LINE.fullmatch(line)) or position not in (None, int(found[1])):
            return False
        letters = len(found[2].replace(" ", ""))
        if position is None and letters < _FEWEST_IN_LINE:
            return False
        position = int(found[1]) + letters
    return len(lines) > 1


def residues_in(text: str, declared: Labels) -> tuple[str, tuple[str, ...]] | None:
    """Joined, and with notes on what was changed; None if the text is no such format."""
    if _is_fasta(text) or text[:1] == ">":
        residues, note = _from_fasta(text.lstrip())
    elif _FASTQ_START.match(text):
        residues, note = _from_fastq(text)
    elif _is_listing(text):
        residues, note = _from_listing(text)
    else:
        return None
    if re.search("[0-9]", residues):
        residues, positions = _POSITION.subn("", residues)
        note += f" Skipped {counted(positions, 'position number')}." * (positions > 0)
    upper = residues.upper()  # lower case marks repeats in a genome, and is no other base
    if upper == residues or any(str(label).islower() for label in declared):
        return residues, (note,)
    return upper, (note, "Lower case was read as upper case.")


def _from_fasta(text: str) -> tuple[str, str]:
    records = sum(header[0][0] == ">" for header in _FASTA_HEADER.finditer(text))
    joined = ", and joined the records" * (records > 1)
    return _FASTA_HEADER.sub("", text), f"Skipped {counted(records, 'FASTA header')}{joined}."


def _from_listing(text: str) -> tuple[str, str]:
    if not _GENBANK_START.match(text):
        return text.replace("//", ""), "It is a numbered listing."
    if not (records := _GENBANK_SEQUENCE.findall(text)):
        raise SymbolError("it is a GenBank record with no ORIGIN line, and so no sequence")
    return "".join(records), f"Took only the sequence of {counted(len(records), 'GenBank record')}."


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
