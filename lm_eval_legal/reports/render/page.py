"""A report as one HTML page that needs no network and runs no script."""

import io
from base64 import b64encode
from pathlib import Path

import jinja2

from lm_eval_legal import __version__
from lm_eval_legal.reports.report import LEGEND, Report
from lm_eval_legal.reports.tables import Chart, Value
from lm_eval_legal.text import printable


def as_html(report: Report) -> str:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.tests["value"] = lambda cell: isinstance(cell, Value)
    template = environment.from_string(Path(__file__).with_suffix(".jinja").read_text(encoding="utf-8"))
    return printable(
        template.render(sections=report.sections, legend=LEGEND, version=__version__, picture=_picture)
    )


def _picture(chart: Chart) -> str:
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context({"text.parse_math": False, "svg.fonttype": "none", "svg.hashsalt": "legal"}):
        figure = Figure(figsize=(5.5, 3.4))
        axes = figure.subplots()
        for name, points in chart.series.items():
            # A label that begins with an underscore would be left out of the legend.
            axes.scatter(*zip(*points, strict=True), label=" " + printable(name))
        axes.set(
            xlabel=chart.x_label, ylabel=f"{chart.y_label}, %", xscale="log" if chart.log_x else "linear"
        )
        if chart.log_x:
            axes.minorticks_off()
            sizes = sorted({x for points in chart.series.values() for x, _ in points})
            axes.set_xticks(sizes, [f"{size:.2g}" if size < 10 else f"{size:.0f}" for size in sizes])
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(loc="upper left", bbox_to_anchor=(0, -0.2), frameon=False, fontsize=8)
        svg = io.BytesIO()
        figure.savefig(svg, format="svg", bbox_inches="tight", metadata={"Date": None})
    return "data:image/svg+xml;base64," + b64encode(svg.getvalue()).decode()
