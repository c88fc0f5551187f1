"""The headline figures and the sentences of advice."""

from report_pages import document, row

from hipperf.results import reader
from hipperf.results.summary import summarize


def summary_of(rows, **sections):
    return summarize(reader.from_document(document(rows, **sections), "file"))


def test_a_figure_is_the_slowest_cases_fastest_undisturbed_round():
    def copy(name, rate, **more):
        limit = {"name": "PCIe", "bytes_per_second": 50e9}
        return row(name, 1e6 / rate, bytes_per_second=rate * 1e9, limit=limit, **more)

    rows = [copy("doctor/link/H2D", rate) for rate in (10, 40)]
    rows += [copy("link/H2D/engine/512MiB", 45), copy("doctor/link/H2D", 49, flags=["shared"])]
    [figure] = summary_of(rows).figures
    assert figure[:7] == ("link to GPU", "doctor/link/H2D", 40, "GB/s", 50, 0.8, "unknown")


def test_a_sentence_follows_most_rounds_and_an_unknown_table_is_told_too():
    def table(columns, *cells):
        return {"program": "p", "question": f"{columns[0]}?", "rule": "", "columns": columns} | {
            "rows": [cells],
            "marks": [["", "good"]],
        }

    advice = [table(["step", "best"], "2MiB", best) for best in ("copy", "map", "map")]
    advice.append(table(["size", "way"], "{0}", "x"))
    assert [tip.sentence for tip in summary_of([], advice=advice).advice] == [
        "The cheapest way to grow a device buffer in steps of 2MiB is map.",
        "size? size: {0}, way: x.",
    ]
