"""Chooses which figures of some cases to plot: the bandwidth, the time and the metrics."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from operator import attrgetter, methodcaller

from hipperf.report.runs import Case, MetricKind

MAX_PLOTTED_METRICS = 4


@dataclass(frozen=True)
class Quantity:
    """A figure that gets one panel of a chart."""

    label: str
    of: Callable[[Case], float | None]


BANDWIDTH = Quantity("Bandwidth (GB/s)", attrgetter("gigabytes_per_second"))
TIME = Quantity("Time (µs)", attrgetter("microseconds"))


def metric_kinds(cases: Iterable[Case]) -> list[MetricKind]:
    return list(dict.fromkeys(kind for case in cases for kind in case.metrics))


def plotted_metrics(cases: list[Case]) -> list[MetricKind]:
    """Returns the metrics that can be better or worse, and then the other metrics that vary.

    A migrated file keeps the charts that it has always had, so its metrics are only in the tables.
    """
    cases = [case for case in cases if not case.description.migrated]

    def varies(kind: MetricKind) -> bool:
        return len({case.metrics[kind] for case in cases if kind in case.metrics}) > 1

    kinds = [kind for kind in metric_kinds(cases) if kind.better != "none" or varies(kind)]
    return sorted(kinds, key=lambda kind: kind.better == "none")[:MAX_PLOTTED_METRICS]


def quantities(cases: list[Case]) -> list[Quantity]:
    bandwidth = [BANDWIDTH] if any(case.gigabytes_per_second for case in cases) else []
    metrics = [Quantity(k.label, methodcaller("metric", k)) for k in plotted_metrics(cases)]
    return [*bandwidth, TIME, *metrics]
