"""`kt_coder.identify`: choose how to read a sequence, and put every question to it."""

from dataclasses import replace
from typing import Any

from kt_coder.analysis.identification.evidence import compressed_bits, gather_codes
from kt_coder.analysis.identification.forms import form_of
from kt_coder.analysis.identification.racing import (
    Progress,
    Run,
    least_score_on_bits,
    part,
    run_stubborn,
)
from kt_coder.analysis.identification.result import Identification, NamedTree
from kt_coder.analysis.symbols.reading import Reader
from kt_coder.analysis.symbols.recognition import TABLE, hint, typed_kind
from kt_coder.analysis.symbols.sequences import SymbolError, Symbols
from kt_coder.analysis.symbols.summary import Summary
from kt_coder.models.base import BITS, BYTES
from kt_coder.models.stubborn.race import Periodic
from kt_coder.models.used_bytes import used_bits
from kt_coder.theory.context_trees import ProbableTree, checked_depth, probable_tree
from kt_coder.theory.windows import greatest_order

MAX_BYTES = 16 << 20  # keeps memory under 2 GB, at the default depth

_USUAL_DEPTH, _BINARY_DEPTH = 10, 20
_MOST_CONTEXTS = 1 << 24
_SYMBOLS_PER_DEPTH = 10  # so that few are only context
_RACE_SHARE = 0.8  # of the time


def identify(
    data: Any,
    symbols: str | None = None,
    *,
    column: int | str | None = None,
    alphabet: Any = None,
    depth: int | None = None,
    progress: Progress = lambda share: None,
) -> Identification:
    """Find the source that explains a sequence, or that none known here does.

    `data`, `symbols`, `column` and `alphabet` are as for `redundancy`. But with no options, bytes
    that look typed are read so, and any others both as bits and as bytes. `depth` is the greatest
    for a context tree.

    Only the first 2**24 symbols are examined: 2**27 of two kinds, or 2**22 of over 256 kinds. The
    result says if there were more.
    """
    reader = Reader.of(symbols, column, alphabet)
    depth = depth if depth is None else checked_depth(depth)
    if reader == Reader() and isinstance(data, bytes | bytearray | memoryview):
        whole, doubt = _recognised(reader.read(data))
        if whole.labels is None:
            return replace(_as_bits_or_bytes(whole, depth, progress), doubt=doubt)
    else:
        whole = reader.read(data)
    sequence = _examined(whole)
    run = run_stubborn(sequence, part(progress, _RACE_SHARE))
    result = _judged(whole, sequence, run, _tree_of(sequence, depth), compressed_bits(sequence))
    progress(1 - _RACE_SHARE)
    return result


def _recognised(plain: Symbols) -> tuple[Symbols, str | None]:
    """The file as typed; or else as it is, with any doubt that it was meant so."""
    kind = typed_kind(plain.data)
    if kind in (None, TABLE):
        return plain, hint(kind)
    try:
        typed = Reader(kind).read(plain.data)
    except SymbolError as error:
        return plain, f"It looks like typed {kind}, but cannot be read so ({error})"
    note = f"It looks like typed {kind}; --symbols bytes reads it as it is stored."
    return replace(typed, notes=(*typed.notes, note)), None


def _examined(whole: Symbols) -> Symbols:
    if whole.is_binary:
        return whole.first(8 * MAX_BYTES).numbered()
    return whole.first(MAX_BYTES // 4 if whole.alphabet > BYTES else MAX_BYTES).numbered()


def _as_bits_or_bytes(plain: Symbols, depth: int | None, progress: Progress) -> Identification:
    """Bits win by Stubborn's score, or by a tree that is shorter than all that bytes offer."""
    as_bytes = _examined(plain)
    byte_run = run_stubborn(as_bytes, part(progress, 0.6))
    byte_tree, mix_bits = _tree_of(as_bytes, depth), compressed_bits(as_bytes)
    naming_bits = used_bits(bytes(as_bytes.labels or ()))  # type: ignore[arg-type]
    to_beat = naming_bits + byte_run.certificate.best_phi_bits
    progress(0.1)

    plain_bits = replace(plain, kind="bits")
    as_bits = _examined(plain_bits)
    bit_tree = _tree_of(as_bits, depth)
    is_tree_best = bit_tree.code_bits < min(to_beat, naming_bits + byte_tree.code_bits, mix_bits)
    progress(0.1)
    if not is_tree_best and least_score_on_bits(as_bits) > to_beat:
        progress(0.2)
        return _judged(plain, as_bytes, byte_run, byte_tree, mix_bits)
    bit_run = run_stubborn(as_bits, part(progress, 0.2))
    if not isinstance(bit_run.hypothesis.machine, Periodic):  # whose bytes repeat, but are no rows
        bit_run = replace(bit_run, row_length=byte_run.row_length)
    return _judged(plain_bits, as_bits, bit_run, bit_tree, mix_bits)


def _tree_of(sequence: Symbols, depth: int | None) -> ProbableTree:
    alphabet, length = sequence.alphabet, sequence.count
    if depth is None:
        usual = _BINARY_DEPTH if alphabet == BITS else _USUAL_DEPTH
        most = greatest_order(alphabet, alphabet * _MOST_CONTEXTS)
        depth = min(usual, most, length // _SYMBOLS_PER_DEPTH)
    return probable_tree(sequence.data, length, alphabet, depth)


def _judged(
    whole: Symbols, sequence: Symbols, run: Run, tree: ProbableTree, mix_bits: float
) -> Identification:
    form, order = form_of(run.hypothesis, sequence), getattr(run.hypothesis.machine, "order", 0)
    score_bits = run.certificate.best_phi_bits
    codes, rhythm, pieces = gather_codes(sequence, order, score_bits, tree.code_bits, mix_bits)
    read = Summary.of(sequence)
    return Identification(
        **vars(run),
        unit="bits" if sequence.kind == "digits" else sequence.kind,
        complete=sequence.count == whole.count,
        read=read,
        tree=NamedTree(tree, read.labels),
        rhythm=rhythm,
        pieces=pieces,
        form=form,
        codes=codes,
    )
