"""Renders a document for other programs, as JSON, CSV, metrics or a list of hosts."""

import csv
import io
import json
import re

from hipperf.render.document import Document, Gauge
from hipperf.text import printable
from hipperf.verdict import State

# No shell finds a command or an option in such a name. To Slurm, the name ALL means every node.
PLAIN_HOST = re.compile(r"(?!all$)\w[\w.-]{0,254}", re.ASCII | re.IGNORECASE)


def render_json(document: Document) -> str:
    return json.dumps(document.data(), indent=2) + "\n"


def _cell(value: object) -> object:
    """Puts an apostrophe before text that a spreadsheet would take for a formula."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def render_csv(document: Document) -> str:
    columns, rows = document.records()
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([_cell(row[column]) for column in columns] for row in rows)
    return text.getvalue()


def render_prometheus(document: Document) -> str:
    code = Gauge("exit_code", "Only 0 is a pass.", [({}, document.verdict.exit_code)])
    lines = []
    for gauge in (code, *document.gauges()):
        name, series = f"hipperf_fleet_{gauge.name}", dict[str, float]()
        for labels, value in gauge.samples:
            texts = {key: printable(str(one)) for key, one in labels.items() if one is not None}
            pairs = (f"{key}={json.dumps(text, ensure_ascii=False)}" for key, text in texts.items())
            sample = f"{name}{{{','.join(pairs)}}}" if texts else name
            series[sample] = min(value, series.get(sample, value))
        lines += [f"# HELP {name} {gauge.help}", f"# TYPE {name} gauge"]
        lines += (f"{sample} {value:.12g}" for sample, value in series.items())
    return "\n".join(lines) + "\n"


def render_hosts(document: Document) -> str:
    """Lists the hosts that did not pass. Only a pass gives an empty text."""
    hosts = {one.host for one in document.verdict.subjects if one.state is not State.CLEARED}
    names = ",".join(sorted(filter(PLAIN_HOST.fullmatch, hosts))) or "UNKNOWN"
    return f"{names}\n" if document.verdict.exit_code else ""
