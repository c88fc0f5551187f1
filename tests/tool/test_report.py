"""`hipperf report`: what is on the page for rows without axes. The figures here are invented."""

import base64
import hashlib
import json
import random
import re
from functools import partial

import pytest
from programs import run
from report_pages import charts_of, document, gather, make_page, row

from hipperf.cli import main
from hipperf.report import charts
from hipperf.report.runs import TIME

PCIE = {"name": "PCIe", "bytes_per_second": 63e9}


def copies(prefix, program="p"):
    return [
        row(f"{prefix}/{size}", program=program, bytes_per_second=rate, limit=PCIE)
        for size, rate in (("4MiB", 40e9), ("4KiB", 1e9), ("64KiB", 9e9))
    ]


@pytest.fixture
def report(tmp_path):
    return partial(make_page, tmp_path)


def test_a_real_host_result_is_marked_on_the_page_and_on_each_chart(report):
    result = run(
        "hipPerfMemcpy1D", "--quick", "--filter", "Async/H2D", "--sizes", "4k,8k,64k"
    ).result
    page = report(result)
    assert any("They are not a GPU's" in text for text in page.texts)
    marks = page.section("Charts").text.count("host CPU, not a GPU")
    assert marks == page.tags.count("figure") > 0


def test_names_stay_text(report):
    name = '<script>"$\\frac$\x00漢{{ 1 }}'
    rows = [*copies(name, program=name), row(name, samples=[1000] * 20, flags=[name])]
    rows[0]["limit"] = PCIE | {"name": name}
    hostile = document(rows, failed=[{"name": name, "program": name, "reason": name}])
    hostile["context"] |= {"device": {"name": name}, "environment": {name: name}}
    page = report(hostile)
    assert page.tags.count("script") == 1  # the search
    assert name.replace("\x00", "\\x00") in page.texts
    assert not any("\x00" in text for text in page.texts)


@pytest.mark.parametrize("junk", [None, "x", [[], "x", -1], {"lanes": []}, 1e299])
def test_optional_keys_may_hold_anything(report, junk):
    keys = dict.fromkeys(["limit", "samples", "p99", "bytes", "bytes_per_second", "cpu_time"], junk)
    keys |= dict.fromkeys(["axes", "axis_units", "metrics", "counters"], junk)
    odd = document([row("a/1B", **keys), row("a/2B", **keys), row("a/4B", **keys)])
    odd["benchmarks"].append(row("a/8B", 1e299, **keys))
    odd["context"] |= dict.fromkeys(["environment", "date", "quick", "complete"], junk)
    odd["context"]["device"]["link"] = junk
    assert report(odd).tags.count("figure") == 1


def test_files_with_the_same_cases_are_overlaid_and_others_joined(report):
    first, second = document(copies("a")), document(copies("b", program="q"))
    assert [len(one.files) for one in gather(first, second, first, second)] == [2, 2]
    (chart,), _ = charts_of(first, first)
    assert [case.run.letter for case in chart.curves[0].cases] == list("ABABAB")
    assert any("stroke-dasharray" in value for _, value in report(first, first).attributes if value)


@pytest.mark.parametrize(("section", "name"), [("failed", "a"), ("failed", "p"), ("skipped", "a")])
def test_a_run_that_lost_all_its_figures_is_still_a_run_of_its_own(section, name):
    before = document([row("a")])
    after = document([], **{section: [{"name": name, "program": "p", "reason": "why"}]})
    assert len(gather(before, after)) == len(gather(after, before)) == 2


def test_rounds_give_their_median():
    (one,) = gather(document([row("a", time) for time in (1000, 9000, 2000)]))
    assert one.cases["a"].figures[TIME] == 2


def test_the_pair_matrix_has_senders_in_rows(report):
    rows = [
        row("link/gpu0-to-gpu1/engine/1GiB", bytes_per_second=11e9),
        row("link/gpu1-to-gpu0/engine/1GiB", bytes_per_second=22e9),
        row("link/gpu0-and-gpu1/engine/1GiB", bytes_per_second=33e9),
    ]
    failed = [{"name": "link/gpu2-to-gpu0/engine/1GiB", "program": "p", "reason": "r"}]
    pairs = report(document(rows, failed=failed)).section("GPU pairs")
    assert pairs.text.endswith(
        "One way, link/engine/1GiB in p to 0 to 1 to 2 from 0 11 from 1 22 from 2 failed "
        "Both ways, link/engine/1GiB in p to 0 to 1 from 0 33 from 1 33"
    )
    shares = [value for key, value in pairs.attributes if key == "style"]
    assert shares == ["--share: 50.0%", *["--share: 100.0%"] * 3]
    assert "GPU pairs" not in report(document([], skipped=failed)).text
    alone = row("link/gpu0-to-gpu0/engine/1GiB", bytes_per_second=11e9)
    assert "GPU pairs" not in report(document([alone])).text


