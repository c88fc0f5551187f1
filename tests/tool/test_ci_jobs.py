"""Runs the jobs of docs/ci.md, as the page shows them, in the repository of a made-up runtime."""

import gzip
import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from programs import BUILD, ROOT
from report_pages import row
from scripted_builds import CONTEXT, add_program

SCRIPT, GITHUB, GITLAB = "ci/hipperf.sh", ".github/workflows/hipperf.yml", ".gitlab-ci.yml"
# Each block of the page names its file in a comment.
FILES = {
    name: text
    for text, name in re.findall(
        r"^```\w+\n((?:#!.*\n)?# (\S+)\n(?s:.*?))^```", (ROOT / "docs/ci.md").read_text(), re.M
    )
}
# The runtime's library is a file that says how long a scripted program's case takes.
PROJECT = "cmake_minimum_required(VERSION 3.16)\nproject(r NONE)\ninstall(FILES ns TYPE LIB)\n"
NANOSECONDS = "$(($(cat ${LD_LIBRARY_PATH%%:*}/ns) + CALL % 3))"
ONE_COPY = "--programs hipPerfMemcpy1D --quick --filter hipMemcpyAsync/H2D/pinned/4KiB --rounds 1"
REPORTS = {"junit.xml", "summary.md", "page.html"}


@dataclass
class Outcome:
    state: str  # passed, warned or failed
    uploaded: set[str]
    junit: set[str]  # the tags in the file that the CI system was told to show


def git(*words):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    command = ["git", *identity, "-c", "commit.gpgsign=false", *words]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def commit(name, text):
    Path(name).write_text(text)
    git("add", ".")
    git("commit", "--allow-empty", "--message", name)


def shell(command, **variables):
    words = ["bash", "-e", "-c", command]
    done = subprocess.run(words, env=os.environ | variables, stdout=subprocess.PIPE, text=True)
    print(done.stdout)
    return done


def names_in(folder):
    return {path.name for path in Path(folder).glob("*")}


def tags_in(path):
    return {one.tag for one in ElementTree.parse(path).iter()} if Path(path).exists() else set()


def on_github(job):
    git("clean", "-ffdx")
    outcome = Outcome("passed", set(), set())
    summary = Path("step-summary")
    for step in yaml.safe_load(FILES[GITHUB])["jobs"][job]["steps"]:
        condition = step.get("if", "")
        if outcome.state == "failed" and "!cancelled()" not in condition:
            continue
        if not all(map(os.path.exists, re.findall(r"hashFiles\('(.*?)'\)", condition))):
            continue
        if "run" in step:
            done = shell(step["run"], GITHUB_STEP_SUMMARY=str(summary))
            if done.returncode or "::warning::" in done.stdout:
                outcome.state = "failed" if done.returncode else "warned"
        elif "upload-artifact" in step["uses"]:
            outcome.uploaded = names_in(step["with"]["path"])
        elif "junit" in step["uses"]:
            outcome.junit = tags_in(step["with"]["report_paths"])
    if "summary.md" in outcome.uploaded:
        assert summary.read_text() == Path("perf-reports/summary.md").read_text()
    return outcome


def on_gitlab(job):
    git("clean", "-ffdx")
    jobs = yaml.safe_load(FILES[GITLAB])
    settings = jobs[jobs[job]["extends"]] | jobs[job]
    base = git("rev-parse", "HEAD^")
    code = shell("\n".join(settings["script"]), CI_MERGE_REQUEST_DIFF_BASE_SHA=base).returncode
    allowed = settings.get("allow_failure", {}).get("exit_codes")
    state = {0: "passed", allowed: "warned"}.get(code, "failed")
    artifacts = settings["artifacts"]
    assert artifacts["when"] == "always"
    return Outcome(state, names_in(*artifacts["paths"]), tags_in(artifacts["reports"]["junit"]))


