"""Joins the result files of scripts/perf into one, and shows its closing screen.

The arguments are the folder of those files, and the names of the programs that failed. It exits
with 3 if the joined file shows a fault, which tells that from a failure to show the screen.
"""

import sys
from pathlib import Path

from hipperf.errors import UserError
from hipperf.files.output import IfTaken, OutputFile
from hipperf.processes.process import Job
from hipperf.results import reader
from hipperf.results.summary import summarize
from hipperf.run import judging, screen
from hipperf.run.record import Record
from hipperf.text import configure_stdout, printable

DOCTOR = "hipPerfDoctor"


def main(folder: Path, failed: list[str]) -> int:
    doctors_file = folder / f"{DOCTOR}.json"
    checkup = summarize(reader.read(doctors_file))
    paths = [*sorted(set(folder.glob("*.json")) - {doctors_file}), doctors_file]
    file = OutputFile(folder.with_name("hipperf.json"), IfTaken.NUMBER_OLD)
    programs = {path.stem: str(folder.with_name(path.stem).resolve()) for path in paths}
    record = Record({"command_line": ["scripts/perf"], "rounds": 1, "programs": programs}, file)
    for path in paths:
        record.add(reader.read_document(path), 0)
    explained = {row["program"] for row in record.rows["failed"]}
    explained |= {DOCTOR} if checkup.health.verdict == "bad" else set()
    for program in sorted(set(failed) - explained):
        record.add_failure(program, 0, "it exited with an error, which is in perf.log")
    record.judge(Job([programs[DOCTOR]], {}, judging.LIMIT_SECONDS), "")
    record.save()
    results = reader.read(file.path)
    whole = summarize(results)
    is_bad = bool(results.failed) or whole.health.verdict == "bad"
    # Without a fault, the doctor's own answer is the exit code, so it is the one to show.
    screen.show(results, whole if is_bad else checkup._replace(advice=whole.advice))
    print(printable(f"Result file: {file.path.resolve()}"))
    return 3 if is_bad else 0


if __name__ == "__main__":
    configure_stdout()
    try:
        sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
    except UserError as error:
        sys.exit(f"error: {error}")
