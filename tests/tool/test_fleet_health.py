"""The doctor's rules in `hipperf fleet`, and the page of GPUs by checks."""

import json
import re

import pytest
from fleets import Fleet, result
from judging import judge
from report_pages import Page, row

from hipperf.fleet import standing
from hipperf.results.model import HEALTH_KEYS

LINK = {"lanes": 16, "max_lanes": 16, "slot_lanes": 16, "bytes_per_second": 64e9}
NOW, EARLIER = "2026-06-01T12:00:00+00:00", "2026-06-01T11:00:00+00:00"


@pytest.fixture
def fleet(tmp_path, capsys):
    (tmp_path / "results").mkdir()
    return Fleet(tmp_path / "results", capsys)


def link_rows(rate):
    limit = {"limit": {"name": "link", "bytes_per_second": LINK["bytes_per_second"]}}
    return [
        row(f"link/{way}/engine/512MiB", 2**29 / rate, "q", round=one, bytes_per_second=rate * 1e9)
        | limit
        for way in ("H2D", "D2H")
        for one in range(3)
    ]


def save(fleet, *ranks, rate=55, link=LINK, name="{}", **settings):
    """`rate` is the link's, in GB/s. Each GPU's figure differs a little."""
    for rank in ranks:
        document = result(rank, device={"link": link}, **settings)
        document["benchmarks"] += link_rows(rate + rank % 10 / 10) if rate else []
        fleet.save(name.format(rank), document)


def test_a_fault_that_all_gpus_share_fails_them_and_is_named_once(fleet):
    save(fleet, *range(24))
    assert fleet.verdicts() == (0, {})
    save(fleet, *range(24), rate=13)
    lines = fleet.run()[1]
    assert fleet.tally() == (1, "FAILED: 24 unhealthy")
    assert [line for line in lines if line.startswith("bad")] == [
        "bad  link to GPU: all 24 GPUs, on node[0-5]",
        "bad  link from GPU: all 24 GPUs, on node[0-5]",
    ]
    assert sum(line.startswith("    likely cause: ") for line in lines) == 2
    assert "and 16 more unhealthy ones, which --all lists" in lines
    assert sum(line.startswith("unhealthy ") for line in fleet.run("--all")[1]) == 24
    [group] = fleet.document()["groups"]
    assert [(one["name"], one["gpus"]) for one in group["faults"]] == [
        ("link-to-gpu", 24),
        ("link-from-gpu", 24),
    ]
    assert {one["name"]: one["verdict"] for one in group["gpus"][0]["checks"]}["link-width"] == "ok"


@pytest.mark.parametrize("size", [1, 2])
def test_a_fleet_too_small_to_rank_can_still_fail(fleet, size):
    save(fleet, *range(size))
    assert fleet.verdicts() == (125, dict.fromkeys(range(size), "unranked"))
    save(fleet, 0, environment={"HIP_LAUNCH_BLOCKING": "1"})
    code, verdicts = fleet.verdicts()
    assert (code, verdicts[0]) == (1, "unhealthy")


def test_a_warning_is_shown_and_fails_nothing(fleet):
    save(fleet, *range(8))
    save(fleet, 5, 6, machine={"usable_cpus": 1})
    lines = fleet.run()[1]
    assert fleet.tally() == (0, "PASSED: 8 ok")
    assert "warn  CPU quota: 2 of 8 GPUs, on node1" in lines


@pytest.mark.parametrize(("then", "now", "code"), [(55, 13, 1), (13, 55, 0)])
def test_the_checks_are_of_the_newest_figures(fleet, then, now, code):
    save(fleet, *range(4), rate=then, date=EARLIER, name="old-{}")
    save(fleet, *range(4), rate=now, date=NOW)
    assert fleet.run()[0] == code


@pytest.mark.parametrize("date", [NOW, EARLIER])
@pytest.mark.parametrize(("rate", "code"), [(13, 1), (55, 0)])
def test_each_file_of_a_gpu_adds_its_checks(fleet, date, rate, code):
    save(fleet, *range(4), rate=None, date=NOW)
    for rank in range(4):
        document = result(rank, device={"link": LINK}, date=date)
        fleet.save(f"link-{rank}", document | {"benchmarks": link_rows(rate)})
    found = fleet.document()
    checks = {one["name"]: one["verdict"] for one in found["groups"][0]["gpus"][0]["checks"]}
    assert (found["exit_code"], checks["link-to-gpu"]) == (code, "bad" if code else "ok")


