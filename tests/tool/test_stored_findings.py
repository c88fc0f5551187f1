"""How findings get into a file: --judge, --limits, and the files of `hipperf run` and `ab`."""

import gzip
import json
import os
import random
import shutil

import pytest
from judging import judge, judged
from programs import BUILD, run
from scripted_builds import add_program, load
from test_health import FAILURE, document

from hipperf.cli import main
from hipperf.results import health, reader
from hipperf.results.model import HEALTH_KEYS

OWN_PROGRAM = "hipPerfExample"
FEW = ("--iterations", "2", "--warmups", "1")


def checkup_in(file):
    return health.checkup_of(reader.from_document(file, "file"))


@pytest.fixture
def path(tmp_path):
    (tmp_path / "r.json").write_text(json.dumps(document({})))
    return tmp_path / "r.json"


@pytest.mark.parametrize(
    ("changes", "code", "last_line"),
    [
        ({}, 0, "PASSED!"),
        ({"/numa_bound": False}, 0, "PASSED!"),
        ({"doctor/link/H2D": 5}, 1, "error: TEST FAILED"),
        ({"doctor/link/H2D": None}, 77, "SKIPPED: This GPU cannot be judged"),
    ],
)
def test_judge_exits_as_the_doctor_does_and_calls_no_runtime(path, changes, code, last_line):
    path.write_text(text := json.dumps(document(changes)))
    trace = path.with_name("calls")
    env = os.environ | {"HIPPERF_HOST_DEVICES": "0", "HIPPERF_HOST_TRACE": str(trace)}
    done = judge("--judge", path, env=env)
    assert (done.returncode, trace.exists(), path.read_text()) == (code, False, text)
    assert done.stdout.splitlines()[-1].startswith(last_line)


def test_judge_repeats_the_doctors_lines_and_leaves_its_file_as_it_is(path):
    live = run("hipPerfDoctor", *FEW, "--json", path, fault="slow-link")
    text = path.read_text()
    again = judge("--judge", path, "--json", path)
    assert (again.returncode, again.stdout.splitlines()[1:]) == (live.code, live.lines[1:])
    assert path.read_text() == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_saving_changes_only_the_findings(path, encoding):
    own = '"mine": {"verdict": [1.10, 123456789012345678901234567890], "é\\"},": "\\\\"}'
    start = f'{{"answer": "old", {own},\r\n{json.dumps(document({}))[1:-1]}'
    path.write_bytes(f'{start}, "verdict": "bad"}}'.encode(encoding))
    path.chmod(0o600)
    assert judge("--judge", path, "--json", path).returncode == 0
    text = path.read_bytes().decode()
    assert text.partition(',\n"findings"')[0] == start.replace('"answer": "old",', "")
    assert (health.checkup_of(reader.read(path)).verdict, path.stat().st_mode & 0o77) == ("ok", 0)


