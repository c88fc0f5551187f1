"""Says what a process's ending means: which case it is charged to, and which are left to run."""

import signal

from hipperf.arguments import as_ranges
from hipperf.errors import EXIT_BAD, EXIT_OK, EXIT_SKIPPED
from hipperf.processes.process import Ending
from hipperf.results.model import Json
from hipperf.run.record import is_bad_checkup

MOST_RESTARTS = 50  # of one program in one round


def reason_for(ending: Ending, limit_seconds: float) -> str:
    if ending.timed_out:
        how = f"hung: not finished after {limit_seconds:g} s (--time-limit)"
    elif ending.code < 0:
        how = f"crashed: signal {-ending.code} ({signal.strsignal(-ending.code)})"
    else:
        how = f"ended early with exit code {ending.code}"
    return f"{how}; it printed: {ending.complaint}" if ending.complaint else how


def accounts_for(document: Json, ending: Ending) -> bool:
    """Says whether the program ran to its end, so that its file lists every chosen case."""
    if ending.timed_out:
        return False
    if ending.code == EXIT_BAD and is_bad_checkup(document):
        return True  # hipPerfDoctor's verdict is about the machine, and not about the run
    if ending.code == EXIT_BAD:
        # A program that its watchdog ended has a failed case too, but never ran the later ones.
        return bool(document.get("failed")) and ending.complaint.endswith("cases failed")
    return ending.code in (EXIT_OK, EXIT_SKIPPED) and document["context"].get("complete") is True


def _drop_cascade(document: Json, needs_proof: bool) -> list[Json]:
    """After some errors a runtime refuses every call. Removes and returns the cases that met that.

    They are the failures after the last figure, except for the first. Wrong data always counts.
    The proof that the error sticks is that the first case could not even release what it held.
    """
    last = max((row.get("index") or 0 for row in document["benchmarks"]), default=-1)
    failed = document.get("failed", [])
    late = [row for row in failed if isinstance(row.get("index"), int) and row["index"] > last]
    errors = {row["reason"].partition(" from ")[0] for row in late[1:]}
    if len(errors) != 1 or (error := errors.pop()) not in late[0]["reason"] or error[:1] != "'":
        return []
    if needs_proof and f"in releasing, {error}" not in late[0]["reason"]:
        return []
    clean_up = [row for row in failed if row["name"] == "clean-up" and error in row["reason"]]
    document["failed"] = [row for row in failed if row not in late[1:] + clean_up]
    return late[1:]


def charge(document: Json, ending: Ending, reason: str, restarts: int) -> tuple[bool, str]:
    """Mends the document of a process that ended badly, for which `reason` is the cause.

    Returns whether a case now accounts for that, and the --tests of the cases that are left.
    `restarts` counts the program's earlier processes in this round.
    """
    pending: list[Json] = document.get("pending", [])
    has_figures = bool(document["benchmarks"])
    if culprit := next((row for row in pending if row["name"] == ending.last_case), None):
        document.setdefault("failed", []).append(culprit | {"reason": reason})
        pending = [row for row in pending if row is not culprit]
        may_go_on = not ending.timed_out
    elif ending.complaint.endswith("(--timeout)"):
        if ending.last_case not in (row["name"] for row in document.get("failed", [])):
            return False, ""
        # Waiting for every case of a dead GPU would take hours.
        may_go_on = has_figures or not restarts
    elif not pending and restarts < MOST_RESTARTS:
        spoilt = _drop_cascade(document, needs_proof=bool(restarts) and not has_figures)
        return False, as_ranges({row["index"] for row in spoilt})
    else:
        return False, ""
    if not (may_go_on and restarts < MOST_RESTARTS):
        document["skipped"] = document.get("skipped", []) + pending
        return True, ""
    return True, as_ranges({row["index"] for row in pending})
