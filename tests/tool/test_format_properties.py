"""Markdown fits a comment and JUnit is valid, whatever the texts and however many there are."""

import re
from unittest.mock import patch

from ci_readers import Comment, read_junit
from hypothesis import example, given, settings
from hypothesis import strategies as st

from hipperf.render import junit, markdown
from hipperf.text import printable

SMALL_LIMIT = 6000  # so that small inputs reach it; test_formats.py tries the real limit
seeded = settings(derandomize=True, max_examples=40, deadline=None, database=None)
AWKWARD = [
    "|",
    "`",
    "\\",
    "<b>",
    "]]>",
    "&amp;",
    "\n",
    "\0",
    "\ufffe",
    "\udce9",
    "😀",
    "- ",
    "1. ",
    " ",
]
texts = st.lists(st.sampled_from(AWKWARD) | st.text(max_size=4), max_size=5).map("".join)
# Each shape is a number of items, and how often each repeats its text.
shapes = st.sampled_from([(0, 1), (3, 1), (80, 10), (6, 300), (1, 2500)])


@seeded
@given(st.lists(st.tuples(st.sampled_from("tpbc"), texts, shapes, st.integers(1, 3)), max_size=4))
@example([("t", "😀|", (2, 40), 66)])
@example([("t", "😀", (1, 10), 2)] * 200)
def test_markdown_fits_and_counts_what_it_left_out(recipes):
    parts, total = [markdown.verdict("The verdict.")], 0
    for kind, text, (count, repeats), columns in recipes:
        lines = [f"item{total + number}:{text * repeats}" for number in range(count)]
        total += count
        if kind == "t":
            rows = [[line] * columns for line in lines]
            parts.append(markdown.table(["h" + text * repeats] * columns, rows, "items"))
        elif kind == "p":
            parts.append(markdown.paragraphs(lines, "items"))
        elif kind == "b":
            parts.append(markdown.bullets(lines, "items", "A list:"))
        else:
            parts.append(markdown.commands(lines, "Code:"))
    with patch.object(markdown, "MAX_BYTES", SMALL_LIMIT):
        text = markdown.document(parts)
    assert len(text.encode()) <= SMALL_LIMIT
    comment = Comment(text)
    assert comment.paragraphs[0] == "The verdict."
    starts = [*comment.paragraphs, *comment.code, *(r[0] for t in comment.tables for r in t)]
    kept = sum(line.startswith("item") for line in starts)
    left_out = re.findall(r"(\d+) of \d+ (?:items|commands)", "".join(comment.paragraphs[1:2]))
    assert kept + sum(map(int, left_out)) == total
    whole_commands = {item.whole[4:] for part in parts for item in part.items}
    assert set(comment.code) <= whole_commands


@seeded
@given(texts.filter(lambda text: printable(text).strip()))
@example("- a")
@example("1) a")
@example("---")
def test_text_stays_text_in_markdown(text):
    parts = [
        markdown.paragraphs([text], "notes"),
        markdown.table(["a", "b"], [[text, "x"]], "rows"),
    ]
    comment, shown = Comment(markdown.document(parts)), printable(text).strip()
    assert (comment.paragraphs, comment.tables) == ([shown], [[["a", "b"], [shown, "x"]]])
    assert not comment.markup & {"html_inline", "code_inline", "bullet_list_open", "em_open"}


names = texts | st.sampled_from(["a", "a ", "a (2)", "a_a", "verdict", "title"])
tests = st.builds(junit.Test, names, names, st.sampled_from(junit.Outcome), texts, st.lists(texts))


@seeded
@given(st.lists(tests, max_size=12), st.sampled_from([0, 1, 125]), texts)
@example([junit.Test("s", name, junit.Outcome.PASSED, "m") for name in ("a", "a (2)", "a")], 1, "")
def test_junit_is_valid_loses_no_test_and_shows_the_exit_code(given_tests, code, conclusion):
    found = read_junit(junit.report("title", given_tests, code, conclusion, [conclusion]))
    failures = sum(test.outcome is junit.Outcome.FAILED for test in given_tests)
    needs_verdict = code == 125 or (code == 1 and not failures)
    assert len(found) == len(given_tests) + needs_verdict
    if needs_verdict:
        assert found["title", "verdict"][0] == {1: "failed", 125: "skipped"}[code]
    written = {text or "" for _, text in found.values()}
    assert all("\n".join(map(printable, [t.message, *t.details])) in written for t in given_tests)
