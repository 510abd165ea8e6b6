"""Reading sequences as people save, type and pass them."""

import gzip
import io
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.samples import dna, noise, prose, table

from kt_coder import OptionError
from kt_coder.analysis.symbols.reading import Reader
from kt_coder.analysis.symbols.recognition import typed_kind
from kt_coder.analysis.symbols.sequences import SymbolError
from kt_coder.analysis.symbols.summary import Summary

SEPARATORS = ["", " ", ",", ", ", ";", "\t", "\n", "\r\n", "\r", "\u00a0", "\u2028"]
BITS = [int(byte < 80) for byte in noise(400)]
STAGES = [("awake", "deep sleep", "léger")[byte % 3] for byte in noise(400, 1)]


def read(data, *options):
    return Reader.of(*options).read(data)


def labels_of(symbols):
    return [symbols.labels[place] for place in symbols.array()]


def lines(pattern, values=BITS, head=""):
    return head + "".join(pattern.format(value, index) for index, value in enumerate(values))


def npy(values):
    np.save(file := io.BytesIO(), values)
    return file.getvalue()


SAVED = {
    "one a line": lines("{}\n"),
    "quoted, with a header": lines('"{}"\r\n', head='\ufeff"spike"\r\n'),
    "title and gaps": lines("{}\n\n", head="Trial 4, left side\n\nspike\n"),
    "savetxt": lines("{:.18e}\n", head="# spikes\n"),
    "booleans": lines("{}\r\n", [str(bool(bit)).upper() for bit in BITS]),
    "empty columns": lines(";{};;\n", head=";spike;;\n"),
    "decimal commas beside an empty column": lines("{},0;\n"),
    "JSON": json.dumps(BITS),
    "indented JSON": json.dumps({"spikes": BITS}, indent=2),
    "NumPy": repr(np.array(BITS, np.int8)),
    "R": "".join(
        f"[{at + 1}] {' '.join(map(str, BITS[at : at + 20]))}\n" for at in range(0, 400, 20)
    ),
    "fenced": lines("{}\n", head="```csv\n") + "```\n",
    "wrapped": "\n".join(" ".join(map(str, BITS[at : at + 20])) for at in range(0, 400, 20)),
    "one a byte": bytes(BITS),
    ".npy": npy(np.array(BITS, bool)),
}


@pytest.mark.parametrize("kind", ["digits", "values"])
@pytest.mark.parametrize("form", SAVED)
def test_the_same_bits_however_they_are_saved(form, kind):
    content = SAVED[form] if isinstance(SAVED[form], bytes) else SAVED[form].encode()
    assert labels_of(read(content, kind)) == BITS
    assert typed_kind(content) in ("digits", "values") or form == "one a byte"


@given(st.lists(st.integers(0, 1)), st.sampled_from(SEPARATORS), st.sampled_from(["", "\ufeff"]))
def test_digits_read_the_same_however_they_are_typed(bits, separator, mark):
    text = mark + "".join(f"{bit}{separator}" for bit in bits)
    assert read(text.encode(), "digits") == read(text) == read(bits)
    assert labels_of(read(text)) == bits


def test_the_summary_says_what_was_read_and_skipped():
    assert str(Summary.of(read(SAVED["title and gaps"], "values"))) == (
        "Read 400 values, over an alphabet of 2 symbols: 0, 1. "
        "Skipped 2 lines of title or header: 'Trial 4, left side', spike."
    )


TABLES = {
    "commas": lines("{1},{0}\n", STAGES, "time,stage\n"),
    "semicolons and a title": lines("{1},5;{0}\n", STAGES, "Night 1;\n\ntime;stage\n"),
    "tabs and a total": lines("{1}\t{0}\r\n", STAGES, "time\t Stage \r\n") + "Total\t400\r\n",
    "pandas": pd.DataFrame({"stage": STAGES}).to_csv(),
    "R": lines('"{1}" "{0}"\n', STAGES, '"stage"\n'),
}