@pytest.fixture(autouse=True)
def nights(tmp_path, monkeypatch):
    """Enters the repository, sets up the runner, and returns the folder of the history."""
    for name, text in FILES.items():
        (tmp_path / "runtime" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "runtime" / name).write_text(text)
    monkeypatch.chdir(tmp_path / "runtime")
    git("init")
    commit("CMakeLists.txt", PROJECT)
    commit("ns", "1000")
    add_program(tmp_path / "programs", "p", {"copy": NANOSECONDS}, date="$(date -uIseconds)")
    (tmp_path / "the nights").mkdir()
    monkeypatch.setenv("PERF_PROGRAMS", str(tmp_path / "programs"))
    monkeypatch.setenv("PERF_NIGHTS", str(tmp_path / "the nights"))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tools"))
    return tmp_path / "the nights"


def test_the_files_pass_their_linters_and_put_no_expression_into_a_command():
    assert list(FILES) == [SCRIPT, GITHUB, GITLAB]
    subprocess.run(["actionlint", GITHUB], check=True)
    subprocess.run(["shellcheck", SCRIPT], check=True)
    for job in yaml.safe_load(FILES[GITHUB])["jobs"].values():
        assert not any("${{" in step.get("run", "") for step in job["steps"])


def test_the_first_night_of_real_programs_is_kept_and_has_no_verdict(nights, monkeypatch):
    monkeypatch.setenv("PERF_PROGRAMS", str(BUILD))
    monkeypatch.setenv("PERF_SELECTION", ONE_COPY)
    outcome = on_github("nightly")
    assert (outcome.state, outcome.uploaded) == ("warned", REPORTS)
    assert "skipped" in outcome.junit
    [path] = nights.iterdir()
    context = json.loads(gzip.decompress(path.read_bytes()))["context"]
    assert context["labels"] == {"commit": git("rev-parse", "HEAD")}


def test_a_regression_of_earlier_nights_fails_with_its_reports(nights, monkeypatch):
    for day in range(1, 21):
        time = (500 if day < 12 else 1000) + day % 3
        context = CONTEXT | {"date": f"2020-01-{day:02}T02:00:00+00:00"}
        rows = [row("copy", time + number % 3, round=number) for number in range(8)]
        (nights / f"{day}.json").write_text(json.dumps({"context": context, "benchmarks": rows}))
    monkeypatch.setenv("PERF_SINCE", "2020-01-05")
    outcome = on_gitlab("nightly")
    assert (outcome.state, outcome.uploaded) == ("failed", REPORTS)
    assert "failure" in outcome.junit
    assert len(list(nights.iterdir())) == 21


def test_a_history_with_a_damaged_night_is_not_too_short(nights):
    (nights / "last-night.json").write_text("{")
    outcome = on_gitlab("nightly")
    assert (outcome.state, outcome.uploaded) == ("failed", REPORTS)
    assert "failure" not in outcome.junit


def test_a_pull_request_without_a_verdict_fails():
    for fast in (100, 101):  # Both sides are too noisy to rule out a doubling.
        commit("ns", f"(CALL % 3 ? {fast} : 10000)")
    outcome = on_github("pull-request")
    assert (outcome.state, "failure" in outcome.junit) == ("failed", False)
    assert outcome.uploaded >= REPORTS


def test_a_slower_pull_request_fails_with_its_reports():
    commit("ns", "2000")
    outcome = on_github("pull-request")
    assert (outcome.state, outcome.uploaded) == ("failed", {*REPORTS, "old.json.gz", "new.json.gz"})
    assert "failure" in outcome.junit
    assert "copy" in Path("perf-reports/summary.md").read_text()


def test_an_error_is_no_warning_and_the_next_job_passes_in_the_same_checkout(monkeypatch):
    commit("ns", "1001")  # Equal times in every round would be taken for one run on both sides.
    with monkeypatch.context() as patch:
        patch.setenv("PERF_PROGRAMS", "absent")  # for which `hipperf ab` exits with 125
        assert on_gitlab("pull-request") == Outcome("failed", set(), set())
    outcome = on_gitlab("pull-request")
    assert outcome.state == "passed"
    assert "testcase" in outcome.junit
    assert not {"failure", "skipped"} & outcome.junit
