"""A fleet's findings as other programs read them: the keys of the JSON, and the metrics."""

from collections.abc import Iterator
from dataclasses import asdict

from hipperf.fleet.findings import Findings
from hipperf.fleet.ranking import Ranking
from hipperf.fleet.standing import Standing
from hipperf.render.document import Gauge
from hipperf.results.dates import day
from hipperf.results.model import Json


def _gpu(standing: Standing) -> Json:
    gpu, speed = standing.gpu, standing.speed
    return {
        "verdict": standing.verdict,
        **gpu.place._asdict(),
        "lanes": gpu.newest.lanes,
        "max_lanes": gpu.newest.max_lanes,
        "numa_node": gpu.newest.numa_node,
        "speed": speed.relative,
        "compared_cases": speed.compared_cases,
        "slow_cases": [case._asdict() for case in speed.slow_cases],
        "failures": standing.failures,
        "disturbances": gpu.disturbances,
        "files": gpu.files,
        "replaced_files": gpu.replaced_files,
        "day": day(gpu.newest.date),
        "stale_cases": standing.stale_cases,
        "absent_cases": [case._asdict() for case in standing.absent_cases],
        "erratic_cases": [case._asdict() for case in speed.erratic_cases],
        "absent_checks": standing.absent_checks,
        "unchecked_files": gpu.unchecked_files,
        "judged_share": speed.judged_share,
        "checks": [asdict(check) for check in gpu.checks.values()],
    }


def _model(group: Ranking) -> Json:
    return group.model._asdict() | {
        "gpus": [_gpu(one) for one in group.standings],
        "faults": [
            asdict(fault.check) | {"gpus": len(fault.gpus), "hosts": fault.hosts}
            for fault in group.faults
        ],
    }


def of(findings: Findings) -> Json:
    return {
        "groups": [_model(group) for group in findings.groups],
        "missing": list(findings.missing),
        "unreadable": findings.unreadable,
        "not_read": findings.not_read,
        "exit_code": findings.verdict.exit_code,
        "conclusion": findings.verdict.closing_line,
    }


def gauges(findings: Findings) -> Iterator[Gauge]:
    def labels(standing: Standing, **more: str) -> Json:
        host, address, device, _ = standing.gpu.place
        uuid = standing.gpu.newest.spelled_uuid
        return {"host": findings.node(host), "gpu": device, "uuid": uuid, "pci": address} | more

    gpus = findings.standings
    yield Gauge(
        "host_ok",
        "1 if the host passed, and 0 if it failed, is missing or could not be judged.",
        (({"host": host}, worst.word == "ok") for host, (worst, *_) in findings.nodes.items()),
    )
    yield Gauge(
        "gpu_ok",
        "1 if the GPU passed, and 0 for any other verdict.",
        ((labels(one, verdict=one.verdict), one.verdict == "ok") for one in gpus),
    )
    yield Gauge(
        "gpu_check_bad",
        "1 for each health check that is bad.",
        ((labels(one, check=c.name), 1) for one in gpus for c in one.gpu.checks_that_are("bad")),
    )
    yield Gauge(
        "gpu_speed_ratio",
        "The GPU's speed, where 1 is what its model can do.",
        ((labels(one), one.speed.relative) for one in gpus if one.speed.relative is not None),
    )
    yield Gauge(
        "gpu_measured_timestamp_seconds",
        "When the GPU was last measured, or 0 if its files have no date.",
        ((labels(one), max(0, one.gpu.newest.date)) for one in gpus),
    )
