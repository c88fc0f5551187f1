"""`hipperf run`: several rounds of the programs, in one result file."""

import argparse
import sys
from dataclasses import asdict

from hipperf import arguments, privacy
from hipperf.errors import EXIT_BAD, EXIT_OK, EXIT_SKIPPED, UserError
from hipperf.files.output import OutputFile
from hipperf.processes.discovery import add_folder
from hipperf.results import health, reader, summary
from hipperf.run import launcher, screen
from hipperf.run.options import add_options, chosen_programs, make_series
from hipperf.run.progress import Progress
from hipperf.run.record import Record
from hipperf.run.rounds import running
from hipperf.text import counted, printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_folder(parser)
    parser.add_argument(
        "-o",
        "--output",
        type=arguments.text_of("a path"),
        metavar="PATH",
        help="the result file, gzipped if it ends in .gz, its folder, or - for stdout; "
        "%%d is the date and time, %%h the host, %%r the rank (hipperf.json)",
    )
    parser.add_argument(
        "--label",
        type=arguments.label,
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="a fact to save with the results, such as the commit under test; may be repeated",
    )
    add_options(parser)


def _labels(given: list[tuple[str, str]]) -> dict[str, str]:
    labels: dict[str, str] = {}
    for key, value in given:
        if labels.setdefault(key, value) != value:
            raise UserError(f"--label {key} has two values, {labels[key]!r} and {value!r}")
    return labels


def _health_code(record: Record) -> int:
    """A run passes without a verdict on health, unless the doctor failed to give one."""
    if record.health["verdict"] == "bad":
        return EXIT_BAD
    programs = list(record.run_context["programs"])
    has_tried = (
        programs == ["hipPerfDoctor"]
        or ("hipPerfDoctor" in programs and "--judge failed" in record.health["answer"])
        or health.lacks_needed_cases(record.names("skipped"))
    )
    return EXIT_SKIPPED if has_tried and record.health["verdict"] == "undecided" else EXIT_OK


def _summary(record: Record, file: OutputFile) -> str:
    rounds = len({row["round"] for rows in record.rows.values() for row in rows})
    measured, skipped, failed = (len(record.names(section)) for section in record.rows)
    device = record.machine["device"]["name"]
    if record.machine["platform"] == "host":
        device = "the host platform (not a GPU)"
    return (
        f"{file.path}: {measured} measured, {skipped} skipped, {failed} failed, "
        f"in {counted(rounds, 'round')} on {device}"
        + (f". {record.health['answer']}" if _health_code(record) else "")
    )


def execute(options: argparse.Namespace) -> int:
    rank = launcher.find_rank()
    prefix = f"rank {rank.rank}: " if rank and rank.has_peers else ""
    if rank and options.gpu is None and not options.shell_command:
        options.gpu = launcher.gpu_of(rank)
        if doubt := launcher.doubt_about_gpu(rank):
            print(f"{prefix}warn: {doubt}", file=sys.stderr)
    file = launcher.result_file(options.output, rank, options.gpu)
    [programs] = chosen_programs(options, options.folder)
    progress = Progress(prefix)
    series = make_series(options, programs, file, progress)
    record = series.record
    if options.label:
        record.run_context["labels"] = {
            key: privacy.without_credentials(value) for key, value in _labels(options.label).items()
        }
    if rank:
        known = {key: value for key, value in asdict(rank).items() if value is not None}
        record.run_context |= known

    with running([series], progress) as runner:
        stop = runner.stop
        try:
            runner.run_rounds(range(options.rounds), options.rounds)
        except UserError as error:
            raise UserError(f"{prefix}{error}", error.exit_code) from error
        if stop.requested:
            progress.say(stop.reason)
    if record.machine and sys.stdout.isatty() and not (file.is_stdout or prefix or stop.requested):
        results = reader.from_document(record.document() | record.health, str(file.path))
        if (found := summary.summarize(results)).figures or found.advice:
            screen.show(results, found)
    if record.machine:
        print(printable(_summary(record, file)), file=sys.stderr if file.is_stdout else sys.stdout)
    if stop.requested:
        return stop.exit_code
    if record.rows["failed"]:
        return EXIT_BAD
    return _health_code(record) or (EXIT_OK if record.rows["benchmarks"] else EXIT_SKIPPED)
