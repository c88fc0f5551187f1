"""The table that `hipperf smoke` prints, and the file that it saves."""

import platform
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from hipperf import __version__
from hipperf.grouping import grouped
from hipperf.smoke.checking import SECTIONS, Json, SelfTest

AMD_DRIVER_VERSION = Path("/sys/module/amdgpu/version")
NVIDIA_DRIVER_VERSION = Path("/sys/module/nvidia/version")
MOST_NAMED_FAILURES = 3  # for one reason


def header(width: int) -> str:
    return f"{'program':<{width}}  result   passed  skipped  failed"


def lines(test: SelfTest, width: int) -> Iterator[str]:
    """A program's row of the table, and below it each reason for a skip or a failure."""
    passed, skipped, failed = (len(test.rows[section]) for section in SECTIONS)
    yield f"{test.program:<{width}}  {test.verdict:<7}  {passed:6}  {skipped:7}  {failed:6}"
    for reason, count in Counter(row["reason"] for row in test.rows["skipped"]).items():
        yield f"    {count} skipped: {reason}"
    for reason, rows in grouped(test.rows["failed"], lambda row: str(row["reason"])).items():
        names = [
            row["name"] if row["index"] is None else f"[{row['index']}] {row['name']}"
            for row in rows[:MOST_NAMED_FAILURES]
        ]
        more = f" and {len(rows) - len(names)} more" if len(rows) > len(names) else ""
        yield f"    failed: {', '.join(names)}{more}: {' '.join(reason.split())}"


def conclusion(tests: list[SelfTest]) -> str:
    verdicts = Counter(test.verdict for test in tests)
    programs = ", ".join(f"{verdicts[section]} {section}" for section in SECTIONS)
    cases = ", ".join(
        f"{sum(len(test.rows[section]) for test in tests)} {section}" for section in SECTIONS
    )
    return f"Programs: {programs}. Cases: {cases}."


def _context(tests: list[SelfTest]) -> Json:
    return next((test.context for test in tests if test.context), {})


def machine(tests: list[SelfTest]) -> str:
    context = _context(tests)
    if not context:
        return "No program reported a device."
    device = context["device"]
    return (
        f"Device: {device['name']} ({device['architecture']}), {context['platform']} platform, "
        f"runtime {context['runtime_version']}, driver {context['driver_version']}."
    )


def _system() -> Json:
    system = {"kernel": platform.release(), "libc": " ".join(platform.libc_ver())}
    with suppress(OSError):
        system["distribution"] = platform.freedesktop_os_release()["PRETTY_NAME"]
    for path in (AMD_DRIVER_VERSION, NVIDIA_DRIVER_VERSION):
        with suppress(OSError):
            system[f"{path.parent.name}_module"] = path.read_text("utf-8", "replace").strip()
    return system


def document(tests: list[SelfTest], table: list[str], run: Json) -> Json:
    """A result file without figures. The table comes first, for a person who opens the file."""
    context = {"hipperf_format": 1, **_context(tests), "smoke": True}
    for key in ("program", "executable", "incomplete_reason"):
        context.pop(key, None)
    return {
        "table": table,
        "context": context | run | {"tool_version": __version__, "system": _system()},
        "benchmarks": [],
        **{name: [row for each in tests for row in each.rows[name]] for name in SECTIONS},
        "output": {each.program: each.output.splitlines() for each in tests if each.output},
    }
