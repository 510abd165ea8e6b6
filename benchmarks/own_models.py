"""The guide's models beside the same models built in, and beside themselves in plain Python.

    python benchmarks/own_models.py TEXT_FILE

They take turns, and each ratio is the median of those turns' ratios of CPU time.
"""

import copy
import re
import statistics
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from timing import call_seconds

from kt_coder import Decoder, Encoder, redundancy
from kt_coder.models import KT, Markov, Markov256

GUIDE = Path(__file__).parents[1] / "docs" / "own-models.md"
TURNS = 9
PYTHON_SYMBOLS = 20_000


def guides_classes(base: str) -> dict[str, Any]:
    names: dict[str, Any] = {}
    classes = re.findall(r"^class (?:Coin|Counts)\(.*?\n(?=\S)", GUIDE.read_text(), re.M | re.S)
    source = "".join(classes).replace("kt_coder.Compiled", base)
    exec(f"import kt_coder, numpy as np\n{source}", names)
    return names


def encoded(symbols: Any, model: Any) -> bytes:
    encoder = Encoder()
    encoder.encode_with(symbols, copy.deepcopy(model))
    return encoder.finish()


def calls(symbols: Any, data: Any, model: Any) -> dict[str, Callable[[], object]]:
    blob = encoded(symbols, model)
    return {
        "encode_with": partial(encoded, symbols, model),
        "decode_with": lambda: Decoder(blob).decode_with(copy.deepcopy(model)),
        "redundancy": partial(redundancy, data, model),
    }


def compare(name: str, symbols: Any, data: Any, make: Callable[[Any], Any], built_in: Any) -> None:
    own, plain = (make(guides_classes(base)) for base in ("kt_coder.Compiled", "object"))
    assert abs(len(encoded(symbols, own)) - len(encoded(symbols, built_in))) <= 1
    ours, theirs = calls(symbols, data, own), calls(symbols, data, built_in)
    start = symbols[:PYTHON_SYMBOLS]
    python = calls(start, start, plain)
    for job in ours:
        turns = [[call_seconds(each[job], 1) for each in (ours, theirs)] for _ in range(TURNS)]
        times = [min(each) / len(symbols) for each in zip(*turns, strict=True)]
        times.insert(0, call_seconds(python[job], 2) / len(start))
        ratio = statistics.median(mine / other for mine, other in turns)
        cells = name, f"`{job}`", *(f"{1e9 * time:,.1f}" for time in times), f"{ratio:.2f}"
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    text = Path(sys.argv[1]).read_bytes()
    octets = np.frombuffer(text, np.uint8)
    compare("`Coin`, `kt`", np.unpackbits(octets), text, lambda m: m["Coin"](), KT())
    for order, alphabet in (4, 4), (1, 256):
        values = octets & alphabet - 1
        compare(
            f"`Counts`, `markov`: order {order} on {alphabet}",
            values,
            text if alphabet == 256 else values,
            lambda m, shape=(order, alphabet): m["Counts"](*shape),
            Markov256(order) if alphabet == 256 else Markov(order, alphabet=alphabet),
        )