def test_saving_keeps_any_other_keys():
    generator = random.Random(1)

    def text():
        return "".join(generator.choices(['"', "\\", *"{}[],: ", "verdict", "\n", "ü"], k=4))

    def value(depth):
        inner = [value(depth - 1) for _ in range(generator.randrange(3))] if depth else []
        return generator.choice([text(), inner, {text(): one for one in inner}, None, 0.1])

    file = {text(): value(3) for _ in range(300)} | document({})
    saved = judged(file)
    assert list(saved.items()) == [*file.items(), *((key, saved[key]) for key in HEALTH_KEYS)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"", "not JSON, or cut short"),
        (json.dumps(document({})).encode()[:500], "not JSON, or cut short"),
        (gzip.compress(b"{}"), "gzipped; unpack it"),
        (b"[" * 100_000, "nests over 64"),
        (b"[]", "no context.hipperf_format"),
        (document({"/hipperf_format": 2}), "format 2 is newer"),
        (document({"/smoke": True}), "a self-test"),
        (document({"each row": {"real_time": "1"}}), "no usable 'real_time'"),
        (document({"each row": {"flags": [1]}}), "no usable 'flags'"),
        (document({"failed": [{}]}), "no usable 'name'"),
        ((1 << 30) + 1, "larger than 1GiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_judge_refuses_an_unfit_file_by_name_and_writes_nothing(path, content, cause):
    given, before = path.with_name("given"), path.read_text()
    if isinstance(content, int):
        given.touch()
        os.truncate(given, content)
    elif content is not None:
        given.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    done = judge("--judge", given, "--json", path)
    assert (done.returncode, done.stdout, path.read_text()) == (2, "", before)
    assert f"{given}: " in done.stderr
    assert cause in done.stderr


def test_no_finding_quotes_a_secret_of_an_older_file():
    url = "https://me:secret@example.org/tool.so"
    file = judged(document({"/environment/CUDA_INJECTION64_PATH": url}))
    assert "CUDA_INJECTION64_PATH=(hidden)" in str(file["findings"])
    older = json.loads(json.dumps(file | {"judged": None}).replace("(hidden)", url))
    assert "CUDA_INJECTION64_PATH" in str(checkup_in(older))
    assert "secret" not in str(checkup_in(older))


@pytest.mark.parametrize(
    "change",
    [
        lambda file: file["benchmarks"].pop(),
        lambda file: file["benchmarks"].append(file["benchmarks"][0]),
        lambda file: file["benchmarks"][0].update(real_time=1),
        lambda file: file["benchmarks"][1].update(bytes_per_second=1),
        lambda file: file["benchmarks"][0].update(name="other"),
        lambda file: file["benchmarks"][0].update(flags=["shared"]),
        lambda file: file["failed"].append(FAILURE),
        lambda file: file["context"]["checkup"].update(uncorrected_errors=1),
        lambda file: file["findings"][0].update(verdict="fine"),
        lambda file: file.update(findings=[]),
        lambda file: file.update(judged=[]),
    ],
)
def test_findings_that_do_not_fit_the_file_are_not_current(change):
    change(file := judged(document({})))
    checkup = checkup_in(file)
    assert (checkup.verdict, checkup.is_current, checkup.checks) == ("undecided", False, ())
    assert checkup.answer.endswith(health.UPGRADE_STEP)


def test_findings_survive_reformatting_and_reordering():
    file = judged(document({"/checkup/throttled_by": "its power cap", "failed": [FAILURE]}))
    saved = json.loads(json.dumps(file, sort_keys=True), parse_int=float)
    saved["benchmarks"].reverse()
    assert checkup_in(saved) == checkup_in(file)
    assert checkup_in(saved).is_current


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_limits_file_is_read_as_people_save_it(path, encoding, end):
    lines = ["launch.warn_us=3", "", "# für uns", "\twait.warn_us = 50 # as ever", ""]
    (limits := path.with_name("limits")).write_bytes(end.join(lines).encode(encoding))
    judge("--judge", path, "--json", path, "--limits", limits)
    assert (load(path)["verdict"], load(path)["judged"]["limits"]) == (
        "warn",
        {"launch.warn_us": 3},
    )
    assert "not the defaults: launch.warn_us = 3." in judge("--judge", path).stdout
    limits.write_text("# the defaults")
    assert "are ok" in judge("--judge", path, "--limits", limits).stdout


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--judge a --judge b", "--judge takes only one file"),
        ("--limits a --limits b", "--limits takes only one file"),
        ("--judge a --show-limits", "does not go with"),
        ("--limits EMPTY", "it is empty"),
    ],
)
def test_no_file_is_silently_ignored(tmp_path, words, cause):
    (tmp_path / "empty").write_text("\n")
    done = judge(*(word.replace("EMPTY", str(tmp_path / "empty")) for word in words.split()))
    assert (done.returncode, cause in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("launch.warn = 3", "no bound is named 'launch.warn'"),
        ("launch.warn_us 3", "a line must read NAME = NUMBER"),
        ("wait.bad_us = 3", "wait.bad_us is set twice"),
        ("link.bad_percent = 101", "link.bad_percent takes a number from 0 to 100, not '101'"),
        *(
            (f"launch.bad_us = {text}", "launch.bad_us takes a number")
            for text in ("", "-1", "nan", "inf", "1,5", "3 us")
        ),
    ],
)
def test_a_bad_limits_file_is_refused_before_anything_is_measured(tmp_path, line, cause):
    (limits := tmp_path / "limits").write_text(f"wait.bad_us = 500\n{line}")
    done = run("hipPerfDoctor", "--limits", limits)
    assert (done.code, done.out, done.result) == (2, "", None)
    assert f"{limits}, line 2: {cause}" in done.err


