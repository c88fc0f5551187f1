"""`hipperf doctor`: becomes hipPerfDoctor, so its options, signals and exit code are the same."""

import argparse
import os
import signal
from typing import Any

from hipperf.errors import UserError
from hipperf.processes.discovery import add_folder, find_programs

DOCTOR = "hipPerfDoctor"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_folder(parser)
    parser.epilog = f"Every option goes to {DOCTOR}. `hipperf doctor -- --help` lists them."
    parse = parser.parse_known_args

    def parse_folder(words: list[str], namespace: Any = None) -> Any:
        count = int(bool(words) and (words[0] in ("-h", "--help") or not words[0].startswith("-")))
        options, unknown = parse(words[:count], namespace)
        options.passed_on = [word for word in words[count:] if word != "--"]
        return options, unknown

    parser.parse_known_args = parse_folder  # type: ignore[method-assign, assignment]


def execute(options: argparse.Namespace) -> int:
    doctor = find_programs(options.folder).get(DOCTOR)
    if not doctor:
        raise UserError(f"{DOCTOR} is not among the programs; build it with `make perf`")
    # Python ignores these signals, and the doctor would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(doctor, [doctor, *options.passed_on])
