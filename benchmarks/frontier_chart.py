"""The chart of compressed size against speed."""

from pathlib import Path


def draw_frontier(
    path: Path, corpus: str, size: int, totals: dict[str, tuple[int, float, float]]
) -> None:
    """`totals` holds each tool's compressed bytes, and its seconds to compress and decompress."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 4.6), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for direction, (axes, title) in enumerate(zip(panels, ("Compress", "Decompress"), strict=True)):
        points = {
            name: (size / 1e6 / seconds[direction], packed / 1e6)
            for name, (packed, *seconds) in totals.items()
        }
        levels = [point for name, point in points.items() if name.startswith("ktc")]
        axes.plot([x for x, _ in levels], [y for _, y in levels], color="tab:blue")
        for name, point in points.items():
            is_ours = name.startswith("ktc")
            colour = "tab:blue" if is_ours else "dimgray"
            axes.plot(*point, "o", color=colour)
            shift = (6, -11) if is_ours else (-4, 6)
            axes.annotate(name, point, shift, textcoords="offset points", color=colour)
        axes.set(title=title, xscale="log", xlabel="MB per CPU second, one thread")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.margins(x=0.15, y=0.08)
        axes.grid(alpha=0.3)
    panels[0].set_ylabel("compressed MB")
    figure.suptitle(f"{corpus}, {size / 1e6:.0f} MB: lower and further right is better")
    figure.savefig(path, dpi=110)