def test_limits_from_a_pipe_are_refused_as_a_second_process_would_find_it_empty():
    done = judge("--all-gpus", "--limits", "/dev/stdin", text="launch.warn_us = 3")
    assert (done.returncode, "not a regular file" in done.stderr) == (2, True)


def test_a_live_run_keeps_to_the_limits(tmp_path):
    (tmp_path / "limits").write_text("link.host_bad_percent = 0")
    cases = "--filter", "memory|compute|H2D|D2H|cpu-copy", *FEW
    done = run("hipPerfDoctor", *cases, "--limits", tmp_path / "limits", fault="slow-link")
    assert (done.code, done.result["judged"]["limits"]) == (0, {"link.host_bad_percent": 0})


def test_any_program_stores_findings_but_only_the_doctor_exits_by_them():
    done = run(OWN_PROGRAM, "--quick", *FEW, env={"HIP_LAUNCH_BLOCKING": "1"})
    assert (done.code, done.lines[-1]) == (0, "PASSED!")
    assert checkup_in(done.result).answer.endswith("These checks are bad: variables.")


@pytest.fixture
def own_build(tmp_path):
    """A user's own program, with no hipPerfDoctor beside it."""
    (folder := tmp_path / "own/performance_tests/mine").mkdir(parents=True)
    shutil.copy(BUILD / OWN_PROGRAM, folder)
    return tmp_path / "own"


def hipperf(*words):
    return main([*map(str, words), "--quick", "--rounds", "2", "--", *FEW])


def test_a_run_stores_the_findings_of_the_whole_with_the_sites_limits(own_build, path, monkeypatch):
    for name, value in {"RANK": "0", "LOCAL_RANK": "0", "SIZE": "1"}.items():
        monkeypatch.setenv(f"OMPI_COMM_WORLD_{name}", value)
    add_program(own_build, "aScript", {"scripted": 5})
    (limits := path.with_name("limits")).write_text("wait.warn_us = 9")
    words = "run", own_build, "-o", path, "--quick", "--rounds", 2, "--", *FEW, "--limits", limits
    assert main(list(map(str, words))) == 0
    file = load(path)
    assert file == judged(file, "--limits", limits)
    assert checkup_in(file).is_current
    assert f"0 failed, {len(file['benchmarks'])} passed" in str(file["findings"])


def test_a_run_fails_if_its_file_is_bad(own_build, path, monkeypatch, capsys):
    monkeypatch.setenv("HIP_LAUNCH_BLOCKING", "1")
    assert hipperf("run", own_build, "-o", path) == 1
    assert capsys.readouterr().out.endswith("These checks are bad: variables.\n")


def doctor_with(folder, setting):
    """Makes a build whose doctor runs with this variable the first time, and then without it."""
    (script := folder / "performance_tests/health/hipPerfDoctor").parent.mkdir(parents=True)
    once = f'[ -e "$0.ran" ] || export {setting}; touch "$0.ran"'
    script.write_text(f'#!/bin/sh\n{once}\nexec "{BUILD}/hipPerfDoctor" "$@"\n')
    script.chmod(0o755)
    return folder


def test_a_fault_in_one_round_stays_in_the_file(tmp_path, path):
    build = doctor_with(tmp_path / "build", "HIPPERF_HOST_FAULT=slow-link")
    assert hipperf("run", build, "-o", path) == 1
    checkup = checkup_in(load(path))
    assert (checkup.verdict, checkup.is_current) == ("bad", True)
    assert "link-to-gpu" in [check.name for check in checkup.checks if check.verdict == "bad"]
    again = judge("--judge", path)
    assert again.returncode == 1 and "That was so in some rounds only." in again.stdout


