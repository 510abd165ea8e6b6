"""Expand `*` and `?` on Windows, whose shells leave that to programs."""

import os
import sys
lazy import glob


def arguments() -> list[str]:
    given = sys.argv[1:]
    return [name for word in given for name in expand(word)] if os.name == "nt" else given


def expand(word: str) -> list[str]:
    """Brackets are plain, as in other Windows programs. A name that exists is never expanded."""
    if not {"*", "?"} & set(word) or word.startswith("-") or os.path.lexists(word):
        return [word]
    names = sorted(glob.glob(word.replace("[", "[[]"), recursive=True))
    return [os.path.join(os.curdir, n) if n.startswith("-") else n for n in names] or [word]
