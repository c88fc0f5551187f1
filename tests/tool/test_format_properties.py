"""Markdown fits a comment and JUnit is valid, whatever the texts and however many there are."""

import base64
import hashlib
import re
from unittest.mock import patch

from ci_readers import Comment, read_junit
from hypothesis import example, given, settings
from hypothesis import strategies as st
from report_pages import Page

from hipperf.render import html, junit, markdown
from hipperf.render.document import (
    Card,
    Cards,
    Cell,
    Column,
    Document,
    Kind,
    Lines,
    Row,
    Section,
    Table,
    Widget,
)
from hipperf.text import printable
from hipperf.verdict import Headlines, State, Verdict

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


def document(*blocks, subjects=(), scope=""):
    verdict = Verdict("title", Headlines("Pass", "Fail", "Open"), scope=scope)
    for group, name, rule, reason in subjects:
        getattr(verdict.ask(group, name), rule)("word", reason)
    return Document("Title", verdict, [Section(blocks)], dict)


@seeded
@given(st.lists(st.tuples(st.sampled_from("tpbc"), texts, shapes, st.integers(1, 3)), max_size=4))
@example([("t", "😀|", (2, 40), 66)])
@example([("t", "😀", (1, 10), 2)] * 200)
def test_markdown_fits_and_counts_what_it_left_out(recipes):
    blocks, commands, total = [], set(), 0
    for kind, text, (count, repeats), columns in recipes:
        lines = [f"item{total + number}:{text * repeats}" for number in range(count)]
        total += count
        if kind == "t":
            rows = [Row([line] * columns) for line in lines]
            blocks.append(Table([Column("h" + text * repeats)] * columns, rows, "items"))
        elif kind == "c":
            blocks.append(Cards([Card("A card", ["Why"], command=line) for line in lines], "cards"))
            commands |= set(map(printable, lines))
        else:
            blocks.append(Lines(lines, "A list" if kind == "b" else ""))
    with patch.object(markdown, "MAX_BYTES", SMALL_LIMIT):
        text = markdown.render(document(*blocks))
    assert len(text.encode()) <= SMALL_LIMIT
    comment = Comment(text)
    assert comment.paragraphs[0] == "Open: nothing to judge."
    starts = [*comment.paragraphs, *comment.code, *(r[0] for t in comment.tables for r in t)]
    kept = sum(line.startswith("item") for line in starts)
    counts = r"(\d+) of \d+ (?:items|commands|notes)"
    left_out = re.findall(counts, "".join(comment.paragraphs[1:2]))
    assert kept + sum(map(int, left_out)) == total
    assert set(comment.code) <= commands


@seeded
@given(texts.filter(lambda text: printable(text).strip()))
@example("- a")
@example("1) a")
@example("---")
def test_text_stays_text_in_markdown(text):
    table = Table([Column("a"), Column("b")], [Row([text, "x"])], "rows")
    comment = Comment(markdown.render(document(Lines([text]), table)))
    shown = printable(text).strip()
    assert (comment.paragraphs[1:], comment.tables) == ([shown], [[["a", "b"], [shown, "x"]]])
    assert not comment.markup & {"html_inline", "code_inline", "bullet_list_open", "em_open"}


names = texts | st.sampled_from(["a", "a ", "a (2)", "a_a", "verdict", "title"])
subjects = st.tuples(names, names, st.sampled_from(["clear", "doubt", "fail"]), texts)


@seeded
@given(st.lists(subjects, max_size=12), texts)
@example([("s", name, "clear", "m") for name in ("a", "a (2)", "a")], "")
def test_junit_is_valid_loses_no_test_and_shows_the_exit_code(subjects, scope):
    whole = document(Lines([scope]), subjects=subjects, scope=scope)
    found, is_undecided = read_junit(junit.render(whole)), whole.verdict.exit_code == 125
    assert len(found) == len(subjects) + is_undecided
    if is_undecided:
        assert found["title", "verdict"][0] == "skipped"
    failures = sum(outcome == "failed" for outcome, _ in found.values())
    assert failures == len(whole.verdict.that_are(State.FAILED))
    written = {text for _, text in found.values()}
    assert all(
        printable(f"word: {reason}".removesuffix(": ")) in written for *_, reason in subjects
    )


@seeded
@given(texts)
@example("</script><script>x()</script>")
def test_text_stays_text_on_a_page_and_only_its_own_script_may_run(text):
    def page(text):
        row = Row([text, Cell(text, "ok", text)], notes=[text], command=text + "x")
        blocks = [
            Lines([text], text + "x"),
            Table([Column(text), Column(text, Kind.MARK)], [row], "rows"),
            Cards([Card(text, [text], command=text + "x", key=text)], "cards"),
            Widget("history/charts.html", "history/charts.css", ["history/chart.js"], lambda: text),
        ]
        return html.render(document(*blocks, scope=text))

    written = page(text)
    assert [tag for tag in Page(written).tags if tag != "code"] == Page(page("plain")).tags
    [script] = re.findall("<script>(.*?)</script>", written, re.DOTALL)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    [policy] = [value for _, value in Page(written).attributes if "default-src" in (value or "")]
    assert policy.startswith("default-src 'none'; ")
    assert policy.endswith(f"; script-src 'sha256-{digest}'")
