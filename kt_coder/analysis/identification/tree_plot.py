"""A context tree, drawn from the root down."""

import statistics
from collections import defaultdict
from typing import Any

from kt_coder.analysis.figures import literal
from kt_coder.analysis.identification.conclusion import describe_tree
from kt_coder.analysis.identification.result import NamedTree
from kt_coder.theory.context_trees import Context

_MOST_LEAVES = 48
_LONGEST_LABEL = 8


def draw_tree(axes: Any, tree: NamedTree) -> None:
    visits = {leaf: sum(each.values()) for leaf, each in tree.found.leaves(_MOST_LEAVES).items()}
    leaves = list(visits)
    places: dict[Context, list[int]] = defaultdict(list)
    for place, leaf in enumerate(leaves):
        for depth in range(len(leaf) + 1):
            places[leaf[:depth]].append(place)
    across = {node: statistics.fmean(below) for node, below in places.items()}
    box = {"boxstyle": "round,pad=0.15", "linewidth": 0.5}
    for node, x in across.items():
        if node:
            axes.plot([across[node[:-1]], x], [len(node) - 1, len(node)], "grey", linewidth=0.8)
        label = literal(tree.name_of(node[-1:])[:_LONGEST_LABEL]) if node else "next"
        fill = box | {"facecolor": "#cfe3f5" if node in visits else "white"}
        axes.text(x, len(node), label, ha="center", va="center", size=7, bbox=fill)
    axes.set_xticks(
        range(len(leaves)), [f"{visits[leaf]:,}" for leaf in leaves], rotation=90, size=7
    )
    deepest = max(map(len, leaves))
    axes.set(
        xlim=(-1, len(leaves)),
        ylim=(deepest + 0.5, -0.5),
        yticks=range(0, deepest + 1, 1 + deepest // 16),
    )
    some = f", for the {len(leaves)} commonest" * (len(leaves) < tree.found.leaf_count)
    axes.set(xlabel=f"how often each leaf occurs{some}", ylabel="symbols back")
    axes.grid(False)
    axes.set_title(f"Most probable: {describe_tree(tree.found)}", loc="left")
