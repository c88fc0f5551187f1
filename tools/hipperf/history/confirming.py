"""Builds the `hipperf ab` command that shows whether the software caused a change."""

import shlex
from pathlib import PurePath

from hipperf import privacy
from hipperf.arguments import without_options
from hipperf.results import reproduce
from hipperf.results.context import Difference
from hipperf.results.model import CaseKey, Results

CONFIRMING_CASES = 4
VARIABLE = "environment."


def _build(file: Results, program: str) -> str | None:
    """Returns the folder in which the program was found."""
    path = file.texts("programs").get(program) or file.context.get("executable")
    folders = PurePath(path).parents if isinstance(path, str) else ()
    tests = next((one for one in folders if one.name == "performance_tests"), None)
    return str(tests.parent) if tests and tests.is_absolute() else None


def command(old: Results, new: Results, changed: list[Difference], cases: list[CaseKey]) -> str:
    """Returns the `hipperf ab` command for the first few cases, which are the clearest.

    A build folder that both nights used has been overwritten, so OLD_BUILD stands in for the old.
    """
    cases = cases[:CONFIRMING_CASES]
    settings = [
        word
        for one in changed
        if one.key.startswith(VARIABLE) and (name := one.key.removeprefix(VARIABLE)).isidentifier()
        for option, value in (("--old-env", one.old), ("--new-env", one.new))
        if value is not None and not privacy.is_hidden(value)
        for word in (option, f"{name}={value}")
    ]
    before, after = (_build(file, cases[0].program) for file in (old, new))
    if before and before != after:
        builds = [before, after or "NEW_BUILD"]
    elif settings:
        builds = [after or "BUILD"]
    else:
        builds = ["OLD_BUILD", after or "NEW_BUILD"]
    passed_on = without_options(("--gpu",), reproduce.program_arguments(new.context))
    words = ["hipperf", "ab", *builds, *settings, *(["--quick"] if new.is_quick else [])]
    words += ["--programs", ",".join(dict.fromkeys(case.program for case in cases))]
    # For a crash, which has its program's name, the night's own selection is repeated.
    if all(case.name != case.program for case in cases):
        names = "|".join(reproduce.literal_pattern(case.name) for case in cases)
        words += ["--filter", f"^({names})$"]
        passed_on = without_options(reproduce.SELECTING_OPTIONS, passed_on)
    else:
        passed_on = without_options(("--filter",), passed_on)
    passed_on = [word for word in passed_on if word != "--quick"]
    if any(privacy.HIDDEN in word for word in passed_on):  # the programs would take it as it is
        passed_on = []
    return shlex.join([*words, *(["--", *passed_on] if passed_on else [])])
