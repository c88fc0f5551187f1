"""The suffix of -o, and what compare and ab give a CI system and a browser."""

import gzip
import json
from dataclasses import replace
from pathlib import Path

import pytest
from ci_readers import COMMENT_LIMIT, Comment, outcomes, read_junit
from report_pages import Page
from scripted_builds import add_program, calls
from test_compare import NOISY, STEADY, document, scaled

from hipperf.ab import sweep
from hipperf.cli import main
from hipperf.compare.document import of as document_of
from hipperf.compare.model import CaseVerdict, Comparison, Entry
from hipperf.render.delivery import FORMATS
from hipperf.results.context import Difference

SLOW = scaled(STEADY, 2)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def compare(old, new, *options):
    Path("old.json").write_text(json.dumps(old))
    Path("new.json").write_text(json.dumps(new))
    return main(["compare", "old.json", "new.json", *options])


def case(name, verdict=CaseVerdict.SLOWER, change=1.0, **more):
    row = Entry(name, "p", verdict, 8, 8, 1e3, 2e3, change, (change, change), "", f"./p {name}")
    return replace(row, detectable=0.05, least_found=0.05, **more)


def comparison(cases, differences=(), notes=()):
    return Comparison("old", "new", 0.03, 8, cases, list(differences), list(notes))


def render(form, outcome, everything=False):
    build = sweep.document_of if isinstance(outcome, sweep.Sweep) else document_of
    return FORMATS[form](build(outcome, everything))


@pytest.mark.parametrize(
    ("name", "words", "start"),
    [
        ("x.HTM", [], "<!DOCTYPE html>"),
        (".html", [], "<!DOCTYPE html>"),
        ("x.xml", [], "<?xml"),
        ("x.xml", ["--format", "junit"], "<?xml"),
        ("x.markdown", [], "**No regression"),
        ("x.csv.GZ", [], "name,program"),
        ("x.gz", [], "OLD is"),
        ("x.log", [], "OLD is"),
        ("json", [], "OLD is"),
        ("x.2026-01-02", [], "OLD is"),
        ("x.txt", ["--format", "json"], "{"),
        ("x.json.tmp", ["--format", "csv"], "name,program"),
    ],
)
def test_a_file_holds_what_its_suffix_promises(name, words, start):
    assert compare(document({"a": STEADY}), document({"a": STEADY}), "-o", name, *words) == 0
    content = Path(name).read_bytes()
    assert (
        (gzip.decompress(content) if "gz" in name.lower() else content).decode().startswith(start)
    )


@pytest.mark.parametrize("name", ["x.yaml", "x.html"])
def test_a_format_that_is_asked_for_stands_against_the_suffix_with_a_warning(name, capsys):
    steady = document({"a": STEADY})
    assert compare(steady, steady, "-o", name, "--format", "json") == 0
    assert Path(name).read_text().startswith("{")
    assert capsys.readouterr().err.count(f"warn: -o {name}: the suffix names another") == 1


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("compare a b -o x.PDF", "cannot write .pdf; use .txt, .md, .csv, .json, .xml or .html"),
        ("compare a b -o x.tar.gz", "cannot write .tar"),
        ("compare a b -o x.md.gz --format terminal", "the suffix means markdown"),
        ("ab build -o x.xlsx", "cannot write .xlsx"),
        ("ab build --sweep A=1,2 -o x.json.zst", "cannot write .zst"),
        ("ab build --save-new x.csv", "--save-new x.csv: cannot write .csv; use .json"),
        ("fleet . -o x.csv", "cannot write .csv"),
        ("report a -o x.md", "cannot write .md; use .html"),
        ("report a -o x.json.gz", "cannot write .json"),
        ("smoke build -o x.xml", "cannot write .xml; use .json"),
    ],
)
def test_a_wrong_suffix_is_refused_before_any_work(tmp_path, capsys, words, cause):
    add_program(tmp_path / "build", "a", {"x": 1000})
    assert main(words.split()) == 2
    assert cause in capsys.readouterr().err
    assert (calls(tmp_path / "build"), list(tmp_path.glob("x.*"))) == ([], [])


@pytest.mark.parametrize(
    ("new", "options", "code", "expected"),
    [
        (document({"a": STEADY, "b": NOISY, "c": STEADY}), [], 0, "a:passed b:skipped c:skipped"),
        (document({"a": scaled(STEADY, 0.5), "b": SLOW}), [], 1, "a:passed b:failed"),
        (document({"a": STEADY}, failed=["prog"]), [], 1, "a:passed b:failed prog:failed"),
        (document({"a": [1000], "b": [1000]}), [], 125, "a:skipped b:skipped verdict:skipped"),
        (document({"c": STEADY}), [], 125, "verdict:skipped"),
        (
            document({"a": STEADY, "b": NOISY}),
            ["--must-catch", "10"],
            125,
            "a:skipped b:skipped verdict:skipped",
        ),
    ],
)
def test_junit_agrees_with_the_exit_code(capsys, new, options, code, expected):
    assert compare(document({"a": STEADY, "b": STEADY}), new, "--format=junit", *options) == code
    assert outcomes(capsys.readouterr().out) == dict(one.split(":") for one in expected.split())


