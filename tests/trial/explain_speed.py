"""Measures the time and memory of `hipperf explain` on a trace of 1 GB, plain and gzipped.

    python tests/trial/explain_speed.py [--recording TRACE.json.gz]

The trace is a recording repeated, with every key of its events. The command is given two cores,
and shows its progress bar if this runs on a terminal. Linux only.
"""

import argparse
import gzip
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TRACES = Path(__file__).parents[1] / "tool" / "traces"
MOST_SECONDS, MOST_BYTES = 60, 3 << 30


def write(path, recording, size):
    events = json.loads(gzip.decompress(recording.read_bytes()))["traceEvents"]
    steps = [event for event in events if event["name"].startswith("ProfilerStep#")]
    start, end = min(one["ts"] for one in steps), max(one["ts"] + one["dur"] for one in steps)
    events = [event for event in events if start <= event["ts"] < end]
    ids = [event["args"] for event in events if "correlation" in event.get("args", ())]
    stride = max(own["correlation"] for own in ids)
    with path.open("w") as file:
        separator = '{"traceEvents": ['
        while file.tell() < size:
            file.write(separator + json.dumps(events)[1:-1])
            separator = ","
            for event in events:
                event["ts"] = round(event["ts"] + end - start, 3)
            for own in ids:
                own["correlation"] += stride
        file.write("]}")


def measure(path):
    """Returns whether the command kept to the limits."""
    command = [sys.executable, "-m", "hipperf", "explain", path, "--format", "json"]
    start = time.monotonic()
    process = subprocess.Popen(
        [*command, "--machine", TRACES / "machine.json"], stdout=subprocess.PIPE
    )
    answer = json.load(process.stdout)
    usage = os.wait4(process.pid, 0)[2]
    wall, cpu = time.monotonic() - start, usage.ru_utime + usage.ru_stime
    print(
        f"{path.name:14} {path.stat().st_size / 1e6:5.0f} MB: {wall:5.1f} s, CPU {cpu:5.1f} s, "
        f"peak {usage.ru_maxrss >> 10} MiB, {answer['steps']} steps. {answer['conclusion']}",
        flush=True,
    )
    return wall <= MOST_SECONDS and usage.ru_maxrss << 10 <= MOST_BYTES


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recording", type=Path, default=TRACES / "gradient-norms.json.gz")
    parser.add_argument("--bytes", type=float, default=1e9)
    options = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    with tempfile.TemporaryDirectory() as folder:
        plain, packed = Path(folder, "trace.json"), Path(folder, "trace.json.gz")
        write(plain, options.recording, options.bytes)
        with plain.open("rb") as source, gzip.open(packed, "wb", compresslevel=1) as target:
            shutil.copyfileobj(source, target)
        return int(not all([measure(plain), measure(packed)]))


if __name__ == "__main__":
    sys.exit(main())
