"""Typed files as text, and places in them."""

import re

from kt_coder.analysis.symbols.sequences import SymbolError

SAMPLE = 1 << 16  # characters, from which a file's layout is judged
NEARLY_ALL = 0.9  # of the rows or cells, for a rule to be the file's
WORD = re.compile(r'[^\s,;"]+')

_LINE_ENDS = "\n\r"
_RARE_LINE_ENDS = re.compile("[\v\f\x1c-\x1e\x85\u2028\u2029]")
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")


def as_text(content: bytes | str) -> str:
    if content[:3] in (b"\x1f\x8b\x08", b"PK\x03"):
        raise SymbolError("it is a gzip, zip or Office file; unpack it, or save it as CSV")
    text = content if isinstance(content, str) else content.decode(errors="surrogateescape")
    text = text.replace("\ufeff", "")  # joined files carry a UTF-8 mark each
    text = _RARE_LINE_ENDS.sub("\n", text)
    if stray := _NOT_TEXT.search(text):
        raise SymbolError(
            f"{place(text, stray.start())}: the byte 0x{ord(stray[0]) & 0xFF:02X} is not UTF-8 "
            "text; save the file as UTF-8, or read it with --symbols bytes"
        )
    return re.sub("(?m)^```.*", "", text) if text.startswith("```") else text  # pasted from a page


def sample_lines(text: str) -> list[str]:
    """With their ends. A line that the sample cuts is left out, unless it is the only one."""
    lines = text[:SAMPLE].splitlines(keepends=True)
    return (
        lines[:-1]
        if len(text) > SAMPLE and sum(not line.isspace() for line in lines) > 2
        else lines
    )


def place(text: str, index: int) -> str:
    """Counted without a list of lines, which could outgrow memory."""
    before = text[:index]
    line = 1 + sum(map(before.count, _LINE_ENDS)) - before.count("\r\n")
    return f"line {line}, column {index - max(map(before.rfind, _LINE_ENDS))}"


def index_of(cell: str, text: str, start: int) -> int:
    """Where a cell first stands by itself, from `start` on."""
    alone = re.compile(rf"(?<![^\s,;\"'\[]){re.escape(cell)}(?![^\s,;\"'\]])").search(text, start)
    return alone.start() if alone else start