def test_junit_has_groups_metrics_and_equal_names_as_tests_of_their_own():
    rows = [
        case("p", group="program"),
        case("a", metric="p99"),
        case("a", CaseVerdict.NOISY, part_of="p"),
        case("a", CaseVerdict.SAME, 0, program="q"),
    ]
    found = read_junit(render("junit", comparison(rows, notes=["Not from a GPU."]), False))
    assert {key: outcome for key, (outcome, _) in found.items()} == {
        ("p", "p [group]"): "failed",
        ("p", "a [p99]"): "failed",
        ("p", "a"): "skipped",
        ("q", "a"): "passed",
    }
    assert found["p", "a [p99]"][1].splitlines() == [
        "metric slower: +100.0% (90% interval: +100.0% to +100.0%); in p",
        "old: 1.000 us, new: 2.000 us, rounds: 8/8",
        "$ ./p a",
        "Not from a GPU.",
    ]


def test_ab_writes_junit_and_a_page(tmp_path):
    add_program(tmp_path / "build", "a", {"x": "$COST"})
    words = ["ab", "build", "--old-env=COST=1000", "--new-env=COST=2000", "--rounds=4"]
    assert main([*words, "--extra-rounds=0", "-o", "x.xml"]) == 1
    assert outcomes(Path("x.xml").read_text()) == {"x": "failed"}
    assert main([*words, "--extra-rounds=0", "-o", "x.html"]) == 1
    assert "Comparison Regression: 1 slower." in Page(Path("x.html").read_text()).text


def test_a_slower_value_of_a_sweep_neither_fails_nor_passes():
    values = {"2": comparison([case("a"), case("b", CaseVerdict.SAME, 0)])}
    assert outcomes(render("junit", sweep.Sweep("V", "1", values), False)) == {
        "a": "skipped",
        "b": "passed",
        "V=2": "passed",
    }


def test_a_huge_comparison_keeps_its_worst_findings_and_some_of_everything(capsys):
    rows = [case("é" * 70_000, CaseVerdict.FAILED, reason="|" * 70_000, command="./p")]
    rows += [case(f"case/{number}") for number in range(1500)]
    huge = comparison(rows, [Difference("driver", "😀" * 70_000, None)], ["Not from a GPU."])
    text = render("markdown", huge, False)
    comment = Comment(text)
    [(_, failed, *slower)] = comment.tables
    assert 60_000 < len(text.encode()) <= COMMENT_LIMIT
    assert (failed[0], comment.code[1]) == ("failed", "./p case/0")
    assert any(line.startswith("driver: 😀") for line in comment.paragraphs)
    assert [row[6] for row in slower] == [f"case/{number}" for number in range(len(slower))]
    assert comment.paragraphs[0] == "Regression: 1 failed, 1500 slower."
    assert f": {1500 - len(slower)} of 1501 findings" in comment.paragraphs[1]
    assert "Not from a GPU." in comment.paragraphs
    assert not capsys.readouterr().err
    assert render("markdown", huge, True).count("| slower |") == 1500
    assert "too long for a pull-request comment" in capsys.readouterr().err


def test_a_huge_sweep_keeps_its_largest_changes():
    rows = [case(f"case/{number}", change=number / 100) for number in range(1, 301)]
    values = {f"value{number}": comparison(rows) for number in range(20)}
    text = render("markdown", sweep.Sweep("V", "1", values), False)
    assert len(text.encode()) <= COMMENT_LIMIT
    assert [row[-1] for row in Comment(text).tables[0][1:3]] == ["case/300", "case/299"]


@pytest.mark.parametrize("is_sweep", [False, True])
def test_the_page_has_every_case_as_text_and_needs_no_network(is_sweep):
    evil = '"><script src=//x>\x1b\udce9'
    rows = [case(evil, CaseVerdict.FAILED, -1.0, reason=evil, program=evil, part_of=evil)]
    rows += [case(f"slow/{number}") for number in range(30)] + [case("calm", CaseVerdict.SAME, 0)]
    outcome = replace(comparison(rows, [Difference(evil, evil, None)], [evil]), old=evil)
    if is_sweep:
        html = render("html", sweep.Sweep(evil, evil, {evil: outcome}), False)
    else:
        html = render("html", outcome, False)
    page = Page(html)
    assert {row.name for row in rows[1:]} | {r'"><script src=//x>\x1b\udce9'} <= set(page.texts)
    assert page.texts.index("slow/29") < page.texts.index("Show 1 more") < page.texts.index("calm")
    assert not {"script", "link", "img"} & set(page.tags)
    assert all(value[0] == "#" for name, value in page.attributes if name in ("href", "src"))
    assert html.replace("\n", "").isprintable()