@pytest.mark.parametrize("form", TABLES)
def test_a_table_needs_a_column(form):
    for column in "stage", "2", 2:
        assert labels_of(read(TABLES[form].encode(), None, column)) == STAGES
    with pytest.raises(SymbolError, match=r"2 columns.*--column N or NAME.*--column all"):
        read(TABLES[form].encode(), "values")
    with pytest.raises(SymbolError, match="no column 'phase'; it has 2 columns"):
        read(TABLES[form].encode(), None, "phase")


def test_a_first_row_of_data_is_not_taken_for_a_header():
    assert labels_of(read(lines("{0},NA\n").replace("NA", "odd", 1), "values", 1)) == BITS
    assert labels_of(read(pd.Series(BITS).to_csv(), "values", 2)) == BITS
    with pytest.raises(SymbolError, match="line 1, column 1: NaN is not a number"):
        read(lines("{}\n", head="NaN\n"), "values")
    with pytest.raises(SymbolError, match="line 1, column 5"):
        read(lines("{:08b}\n", head="0110l101\n"), "digits")


ROLLS = [1 + byte % 6 for byte in noise(300)]


@pytest.mark.parametrize("values", [ROLLS, ROLLS[:60], list(map(float, BITS))], ids=len)
def test_the_0_above_a_series_with_no_name_is_a_header(values):
    content = pd.Series(values).to_csv(index=False).encode()
    found = read(content, typed_kind(content))
    assert labels_of(found) == values
    assert found.notes[0] == "Skipped a heading: 0." and "--column all" in found.notes[1]
    assert labels_of(read(content, "values", "all")) == [0, *values]


def test_the_numbers_above_columns_with_no_names_are_a_header():
    content = pd.DataFrame(np.reshape(ROLLS, (-1, 3))).to_csv(index=False)
    assert labels_of(read(content, "values", 2)) == ROLLS[1::3]


@pytest.mark.parametrize(
    "values, alphabet",
    [
        ([0, *ROLLS * 200, 0], None),
        ([0, *ROLLS], "0..6"),
        ([0, *ROLLS[:9]], None),
        ([7, *ROLLS], None),
        ([0] + [1] * 99, None),
        ([*range(300)], None),
    ],
    ids=["recurs late", "declared", "few", "not 0", "bits", "all differ"],
)
def test_a_first_number_that_may_well_be_data_is_kept(values, alphabet):
    assert labels_of(read(lines("{}\n", values), "values", None, alphabet)) == values


@pytest.mark.parametrize(
    "text",
    [
        lines("{1},{0},7,\n", head="t,a,b\n"),
        lines("{1},{0},7\n", head="t,a,b\n").replace(",7\n", ",7,a note\n", 1),
        lines("{1} {0} 7\n", head="# t a b\n"),
        lines("{0},{1}\n", head="# a,t\n"),
    ],
    ids=["trailing commas", "one longer row", "savetxt", "savetxt with commas"],
)
def test_a_name_picks_its_own_column(text):
    assert labels_of(read(text, None, "a")) == BITS


def test_a_header_above_labels():
    moves = [("turn left", "turn right", "go on")[byte % 3] for byte in noise(400)]
    for column in None, "move":
        assert labels_of(read(lines("{}\n", moves, "move\n"), "values", column)) == moves
    assert labels_of(read(pd.Series(STAGES).to_csv(index=False), "values")) == STAGES
    rare = read(lines("{}\n", [*STAGES, "coma", *STAGES], "stage\n"), "values")
    assert rare.count == 801 and "only once, and may be no data: coma" in rare.notes[-1]
    assert (
        labels_of(read(f"x <- c({json.dumps(STAGES, ensure_ascii=False)[1:-1]})", "values"))
        == STAGES
    )


@pytest.mark.parametrize("title", ["", "sequence\n"])
@pytest.mark.parametrize("width, gap", [(30, "\n"), (10, " "), (60, "\r\n")])
def test_wrapped_letters_look_typed(width, gap, title):
    bases = dna(6000).decode()
    text = title + gap.join(bases[at : at + width] for at in range(0, 6000, width))
    assert typed_kind(text.encode()) == "letters"
    assert "".join(labels_of(read(text, "letters"))) == bases


