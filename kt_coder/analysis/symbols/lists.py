"""A list as JSON, Python, NumPy or R prints it."""

import contextlib
import json
import re
from collections.abc import Iterable

from kt_coder.analysis.symbols.sequences import SymbolError

_ITEM = re.compile(r""""([^"]*)"|'([^']*)'|([^\s,;]+)""")
_R_INDEX = re.compile(r"^ *\[\d+\] ", re.MULTILINE)
_MOST_AROUND = 200  # characters, as in `x = array([...], dtype=int8)`


def listed_items(text: str) -> tuple[Iterable[str], str] | None:
    """The items and the text before them; None if it is no list."""
    if re.match(r"\s*\[1\] ", text) and not text.rstrip().endswith("]"):
        return _items(_R_INDEX.sub("", text)), ""
    if vector := re.fullmatch(r"(\s*(?:\w+ *(?:<-|=) *)?c)\((.*)\)\s*", text, re.DOTALL):
        return _items(vector[2]), vector[1].removesuffix("c")
    start, stop = text.find("[", 0, _MOST_AROUND), text.rfind("]", -_MOST_AROUND)
    if not 0 <= start < stop:
        return None
    before, inside, after = text[:start], text[start + 1 : stop], text[stop + 1 :]
    is_bare = not (before + after).strip()
    if not is_bare and (len(inside) < len(before + after) or "[" in inside):
        return None
    with contextlib.suppress(ValueError, RecursionError):
        document = f"[{inside.rstrip().removesuffix(',')}]"
        items = json.loads(document, parse_int=str, parse_float=str, parse_constant=str)
        if all(isinstance(item, str | bool | None) for item in items):
            return ("" if item is None else str(item).strip() for item in items), before
    if "[" in inside:
        raise SymbolError("it holds several lists; save one flat list, or a table")
    if "..." in inside:
        raise SymbolError("it holds a list that was cut short with '...'; save all of it")
    return _items(inside), before


def _items(text: str) -> Iterable[str]:
    return (match[match.lastindex or 0].strip() for match in _ITEM.finditer(text))
