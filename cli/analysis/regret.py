"""`ktc regret`: the exact regret of each predictor of bits, beside its bound."""

from pathlib import Path
from typing import Any

import click

from kt_coder.errors import KTError
lazy from kt_coder.analysis import regret_curves
lazy from kt_coder.analysis.regret_curves import Row
lazy from kt_coder.analysis.regret_plot import regret_figure
lazy from kt_coder.theory.strategies import Strategy, strategies_for

from ..options import format_option
from ..terminal.output import print_csv, print_json, print_paragraph, print_table
from .options import force_option, plot_option
from .reports import check_reports, write_plot

DEFAULT_COIN = 0.25  # a fair coin would give every predictor an average of 0 under absolute loss
VERDICTS = {True: "holds", False: "BROKEN", None: "-"}


def _read_experts(context: click.Context, parameter: click.Parameter, text: str | None) -> Any:
    return [click.FLOAT(part, parameter, context) for part in text.split(",")] if text else []


@click.command(short_help="Compute predictors' exact regret on bits.")
@click.option(
    "--loss",
    type=click.Choice(["log", "square", "absolute"]),
    default="log",
    show_default=True,
    help="How a prediction is scored. Log loss is in nats.",
)
@click.option(
    "--length",
    type=int,
    default=1000,
    show_default=True,
    help="Bits in a sequence: up to 10^7 under log loss, 30,000 under the others.",
)
@click.option(
    "--against",
    type=click.Choice(["length", "frequency"]),
    default="length",
    show_default=True,
    help="Vary the length up to --length, or the share of ones at that length.",
)
@click.option(
    "--coin",
    type=click.FloatRange(0, 1),
    help=f"P(1) of the source, for average regret against length.  [default: {DEFAULT_COIN}]",
)
@click.option(
    "--experts",
    metavar="P,P,...",
    callback=_read_experts,
    help="Compete with these coins alone, in place of all coins.",
)
@format_option("json", "csv")
@plot_option("regret beside its bound")
@force_option
def regret(
    loss: str,
    length: int,
    against: str,
    coin: float | None,
    experts: list[float],
    output_format: str,
    plot: Path | None,
    force: bool,
) -> None:
    """Compute each predictor's exact regret on bits, beside its proven bound.

    \b
    Examples:
      ktc regret --length 1000000
      ktc regret --loss square --against frequency --plot regret.png
      ktc regret --loss square --experts 0,0.5,1 --coin 0.9 --length 100
    """
    check_reports([plot], [], force)
    strategies = strategies_for(loss, experts)
    if against == "length":
        coin = DEFAULT_COIN if coin is None else coin
        rows, points = regret_curves.against_length(strategies, length, coin, bool(plot))
    elif coin is None:
        rows, points = regret_curves.against_frequency(strategies, length, bool(plot))
    else:
        raise click.UsageError("--against frequency tries every coin, so it takes no --coin")

    unit = "nats" if loss == "log" else f"{loss} loss"
    if plot:  # first, since a closed pipe ends the printing
        title = f"Regret under {loss} loss" + (
            "" if against == "length" else f", length {length:,}"
        )
        write_plot(regret_figure(points, against, title, unit), plot, force)
    records = [row._asdict() for row in rows]
    if output_format == "json":
        print_json({"loss": loss, "unit": unit, "experts": experts or None, "rows": records})
    elif output_format == "csv":
        print_csv(regret_curves.Row._fields, records)
    else:
        _print_rows(rows)
        _explain(strategies, unit)
    if any(row.within_bound is False for row in points):
        raise KTError("a bound is broken")


def _print_rows(rows: list[Row]) -> None:
    print_table(
        ["predictor", "length", "ones", "worst", "bound", "verdict", "coin", "average"],
        [
            [
                row.predictor,
                f"{row.length:,}",
                f"{row.ones:,}",
                f"{row.worst_regret:z.4f}",
                "-" if row.regret_bound is None else f"{row.regret_bound:.4f}",
                VERDICTS[row.within_bound],
                f"{row.coin:.4g}",
                f"{row.average_regret:z.4f}",
            ]
            for row in rows
        ],
    )


def _explain(strategies: list[Strategy], unit: str) -> None:
    rival = "expert" if strategies[0].experts else "coin"
    notes = [
        f"worst: the most that any sequence costs over the best {rival} in hindsight, in {unit}; "
        "that sequence has the ones shown.",
        "average: the expected cost over knowing the coin shown, on bits drawn from it.",
        *(f"{s.name}: {s.description}. Bound: {s.source or 'none proven'}." for s in strategies),
    ]
    click.echo()
    for note in notes:
        print_paragraph(note, indent=2)
