"""Charges a crash or a sticky error to its case, and finds the cases that are left to measure."""

from hipperf.arguments import as_ranges
from hipperf.processes.process import Ending
from hipperf.results.model import Json

MOST_RESTARTS = 50  # of one program in one round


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
