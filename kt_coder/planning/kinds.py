"""What a part looks like, from its traits."""

from kt_coder.models.mix.presets import Kind
from kt_coder.planning import traits as t
from kt_coder.planning.parts import Part

_PROSE = 0.9  # the least share of letters and blanks
_NEARNESS = t.NEAR_1, t.NEAR_2, t.NEAR_3, t.NEAR_4, t.NEAR_8


def kind_of(part: Part) -> Kind:
    kind = kind_by_traits(part)
    is_binary = kind in (Kind.BINARY, Kind.X86, Kind.X86_64)
    return Kind.WIDE_TEXT if is_binary and _is_wide_text(part) else kind


def kind_by_traits(part: Part) -> Kind:
    """Bytes from 128 up are letters, in UTF-8 and in every legacy encoding built on ASCII."""
    binary, blanks = part.share(t.ZEROS, t.CONTROLS), part.share(t.SPACES, t.LINE_ENDS)
    if binary < 0.03:
        if part.share(t.BASES, t.LINE_ENDS) > 0.9:
            return Kind.DNA
        words = part.share(t.LETTERS, t.HIGH, t.SPACES, t.LINE_ENDS)
        return Kind.PROSE if words > _PROSE and 0.03 < blanks < 0.24 else Kind.TEXT
    if binary < 0.1 and blanks > 0.06 and part.share(t.LETTERS, t.DIGITS) > 0.5:
        return Kind.TEXT
    has_calls = part.traits[t.CALLS] * 1000 > part.active + 1000
    if has_calls and part.share(t.HIGH) > 0.12 and _nearness(part) < 0.3:
        return Kind.X86_64 if part.traits[t.RIP_LOADS] * 20 > part.traits[t.CALLS] else Kind.X86
    is_even = abs(part.share(t.HIGH) - 0.5) < 0.06 and part.share(t.ZEROS) < 0.02
    return Kind.NOISE if is_even and _nearness(part) < 0.055 else Kind.BINARY


def may_be_pixels(part: Part) -> bool:
    """A bright image has as few control bytes as text has."""
    if kind_by_traits(part) not in (Kind.TEXT, Kind.PROSE):
        return False
    is_spaced, is_ascii = part.share(t.SPACES, t.LINE_ENDS) > 0.03, part.share(t.HIGH) < 0.02
    return _nearness(part) > 0.3 * (1 + is_spaced + is_ascii)


def _nearness(part: Part) -> float:
    return max(map(part.share, _NEARNESS))


def _is_wide_text(part: Part) -> bool:
    """Whether it reads as UTF-16 or UTF-32 with spaces or line ends between its words."""
    if part.share(t.ZEROS) < 0.01 or part.share(t.SPACES, t.LINE_ENDS) < 0.004:
        return False
    excerpt = part.excerpt(2048, 256, 4)
    for encoding in ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"):
        space, line_end = " ".encode(encoding), "\n".encode(encoding)
        if 50 * len(space) * (excerpt.count(space) + excerpt.count(line_end)) < len(excerpt):
            continue  # spares decoding, which is slow where it fails
        text = excerpt.decode(encoding, errors="replace")
        blanks = text.count(" ") + text.count("\n")
        if 50 * blanks > len(text) > 100 * sum(map(_is_never_text, text)):
            return True
    return False


def _is_never_text(char: str) -> bool:
    """By code point, since `isprintable` changes with Python's version of Unicode."""
    return char < "\t" or "\x0e" <= char < " " or "\ue000" <= char <= "\uf8ff" or char == "\ufffd"
