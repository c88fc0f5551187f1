"""Writes findings as JUnit XML, which CI systems show as a list of tests.

    tests = [Test("hipPerfMemcpy1D", "H2D/4KiB", Outcome.FAILED, "slower by 12%")]
    text = report("hipperf compare", tests, exit_code, conclusion)

The file has only what GitLab, dorny/test-reporter and mikepenz/action-junit-report all read:
<testsuites>, <testsuite>, and <testcase> with <failure>, <skipped> or <system-out>.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from xml.etree import ElementTree

from hipperf.errors import EXIT_BAD, EXIT_CANNOT_JUDGE, EXIT_OK
from hipperf.grouping import grouped
from hipperf.text import printable
from hipperf.verdict import Need, State, Subject, Verdict

VERDICT_NAME = "verdict"


class Outcome(Enum):
    """What became of a test. The value is the element that says so."""

    FAILED = "failure"
    SKIPPED = "skipped"  # everything that is undecided or was not judged
    PASSED = "system-out"


@dataclass(frozen=True)
class Test:
    """One finding. Its texts may hold any characters.

    CI systems follow a test from run to run by its suite and name, so keep figures out of those.
    """

    suite: str  # such as a program or a model of GPU
    name: str
    outcome: Outcome
    message: str  # one line
    details: Sequence[str] = ()  # further lines


def _distinct(tests: Iterable[Test]) -> Iterator[Test]:
    """Numbers the tests whose names repeat, because GitLab keeps only the first of them."""
    seen: Counter[str] = Counter()
    for test in tests:
        suite, first_name = printable(test.suite).strip(), printable(test.name).strip()
        name, first_key = first_name, f"{suite}_{first_name}"
        while seen[f"{suite}_{name}"]:
            seen[first_key] += 1
            name = f"{first_name} ({seen[first_key]})"
        seen[f"{suite}_{name}"] = 1
        yield replace(test, suite=suite, name=name)


def _totals(name: str, tests: list[Test]) -> dict[str, str]:
    counts = Counter(test.outcome for test in tests)
    return {
        "name": name,
        "tests": str(len(tests)),
        "failures": str(counts[Outcome.FAILED]),
        "errors": "0",
        "skipped": str(counts[Outcome.SKIPPED]),
        "time": "0",  # A finding has no duration, but some readers show NaN without one.
    }


def _lines(*texts: str) -> str:
    """Spells out control characters, most of which XML cannot hold even as references."""
    return "\n".join(map(printable, texts))


def _add_test(suite: ElementTree.Element, test: Test) -> None:
    case = ElementTree.SubElement(suite, "testcase", classname=test.suite, name=test.name, time="0")
    result = ElementTree.SubElement(case, test.outcome.value)
    # GitLab shows only the element's text, and the GitHub actions lead with its attribute.
    result.text = _lines(test.message, *test.details)
    if test.outcome is not Outcome.PASSED:
        result.set("message", printable(test.message))


def report(
    title: str, tests: Iterable[Test], exit_code: int, conclusion: str, notes: Sequence[str] = ()
) -> str:
    """Returns the XML, with the suites in the order in which they first appear in `tests`.

    The first suite's output holds the conclusion and the notes. If the exit code is not 0, and no
    failed test explains it, the file begins with one more test, "verdict" in the suite `title`.
    That test fails for exit code 1, and is skipped for a run that could not be judged.
    """
    every = list(tests)
    is_explained = exit_code == EXIT_BAD and any(test.outcome is Outcome.FAILED for test in every)
    if exit_code != EXIT_OK and not is_explained:
        outcome = Outcome.FAILED if exit_code == EXIT_BAD else Outcome.SKIPPED
        every.insert(0, Test(title, VERDICT_NAME, outcome, conclusion, notes))
    every = list(_distinct(every))
    root = ElementTree.Element("testsuites", _totals(printable(title), every))
    for name, members in grouped(every, lambda test: test.suite).items():
        suite = ElementTree.SubElement(root, "testsuite", _totals(name, members))
        for test in members:
            _add_test(suite, test)
        if len(root) == 1:
            ElementTree.SubElement(suite, "system-out").text = _lines(conclusion, *notes)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def of_verdict(verdict: Verdict, notes: Sequence[str] = ()) -> str:
    """Returns the XML with a test for each subject.

    Subjects that are judged by a quorum pass only together. Otherwise a run that was too coarse
    for a verdict would show as a list of passed tests.
    """
    is_undecided = verdict.exit_code == EXIT_CANNOT_JUDGE

    def test(subject: Subject) -> Test:
        outcome = Outcome.FAILED if subject.state is State.FAILED else Outcome.SKIPPED
        message = f"{subject.word}: {subject.reason}".removesuffix(": ")
        if subject.state is State.CLEARED:
            if is_undecided and subject.need is not Need.CLEARED:
                message += "; the run as a whole could not be judged"
            else:
                outcome = Outcome.PASSED
        return Test(subject.group, subject.name, outcome, message, subject.details)

    tests = map(test, verdict.subjects)
    return report(verdict.title, tests, verdict.exit_code, verdict.closing_line, notes)
