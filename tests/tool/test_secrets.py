"""No secret reaches a file or a report, from a command line, a variable or an older file."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from programs import BUILD
from scripted_builds import add_program, load
from test_compare import STEADY, document, scaled

from hipperf import privacy
from hipperf.cli import main

SECRET = "hunter2secret"
FORMS = ["txt", "md", "csv", "json", "xml", "html"]


@pytest.fixture(autouse=True)
def _nothing_shows_the_secret(tmp_path, monkeypatch, capsys):
    (tmp_path / "out").mkdir()
    monkeypatch.chdir(tmp_path / "out")
    yield
    written = [path.read_text() for path in Path().iterdir()]
    assert written
    assert [text for text in [*written, *capsys.readouterr()] if SECRET in text] == []


@pytest.mark.parametrize(
    "option", [["--new-env", f"HF_TOKEN={SECRET}"], [f"--new-e=HF_TOKEN={SECRET}"]]
)
def test_a_variable_of_one_side_shows_only_that_it_differs(tmp_path, monkeypatch, option):
    monkeypatch.setenv("HF_TOKEN", f"old-{SECRET}")
    talk = f'[ $HF_TOKEN != {SECRET} ] || {{ echo "error: bad token $HF_TOKEN"; exit 3; }}'
    add_program(tmp_path / "build", "a", {"x": 1000}, then=talk)
    saving = ["--save-old=old.json", "--save-new=new.json", "--rounds=1", "--extra-rounds=0"]
    assert main(["ab", "../build", *option, *saving, "-o", "ab.md"]) == 1
    for form in FORMS:
        main(["compare", "old.json", "new.json", "-o", f"verdict.{form}"])
    verdict = load("verdict.json")
    assert [one["key"] for one in verdict["context_differences"]] == ["environment.HF_TOKEN"]
    command = verdict["cases"][0]["command"]
    assert command.startswith('HF_TOKEN="${HF_TOKEN?}" ')
    unset = subprocess.run(command, shell=True, env={"PATH": os.defpath}, capture_output=True)
    assert b"HF_TOKEN" in unset.stderr


def test_a_sweep_numbers_the_values_that_it_may_not_show(tmp_path):
    add_program(tmp_path / "build", "a", {"x": 1000})
    for form in ("json", "html"):
        main(["ab", "../build", f"--sweep=KEY=1,{SECRET}", "--rounds=1", "-o", f"v.{form}"])
    assert [one["value"] for one in load("v.json")["comparisons"]] == ["(value 2)"]


def test_a_launcher_is_recorded_by_its_name_alone():
    words = [
        "smoke",
        str(BUILD),
        "--programs=hipPerfMemcpy",
        "--launcher",
        f"env MY_TOKEN={SECRET}",
    ]
    subprocess.run([sys.executable, "-m", "hipperf", *words], check=True)
    assert load("hipperf-smoke.json")["context"]["command_line"][-1] == "env (hidden)"


def test_a_run_keeps_credentials_out_of_labels_and_the_programs_own_options(tmp_path):
    add_program(tmp_path / "build", "a", {"x": 1000})
    label = f"--label=repo=https://ci:{SECRET}@example.org/a.git"
    main(["run", "../build", "--rounds=1", label, "--", "--sizes", "4k", "--key", SECRET, SECRET])
    context = load("hipperf.json")["context"]
    assert context["labels"] == {"repo": "https://(hidden)@example.org/a.git"}
    assert context["program_arguments"] == ["--sizes", "4k", "--key", "(hidden)", "(hidden)"]


def test_what_an_older_file_recorded_is_not_shown(tmp_path):
    for day, name in enumerate(["old", "new"], 1):
        variables = {
            "AMD_API_token": f"{name}{SECRET}",
            "GPU_CLOUD_CREDENTIALS": SECRET,
            "CUDA_REPO_URL": f"https://user:{SECRET}@example.org",
            "LD_PRELOAD": f"https://user:{SECRET}@example.org",
            "GPU_MAX_HW_QUEUES": str(day),
        }
        context = {
            "date": f"2026-01-0{day}",
            "environment": variables,
            "command_line": ["hipperf", "ab", "--old-env", f"A={SECRET}", "--", f"--k={SECRET}"],
            "program_arguments": [f"--k={SECRET}"],
            "build": {"flags": f"-O3 -DKEY={name}{SECRET}"},
        }
        failed = [{"name": "b", "program": "p", "reason": f"it printed: {name}{SECRET}"}]
        text = json.dumps(document({"a": scaled(STEADY, day)}, **context) | {"failed": failed})
        (tmp_path / f"{name}.json").write_text(text)
    files = "../old.json", "../new.json"
    for form in FORMS:
        assert main(["compare", *files, "-o", f"verdict.{form}"]) == 1
    for command in ("report", "fleet", "history"):
        main([command, *files, "-o", f"{command}.html"])
    differences = {one["key"]: one["new"] for one in load("verdict.json")["context_differences"]}
    assert privacy.is_hidden(differences.pop("environment.AMD_API_token"))
    assert differences == {"environment.GPU_MAX_HW_QUEUES": "2"}
