"""`hipperf fleet`: the slow, unhealthy, failed and missing GPUs among many result files."""

import argparse
import sys

from hipperf import arguments
from hipperf.fleet import document, findings, hosts, joining, missing, ranking
from hipperf.render import data, delivery
from hipperf.results import folders
from hipperf.results.dates import DAY
from hipperf.text import printable
from hipperf.verdict import State, Verdict

MAX_TOLERANCE_PERCENT = 1000
MAX_GPUS_PER_HOST = 4096
MAX_AGE_DAYS = (0.01, 100_000)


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
        help="the GPUs or partitions that a host must have, "
        f"1 to {MAX_GPUS_PER_HOST} (default: as most have)",
    )
    add(
        "--max-age",
        type=arguments.number(*MAX_AGE_DAYS, "d"),
        default=7.0,
        metavar="DAYS",
        help="how much older than the newest a GPU's results may be (default: %(default)g)",
    )
    delivery.add_options(parser, "prometheus", "hosts")


def _explain_list(verdict: Verdict) -> None:
    """Tells the person at the terminal what a bare list of hosts cannot."""
    for one in verdict.subjects:
        if one.state is not State.CLEARED and not data.PLAIN_HOST.fullmatch(one.host):
            warning = f"warn: not in the list, as it has no usable host name: {one.name}"
            print(printable(f"{warning} ({one.word})"), file=sys.stderr)
    print(printable(verdict.closing_line), file=sys.stderr)


def execute(options: argparse.Namespace) -> int:
    max_age, tolerance = options.max_age * DAY, options.tolerance / 100
    folders.check_output(options.output, options.paths)
    with delivery.of_options(options, [*options.paths, options.hosts]) as destination:
        expected_hosts = hosts.read_hosts(options.hosts) if options.hosts else []
        fleet, unreadable = joining.load(options.paths, max_age)
        found = findings.Findings(
            groups=ranking.rank(fleet, tolerance, max_age),
            missing=missing.find(fleet, expected_hosts, options.gpus_per_host, max_age),
            unreadable=unreadable,
            not_read=folders.not_read(options.paths),
            tolerance=tolerance,
            listed_hosts={host.lower(): host for host in expected_hosts},
        )
        if destination.format == "hosts":
            _explain_list(found.verdict)
        return destination.deliver(document.of(found, options.all), also_print=True)