def test_empty_cells_are_counted():
    found = read("a,b\n1,x\n2,\n3,y\n4,x\n", "values", "b")
    assert (labels_of(found), found.notes[-1]) == (["x", "y", "x"], "Skipped 1 empty cell.")


@pytest.mark.parametrize(
    ("text", "kind", "message", "options", "count"),
    [
        (lines("{},0\n"), "digits", "--column N.*decimal commas", ("digits", 1), 400),
        (lines("{},0\n"), "values", "--column all", ("values", "all"), 800),
        (lines("{},0\n"), "letters", "--column all", ("letters", "all"), 1200),
        (lines("1{}\n"), "digits", "400 numbers.*--symbols values", ("values",), 400),
        (lines("1{}\n"), "digits", "--symbols letters", ("letters",), 800),
        (lines("1{}\n"), "digits", "digits with --column all", ("digits", "all"), 800),
        (lines("{},", "ACGT" * 9), "letters", "--symbols values", ("values",), 36),
        ("ACGT" * 90, "values", "--symbols letters", ("letters",), 360),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_that_could_be_two_things_names_an_option(text, kind, message, options, count):
    with pytest.raises(SymbolError, match=message):
        read(text.encode(), kind)
    assert read(text.encode(), *options).count == count


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_fasta(end):
    found = read(
        end.join([">one 1", ";a remark", "ACGT", "acgn", "", ">two", "TT", ""]).encode(), "letters"
    )
    assert "".join(labels_of(found)) == "ACGTACGNTT"
    assert "2 FASTA headers" in found.notes[0] and "Lower case" in found.notes[1]


LOCUS = 'LOCUS       X1     600 bp    DNA\nFEATURES\n     gene   1..9\n     /gene="x"\nORIGIN\n'


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "head, line, tail",
    [
        (">one 1\n", "{first:9} {blocks}\n", ""),
        (">one 1\n", "{blocks}   {last}\n", ""),
        ("", "{first:9} {blocks}\n", ""),
        ("ORIGIN\n", "{first:9} {blocks}\n", "//\n"),
        (LOCUS, "{first:9} {blocks}\n", "//\n"),
    ],
    ids=["FASTA", "FASTA, on the right", "bare", "from ORIGIN", "GenBank"],
)
def test_position_numbers_are_no_letters(head, line, tail, end):
    bases = dna(600).decode()
    blocks = [bases[at : at + 10].lower() for at in range(0, 600, 10)]
    body = "".join(
        line.format(first=10 * at + 1, last=10 * at + 60, blocks=" ".join(blocks[at : at + 6]))
        for at in range(0, 60, 6)
    )
    content = (head + body + tail).replace("\n", end).encode()
    assert typed_kind(content) == "letters"
    found = read(content, "letters")
    assert "".join(labels_of(found)) == bases and "10 position numbers" in found.notes[0]


def test_other_numbers_are_no_positions():
    assert "".join(labels_of(read(">states\n0110 2\n1 201\n", "letters"))) == "011021201"
    assert typed_kind(lines("{1} {0}\n", "ACGT" * 50).encode()) != "letters"
    assert read("1 In the beginning\n2 And the earth\n", "letters").labels[:2] == ("1", "2")
    with pytest.raises(SymbolError, match="no ORIGIN"):
        read(LOCUS.removesuffix("ORIGIN\n"), "letters")


def test_fastq():
    content = b"@r1\r\nACG\r\n+\r\n@II\r\n@r2\r\nTT\r\n+r2\r\nII"
    assert "".join(labels_of(read(content, "letters"))) == "ACGTT"


def test_fastq_among_blank_lines():
    content = b"\n@r1\nACG\n+\nIII\n\n@r2\nTT\n+\nII\n\n"
    assert typed_kind(content) == "letters"
    assert "".join(labels_of(read(content, "letters"))) == "ACGTT"


@pytest.mark.parametrize(
    "content, line",
    [
        (b"@r1\nACG\n+\nIII\n@r2\nTT\nAA\n+\nII\nII\n@r3\nC\n+\nI\n", 5),
        (b"@r1\nTT\nAA\n+\nII\nII\n", 1),
    ],
)
def test_no_fastq_read_is_dropped_in_silence(content, line):
    with pytest.raises(SymbolError, match=f"line {line}, column 1: this is no FASTQ read"):
        read(content, "letters")


@pytest.mark.parametrize("tail", [b"@r", b"@r2\nTT", b"@r2\nTT\n+"])
def test_a_cut_fastq_file_says_so(tail):
    found = read(b"@r1\nACG\n+\nIII\n" + tail, "letters")
    assert "".join(labels_of(found)) == "ACG" and "one more that was cut short" in found.notes[0]


@pytest.mark.parametrize("before", ["", "\n "])
def test_a_fasta_header_need_not_start_its_line(before):
    content = f">one\nACGT{before}>two 2\nTT\n".encode()
    assert typed_kind(content) == "letters"
    found = read(content, "letters")
    assert "".join(labels_of(found)) == "ACGTTT" and "2 FASTA headers" in found.notes[0]


def test_words_and_letters():
    text = "the cafe\u0301, the end;\nand the café\n"
    assert labels_of(read(text, "values")) == ["the", "café", "the", "end", "and", "the", "café"]
    assert "".join(labels_of(read(text))) == "thecafé,theend;andthecafé"
    assert labels_of(read(lines("{}\n", STAGES, "stage\n"), "values")) == STAGES
    assert labels_of(read(repr(STAGES), "values")) == STAGES
    assert read("0 00 01 1", "values").labels == ("0", "00", "01", "1")
    assert "look alike" in read("REM rem. REM", "values").notes[0]


def test_the_largest_alphabet():
    values = np.random.default_rng(0).permutation(1 << 16) - 7
    assert labels_of(read(lines("{}\n", values), "values")) == values.tolist()
    text = "".join(map(chr, range(0x20000, 0x20000 + 60_000)))[::-1]
    assert "".join(labels_of(read(text[-40_000:]))) == text[-40_000:]
    for data in np.arange(65_537), lines("{} ", range(65_537)):
        with pytest.raises(SymbolError, match="over 65,536 different"):
            read(data, "values")


@pytest.mark.parametrize(
    ("data", "options", "labels"),
    [
        (b"GA\nTA", (None, None, "TGCA"), tuple("TGCA")),
        (b"GA\nTA", ("letters", None, "T, G, C, A"), tuple("TGCA")),
        (b"2\n3.0\n", ("values", None, "1..6"), (1, 2, 3, 4, 5, 6)),
        (b"2,1,1,2,1,1,2,1", (None, None, "012"), (0, 1, 2)),
        (b"0\n1\n1\n0\n" * 3, (None, None, "0,1,2"), (0, 1, 2)),
        (b"low high", (None, None, "low,mid,high"), ("low", "mid", "high")),
        (b"\0\2\0", (None, None, "0..3"), (0, 1, 2, 3)),
        (b"GATA", ("bytes", None, "ACGT"), tuple(b"ACGT")),
        ([2, 0], (None, None, 5), (0, 1, 2, 3, 4)),
        ([2, 0], (None, None, "012"), (0, 1, 2)),
        (pd.Categorical(["b", "a"], ["c", "b", "a"]), (), ("c", "b", "a")),
        (pd.Series(["b", "a"], dtype="category"), (), ("a", "b")),
    ],
)
def test_a_declared_alphabet_keeps_its_order_and_its_unused_symbols(data, options, labels):
    found = read(data, *options)
    assert (found.labels, found.is_declared) == (labels, True)


@pytest.mark.parametrize("wrap", [list, tuple, np.array, pd.Series, pd.Categorical])
@pytest.mark.parametrize("values", [STAGES, [-5, 2**40, 7, -5], [0.5, 2.0], [True, False]])
def test_lists_arrays_and_columns(values, wrap):
    assert labels_of(read(wrap(values))) == values


@pytest.mark.parametrize("dtype", [bool, np.int8, np.uint8, np.int64, np.float32])
def test_equal_values_give_equal_symbols(dtype):
    strided = np.array([1, 0, 0, 0, 1, 0], dtype)[::2]
    assert read(strided) == read("101")
    assert read(strided, "bytes") == read(b"\1\0\1")


def test_a_column_of_an_array_file():
    assert labels_of(read(npy(np.arange(6).reshape(3, 2)), None, 2)) == [1, 3, 5]
    assert labels_of(read(npy(np.array([(1, 7), (2, 8)], "i4,i4")), None, "f1")) == [7, 8]


@pytest.mark.parametrize("data", [prose(9000), noise(9000), b"", b"0", b"%5d\n" % 7 * 3], ids=len)
def test_other_files_do_not_look_typed(data):
    assert typed_kind(data) is None


def test_long_files_are_judged_by_their_start():
    kinds = {"digits": json.dumps(BITS * 99), "letters": "ACGT" * 30_000, "table": table(99_000)}
    kinds["values"] = lines("{}\n", STAGES * 99)
    for kind, text in kinds.items():
        assert typed_kind(text if isinstance(text, bytes) else text.encode()) == kind


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (b"01\r\n0 2", ["digits"], "line 2, column 3: .* '2'"),
        (b"0\r1\r\rO", ["digits"], "line 4, column 1: .* 'O'"),
        (b"\xef\xbb\xbf0.5", ["digits"], r"line 1, column 2: .* '\.'"),
        ("0\uff11".encode(), ["digits"], r"column 2: .*U\+FF11"),
        ("01".encode("utf-16"), ["values"], "line 1, column 1: .*save the file as UTF-8"),
        (b"ACGN", [None, None, "ACGT"], "it holds N; the alphabet is A, C, G, T"),
        (b"[[0, 1], [1, 0]]", ["values"], "several lists"),
        (str(np.arange(9999)), ["values"], "cut short"),
        (npy(np.arange(99))[:-9], ["values"], "NumPy cannot read it"),
        (npy(np.array([None])), ["values"], "NumPy cannot read it"),
        (lines("{},x\n", head="a,b\n").replace("x", '"x', 1), [None, "a"], "line 1 .* stray quote"),
        (lines("{0},{1}\n", STAGES, "a,b\n"), ["letters", "a"], "--symbols values"),
        (gzip.compress(b">a\nACGT"), ["letters"], "gzip"),
        (npy(np.zeros((0, 0))), [None, 1], "no 1"),
        ("0110 1x10", [], "line 1, column 7"),
        ("1 2 10 3 12", [], "symbols='values' or symbols='letters'"),
        ([0, np.nan], [], "symbol 1 is nan"),
        (["a", None], [], "symbol 1 is None"),
        (pd.Series(["a", pd.NA], dtype="string"), [], "symbol 1 is <NA>"),
        (pd.Categorical(["a", None]), [], "symbol 1 is missing"),
        ([0, 2], ["bits"], "it holds 2"),
        ([[0, 1]], [], "shape"),
        (np.eye(2), [], "shape"),
        ("text", ["bytes"], "encode it"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_a_fault_is_named(data, options, message):
    with pytest.raises(SymbolError, match=message):
        read(data, *options)


@pytest.mark.parametrize(
    "options",
    [
        ["words"],
        ["bytes", 1],
        ["bytes", None, "0..256"],
        ["digits", None, "ab"],
        [None, None, "aba"],
    ],
)
def test_options_that_cannot_be_right(options):
    with pytest.raises(OptionError):
        read(b"", *options)


@given(st.text('01ab,;\t\n\r "[]#>', max_size=60), st.sampled_from([None, 1, 2, "a", "all"]))
def test_any_text_is_read_or_refused(text, column):
    typed_kind(text.encode())
    for kind in "digits", "letters", "values":
        try:
            assert read(text, kind, column).count <= len(text)
        except SymbolError as error:
            assert str(error)