@pytest.mark.parametrize("seed", range(1, 20))
def test_any_names_give_readable_charts_and_an_honest_count(seed):
    generator = random.Random(seed)
    words = ["a", "b", "c", "H2D", ""][: generator.randint(2, 5)]
    names = {"/".join(generator.choices(words, k=generator.randint(1, 4))) for _ in range(5 * seed)}
    rows = [one for name in sorted(names) for one in copies(name)]
    drawn, left_out = charts_of(document(rows))
    lengths = [len(chart.curves) for chart in drawn]
    assert 0 < min(lengths) <= max(lengths) <= charts.MAX_CURVES
    assert (sum(lengths) < len(names)) == (left_out > 0)


@pytest.mark.parametrize(
    ("documents", "cause"),
    [
        ([document([]), document([], platform="host")], "1.json was measured on the host"),
        ([document(copies("a"))] * 7, "at most 6 runs"),
        ([{}], "0.json: not a hipperf result file"),
    ],
)
def test_refusals_write_nothing(report, capsys, documents, cause):
    assert report(*documents, code=2) is None
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize("name", ["result", "result.json"])
def test_the_page_never_replaces_a_result(tmp_path, name):
    path = tmp_path / name
    path.write_text(json.dumps(document([])))
    assert main(["report", str(path), "-o", str(path)]) == 2
    assert json.loads(path.read_text()) == document([])


@pytest.mark.parametrize("apart", [False, True])
def test_equal_names_in_two_programs_are_two_cases(report, apart):
    name = "link/gpu0-to-gpu1/1GiB"
    rows = [
        row(name, 1000, "p", bytes_per_second=77e9),
        row(name, 9000, "q", bytes_per_second=33e9),
    ]
    documents = [document([one]) for one in rows] if apart else [document(rows)]
    (only,) = gather(*documents)
    times = {name: case.figures[TIME] for name, case in only.cases.items()}
    assert times == {f"{name} in p": 1, f"{name} in q": 9}
    page = report(*documents)
    assert (
        "in p to 0 to 1 from 0 77 from 1 One way, link/1GiB in q to 0 to 1 from 0 33" in page.text
    )
    assert set(times) <= set(page.section("Every case").texts)


def test_one_table_has_every_case_with_the_failures_first_and_the_page_needs_nothing_else(report):
    rows = [
        *copies("copy/H2D/pinned"),
        *copies("copy/H2D/pageable"),
        row("link/H2D/engine/1GiB", bytes_per_second=31.5e9, limit=PCIE, p99=1090),
        *(row(f"c{n}") for n in range(200)),
    ]
    skipped = [{"name": "peer", "program": "p", "reason": "needs 2 GPUs"}] * 2
    failed = [{"name": "fill", "program": "p", "reason": "wrong byte at 7"}]
    page = report(document(rows, skipped=skipped, failed=failed))
    assert {"p: copy/H2D", "pinned", "pageable", "PCIe limit, 63 GB/s", "4MiB"} <= set(page.texts)
    table = page.section("Every case")
    assert (table.tags.count("table"), table.tags.count("tbody")) == (1, len(rows) + 2)
    assert "Program fill failed: wrong byte at 7 p copy/" in table.text
    assert "link/H2D/engine/1GiB 1 31.5 1.09 50% of PCIe p" in table.text
    assert "c199 1 p peer skipped: needs 2 GPUs p" in table.text
    assert "not a GPU" not in page.text
    assert not {"link", "img", "image", "iframe"} & set(page.tags)
    assert {value[0] for key, value in page.attributes if key.endswith("href")} <= {"#"}
    [script] = re.findall("<script>(.*?)</script>", page.html, re.DOTALL)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    assert f"script-src 'sha256-{digest}'" in page.html


@pytest.mark.parametrize("options", [(), ("--axis", "family=quiet")])
@pytest.mark.parametrize(
    ("flag", "cause"),
    [("shared", "another process was using the GPU"), ("throttled", "clocks were held down")],
)
def test_failures_and_a_disturbed_round_open_even_a_narrowed_page(report, flag, cause, options):
    rows = [*(row("link", round=n) for n in range(3)), row("quiet", program="q")]
    rows[1]["flags"] = [flag, "noisy"]
    failed = [{"name": f"f{n}", "program": "p", "reason": f"why {n}"} for n in range(5)]
    page = report(document(rows, failed=failed), options=options)
    assert page.opening.text.startswith("5 cases failed. f0: why 0 f1: why 1 f2: why 2 The others")
    assert cause in page.opening.text
    assert (flag in page.section("Every case").texts) == (not options)
    assert "noisy" not in page.text
