"""Advice in result files, in the files of `run` and `ab`, and on the page. It is all invented."""

import json
import random
from functools import partial

import pytest
from report_pages import case, document, make_page, save
from scripted_builds import add_program, load

from hipperf.cli import main
from hipperf.errors import UserError
from hipperf.results import reader

MARKS = {"runs": "good", "waits": "bad", "unclear": "unclear", "-": ""}
ITEM = {
    "program": "p",
    "question": "Which way is fastest?",
    "columns": ["direction", "block", "best", "GB/s"],
    "rows": [["H2D", "4KiB", "kernel", "49.1"], ["H2D", "1MiB", "loop", "52.0"]],
    "marks": [["", "", "good", "good"], ["", "", "unclear", ""]],
    "answers": ["Use the kernel for small blocks."],
    "rule": "A way must win by 10%.",
}


def matrix(number=0, **calls):
    """Returns advice with a row for each call, as in matrix(free="waits runs")."""
    rows = [[call, *words.split()] for call, words in calls.items()]
    marks = [["", *(MARKS[word] for word in row[1:])] for row in rows]
    table = {"columns": ["call", "kernel", "copy"], "rows": rows, "marks": marks}
    return ITEM | table | {"answers": [f"Said in {number}."], "round": number}


def advising(*items):
    return document([case({"direction": "H2D"})], advice=list(items))


@pytest.fixture
def report(tmp_path):
    return partial(make_page, tmp_path)


def test_a_sentence_opens_to_the_marked_table(report):
    advice = report(advising(ITEM)).section("Advice")
    assert advice.text == (
        "Which way is fastest? Use the kernel for small blocks. p: Which way is fastest? "
        "Use the kernel for small blocks. direction block best GB/s "
        "H2D 4KiB ✓ kernel ✓ 49.1 H2D 1MiB ? loop 52.0"
    )
    assert advice.attributes.count(("class", "text ok")) == 2
    assert ("open", None) not in advice.attributes
    assert "Advice" not in report(advising()).texts


def test_each_sentence_of_a_rule_is_said_once_and_backticks_mark_code(report):
    other = ITEM | {"program": "q", "rule": f"{ITEM['rule']} It `waits` if it <b>grew."}
    page = report(advising(ITEM, other), advising(ITEM))
    assert page.text.count(ITEM["rule"]) == 1
    assert f"Advice of p, q: {ITEM['rule']}" in page.texts
    assert "Advice of q: It <code>waits</code> if it &lt;b&gt;grew." in page.html


def test_the_commonest_outcome_of_the_whole_rounds_is_shown_with_its_share(report):
    words = ["unclear runs", "waits runs", "waits runs"]
    rounds = [matrix(number, free=own) for number, own in enumerate(words)]
    further = [matrix(number, free="runs runs") | {"partial": True} for number in (3, 4, 5)]
    assert (
        "Only 2 of 3 rounds agree in all the marked cells. Said in 1. "
        "call kernel copy free ✗ waits ✓ runs"
    ) in report(advising(*rounds, *further)).text


@pytest.mark.parametrize(("way", "disagree"), [("kernel", False), ("graph", True)])
def test_rounds_disagree_in_words_but_not_in_figures(report, way, disagree):
    rows = [["H2D", "4KiB", way, "48.7"], ["H2D", "1MiB", "loop", "51.0"]]
    text = report(advising(ITEM, ITEM | {"rows": rows, "round": 1})).text
    assert ("Only 1 of 2 rounds agree" in text) == disagree


def test_each_overlaid_run_has_its_own_advice(report):
    files = [advising(ITEM | {"answers": [answer]}) for answer in ("First.", "Third.")]
    text = report(files[0], advising(), files[1]).text
    assert "Of run A Which way is fastest? First." in text
    assert "Of run C Which way is fastest? Third." in text
    assert "Of run B" not in text


def test_an_axis_keeps_the_whole_advice_of_programs_with_a_chosen_case(report):
    rows = [case({"direction": "H2D"}), case({"direction": "D2H"}, program="q")]
    both = document(rows, advice=[ITEM, ITEM | {"program": "q", "question": "And back?"}])
    assert {"q: And back?", "p: Which way is fastest?"} <= set(report(both).texts)
    texts = report(both, options=["--axis", "direction=D2H"]).texts
    assert {"q: And back?", "4KiB", "1MiB"} <= set(texts)
    assert "p: Which way is fastest?" not in texts


