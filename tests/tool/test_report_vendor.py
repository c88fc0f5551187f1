"""What `hipperf report` tells a reader who was not there. The figures here are invented."""

import re
from functools import partial
from itertools import pairwise
from pathlib import Path

import pytest
from judging import judged
from report_pages import case, charts_of, document, gather, make_page, row

from hipperf.report import changes, drawing, wording
from hipperf.results import health, reader

ROOT = Path(__file__).parents[2]
PCIE = {"name": "PCIe", "bytes_per_second": 63e9}


@pytest.fixture
def report(tmp_path):
    return partial(make_page, tmp_path)


def described(platform="nvidia", **context):
    one = document([row("a")], platform=platform)
    one["context"] |= context
    return one


def link(direction, bytes_per_second):
    axes = {"family": "link", "direction": direction}
    name = f"link/{direction}/engine/512MiB"
    one = document([case(axes, name=name, bytes_per_second=bytes_per_second)])
    one["context"]["device"]["link"] = {"bytes_per_second": 63e9}
    return judged(one)


def memory_rows():
    keys = {"bytes": 2 << 30, "bytes_per_second": 1e12}
    return [
        case({"family": "doctor", "variant": kind}, name=f"doctor/memory/{kind}", **keys)
        for kind in ("read", "write")
    ]


def opening(page):
    return page.section("Is the GPU healthy?").text


def test_the_page_opens_with_the_doctors_answer_and_its_findings(report):
    slow = link("H2D", 5e9)
    checkup = health.checkup_of(reader.from_document(slow, "slow"))
    [finding] = [check for check in checkup.checks if check.verdict == "bad"]
    text = opening(report(slow))
    assert text.startswith(f"{checkup.answer} bad {finding.title}: {finding.figure}")
    assert f"Likely cause: {finding.cause} Next step: {finding.advice}" in text
    assert all(check.title in text for check in checkup.checks)


def test_each_run_has_its_own_answer_and_any_file_has_one(report):
    healthy = link("H2D", 55e9)
    healthy["benchmarks"] += link("D2H", 55e9)["benchmarks"] + memory_rows()
    page = report(judged(healthy), link("H2D", 5e9), link("H2D", 55e9))
    assert re.findall(r'<section class="answer (\w*)">', page.html) == ["ok", "bad", ""]


@pytest.mark.parametrize("options", [(), ("--axis", "direction=H2D")])
def test_the_answer_covers_all_files_of_a_run_even_on_a_narrowed_page(report, options):
    assert "bad link from GPU" in opening(
        report(link("H2D", 55e9), link("D2H", 5e9), options=options)
    )


def test_a_file_without_findings_says_so_and_keeps_the_other_files_from_a_pass(report):
    whole = link("H2D", 55e9)
    whole["benchmarks"] += link("D2H", 55e9)["benchmarks"] + memory_rows()
    other = whole | {"benchmarks": [row("a")]}  # with findings that do not fit its rows
    assert "Nothing is bad in any of the 2 files" in opening(report(judged(whole), judged(other)))
    for files in [other], [judged(whole), other]:
        text = opening(report(*files))
        assert "health was not judged" in text
        assert "Run hipPerfDoctor --judge FILE --json FILE" in text


def test_the_page_names_the_driver_the_gpu_the_cpu_and_the_kernel(report):
    machine = {"cpu": "Some CPU", "kernel": "6.8.0-1", "usable_cpus": 16, "cpu_quota": 2.5}
    text = report(
        described(
            device={"name": "Model A", "uuid": "GPU-1234"},
            machine=machine,
            driver_release="580.95.05",
            driver_version=13000,
            runtime_version=12080,
        )
    ).text
    assert "UUID GPU-1234 Driver 580.95.05, supports CUDA 13.0 Runtime CUDA 12.8" in text
    assert "CPU Some CPU Usable CPUs 16, with a quota of 2.5 Linux kernel 6.8.0-1" in text
    assert "13000" not in text


@pytest.mark.parametrize(
    ("platform", "version", "library", "driver", "runtime"),
    [
        (
            "nvidia",
            13000,
            "/l/libcuda.so.1",
            "release not recorded, supports CUDA 13.0",
            "CUDA 13.0",
        ),
        ("nvidia", None, "/l/libcuda.so.580.95.05", "580.95.05 by the library's name", None),
        ("amd", 60241134, "/l/libamdhip64.so.6.2.60204", "release not recorded", "HIP 6.2.41134"),
        ("host", 0, "", None, None),
    ],
)
def test_an_api_version_is_never_given_as_the_drivers_release(
    report, platform, version, library, driver, runtime
):
    old = described(
        platform, driver_version=version, runtime_version=version, runtime_library=library
    )
    next_text = dict(pairwise(filter(None, report(old).section("System").texts)))
    assert (next_text.get("Driver"), next_text.get("Runtime")) == (driver, runtime)


@pytest.mark.parametrize("junk", [None, "<script>", [[], -1], {"cpu": [], "watts": "x"}, 1e299])
def test_the_description_of_the_machine_may_hold_anything(report, junk):
    keys = ["machine", "driver_release", "driver_version", "runtime_version", "gpu_state"]
    odd = described(**dict.fromkeys([*keys, "command_line", "runtime_library"], junk))
    odd["context"]["device"] |= dict.fromkeys(["uuid", "memory_bytes", "architecture"], junk)
    page = report(odd, described())
    assert "script" not in page.tags
    assert "None" not in page.text


