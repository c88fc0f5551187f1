"""Renders a document as JUnit XML, with a test for each subject of its verdict.

The file has only what GitLab, dorny/test-reporter and mikepenz/action-junit-report all read:
<testsuites>, <testsuite>, and <testcase> with <failure>, <skipped> or <system-out>.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from xml.etree import ElementTree

from hipperf.errors import EXIT_CANNOT_JUDGE
from hipperf.grouping import grouped
from hipperf.render.document import Document, Lines
from hipperf.text import printable
from hipperf.verdict import Need, State, Verdict

ELEMENTS = {State.FAILED: "failure", State.NOT_JUDGED: "skipped", State.CLEARED: "system-out"}


class _Test(NamedTuple):
    suite: str
    name: str
    state: State
    lines: list[str]


def _tests(verdict: Verdict, output: list[str]) -> Iterator[_Test]:
    is_undecided = verdict.exit_code == EXIT_CANNOT_JUDGE
    if is_undecided:
        yield _Test(verdict.title, "verdict", State.NOT_JUDGED, output)
    for subject in verdict.subjects:
        state, message = subject.state, f"{subject.word}: {subject.reason}".removesuffix(": ")
        # Otherwise a run that was too coarse for a verdict would show as a list of passed tests.
        if is_undecided and state is State.CLEARED and subject.need is not Need.CLEARED:
            state, message = State.NOT_JUDGED, f"{message}; the run as a whole could not be judged"
        yield _Test(subject.group, subject.name, state, [message, *subject.details])


def _distinct(tests: Iterable[_Test]) -> Iterator[_Test]:
    """Numbers the tests whose names repeat, because GitLab keeps only the first of them."""
    seen: Counter[str] = Counter()
    for test in tests:
        suite, first_name = printable(test.suite).strip(), printable(test.name).strip()
        name, first_key = first_name, f"{suite}_{first_name}"
        while seen[f"{suite}_{name}"]:
            seen[first_key] += 1
            name = f"{first_name} ({seen[first_key]})"
        seen[f"{suite}_{name}"] = 1
        yield test._replace(suite=suite, name=name)


def _totals(name: str, tests: list[_Test]) -> dict[str, str]:
    counts = Counter(test.state for test in tests)
    return {
        "name": name,
        "tests": str(len(tests)),
        "failures": str(counts[State.FAILED]),
        "errors": "0",
        "skipped": str(counts[State.NOT_JUDGED]),
        "time": "0",  # A finding has no duration, but some readers show NaN without one.
    }


def _text(lines: list[str]) -> str:
    """Spells out control characters, most of which XML cannot hold even as references."""
    return "\n".join(map(printable, lines))


def _add_test(suite: ElementTree.Element, test: _Test) -> None:
    case = ElementTree.SubElement(suite, "testcase", classname=test.suite, name=test.name, time="0")
    result = ElementTree.SubElement(case, ELEMENTS[test.state])
    # GitLab shows only the element's text, and the GitHub actions lead with its attribute.
    result.text = _text(test.lines)
    if test.state is not State.CLEARED:
        result.set("message", printable(test.lines[0]))


def render(document: Document) -> str:
    """The first suite's output holds the closing line, and the text that is outside the tables."""
    output = [document.verdict.closing_line, *document.notes]
    for section in document.text_sections:
        output += [section.title] if section.title else []
        for block in section.blocks:
            if isinstance(block, Lines):
                output += [block.prefix + text for text in block.texts]
    tests = list(_distinct(_tests(document.verdict, output)))
    root = ElementTree.Element("testsuites", _totals(printable(document.verdict.title), tests))
    for name, members in grouped(tests, lambda test: test.suite).items():
        suite = ElementTree.SubElement(root, "testsuite", _totals(name, members))
        for test in members:
            _add_test(suite, test)
        if len(root) == 1:
            ElementTree.SubElement(suite, "system-out").text = _text(output)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'
