"""Tells the jobs apart that wrote a fleet's files. A file names its job's size, but not the job."""

from hipperf.fleet.gpus import GpuRun, Place

SAME_JOB_SECONDS = 600  # the ranks of one job start within this time


def are_close(one: GpuRun, other: GpuRun) -> bool:
    """Returns whether two runs may be of one job."""
    is_close = one.date == other.date or abs(one.date - other.date) <= SAME_JOB_SECONDS
    return is_close and one.world_size == other.world_size


def start_of_newest(runs: list[GpuRun]) -> float:
    """Returns the date at which the newest job began. The runs have one world size.

    A job ends at a long pause. Where a rank runs a program again sooner than that, it ends at the
    longest pause between those two runs.
    """
    ordered = sorted(runs, key=lambda run: -run.date)
    seen: dict[tuple[Place, str], int] = {}
    for at, run in enumerate(ordered):
        if at and not are_close(run, ordered[at - 1]):
            return ordered[at - 1].date
        for program in run.programs:
            later = seen.setdefault((run.place, program), at)
            if ordered[later].date > run.date:
                last = max(
                    range(later, at), key=lambda one: ordered[one].date - ordered[one + 1].date
                )
                return ordered[last].date
    return ordered[-1].date
