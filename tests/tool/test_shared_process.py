"""Many real programs in one process, and what happens when one of them goes wrong."""

import shutil
import subprocess

import pytest
from programs import BUILD, PROGRAMS
from scripted_builds import load

from hipperf.cli import main
from hipperf.processes.server import has_module

FIRST, SECOND, THIRD = "hipPerfMemcpy1D", "hipPerfMemsetApi", "hipPerfEventApi"
COLD = "hipPerfLaunchLatency"
CHOICE = "^hipMemcpy(Async|WithStream)?/D2D/4KiB|^hipMemsetAsync/device/4MiB|^hipEventCreate$"
COPIES = [f"hipMemcpy{kind}/D2D/4KiB" for kind in ("", "Async", "WithStream")]
OTHERS = ["hipMemsetAsync/device/4MiB", "hipEventCreate"]
SELECTION = ["--quick", "--filter", f"{CHOICE}|^launch/first$"]


@pytest.fixture(autouse=True)
def build(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for place, name in enumerate([FIRST, SECOND, THIRD, COLD]):
        (folder := tmp_path / f"build/performance_tests/{place}").mkdir(parents=True)
        real = (BUILD / name).resolve()
        for path in real.parent.glob(f"{name}*"):
            (folder / path.name).symlink_to(path)
    return tmp_path / "build"


def run(*words):
    return main(["run", "--rounds", "1", *SELECTION, *map(str, words)]), load("hipperf.json")


def names(rows):
    return sorted(row["name"] for row in rows)


def sharing(document):
    return {row["program"] for row in document["benchmarks"] if row.get("shared_process")}


def test_only_the_programs_that_need_a_process_of_their_own_have_no_module():
    alone = {name for name in PROGRAMS if not has_module((BUILD / name).resolve())}
    cold = ["DispatchSpeed", "LaunchLatency", "MemMallocCpyFree", "ModuleLoad", "DeviceHeapMemory"]
    assert alone == {f"hipPerf{name}" for name in [*cold, "DeviceHeapThroughput", "Wait", "Doctor"]}
    assert not has_module((BUILD / "classicProgram").resolve())


def test_warm_programs_share_one_process_and_give_the_same_cases(monkeypatch):
    started, popen = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda w, **k: started.append(w) or popen(w, **k))
    code, shared = run()
    assert (code, sharing(shared)) == (0, {FIRST, SECOND, THIRD})
    assert [words[0].rpartition("/")[2] for words in started if "--json" in words] == [COLD, FIRST]
    assert "--judge" in started[-1]
    code, apart = run("--own-processes")
    assert (code, sharing(apart)) == (0, set())
    assert names(shared["benchmarks"]) == names(apart["benchmarks"])
    assert len(shared["benchmarks"]) == 6 and shared["context"]["complete"]


@pytest.mark.parametrize(
    ("fault", "reason"),
    [("crash", "crashed"), ("hang", "no progress"), ("sticky", "hipErrorUnknown")],
)
def test_trouble_is_charged_to_its_case_and_the_rest_go_on(monkeypatch, fault, reason):
    monkeypatch.setenv("HIPPERF_HOST_FAULT", f"{fault}:hipMemcpyAsync")
    code, document = run("--", "--timeout", 1)
    [failure] = document["failed"]
    assert (code, failure["name"], reason in failure["reason"]) == (1, COPIES[1], True)
    assert names(document["benchmarks"]) == sorted([*COPIES[::2], *OTHERS, "launch/first"])


def test_a_sticky_error_in_one_case_after_another_spares_the_others(monkeypatch):
    monkeypatch.setenv("HIPPERF_HOST_FAULT", "sticky:hipMemsetAsync")
    _, document = run("--programs", SECOND, "--filter", "Async/.*/4")
    assert {name.partition("/")[0] for name in names(document["failed"])} == {"hipMemsetAsync"}
    assert len(document["failed"]) > 2 and document["benchmarks"]


def test_a_crash_at_exit_is_charged_to_the_program_that_causes_it(monkeypatch):
    monkeypatch.setenv("HIPPERF_HOST_FAULT", "crash-at-exit:hipMemcpyAsync")
    code, document = run()
    assert (code, names(document["failed"])) == (1, [FIRST])


def test_cases_that_each_fail_are_each_recorded_once(monkeypatch):
    monkeypatch.setenv("HIPPERF_HOST_FAULT", "error:hipMalloc")
    code, document = run("--programs", FIRST)
    assert (code, names(document["failed"])) == (1, sorted(COPIES))


def test_ab_charges_a_crash_to_one_case_of_one_side(capsys):
    words = ["--new-env", "HIPPERF_HOST_FAULT=crash:hipMemcpyAsync", "--save-old", "old.json"]
    assert main(["ab", *SELECTION, "--rounds", "2", "--extra-rounds", "0", *words]) == 1
    assert "Regression: 1 failed, 5 too few rounds." in capsys.readouterr().out
    old = load("old.json")
    assert (old["failed"], sharing(old)) == ([], {FIRST, SECOND, THIRD})
    assert all("slices" in row for row in old["benchmarks"] if row["name"] in OTHERS)


def test_a_module_that_is_damaged_or_of_another_program_is_not_used(build):
    other, damaged, stale = (next(build.rglob(f"{name}.so")) for name in (FIRST, SECOND, THIRD))
    content = damaged.read_bytes()
    damaged.unlink()
    damaged.write_bytes(b"junk" + content[4:])
    stale.unlink()
    shutil.copy(other, stale)
    code, document = run()
    assert (code, len(document["benchmarks"]), sharing(document)) == (0, 6, {FIRST})


def test_sides_share_a_process_only_if_both_can(build, tmp_path):
    shutil.copytree(build, tmp_path / "old", symlinks=True, ignore=shutil.ignore_patterns("*.so"))
    main(["ab", "old", "build", *SELECTION, "--rounds=1", "--extra-rounds=0", "--save-new=n.json"])
    assert (len(load("n.json")["benchmarks"]), sharing(load("n.json"))) == (6, set())


def test_a_program_in_a_shared_process_starts_its_own_child_and_finds_its_own_folder():
    programs = f"{THIRD},hipPerfStartup,hipPerfOverlap"
    choice = "^hipEventCreate$|^startup/|^stall/hipModuleLoad"
    assert main(["run", str(BUILD), "--rounds=1", "--programs", programs, "--filter", choice]) == 0
    assert sharing(load("hipperf.json")) == set(programs.split(","))
