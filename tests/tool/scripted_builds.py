"""Build folders of small shell programs whose figures and endings are scripted."""

import json
import os
import shlex
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

CONTEXT = {"hipperf_format": 1, "platform": "host", "device": {"name": "scripted"}}


def add_program(build, name, cases=None, then="", before="", group="group", **context):
    """`cases` has nanoseconds by name, in which the shell expands $NAME and $((...)).

    $CALL counts this program's earlier processes. Each process adds a line to `calls` beside the
    build, and measures all its cases whatever the options say.
    """
    rows = [
        {"name": case, "program": name, "index": index, "real_time": f"@{ns}@", "time_unit": "ns"}
        for index, (case, ns) in enumerate((cases or {}).items())
    ]
    context = CONTEXT | {"program": name, "complete": True} | context
    text = json.dumps({"context": context, "benchmarks": rows})
    text = text.replace('"@', "").replace('@"', "")
    calls = shlex.quote(str(build.parent / "calls"))
    label = shlex.quote(f"{build.name}/{name}")
    path = build / "performance_tests" / group / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        f'#!/bin/sh\necho {label} "$@" >> {calls}\nCALL=$(($(grep -cF {label} {calls}) - 1))\n'
        f"for RESULT; do :; done\n{before}\n"
        + (f'cat > "$RESULT" <<END\n{text}\nEND\n' if cases else "")
        + f"{then}\n"
    )
    path.chmod(0o755)
    return path


def calls(build):
    """The program and the options of each process, less --json."""
    path = build.parent / "calls"
    lines = path.read_text().splitlines() if path.exists() else []
    return [line.partition(" --json")[0] for line in lines]


def load(path):
    return json.loads(Path(path).read_text())


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_gone(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


def hang(pid_file):
    """Shell text that hangs in a child, and notes the program's and the child's process ids."""
    return f"sleep 100 & echo $$ $! > {pid_file}; wait"


def hung_pids(pid_file):
    wait_for(lambda: pid_file.exists() and pid_file.read_text().endswith("\n"))
    pids = [int(word) for word in pid_file.read_text().split()]
    assert pids
    return pids


@contextmanager
def in_background(*words):
    """A shell's background job ignores SIGINT, and the tests may be one."""
    with subprocess.Popen(
        [sys.executable, "-m", "hipperf", *map(str, words)],
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[2] / "tools")},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                process.kill()