def test_files_from_two_releases_of_the_driver_are_not_joined():
    first, second = described(driver_release="1"), described(driver_release="2")
    second["benchmarks"] = [row("b")]
    assert len(gather(first, second)) == 2


def measured(link_rate, launch_ns, steady_ns):
    rows = [
        row("link/H2D/1GiB", 1e15 / link_rate, bytes_per_second=link_rate, limit=PCIE),
        row("launch", launch_ns, samples=[launch_ns] * 20),
        row("steady", steady_ns),
    ]
    return document(rows)


def test_overlaid_runs_show_their_change_from_the_first(report):
    text = report(measured(50e9, 4000, 1000), measured(25e9, 3000, 1010)).text
    assert "3 cases in common with A: 1 slower and 1 faster" in " ".join(text.split())
    assert "The median change in time is +1.0%" in text
    assert "link/H2D/1GiB 50 GB/s 25 GB/s -50.0% slower launch 4 µs 3 µs -25.0% faster" in text
    assert "25 GB/s -50.0% 40% of PCIe" in text
    assert "launch B (-25.0%)" in text
    assert "steady +1.0% 1 1.01" in text.rpartition("Every case")[2]
    assert "Change" not in report(measured(50e9, 4000, 1000)).text


def test_bars_and_pairs_of_gpus_show_their_change(report):
    def pair(rate):
        return document([case({"from": "0", "to": "1"}, bytes_per_second=rate)])

    page = report(pair(40e9), pair(50e9))
    assert "from 0 50 (+25.0%) from 1" in page.section("GPU pairs").text
    assert "50 (+25.0%)" in page.section("Bars").texts


def test_only_the_largest_changes_are_listed_and_a_new_case_has_none(report):
    before = document([row(f"c{n}") for n in range(20)])
    after = document([row("new"), *(row(f"c{n}", 1000 * (2 + n)) for n in range(20))])
    text = report(before, after).section("Changes from run A").text
    assert "20 cases in common with A: 20 slower" in text
    assert re.findall(r"c\d+", text) == [f"c{19 - n}" for n in range(8)]
    assert changes.percent(0.9999) == "0.0%"


@pytest.mark.parametrize("before", [0, -1])
def test_a_metric_has_no_change_if_there_is_nothing_to_divide_by(report, before):
    files = [document([case({"a": "b"}, metrics=[{"name": "m", "value": v}])]) for v in (before, 7)]
    assert "7" in report(*files).section("Bars").texts


def test_facts_that_differ_between_runs_come_first_and_are_shaded(report):
    system = report(described(host_name="one"), described(host_name="two")).section("System")
    assert system.text.startswith("Differs A B Host one two File")
    assert "In every run GPU Model A" in system.text
    assert system.attributes.count(("class", "text warn")) >= 2


def test_a_flag_is_explained_beside_each_table_that_shows_it(report):
    rows = [row("link/H2D/1GiB", bytes_per_second=3e10, limit=PCIE, flags=["noisy"])]
    rows.append(row("other", program="q", flags=["cached", "my-own"]))
    limits, _, cases = report(document(rows)).text.rpartition("Every case")
    of_p, _, of_q = cases.partition("q (1)")
    meanings = [
        wording.FLAG_MEANINGS["noisy"],
        wording.FLAG_MEANINGS["cached"],
        "my-own: The program set",
    ]
    found = [[meaning in part for meaning in meanings] for part in (limits, of_p, of_q)]
    assert found == [[True, False, False], [True, False, False], [False, True, True]]


def test_every_flag_that_the_programs_set_has_a_meaning():
    sources = (path for name in ("src", "perftests") for path in (ROOT / name).rglob("*.*"))
    text = "\n".join(path.read_text() for path in sources if path.suffix in (".cpp", ".h"))
    calls = re.findall(r"(?:addFlag|flags\.emplace_back)\((.*)\);", text)
    used = {flag for call in calls for flag in re.findall(r'"([a-z][a-z-]*)"', call)}
    assert {"noisy", "partly-cached", "streaming"} <= used <= wording.FLAG_MEANINGS.keys()


@pytest.mark.parametrize(
    ("amounts", "unit", "segments"),
    [
        ((4096, 4 << 20), "B", []),
        ((4096, 8192, 8 << 20, 16 << 20), "B", [(4096, 8192), (8 << 20, 16 << 20)]),
        ((0, 1, 100, 100_000), "", [(0, 1), (1, 100)]),
        ((0, 128, 256), "", [(0, 128), (128, 256)]),
        ((0, 1000), "", []),
    ],
)
def test_no_line_joins_points_that_are_far_apart(monkeypatch, amounts, unit, segments):
    figures = []
    monkeypatch.setattr(drawing, "svg", figures.append)
    one = document([case({"n": amount}, units={"n": unit}) for amount in amounts])
    [chart], _ = charts_of(one, one)
    drawing.curves(chart)
    first, second = figures[0].axes[0].lines
    places = first.get_xdata()
    assert [pair for pair in pairwise(places) if pair[0] < pair[1]] == segments
    # Without a line, only the marks tell the runs apart.
    assert (first.get_marker(), second.get_marker()) == ("o", "s")