def test_a_newer_reading_of_an_idle_link_does_not_clear_a_narrow_one_under_load(fleet):
    save(fleet, *range(4), date=NOW)
    for rank in range(4):
        readings = {"lanes": 8 if rank == 2 else 16, "uncorrected_errors": 0}
        document = result(rank, device={"link": LINK}, date=EARLIER, checkup=readings)
        fleet.save(f"doctor-{rank}", document | {"benchmarks": [row("doctor/allocation")]})
    assert fleet.verdicts() == (1, {2: "unhealthy"})


def edit(path, change):
    path.write_text(json.dumps(change(json.loads(path.read_text()))))


def without(*keys):
    return lambda document: {key: value for key, value in document.items() if key not in keys}


AS_OF_AN_EARLIER_RUN = without(*HEALTH_KEYS)
AS_OF_AN_EARLIER_DOCTOR = without("judged")


@pytest.mark.parametrize(
    ("as_before", "rate", "before", "after"),
    [
        (AS_OF_AN_EARLIER_RUN, 55, "PASSED: 4 ok", "PASSED: 4 ok"),
        (AS_OF_AN_EARLIER_RUN, 13, "UNDECIDED: 4 unchecked", "FAILED: 4 unhealthy"),
        (AS_OF_AN_EARLIER_DOCTOR, 55, "PASSED: 4 ok", "PASSED: 4 ok"),
        (AS_OF_AN_EARLIER_DOCTOR, 13, "FAILED: 4 unhealthy", "FAILED: 4 unhealthy"),
    ],
)
def test_an_older_files_health_is_judged_only_after_its_upgrade(
    fleet, as_before, rate, before, after
):
    save(fleet, *range(4), rate=rate)
    for path in fleet.folder.iterdir():
        edit(path, as_before)
    assert fleet.tally()[1] == before
    assert ("hipPerfDoctor --judge FILE" in fleet.run()[1][-1]) == ("FAILED" not in before)
    for path in fleet.folder.iterdir():
        judge("--judge", path, "--json", path)
    assert fleet.tally()[1] == after
    assert "not judged" not in fleet.run()[1][-1]


@pytest.mark.parametrize(
    "sign",
    [
        {"checkup": {"uncorrected_errors": 1}},
        {"checkup": {"throttled_by": "its temperature"}},
        {"checkup": {"lanes": 4}},
        {"link": LINK | {"lanes": 8}},
        {"environment": {"HIP_LAUNCH_BLOCKING": "1"}},
    ],
)
def test_an_older_file_that_may_show_a_fault_does_not_pass(fleet, sign):
    save(fleet, *range(4), **sign)
    for path in fleet.folder.iterdir():
        edit(path, AS_OF_AN_EARLIER_RUN)
    assert fleet.tally() == (125, "UNDECIDED: 4 unchecked")


def test_a_fleet_whose_memory_the_doctor_could_not_judge_does_not_pass(fleet):
    skip = {"name": "doctor/memory/read", "program": "hipPerfDoctor", "reason": "too little memory"}
    for rank in range(4):
        fleet.save(rank, result(rank, checkup={}) | {"skipped": [skip]})
    assert fleet.tally() == (125, "UNDECIDED: 4 incomplete")


def test_a_pass_names_the_bounds_that_a_site_has_changed(fleet, tmp_path):
    save(fleet, *range(4), rate=13)
    (limits := tmp_path / "limits").write_text("link.bad_percent = 10")
    for path in fleet.folder.iterdir():
        judge("--judge", path, "--json", path, "--limits", limits)
    code, lines = fleet.run()
    assert (code, lines[-1].endswith("not the defaults: link.bad_percent.")) == (0, True)


def test_an_older_file_is_still_judged_on_speed(fleet):
    save(fleet, *range(4))
    save(fleet, 2, slowdown=lambda *_: 3)
    edit(fleet.path(2), AS_OF_AN_EARLIER_RUN)
    assert fleet.verdicts() == (1, {2: "slow"})


def test_files_with_only_times_pass_on_speed_and_say_so(fleet):
    fleet.write(*range(4))
    code, lines = fleet.run()
    assert (code, "The health of 4 was not judged" in lines[-1]) == (0, True)


def test_findings_do_not_vouch_for_rows_that_were_changed_since(fleet):
    save(fleet, *range(4))
    for path in fleet.folder.iterdir():
        edit(path, lambda file: file | {"benchmarks": file["benchmarks"][:-6] + link_rows(13)})
    assert fleet.tally() == (125, "UNDECIDED: 4 unchecked")


def test_an_older_files_readings_stand_until_they_are_taken_again(fleet):
    save(fleet, *range(4), date=NOW)
    save(fleet, 2, date=EARLIER, checkup={"uncorrected_errors": 3}, name="old")
    edit(fleet.path("old"), AS_OF_AN_EARLIER_RUN)
    assert fleet.verdicts() == (125, {2: "unchecked"})
    save(fleet, *range(4), date=NOW, checkup={"uncorrected_errors": 0})
    assert fleet.verdicts() == (0, {})


