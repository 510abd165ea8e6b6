"""Worst and average regret, drawn beside their bounds."""

from collections.abc import Sequence
from typing import Any

from kt_coder.analysis.figures import new_figure
from kt_coder.analysis.regret_curves import Row


def regret_figure(points: Sequence[Row], against: str, title: str, unit: str) -> Any:
    by_length = against == "length"
    figure, (worst, average) = new_figure(1, 2, (11, 4.5))
    for number, name in enumerate(dict.fromkeys(row.predictor for row in points)):
        rows = [row for row in points if row.predictor == name]
        x = [row.length if by_length else row.coin for row in rows]
        width = 3 * 0.6**number  # curves often coincide, so each is thinner than the one below
        style = {"color": f"C{number}", "linewidth": width, "marker": "o" if len(x) == 1 else ""}
        worst.plot(x, [row.worst_regret for row in rows], label=name, **style)
        average.plot(x, [row.average_regret for row in rows], label=name, **style)
        if rows[0].bound:
            bounds = [row.regret_bound for row in rows]
            worst.plot(x, bounds, "--", color=f"C{number}", linewidth=1, label=f"bound for {name}")
    if by_length:
        worst.set(title="Worst case over all sequences", xscale="log", xlabel="length")
        average.set(title=f"Average for the coin {points[0].coin:g}", xscale="log", xlabel="length")
    else:
        worst.set(title="Worst case at each frequency", xlabel="frequency of ones")
        average.set(title="Average for each coin", xlabel="the coin's P(1)")
    worst.set_ylabel(f"regret, {unit}")
    figure.suptitle(title)
    figure.legend(*worst.get_legend_handles_labels(), loc="outside right center", frameon=False)
    return figure
