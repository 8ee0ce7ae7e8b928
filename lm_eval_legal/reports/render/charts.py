"""Draws a chart as a picture that a page can hold."""

import io
from base64 import b64encode
from textwrap import fill
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from lm_eval_legal.reports.tables import Chart
from lm_eval_legal.text import printable

_LEGEND_CHARS = 70
_MARKERS = "osD^vPX"


def picture(chart: Chart, styles: dict[str, int]) -> str:
    """Gives the chart as an SVG in a data address. `styles` keeps each series' look from chart to chart."""
    with matplotlib.rc_context({"text.parse_math": False, "svg.fonttype": "none", "svg.hashsalt": "legal"}):
        figure = Figure(figsize=(4.6, 2.8))
        axes = figure.subplots()
        for name, points in chart.series.items():
            style = styles.setdefault(name, len(styles))
            look: Any = {
                "color": f"C{style % 10}",
                "marker": _MARKERS[style % len(_MARKERS)],
                "clip_on": False,
            }
            # A label that begins with an underscore would be left out of the legend.
            label = " " + fill(printable(name), _LEGEND_CHARS, max_lines=3)
            axes.scatter(*zip(*points, strict=True), label=label, **look)
        if chart.baseline is not None:
            axes.axhline(chart.baseline, color="grey", linestyle="--", linewidth=1, label=" baseline")
        axes.set(xlabel=chart.x_label, ylabel=f"{chart.y_label}, %")
        if chart.log_x:
            axes.set_xscale("log")
            axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
            axes.xaxis.set_minor_formatter(NullFormatter())
        axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: _short(x)))
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(loc="upper left", bbox_to_anchor=(-0.1, -0.2), frameon=False, fontsize=8)
        svg = io.BytesIO()
        figure.savefig(svg, format="svg", bbox_inches="tight", metadata={"Date": None})
    return "data:image/svg+xml;base64," + b64encode(svg.getvalue()).decode()


def _short(number: float) -> str:
    for size, letter in ((1e6, "M"), (1e3, "k")):
        if number >= 10 * size:
            return f"{number / size:g}{letter}"
    return f"{number:g}"
