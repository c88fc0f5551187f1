"""What the page of a comparison shows under a slower case. The figures here are invented."""

import re

from report_pages import Page, document, row, save
from test_compare import STEADY

from hipperf.cli import main


def side(slow_factor):
    rows = []
    for memory in "pinned", "pageable":
        for size in 64, 1, 2, 4, 8, 16, 32:
            name = f"copy/{memory}/{size}KiB"
            factor = slow_factor if name == "copy/pinned/8KiB" else 1
            for number, time in enumerate(STEADY):
                rows.append(row(name, time * factor, round=number, samples=[time * factor] * 9))
    return document(rows)


def test_a_slower_case_has_its_samples_its_neighbours_and_a_folded_command(tmp_path):
    path = tmp_path / "page.html"
    assert main(["compare", *save(tmp_path, side(1), side(2)), "-o", str(path)]) == 1
    page = Page(path.read_text())
    assert page.tags.count("figure") == 1
    assert (
        "OLD NEW 0.979 us 1.415 us 2.044 us By bytes 2KiB +0.0% same 4KiB +0.0% same "
        "8KiB +100.0% this case 16KiB +0.0% same 32KiB +0.0% same Measure it again hipperf ab"
    ) in page.text
    assert '<details class="command"><summary>Measure it again</summary><pre>' in page.html
    # Each histogram is a row of steps. OLD's highest is at the left, and NEW's at the right.
    paths = re.findall(r'<path d="([^"]*)z" fill', page.html)
    old, new = ([float(y) for y in re.findall(r"V([\d.]+)h", path)] for path in paths)
    assert old.index(min(old)) < 5
    assert new.index(min(new)) > len(new) - 5
