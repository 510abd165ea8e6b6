"""A survey as one page that needs no other file, script or network."""

import base64
import html
import io
from collections.abc import Iterator, Mapping
from typing import Any

from kt_coder import __version__
from kt_coder.analysis.figures import displayable, save_figure
from kt_coder.analysis.redundancy import findings
from kt_coder.analysis.redundancy import plots as redundancy_plots
from kt_coder.analysis.redundancy.survey import Report, Survey

MOST_TRACES = 32  # files; each one's pictures take about 150 kB and a second

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Redundancy report</title>
<style>
body { font: 15px/1.5 system-ui, sans-serif; color: #1c1c1c; background: #fff;
       max-width: 62em; margin: 2em auto; padding: 0 1em; overflow-wrap: anywhere }
h2 { font-size: 1.2em; margin-top: 2em }
img { width: 100%; height: auto }
details { border-top: 1px solid #ddd; padding: .4em 0 }
summary { cursor: pointer; font-weight: 600 }
.tables { display: flex; flex-wrap: wrap; gap: 1em 3em; align-items: start; margin: 1em 0;
          overflow-x: auto }
table { border-collapse: collapse; font-size: .9em; font-variant-numeric: tabular-nums }
th, td { padding: .15em .5em; text-align: right; white-space: nowrap }
tr > :first-child { text-align: left; padding-left: 0 }
th { border-bottom: 1px solid #888 }
td { border-bottom: 1px solid #eee }
dl { display: grid; grid-template-columns: max-content auto; gap: .15em 1.5em }
dt { font-weight: 600 }
dd { margin: 0 }
.fault { color: #b00020; font-weight: 700 }
</style>
<h1>Redundancy report</h1>"""


def html_report(survey: Survey, failures: list[str]) -> str:
    """`failures` describes the files that could not be read."""
    return "\n".join(_page(survey, failures)) + "\n"


def _page(survey: Survey, failures: list[str]) -> Iterator[str]:
    total = survey.total()
    yield _HEAD
    yield _element("p", findings.conclusion(survey))
    for message in findings.faults(survey) + failures:
        yield _element("p", message, fault=True)
    yield _image(redundancy_plots.regret_figure(survey), "Each model's regret against its bound")
    if len(survey.reports) > 1:
        yield _element("h2", findings.title(total))
        yield from _figures(total, survey)
    yield "<h2>Files</h2>"
    if len(survey.reports) > MOST_TRACES:
        yield _element("p", f"The {MOST_TRACES} longest have plots.")
    traced = {report.file for report in redundancy_plots.longest_files(survey, MOST_TRACES)}
    for report in survey.reports:
        yield "<details open>" if report is survey.reports[0] else "<details>"
        yield _element("summary", findings.title(report))
        yield from _figures(report, survey)
        if report.file in traced:
            figure = redundancy_plots.trace_figure(report)
            yield _image(figure, f"Coded bits for each {report.unit} along the file")
            if figure := redundancy_plots.growth_figure(report):
                yield _image(figure, "Each model's regret against length")
        yield "</details>"
    yield from _definitions("Columns", findings.legend(survey))
    yield from _definitions("Bounds", findings.bound_names(total))
    yield _element("p", f"Measured by kt-coder {__version__}.")


def _figures(report: Report, survey: Survey) -> Iterator[str]:
    if read := findings.reading(report):
        yield _element("p", read)
    yield '<div class="tables">'
    for table in findings.tables(report):
        yield "<table><tr>" + "".join(_element("th", heading) for heading in table.headings)
        for row in table.rows:
            cells = (_element("td", c, c in (findings.BROKEN, findings.FAILED)) for c in row)
            yield "<tr>" + "".join(cells)
        yield "</table>"
    yield "</div>"
    if note := findings.block_note(report, survey.memlimit):
        yield _element("p", note)


def _definitions(heading: str, meanings: Mapping[str, str]) -> Iterator[str]:
    if meanings:
        yield _element("h2", heading) + "<dl>"
        for term, meaning in meanings.items():
            yield _element("dt", term) + _element("dd", meaning)
        yield "</dl>"


def _element(tag: str, text: str, fault: bool = False) -> str:
    """The only way that text enters the page."""
    style = ' class="fault"' * fault
    return f"<{tag}{style}>{html.escape(displayable(text))}</{tag}>"


def _image(figure: Any, description: str) -> str:
    picture = io.BytesIO()
    save_figure(figure, picture)
    encoded = base64.b64encode(picture.getvalue()).decode()
    return f'<img alt="{html.escape(description)}" src="data:image/png;base64,{encoded}">'