def test_advice_stays_text(report):
    text = '<script>"&amp;{{ 1 }}'
    item = dict.fromkeys(["program", "question", "rule"], text) | {"answers": [text]}
    item |= {"columns": [text, text], "rows": [[text, text]]}
    page = report(advising(item | {"marks": [["", "bad"]]}, item))
    assert page.tags.count("script") == 1  # the search
    assert page.texts.count(text) == 4
    assert {f"{text} {text}.", f"Advice of {text}: {text}", f"✗ {text}"} <= set(page.texts)


@pytest.mark.parametrize(
    ("advice", "cause"),
    [
        ({}, "the file has no usable 'advice'"),
        ([7], "an entry of 'advice' has no usable 'question'"),
        ([{"program": "p", "question": "Why?"}], "the advice 'Why?' has no usable 'rule'"),
        ([ITEM | {"answers": "Yes."}], "no usable 'answers'"),
        ([ITEM | {"rows": [["H2D", 4096, "kernel", "49.1"]]}], "no usable 'rows'"),
        ([ITEM | {"rows": [ITEM["rows"][0], ["H2D"]]}], "one cell for each column"),
        ([ITEM | {"marks": ITEM["marks"][:1]}], "the shape of its rows"),
        ([ITEM | {"marks": [["good"], ["bad"]]}], "the shape of its rows"),
        ([ITEM | {"marks": [['"><b>'] * 4] * 2}], "no usable 'marks'"),
    ],
)
def test_damaged_advice_is_refused_with_the_cause(tmp_path, advice, cause):
    save(tmp_path, document([], advice=advice))
    with pytest.raises(UserError, match=r"0\.json: damaged: ") as caught:
        reader.read(tmp_path / "0.json")
    assert cause in str(caught.value)


def test_advice_that_was_saved_again_or_has_newer_keys_reads_the_same(tmp_path):
    save(tmp_path, advising(ITEM | {"round": 2}), advising(ITEM | {"round": 2.0, "new": {}}))
    plain, again = (reader.read(tmp_path / name).advice for name in ("0.json", "1.json"))
    assert plain == again
    assert (plain[0].round, plain[0].rows[1][2]) == (2, "loop")


def test_rounds_with_tables_of_any_shape_make_a_page(report):
    generator = random.Random(1)

    def table(words, width, height):
        return [generator.choices(words, k=width) for _ in range(height)]

    items = []
    for _ in range(400):
        width, height = generator.randrange(4), generator.randrange(4)
        rows = table(["", "a", "1", "\ud800"], width, height)
        marks = generator.choice([[], table(["", *MARKS.values()], width, height)])
        items.append(
            ITEM
            | {"columns": generator.choices("xy", k=width), "rows": rows, "marks": marks}
            | {"question": str(generator.randrange(100)), "round": generator.randrange(3)}
        )
    page = report(advising(*items))
    assert page.section("Advice").attributes.count(("class", "fold plain")) == len(
        {item["question"] for item in items}
    )


def add_advising_program(build, nanoseconds):
    advice = json.dumps([ITEM])
    then = f'sed -i \'s|}}$|, "advice": {advice}}}|\' "$RESULT"'
    add_program(build, "p", {"x": nanoseconds, "y": 1000}, then=then)


def test_run_keeps_the_advice_of_every_round(tmp_path):
    add_advising_program(tmp_path / "build", 1000)
    add_program(tmp_path / "build", "older", {"z": 1000})
    path = tmp_path / "r.json"
    assert main(["run", str(tmp_path / "build"), "--rounds", "2", "-o", str(path)]) == 0
    assert load(path)["advice"] == [ITEM | {"round": 0}, ITEM | {"round": 1}]


def test_ab_marks_the_advice_of_further_rounds_as_partial(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    add_advising_program(tmp_path / "old", 1000)
    add_advising_program(tmp_path / "new", 1200)
    options = "--rounds 4 --extra-rounds 1 --save-old old.json --save-new new.json"
    assert main(["ab", "old", "new", *options.split()]) == 1
    expected = [ITEM | {"round": number} for number in range(4)]
    expected.append(ITEM | {"round": 4, "partial": True})
    assert load("old.json")["advice"] == load("new.json")["advice"] == expected
