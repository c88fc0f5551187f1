"""`hipperf fleet`: the slow, unhealthy, failed and missing GPUs among many result files."""

import argparse
import json

from hipperf import arguments
from hipperf.fleet import ci, findings, hosts, missing, page, ranking, reading
from hipperf.fleet.gpus import MAX_AGE
from hipperf.render import formats, reports
from hipperf.results import folders
from hipperf.results.dates import DAY
from hipperf.text import printable

MAX_TOLERANCE_PERCENT = 1000
MAX_GPUS_PER_HOST = 4096
MAX_AGE_DAYS = (0.01, 100_000)
FORMATS = ("terminal", "markdown", "json", "junit", "html")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    folders.add_paths(parser)
    add = parser.add_argument
    add(
        "--tolerance",
        type=arguments.number(0, MAX_TOLERANCE_PERCENT, "%"),
        default=10.0,
        metavar="PERCENT",
        help="how much longer than its model's time a case may always take, "
        f"0 to {MAX_TOLERANCE_PERCENT} (default: 10)",
    )
    add(
        "--hosts",
        type=arguments.source,
        metavar="FILE",
        help="the hosts that must be there, as Slurm, MPI or PBS lists them, such as node[01-04]",
    )
    add(
        "--gpus-per-host",
        type=arguments.whole_number(1, MAX_GPUS_PER_HOST),
        metavar="N",
        help=f"the GPUs that a host must have, 1 to {MAX_GPUS_PER_HOST} (default: as most have)",
    )
    add(
        "--max-age",
        type=arguments.number(*MAX_AGE_DAYS, "d"),
        default=MAX_AGE / DAY,
        metavar="DAYS",
        help="how much older than the newest a GPU's results may be (default: %(default)g)",
    )
    add("--all", action="store_true", help="list every GPU and file, not only the first few")
    formats.add_options(parser, FORMATS, "write the findings to this file, and print them too")


def _text(found: findings.Findings, chosen: str, show_all: bool) -> str:
    if chosen == "markdown":
        return ci.as_markdown(found, show_all)
    if chosen == "junit":
        return ci.as_junit(found)
    if chosen == "html":
        return page.render(found)
    if chosen == "json":
        return json.dumps(findings.document(found), indent=2) + "\n"
    return "".join(printable(line) + "\n" for line in findings.lines(found, show_all))


def execute(options: argparse.Namespace) -> int:
    chosen = formats.choose(options, FORMATS)
    max_age, tolerance = options.max_age * DAY, options.tolerance / 100
    folders.check_output(options.output, options.paths)
    with reports.writing(options.output, chosen, [*options.paths, options.hosts]) as report:
        expected_hosts = hosts.read_hosts(options.hosts) if options.hosts else []
        fleet, unreadable = reading.load(options.paths, max_age)
        found = findings.Findings(
            groups=ranking.rank(fleet, tolerance, max_age),
            missing=missing.find(fleet, expected_hosts, options.gpus_per_host, max_age),
            unreadable=unreadable,
            not_read=folders.not_read(options.paths),
            tolerance=tolerance,
        )
        report.deliver(lambda name: _text(found, name, options.all))
    return found.verdict.exit_code