def test_judging_takes_the_secrets_out_of_an_older_file():
    secret = "hf_s3cr3tT0ken"
    older = document(
        {
            "/environment": {"AMD_TOKEN": secret, "A": "(hidden 3fa2c1)", "GPU_MAX_HW_QUEUES": "2"},
            "/command_line": ["hipperf", "ab", "old", f"--new-env=A={secret}", "--", "--k", secret],
            "/program_arguments": [secret, "--sizes", "4k"],
            "/build/flags": f"-O3 -DKEY={secret}",
            "/labels": {"repo": f"see https://me:{secret}@example.org/a?key={secret} too"},
        }
    )
    older["context"].pop("program", None)
    older["failed"] = [{"name": "x", "program": "p", "reason": f"it printed: bad token {secret}"}]
    text = json.dumps(older)
    done = judge("--judge", "-", "--json", "-", text=text)
    assert secret not in done.stdout + done.stderr + judge("--judge", "-", text=text).stdout
    saved = json.loads(done.stdout)
    context = saved["context"]
    assert context["environment"] == older["context"]["environment"] | {"AMD_TOKEN": "(hidden)"}
    assert context["command_line"][:4] == ["hipperf", "ab", "old", "--new-env=(hidden)"]
    assert context["program_arguments"] == ["(hidden)", "--sizes", "4k"]
    assert context["labels"]["repo"] == "see https://(hidden)@example.org/a?(hidden) too"
    assert saved["failed"][0]["reason"] == "it printed: bad token (hidden)"
    assert saved["benchmarks"] == older["benchmarks"] and checkup_in(saved).is_current


def test_a_run_does_not_pass_if_its_doctor_could_not_judge(path, monkeypatch, capsys):
    monkeypatch.setenv("HIPPERF_HOST_MEMORY_MIB", "1")
    assert hipperf("run", BUILD, "--programs", "hipPerfDoctor", "-o", path) == 77
    assert "This GPU cannot be judged" in capsys.readouterr().out


def test_a_run_of_an_older_build_says_that_it_was_not_judged(tmp_path, path):
    add_program(tmp_path / "old", "p", {"a": 5})
    assert hipperf("run", tmp_path / "old", "-o", path) == 0
    assert (load(path)["verdict"], checkup_in(load(path)).is_current) == ("undecided", False)
    assert "health was not judged, because none of the programs" in load(path)["answer"]


def test_a_run_keeps_what_an_older_doctor_found_bad(tmp_path, path):
    older = judged(document({"/checkup/uncorrected_errors": 1, "/complete": True}))
    del older["judged"]
    (stored := tmp_path / "older.json").write_text(json.dumps(older))
    add_program(tmp_path / "old", "hipPerfDoctor", then=f'cp {stored} "$RESULT"; exit 1')
    assert hipperf("run", tmp_path / "old", "-o", path) == 1
    assert checkup_in(load(path)).answer.startswith("These checks were bad earlier: ECC errors.")


def test_a_judge_that_fails_costs_no_figures(tmp_path, path):
    script = f'case "$*" in *--judge*) echo no memory; exit 1;; esac; {BUILD / OWN_PROGRAM} "$@"'
    add_program(tmp_path / "build", "p", then=script)
    assert hipperf("run", tmp_path / "build", "-o", path) == 0
    assert load(path)["benchmarks"]
    assert "not judged, because p --judge failed: no memory" in load(path)["answer"]


def test_both_sides_of_ab_have_findings_even_if_one_is_of_an_older_build(own_build, tmp_path):
    add_program(tmp_path / "old", "p", {"a": 5})
    add_program(own_build, "p", {"a": 5})
    sides = tmp_path / "old.json", tmp_path / "new.json.gz"
    saves = "--save-old", sides[0], "--save-new", sides[1]
    hipperf("ab", tmp_path / "old", own_build, *saves, "--extra-rounds", 0)
    assert [health.checkup_of(reader.read(side)).is_current for side in sides] == [True, True]
