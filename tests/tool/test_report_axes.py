"""`hipperf report` draws any program from its axes and metrics. The figures here are invented."""

import re

import pytest
from report_pages import case, charts_of, document, gather, make_page, row

from hipperf.report import curves, drawing, plots
from hipperf.report.runs import Quantity

BYTES = {"bytes": "B"}


def metric(name, value, unit="us", better="lower"):
    return {"name": name, "unit": unit, "value": value, "better": better}


def graphs(**more):
    return [
        case({"shape": shape, "nodes": nodes}, metrics=[metric("upload_us", 1.25 * nodes)], **more)
        for shape in ("chain", "fan")
        for nodes in (10, 100, 1000)
    ]


def test_an_unknown_axis_and_metric_get_a_chart_and_a_table(tmp_path):
    page = make_page(tmp_path, document(graphs()))
    chart, _, table = page.text.rpartition("Every case")
    assert page.tags.count("figure") == 1
    assert "chain fan" in chart
    assert chart.count("10 100 1,000 nodes") == 2
    assert "upload_us (µs, lower is better)" in chart
    assert "shape: chain, fan nodes: 10, 100, 1000" in table
    assert "upload_us (µs, lower is better)" in table
    assert page.texts.count("12.5") == 2
    assert not re.search(r"\d ?(B|KiB)\b", page.text)


def test_a_metric_is_the_median_of_its_rounds():
    rows = [case({"n": 1}, metrics=[metric("m", value)]) for value in (1, 9, 2, None)]
    [run] = gather(document(rows))
    [one] = run.cases.values()
    assert one.figures[Quantity("m", "us", "lower")] == 2


def test_a_metric_without_a_direction_is_plotted_only_if_it_varies():
    def metrics(n):
        return [metric("fixed", 1, "", "none"), metric("grows", n, "", "none"), metric("cost", 1)]

    [chart], _ = charts_of(document([case({"n": n}, metrics=metrics(n)) for n in (1, 2)]))
    labels = [quantity.label for quantity in drawing.quantities(chart[0].cases)]
    assert labels == ["Time (µs)", "cost (µs, lower is better)", "grows"]


@pytest.mark.parametrize(
    ("sizes", "against", "labels"),
    [
        ((4096, 8192, 16384), ("bytes", "B"), ["copies=1", "copies=1000"]),
        ((4096, 8192), ("bytes", "B"), ["copies=1", "copies=1000"]),
        ((4096,), ("copies", ""), ["4KiB"]),
    ],
)
def test_of_two_amounts_the_richer_is_plotted_and_the_other_labels_the_curves(
    sizes, against, labels
):
    rows = [case({"copies": n, "bytes": size}, units=BYTES) for n in (1, 1000) for size in sizes]
    [chart], _ = charts_of(document(rows))
    assert (chart[0].against, curves.title_and_labels(chart)[1]) == (against, labels)


@pytest.mark.parametrize(
    ("sizes", "ticks"),
    [
        ([1 << power for power in range(10, 31)], "1 KiB 32 KiB 1 MiB 32 MiB 1 GiB bytes"),
        ([600, 601, 1000], "600 B 1000 B bytes"),
    ],
)
def test_sizes_get_a_few_ticks_however_wide_their_range(tmp_path, sizes, ticks):
    rows = [case({"bytes": size}, units=BYTES) for size in sizes]
    assert ticks in make_page(tmp_path, document(rows)).section("Curves").text


def test_cases_of_one_program_with_different_amounts_get_charts_of_their_own():
    rows = [case({"family": "a", name: n}) for name in ("nodes", "streams") for n in (1, 2)]
    assert [chart[0].against.name for chart in charts_of(document(rows))[0]] == ["nodes", "streams"]


def test_amounts_and_metrics_may_be_zero_negative_or_huge(tmp_path):
    def metrics(n):
        values = {"zero": 0, "below": -abs(n), "wide": abs(n), "huge": 1e23, "too huge": 1e99}
        return [metric(name, value) for name, value in values.items()]

    rows = [case({"priority": n}, metrics=metrics(n)) for n in (-1, 0, 1e20, 1e99)]
    rows += [case({"kind": "alone"}, metrics=metrics(2), program="q")]
    assert make_page(tmp_path, document(rows)).tags.count("figure") == 2


def test_a_program_with_only_kinds_gets_bars_unless_its_distributions_show_all(tmp_path):
    samples = list(range(900, 1100, 10))
    rows = [
        case({"shape": shape}, name=shape, samples=samples, metrics=[metric("upload_us", value)])
        for shape, value in (("chain", 7.5), ("fan", 2.5))
    ]
    timed_only = case({"api": "call"}, program="q", samples=samples)
    bars = make_page(tmp_path, document([*rows, timed_only, *graphs(program="r")])).section("Bars")
    assert {"p", "q", "r"} & set(bars.texts) == {"p"}
    assert "7.5 2.5" in bars.text


def test_on_a_full_page_every_program_gets_a_chart_and_peaks_come_first():
    rows = [
        case({"family": "link" if program == 5 else "x", "kind": f"k{kind}", "n": n}, program=name)
        for program, name in enumerate("abcdefghij")
        for kind in range(curves.MAX_CURVES * curves.MAX_CHARTS_OF_PROGRAM)
        for n in (1, 2)
    ]
    drawn, left_out = charts_of(document(rows))
    assert "".join(dict.fromkeys(chart[0].cases[0].program for chart in drawn)) == "fabcdeghij"
    assert (len(drawn), left_out) == (plots.MAX_CHARTS, 80 - plots.MAX_CHARTS)


@pytest.mark.parametrize("step", [1, -1])
def test_a_file_without_axes_is_overlaid_on_the_axes_of_a_newer_one(step):
    new = document(graphs())
    old = document([row(one["name"]) for one in graphs()])
    [chart], _ = charts_of(*[old, new][::step])
    assert [[run.letter for run in curve.lines()] for curve in chart] == [["A", "B"]] * 2


def test_the_axes_from_and_to_make_a_matrix_of_the_largest_size(tmp_path):
    rows = [
        case(
            {"family": "peer-copy", "from": sender, "to": receiver, "bytes": size},
            units=BYTES,
            bytes_per_second=size * 1e9,
        )
        for sender, receiver in ("01", "10")
        for size in (64, 2048)
    ]
    page = make_page(tmp_path, document(rows))
    matrices = page.section("GPU pairs").text
    assert matrices.endswith("bandwidth. peer-copy/2KiB to 0 to 1 from 0 2,048 from 1 2,048")
    assert "gpu0-to-gpu1 gpu1-to-gpu0" in page.section("Curves").text


def test_axes_and_metrics_stay_text(tmp_path):
    text = '<script>"$\\frac$'
    rows = [
        case({text: n, "k": text}, units={text: text}, metrics=[metric(text, n, text)])
        for n in (1, 2)
    ]
    rows += [case({"k": text}, program="q", metrics=[metric(text, 1, text)])]
    page = make_page(tmp_path, document(rows))
    assert "script" not in page.tags
    assert {f"{text} ({text})", f"{text} ({text}, lower is better)"} <= set(page.texts)
