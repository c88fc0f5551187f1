"""What `hipperf report` tells a reader who was not there. The figures here are invented."""

import re
from functools import partial
from itertools import pairwise
from pathlib import Path

import pytest
from judging import judged
from report_pages import case, document, gather, make_page, row

from hipperf.report import wording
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
    one = document([case(axes, name=name, bytes_per_second=bytes_per_second, limit=PCIE)])
    one["context"]["device"]["link"] = {"bytes_per_second": 63e9}
    return judged(one)


def memory_rows():
    keys = {"bytes": 2 << 30, "bytes_per_second": 1e12}
    return [
        case({"family": "doctor", "variant": kind}, name=f"doctor/memory/{kind}", **keys)
        for kind in ("read", "write")
    ]


def test_the_page_opens_with_the_doctors_answer_and_its_findings(report):
    slow = link("H2D", 5e9)
    checkup = health.checkup_of(reader.from_document(slow, "slow"))
    [finding] = [check for check in checkup.checks if check.verdict == "bad"]
    text = report(slow).opening.text
    assert text.startswith(checkup.answer)
    assert f"0 skipped. bad {finding.title}: {finding.figure}" in text
    assert f"Likely cause: {finding.cause} Next step: {finding.advice}" in text
    assert all(check.title in text for check in checkup.checks)


def test_each_run_has_its_own_answer_and_any_file_has_one(report):
    healthy = link("H2D", 55e9)
    healthy["benchmarks"] += link("D2H", 55e9)["benchmarks"] + memory_rows()
    page = report(judged(healthy), link("H2D", 5e9), link("H2D", 55e9))
    assert re.findall(r'<section class="answer (\w*)">', page.html) == ["ok", "bad", "warn"]


@pytest.mark.parametrize("options", [(), ("--axis", "direction=H2D")])
def test_the_answer_covers_all_files_of_a_run_even_on_a_narrowed_page(report, options):
    text = report(link("H2D", 55e9), link("D2H", 5e9), options=options).opening.text
    assert "bad link from GPU" in text
    assert "link to GPU 55 GB/s ✓ ok" in text
    assert "link from GPU 5 GB/s ✗ bad 8% of the limit of 63 GB/s" in text


def test_a_file_without_findings_says_so_and_keeps_the_other_files_from_a_pass(report):
    whole = link("H2D", 55e9)
    whole["benchmarks"] += link("D2H", 55e9)["benchmarks"] + memory_rows()
    other = whole | {"benchmarks": [row("a")]}  # with findings that do not fit its rows
    assert (
        "Nothing is bad in any of the 2 files" in report(judged(whole), judged(other)).opening.text
    )
    for files in [other], [judged(whole), other]:
        text = report(*files).opening.text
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
    assert page.tags.count("script") == 1  # the search
    assert "None" not in page.text


def test_files_from_two_releases_of_the_driver_are_not_joined():
    first, second = described(driver_release="1"), described(driver_release="2")
    second["benchmarks"] = [row("b")]
    assert len(gather(first, second)) == 2


def test_facts_that_differ_between_runs_come_first_and_are_shaded(report):
    system = report(described(host_name="one"), described(host_name="two")).section("System")
    assert system.text.startswith("Differs A B Host one two File")
    assert "In every run GPU Model A" in system.text
    assert system.attributes.count(("class", "text warn")) >= 2


def test_every_flag_that_the_programs_set_has_a_meaning():
    sources = (path for name in ("src", "perftests") for path in (ROOT / name).rglob("*.*"))
    text = "\n".join(path.read_text() for path in sources if path.suffix in (".cpp", ".h"))
    calls = re.findall(r"(?:addFlag|flags\.emplace_back)\((.*)\);", text)
    used = {flag for call in calls for flag in re.findall(r'"([a-z][a-z-]*)"', call)}
    assert {"noisy", "partly-cached", "streaming"} <= used <= wording.FLAG_MEANINGS.keys()


def test_overlaid_runs_show_their_change_in_time_with_the_largest_loss_first(report):
    before = document([row(name) for name in ("steady", "gain", "loss", "worst")])
    times = {"new": 1000, "steady": 1010, "gain": 750, "loss": 1100, "worst": 2000}
    page = report(before, document([row(*one) for one in times.items()]))
    assert "B has 4 cases in common with A: 2 slower and 1 faster by 5%" in page.opening.text
    assert (
        "worst A 1 p worst B +100.0% 2 p loss A 1 p loss B +10.0% 1.1 p steady A 1 p "
        "steady B +1.0% 1.01 p gain A 1 p gain B -25.0% 0.75 p new B 1 p"
    ) in page.section("Every case").text
    assert "Change" not in report(before).texts


def test_each_flag_is_explained_once(report):
    rows = [row("a", flags=["noisy"]), row("b", program="q", flags=["noisy", "my-own"])]
    text = report(document(rows)).text
    meanings = wording.FLAG_MEANINGS["noisy"], "my-own: The prog", wording.FLAG_MEANINGS["cached"]
    assert list(map(text.count, meanings)) == [1, 1, 0]
