"""`hipperf report` draws any program from its axes and metrics. The figures here are invented."""

import re

import pytest
from report_pages import case, charts_of, document, gather, make_page, row

from hipperf.report import charts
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


def test_a_metric_is_the_median_of_its_rounds():
    rows = [case({"n": 1}, metrics=[metric("m", value)]) for value in (1, 9, 2, None)]
    [run] = gather(document(rows))
    [one] = run.cases.values()
    assert one.figures[Quantity("m", "us", "lower")] == 2


@pytest.mark.parametrize(
    ("sizes", "ticks"),
    [
        ([1 << power for power in range(10, 31)], "1KiB 16KiB 256KiB 4MiB 64MiB 1GiB bytes"),
        ([600, 601, 1000], "600B 1000B bytes"),
    ],
)
def test_sizes_get_a_few_ticks_however_wide_their_range(tmp_path, sizes, ticks):
    rows = [case({"bytes": size}, units=BYTES) for size in sizes]
    assert ticks in make_page(tmp_path, document(rows)).section("Charts").text


def test_cases_of_one_program_with_different_amounts_get_charts_of_their_own():
    rows = [case({"family": "a", name: n}) for name in ("nodes", "streams") for n in (1, 2, 3)]
    assert [chart.curves[0].against.name for chart in charts_of(document(rows))[0]] == [
        "nodes",
        "streams",
    ]


def test_amounts_and_metrics_may_be_zero_negative_or_huge(tmp_path):
    def metrics(n):
        values = {"zero": 0, "below": -abs(n), "wide": abs(n), "huge": 1e23, "too huge": 1e99}
        return [metric(name, value) for name, value in values.items()]

    rows = [case({"priority": n}, metrics=metrics(n)) for n in (-1, 0, 1e20, 1e99)]
    rows += [case({"kind": "alone"}, metrics=metrics(2), program="q")]
    assert make_page(tmp_path, document(rows)).tags.count("figure") == 4  # all but "zero"


@pytest.mark.parametrize("step", [1, -1])
def test_a_file_without_axes_is_overlaid_on_the_axes_of_a_newer_one(step):
    new = document(graphs())
    old = document([row(one["name"]) for one in graphs()])
    [chart, *_], _ = charts_of(*[old, new][::step])
    assert [[one.run.letter for one in curve.cases] for curve in chart.curves] == [
        ["A", "B"] * 3
    ] * 2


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
    assert matrices.endswith("bandwidth. peer-copy/2KiB in p to 0 to 1 from 0 2,048 from 1 2,048")


def test_axes_and_metrics_stay_text(tmp_path):
    text = '<script>"$\\frac$'
    rows = [
        case({text: n, "k": text}, units={text: text}, metrics=[metric(text, n, text)])
        for n in (1, 2, 3)
    ]
    rows += [case({"k": text}, program="q", metrics=[metric(text, 1, text)])]
    page = make_page(tmp_path, document(rows))
    assert page.tags.count("script") == 1  # the search
    assert {text, f"p: {text}", f"{text} 3"} <= set(page.texts)


def test_an_unknown_axis_and_metric_get_charts_and_are_in_the_table(tmp_path):
    page = make_page(tmp_path, document(graphs()))
    drawn, table = page.section("Charts").text, page.section("Every case")
    assert page.tags.count("figure") == drawn.count("chain fan") == drawn.count("1000 nodes") == 2
    assert "upload_us (µs, lower is better)" in drawn
    assert "p has shape: chain, fan; nodes: 10, 100, 1000." in table.texts
    assert table.texts.count("upload_us 12.5") == 2
    assert not re.search(r"\d ?(B|KiB)\b", drawn)


def test_a_metric_of_zeros_is_left_out_and_one_without_a_direction_is_only_listed(tmp_path):
    metrics = [metric("errors", 0), metric("blocks", 4, "", "none"), metric("cost_us", 1)]
    one = document([case({"n": n}, metrics=metrics) for n in (1, 2, 3)])
    assert [chart.quantity.name for chart in charts_of(one)[0]] == ["Time", "cost_us"]
    page = make_page(tmp_path, one)
    assert "blocks 4, cost_us 1" in page.texts
    assert "errors" not in page.text


@pytest.mark.parametrize(
    ("copies", "sizes", "expected"),
    [
        ((1, 9), (1024, 2048, 4096), [("bytes", ["copies=1", "copies=9"])]),
        ((1, 5, 9), (1024, 2048, 4096), [("bytes", ["copies=1", "copies=5", "copies=9"])]),
        ((1, 5, 9), (1024, 2048), [("copies", ["1KiB", "2KiB"])]),
        ((1, 9), (1024, 2048), []),
    ],
)
def test_the_amount_with_the_longest_curve_is_drawn_and_two_points_are_none(
    copies, sizes, expected
):
    one = document([case({"copies": n, "bytes": s}, units=BYTES) for n in copies for s in sizes])
    drawn, _ = charts_of(one, one)
    assert [(c.curves[0].against.name, c.subject_and_labels()[1]) for c in drawn] == expected


def transfers(*sizes):
    rates = {"pageable": 1e9, "pinned": 5e9, "mapped": 4e9}
    return [
        row(f"transfer/H2D/{memory}/{size}KiB", bytes_per_second=size * rate)
        for memory, rate in rates.items()
        for size in sizes
    ]


def test_a_question_without_curves_is_answered_by_bars_at_the_largest_size(tmp_path):
    drawn = make_page(tmp_path, document(transfers(1, 8))).section("Charts").text
    assert drawn.startswith("Which host memory is fastest to the GPU?")
    assert drawn.endswith("Bandwidth (GB/s) at 8KiB pageable pinned mapped 8 40 32")


@pytest.mark.parametrize(
    ("has_question", "programs", "expected"),
    [(True, 3, (7, 0)), (True, 4, (1, 8)), (False, 5, (8, 2))],
)
def test_other_charts_join_the_questions_only_if_all_fit(has_question, programs, expected):
    rows = [one for number in range(programs) for one in graphs(program=f"q{number}")]
    drawn, left_out = charts_of(document(rows + transfers(1, 2, 4) * has_question))
    assert (len(drawn), left_out) == expected
    assert len(drawn) <= charts.MAX_CHARTS
