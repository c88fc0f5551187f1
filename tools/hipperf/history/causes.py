"""What the cases of a change have in common, what else changed, and how to confirm it."""

import shlex
from collections import Counter
from pathlib import PurePath

from hipperf import privacy
from hipperf.arguments import without_options
from hipperf.history.model import Traits
from hipperf.history.reading import File
from hipperf.results import context, reproduce
from hipperf.results.context import Difference
from hipperf.results.model import CaseKey, Results

# A few cases of a change may be there by chance, so this share of them is taken for all.
NEARLY_ALL = 0.9
CONFIRMING_CASES = 4
# These keys of the context say which file of a night it is.
IGNORED_KEYS = ("program", "rank", "local_rank")
VARIABLE = "environment."


def common_program(cases: list[CaseKey]) -> str | None:
    [(program, count)] = Counter(case.program for case in cases).most_common(1)
    return program if count >= NEARLY_ALL * len(cases) else None


def common_axes(
    cases: list[CaseKey], among: list[CaseKey], traits: dict[CaseKey, Traits]
) -> list[str]:
    """Returns the values of axes that set these cases apart from the others in `among`."""

    def shared(own: list[CaseKey]) -> list[str]:
        counts = Counter(value for case in own for value in traits.get(case, Traits()).axes)
        return [value for value, count in counts.items() if count >= NEARLY_ALL * len(own)]

    usual = shared(among)
    return [value for value in shared(cases) if value not in usual] if len(cases) > 1 else []


def _results(file: File) -> Results:
    return Results(file.path, file.context, {}, [], [])


def differences(old: File, new: File) -> list[Difference]:
    found = context.differences(_results(old), _results(new))
    return [one for one in found if one.key not in IGNORED_KEYS]


def _build(file: File, program: str) -> str | None:
    """Returns the folder in which the program was found."""
    path = _results(file).texts("programs").get(program) or file.context.get("executable")
    folders = PurePath(path).parents if isinstance(path, str) else ()
    tests = next((one for one in folders if one.name == "performance_tests"), None)
    return str(tests.parent) if tests and tests.is_absolute() else None


def command(old: File, new: File, cases: list[CaseKey]) -> str:
    """Returns the `hipperf ab` command for the first few cases, which are the clearest.

    A build folder that both nights used has been overwritten, so OLD_BUILD stands in for the old.
    """
    cases, changed = cases[:CONFIRMING_CASES], differences(old, new)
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
    words = ["hipperf", "ab", *builds, *settings, *(["--quick"] if new.kind.is_quick else [])]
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
