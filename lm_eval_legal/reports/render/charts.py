"""Draws a chart as a picture that a page can hold."""

import io
from base64 import b64encode
from textwrap import fill
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from lm_eval_legal.reports.tables import Chart
from lm_eval_legal.scoring.metrics import BPB, in_unit
from lm_eval_legal.text import printable

_LEGEND_CHARS = 70
_MARKERS = "osD^vPX"


def picture(chart: Chart, styles: dict[str, int]) -> str:
    """Gives the chart as an SVG in a data address. `styles` keeps each series' look from chart to chart."""
    with matplotlib.rc_context({"text.parse_math": False, "svg.fonttype": "none", "svg.hashsalt": "legal"}):
        figure = Figure(figsize=(4.6, 2.8))
        axes, scale = figure.subplots(), in_unit(chart.metric, 1)
        for name, points in chart.series.items():
            style = styles.setdefault(name, len(styles))
            look: Any = {
                "color": f"C{style % 10}",
                "marker": _MARKERS[style % len(_MARKERS)],
                "clip_on": False,
            }
            # A label that begins with an underscore would be left out of the legend.
            label = " " + fill(printable(name), _LEGEND_CHARS, max_lines=3)
            xs, ys = [x for x, _ in points], [scale * y for _, y in points]
            if intervals := chart.intervals.get(name):
                axes.plot(xs, ys, label=label, markersize=4, linewidth=1, **look)
                lows, highs = ([scale * end for end in ends] for ends in zip(*intervals, strict=True))
                axes.fill_between(
                    xs, lows, highs, color=look["color"], alpha=0.4 / (1 + len(chart.series)), lw=0
                )
            else:
                axes.scatter(xs, ys, label=label, **look)
        if chart.baseline is not None:
            axes.axhline(scale * chart.baseline, color="grey", linestyle="--", linewidth=1, label=" baseline")
        axes.set(
            xlabel=chart.x_label,
            ylabel=f"{chart.metric}, {'lower is better' if chart.metric == BPB else '%'}",
        )
        if chart.log_x:
            axes.set_xscale("log")
            axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
            axes.xaxis.set_minor_formatter(NullFormatter())
        axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: _short(x)))
        axes.spines[["top", "right"]].set_visible(False)
        columns = max(1, _LEGEND_CHARS // (10 + max(map(len, chart.series))))
        axes.legend(ncols=columns, loc="upper left", bbox_to_anchor=(-0.1, -0.2), frameon=False, fontsize=8)
        svg = io.BytesIO()
        figure.savefig(svg, format="svg", bbox_inches="tight", metadata={"Date": None})
    return "data:image/svg+xml;base64," + b64encode(svg.getvalue()).decode()


def _short(number: float) -> str:
    for size, letter in ((1e6, "M"), (1e3, "k")):
        if number >= 10 * size:
            return f"{number / size:g}{letter}"
    return f"{number:g}"