def test_a_file_beside_its_upgraded_copy_is_no_further_round(fleet):
    save(fleet, *range(4), rounds=2)
    save(fleet, 2, rounds=2, slowdown=lambda *_: 3)
    save(fleet, 2, rounds=2, slowdown=lambda *_: 3, name="0-original")
    edit(fleet.path("0-original"), AS_OF_AN_EARLIER_RUN)
    assert fleet.verdicts() == (125, {2: "suspect"})


@pytest.mark.parametrize("name", ["0-strict", "strict"])
def test_a_copy_with_milder_findings_hides_no_bad_check_and_is_no_further_round(fleet, name):
    save(fleet, *range(4), rate=35)
    assert fleet.verdicts() == (0, {})
    bounds = fleet.folder.parent / "site.txt"
    bounds.write_text("link.bad_percent = 60\n")
    judge("--judge", fleet.path(2), "--limits", bounds, "--json", fleet.path(name))
    [gpu] = (gpu for gpu in fleet.document()["groups"][0]["gpus"] if gpu["rank"] == 2)
    assert (gpu["verdict"], gpu["files"]) == ("unhealthy", [str(fleet.path(name))])


def make_page(fleet):
    path = fleet.folder.parent / "fleet.html"
    assert fleet.run("-o", path) == fleet.run()
    return path.read_text()


def test_the_page_has_every_gpu_with_the_bad_ones_first(fleet):
    save(fleet, *range(24))
    save(fleet, 9, link=LINK | {"lanes": 8})
    save(fleet, 22, slowdown=lambda *_: 3)
    save(fleet, 17, machine={"usable_cpus": 1})
    html = make_page(fleet)
    shown = Page(html)
    rows = re.findall(r'"verdict">(\w+).*?"rank">(\d+)', html, re.DOTALL)
    assert sorted(int(rank) for _, rank in rows) == list(range(24))
    assert rows[:2] == [("slow", "22"), ("unhealthy", "9")]
    assert "FAILED: 1 slow, 1 unhealthy, 22 ok." in shown.text
    assert "bad  link width: 1 of 24 GPUs, on node2" in shown.text
    assert "Show 14 more" in shown.texts
    assert re.search('<td class="mark bad"[^>]* title="link width: x8">', html)
    assert {*standing.CONDEMNING, *standing.NEXT_STEPS, "ok"} == set(standing.MEANINGS)


def test_the_page_keeps_text_as_text_and_needs_no_network(fleet):
    text = '"><script src=//x>&lt;'
    variables = {"HSA_TOOLS_LIB": text}
    save(fleet, 0, host_name=text, environment=variables, complete=False, incomplete_reason=text)
    fleet.write(1, device={"name": text, "pci_address": text})
    (fleet.folder / "<script>.json").touch()
    (fleet.folder / "<script>.zip").touch()
    shown = Page(make_page(fleet))
    assert text in shown.texts
    assert ("title", f"variables: HSA_TOOLS_LIB={text}") in shown.attributes
    assert not {"script", "link", "img"} & set(shown.tags)
    assert all(value[0] == "#" for name, value in shown.attributes if name in ("href", "src"))


@pytest.mark.parametrize(
    ("name", "words", "start"),
    [
        ("f.HTM", [], "<!DOCTYPE html>"),
        ("f.json", [], '{\n  "groups"'),
        ("f.txt", [], "Model A (amd)"),
        ("f", [], "Model A (amd)"),
        ("f", ["--format", "html"], "<!DOCTYPE html>"),
    ],
)
def test_the_suffix_chooses_the_format(fleet, name, words, start):
    save(fleet, *range(4))
    path = fleet.folder.parent / name
    assert fleet.run("-o", path, *words)[0] == 0
    assert path.read_text().lstrip().startswith(start)


@pytest.mark.parametrize(
    ("name", "words", "cause"),
    [
        ("f.pdf", [], "cannot write .pdf"),
        ("f.json.xz", [], "cannot write .xz"),
        ("f.html", ["--format", "terminal"], "the suffix means html"),
        ("results/0.json", [], "would take it for a result"),
        ("results/fleet.json", [], "would take it for a result"),
        ("absent/f.html", [], "cannot write"),
    ],
)
def test_an_unfit_output_is_refused_and_nothing_is_written(fleet, tmp_path, name, words, cause):
    save(fleet, 0)

    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    before = contents()
    code, [line] = fleet.run("-o", tmp_path / name, *words)
    assert (code, cause in line, contents()) == (2, True, before)
