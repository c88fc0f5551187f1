"""A fleet's findings as other programs read them: the keys of the JSON."""

from dataclasses import asdict

from hipperf.fleet.findings import Findings
from hipperf.fleet.ranking import Ranking
from hipperf.fleet.standing import Standing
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
        "missing": findings.missing,
        "unreadable": findings.unreadable,
        "not_read": findings.not_read,
        "exit_code": findings.verdict.exit_code,
        "conclusion": findings.verdict.closing_line,
    }
