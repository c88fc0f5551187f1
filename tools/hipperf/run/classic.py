"""Makes the parts of a result file for a program that only prints lines."""

import socket
from datetime import datetime, timezone
from pathlib import Path

from hipperf.errors import EXIT_SKIPPED
from hipperf.processes.process import Ending
from hipperf.results.model import UNREAD, Json
from hipperf.results.reader import FORMAT_VERSION
from hipperf.run.figures import MAX_OUTPUT_BYTES, LineReader

# As it passes, a classic program on the harness describes its machine in the file that this names.
CONTEXT_VARIABLE = "HIPPERF_CONTEXT"


def context_path(result_path: Path) -> Path:
    return result_path.with_name("context.json")


def unknown_machine() -> Json:
    """Returns the context for programs that do not say where they ran, such as a --command."""
    return {
        "hipperf_format": FORMAT_VERSION,
        "platform": "unknown",
        "date": datetime.now(timezone.utc).isoformat(timespec="seconds"),
        "host_name": socket.gethostname(),
        "device": {"name": "an unknown device"},
    }


def sections(program: str, ending: Ending, lines: LineReader) -> Json:
    """Returns the lists of rows. A program without any figure is listed as skipped."""
    whole: Json = {"name": program, "program": program, "index": None, "axes": {}}
    found: Json = {"context": {}, "benchmarks": [], "failed": []}
    if ending.code == EXIT_SKIPPED:
        return found | {"skipped": [whole | {"reason": f"it skipped: {ending.complaint}"}]}
    if lines.patterns and ending.is_cut:
        reason = f"it printed over {MAX_OUTPUT_BYTES >> 20} MiB, which is more than --figure reads"
        return found | {"failed": [whole | {"reason": reason}]}
    found |= lines.rows(program, ending.raw_output, ending.output)
    for row in found["benchmarks"]:
        row["elapsed"] = round(ending.seconds * 1e9 / len(found["benchmarks"]))
    if found["benchmarks"] or found["failed"]:
        return found
    return found | {"skipped": [whole | {"reason": UNREAD}]}
