"""Pictures of a survey: regret against its bound and against length, and bits along a file."""

from typing import Any

import numpy as np

from kt_coder.analysis.figures import add_panels, blank_figure, literal, new_figure
from kt_coder.analysis.redundancy.findings import bits_text
from kt_coder.analysis.redundancy.survey import Report, Survey

MOST_TRACES = 12  # files; one figure has no room for more
_WIDTH = 9  # inches
_TRACE_HEIGHT = 2.7
_LONGEST_TITLE = 44
_GROWTH_COLUMNS = 3
_LINEAR_RANGE = 50  # past this growth, a linear axis would flatten the start
_DASHES = ["-", "--", "-", "-.", "-", ":"]  # models that agree, as KT and NML do, stay visible


def overview_figure(survey: Survey) -> Any:
    """Regret, its growth along the longest file, and the traces of the longest files."""
    longest = longest_files(survey, MOST_TRACES)
    if not longest:
        return regret_figure(survey)
    columns = 2 if len(longest) > 2 else 1
    rows = -(-len(longest) // columns)
    grown = max(longest, key=lambda report: report.length)
    heights = [_regret_height(survey), _growth_height(grown), _TRACE_HEIGHT * rows + 0.7]
    figure = blank_figure((_WIDTH, sum(heights)))
    top, middle, bottom = figure.subfigures(3, height_ratios=heights)
    _draw_regret(add_panels(top)[0], survey)
    _draw_growth(middle, grown)
    panels = add_panels(bottom, rows, columns)
    for spare in panels[len(longest) :]:
        spare.remove()
    for axes, report in zip(panels, longest, strict=False):
        _draw_trace(axes, report)
        axes.set_title(_short_name(report), loc="left", fontsize="medium")
    some = f"the {len(longest)} longest files"
    bottom.suptitle(
        f"Code length along {some if len(longest) < len(survey.reports) else 'each file'}"
    )
    _add_legend(bottom, panels[0])
    return figure


def regret_figure(survey: Survey) -> Any:
    figure, [axes] = new_figure(size=(_WIDTH, _regret_height(survey)))
    _draw_regret(axes, survey)
    return figure


def trace_figure(report: Report) -> Any:
    figure, [axes] = new_figure(size=(_WIDTH, _TRACE_HEIGHT))
    _draw_trace(axes, report)
    _add_legend(figure, axes)
    return figure


def growth_figure(report: Report) -> Any:
    """None if no model has a rival."""
    if not any(found.growth for found in report.measurements):
        return None
    figure = blank_figure((_WIDTH, _growth_height(report)))
    _draw_growth(figure, report)
    return figure


def longest_files(survey: Survey, most: int) -> list[Report]:
    """In the survey's order, and none that is empty."""
    ranked = sorted(survey.reports, key=lambda report: -report.length)[:most]
    chosen = {report.file for report in ranked if report.length}
    return [report for report in survey.reports if report.file in chosen]


def _short_name(report: Report) -> str:
    name = str(report.file)
    return literal(name if len(name) <= _LONGEST_TITLE else f"…{name[-_LONGEST_TITLE:]}")


def _regret_height(survey: Survey) -> float:
    return 1.1 + 0.42 * len(survey.reports[0].measurements)


def _growth_height(report: Report) -> float:
    rows = -(-sum(bool(found.growth) for found in report.measurements) // _GROWTH_COLUMNS)
    return 2.1 * rows + 0.7 if rows else 0.01


def _draw_growth(figure: Any, report: Report) -> None:
    """A panel for each model, since regrets differ by orders of magnitude and in sign."""
    grown = [(number, found) for number, found in enumerate(report.measurements) if found.growth]
    if not grown:
        return
    columns = min(len(grown), _GROWTH_COLUMNS)
    panels = add_panels(figure, -(-len(grown) // columns), columns)
    for spare in panels[len(grown) :]:
        spare.remove()
    for axes, (number, found) in zip(panels, grown, strict=False):
        lengths, regrets, bounds = np.array(found.growth).T
        axes.plot(lengths, regrets, f"C{number}o-", markersize=3)
        axes.plot(lengths, bounds, "k--", linewidth=1)
        axes.set(xscale="log", xlabel=f"first {report.unit}s", ylabel="bits")
        if np.abs([regrets, bounds]).max() > _LINEAR_RANGE * max(bounds[0], 1):
            axes.set_yscale("symlog", linthresh=10)
        check = " (a check, not a bound)" * (not found.is_bound)
        axes.set_title(literal(found.model) + check, loc="left", fontsize="medium")
    figure.suptitle(f"Regret (solid) and its bound (dashed) against length: {_short_name(report)}")


def _draw_regret(axes: Any, survey: Survey) -> None:
    """As a share of the bound, since bounds range from a few bits to millions."""
    totals = survey.total().measurements
    for number, total in enumerate(totals):
        if total.regret_bits is not None and total.bound_bits and total.is_bound:
            axes.barh(number, total.regret_bits / total.bound_bits, 0.6, alpha=0.3, fc=f"C{number}")
        by_file = [
            m for each in survey.reports for m in each.measurements if m.model == total.model
        ]
        for holds, style in (True, f"C{number}o"), (False, "rX"):
            shares = [
                (found.regret_bits or 0) / found.bound_bits
                for found in by_file
                if found.within_bound is holds and found.bound_bits and found.is_bound
            ]
            axes.plot(shares, [number] * len(shares), style, markersize=5, alpha=0.8)
        summary = f"{bits_text(total.regret_bits)} of {bits_text(total.bound_bits)} bits"
        place = (1.01, number)
        label = summary if total.is_bound else "no bound is proven"
        axes.text(*place, label, transform=axes.get_yaxis_transform(), va="center", size="small")
    if axes.get_xlim()[0] < -1:  # a model that is far ahead of its rival would squash the rest
        axes.set_xscale("symlog", linthresh=1, linscale=2)
    axes.axvline(0, color="grey", linewidth=0.8)
    axes.axvline(1, color="black", linewidth=1.2)
    axes.text(1, 1.01, "bound", transform=axes.get_xaxis_transform(), ha="center", va="bottom")
    axes.set_yticks(range(len(totals)), [literal(total.model) for total in totals])
    axes.set_ylim(len(totals) - 0.5, -0.5)
    axes.xaxis.set_major_formatter("{x:,.0%}")
    axes.set_xlabel("regret as a share of its bound (bar: total; dot: one file)")
    axes.figure.suptitle("Regret against its bound")
    axes.grid(False, axis="y")


def _draw_trace(axes: Any, report: Report) -> None:
    unit = report.unit
    for number, found in enumerate(report.measurements):
        done, bits = np.array([(0, 0), *found.trace]).T
        edges = done * (report.length / found.symbols)
        dashes = _DASHES[number % len(_DASHES)]
        rates = np.diff(bits) / np.diff(edges)
        axes.stairs(
            rates, edges, baseline=None, label=literal(found.model), ec=f"C{number}", ls=dashes
        )
    axes.set(xlabel=f"{unit}s into the file", ylabel=f"coded bits/{unit}", xlim=(0, report.length))
    axes.set_ylim(0, 1.05 * axes.get_ylim()[1])
    axes.locator_params("x", nbins=5, integer=True)
    axes.xaxis.set_major_formatter("{x:,.0f}")


def _add_legend(figure: Any, axes: Any) -> None:
    entries = axes.get_legend_handles_labels()
    figure.legend(*entries, loc="outside lower center", ncols=5, frameon=False)
