"""One figure: what was held when, what that cost, the runners-up, and the most probable tree."""

import textwrap
from typing import Any

import numpy as np

from kt_coder.analysis.figures import literal, new_figure
from kt_coder.analysis.identification.result import Identification
from kt_coder.analysis.identification.tree_plot import draw_tree
from kt_coder.analysis.identification.words import family

_MAX_FAMILIES = 12


def identification_figure(result: Identification, name: str) -> Any:
    figure, (held, cost, behind, tree) = new_figure(4, size=(9, 13), height_ratios=[3, 2, 2.5, 4])
    figure.suptitle(textwrap.fill(literal(f"{name}: {result.conclusion}"), 85), fontweight="bold")
    _draw_switches(held, result)
    _draw_cost(cost, result)
    _draw_runners_up(behind, result)
    draw_tree(tree, result.tree)
    return figure


def _draw_switches(axes: Any, result: Identification) -> None:
    steps = [(switch.position, family(switch.machine)) for switch in result.switches]
    listed = len(steps)
    if listed == result.switch_count:
        steps.insert(0, (1, family(result.first_machine)))
    steps.append((max(result.symbols, 2), family(result.hypothesis.machine)))
    positions, names = zip(*steps, strict=True)
    latest = list(dict.fromkeys(reversed(names)))[:_MAX_FAMILIES]
    labels = [name if name in latest else "others" for name in names]
    axes.step(positions, labels, where="post")
    marked = slice(-listed - 1, -1)
    axes.plot(positions[marked], labels[marked], "o", markersize=4, color="C1")
    shown = f", the last {listed:,} shown" * (listed < result.switch_count)
    title = f"The machine held, with a dot at each switch ({result.switch_count:,}{shown})"
    axes.set(xscale="log", xlabel=f"{result.unit} seen")
    axes.set_title(title, loc="left")


def _draw_cost(axes: Any, result: Identification) -> None:
    positions, losses = np.array(result.trace).T
    axes.stairs(np.diff(losses) / np.diff(positions), positions, baseline=None, linewidth=1.5)
    axes.set(xlabel=f"{result.unit} seen", ylabel="bits per symbol")
    axes.set_ylim(0, 1.1 * axes.get_ylim()[1])
    for position in result.change_points:
        axes.axvline(position, color="C3", linestyle="--", linewidth=1)
    changes = ", and the change points (dashed)" * bool(result.change_points)
    axes.set_title(f"The cost of coding with it{changes}", loc="left")


def _draw_runners_up(axes: Any, result: Identification) -> None:
    gaps = [other.phi_bits - result.hypothesis.phi_bits for other in result.runners_up]
    names = (result.wording.describe(other.machine) for other in result.runners_up)
    labels = [textwrap.fill(literal(name), 40) for name in names]
    bars = axes.barh(range(len(gaps)), gaps, tick_label=labels)
    axes.bar_label(bars, fmt="{:,.1f}", padding=3)
    axes.invert_yaxis()
    axes.margins(x=0.15)
    axes.tick_params(axis="y", labelsize=8)
    axes.set_xlabel("bits behind")
    axes.set_title("Runners-up", loc="left")
