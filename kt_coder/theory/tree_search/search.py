"""Run the recursion by whichever way suits the sequence."""

from collections.abc import Callable

from kt_coder.native.memory import Buffer, zeros
from kt_coder.theory.tree_search.by_sorting import SortingSearch
from kt_coder.theory.tree_search.by_table import TableSearch
from kt_coder.theory.tree_search.recursion import SMALL_BYTES, Recursion

_MOST_CELLS = 1 << 25
_CELLS_PER_STEP = 10  # that a table can clear and add up, while sorting takes a symbol one level on


def search_trees(
    data: Buffer, length: int, alphabet: int, depth: int, pause: Callable[[], object] = lambda: None
) -> TableSearch | SortingSearch:
    """The results are in its `recursion`. `pause` may raise to stop the work."""
    depth *= alphabet > 1  # one symbol has only one tree
    recursion = Recursion(alphabet=alphabet, depth=depth, length=length, small=zeros(SMALL_BYTES))
    steps = (length - depth) * min(depth + 1, 4)
    has_table = alphabet ** (depth + 1) <= min(_MOST_CELLS, _CELLS_PER_STEP * steps)
    search = (TableSearch if has_table else SortingSearch).of(data, recursion)
    while not search.advance():
        pause()
    return search
