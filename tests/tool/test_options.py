"""Every option of every command refuses a bad value, and says what it takes."""

import pytest
from programs import BUILD

from hipperf.cli import COMMANDS, _parser, main
from hit.__main__ import main as hit

NOT_NUMBERS = ["", " ", "x", "nan", "inf", "-inf", "-1", "1e999", "9" * 30, "9" * 5000]
NOT_WHOLE = [*NOT_NUMBERS, "1.5", "1e2"]
PATH = ("a path", [""])
AXIS = {"--axis": ("NAME=VALUE", ["", "bytes", "bytes=", "=4k"])}
RUNNING = {
    "--filter": ("a regular expression", [""]),
    "--programs": ("names with commas between them", ["", ",", "a,,b"]),
    "--rounds": ("a whole number from 1 to 1000", ["0", "1001", *NOT_WHOLE]),
    "--gpu": ("a whole number from 0 to 4095", ["4096", *NOT_WHOLE]),
    "--time-limit": ("a number from 0.1s to 1000000s", ["0", "1000001", *NOT_NUMBERS]),
}
LINES = {
    "--figure": ("takes a", ["", "(", "[0-9]+", "(?P<name>x)"]),
    "--unit": ("a time such as ms", ["", "%", "GB"]),
    "--command": ("a shell command", [""]),
}
COMPARING = {
    "--accept": PATH,
    "--min-effect": ("a number from 0.0001% to 1000%", ["0", "1e-320", "1001%", *NOT_NUMBERS]),
    "--must-catch": ("a number from 0.0001% to 1000%", ["0", "1e-320", "1001%", *NOT_NUMBERS]),
    "--format": ("markdown", ["", "xml"]),
    "--output": PATH,
}
SETTING = ("NAME=VALUE", ["", "A", "=1", "A B=1"])
SCANNING = {
    "--platform": ("nvidia", ["", "cuda", "--"]),
    "--lib-type": ("static", ["", "0"]),
    "--label": ("1 to 200 letters", ["", "-1", "a/b", "a;b", "x" * 201]),
}
# By the start of a command line: each option, what it takes, and what it must refuse.
OPTIONS = {
    "doctor": {},
    "list": {},
    "run": RUNNING | AXIS | LINES | {"--output": PATH, "--label": ("KEY=VALUE", ["", "A", "=1"])},
    "smoke": {option: RUNNING[option] for option in ("--programs", "--gpu", "--time-limit")}
    | {"--output": PATH, "--launcher": ("a command that can be found", ["", "absent-command"])},
    "ab": {
        **AXIS,
        **RUNNING,
        **LINES,
        **COMPARING,
        **dict.fromkeys(["--old-env", "--new-env"], SETTING),
        **dict.fromkeys(["--save-old", "--save-new"], PATH),
        "--budget": RUNNING["--time-limit"],
        "--sweep": ("2 to 64 different values", ["", "A", "A=1", "A=1,1", "=1,2", "A B=1,2"]),
        "--extra-rounds": ("a whole number from 0 to 1000", ["1001", *NOT_WHOLE]),
    },
    "compare a b": COMPARING
    | AXIS
    | {"--filter": ("a regular expression", ["", "(", "*", "a{99999999999}", "(" * 3000])},
    "report a": AXIS | {"--output": PATH},
    "fleet a": {
        "--tolerance": ("a number from 0% to 1000%", ["1001", *NOT_NUMBERS]),
        "--gpus-per-host": ("a whole number from 1 to 4096", ["0", "4097", *NOT_WHOLE]),
        "--hosts": PATH,
        "--max-age": ("a number from 0.01d to 100000d", ["0", "100001", *NOT_NUMBERS]),
        "--format": ("json", ["", "csv"]),
        "--output": PATH,
    },
    "history a": {
        "--accept": PATH,
        "--since": ("a date such as", ["", "yesterday", "2026-13-01", "2026-02-30", "1"]),
        "--min-effect": COMPARING["--min-effect"],
        "--format": ("junit", ["", "csv"]),
        "--output": PATH,
    },
    "export a --format=bencher": AXIS
    | {
        "--format": ("github-action-benchmark", ["", "json"]),
        "--filter": ("a regular expression", ["", "(", "*"]),
        "--output": PATH,
    },
    "explain a": {"--machine": PATH, "--format": ("json", ["", "csv"]), "--output": PATH},
    "hit list a --platform=host": SCANNING,
    "hit cmake a --platform=host --build=b": SCANNING | {"--build": PATH},
}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def refusal(capsys, command, word):
    words = [*command.split(), word]
    with pytest.raises(SystemExit, match=r"^2$"):
        hit(words[1:]) if words[0] == "hit" else main(words)
    return capsys.readouterr().err.splitlines()[-1]


@pytest.mark.parametrize(
    ("command", "option"), [(command, option) for command in OPTIONS for option in OPTIONS[command]]
)
def test_a_bad_value(capsys, command, option):
    accepted, values = OPTIONS[command][option]
    for value in values:
        assert accepted in refusal(capsys, command, f"{option}={value}").partition(f"{option}: ")[2]


@pytest.mark.parametrize("name", COMMANDS)
def test_the_table_has_every_option_that_takes_a_value(name):
    [table] = [table for command, table in OPTIONS.items() if command.split()[0] == name]
    actions = _parser(name)._subparsers._group_actions[0].choices[name]._actions
    valued = {one.option_strings[-1] for one in actions if one.option_strings and one.nargs != 0}
    assert valued == set(table)


@pytest.mark.parametrize("command", ["run", "ab", "compare a", "report", "fleet", "hit list"])
def test_an_empty_word_is_not_the_current_folder(capsys, command):
    assert refusal(capsys, command, "").endswith("takes a path, not ''")


def test_two_dashes_are_no_value(capsys):
    assert refusal(capsys, "run", "--rounds=--").endswith("--rounds: takes a value, not '--'")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--filter", "("], "--filter takes a regular expression"),
        (["--gpu", "99"], "--gpu takes 0 to"),
        (["--", "--iterations", "0"], "--iterations takes"),
        (["--", "--list"], "cannot follow --"),
    ],
)
@pytest.mark.parametrize("command", ["run", "ab"])
def test_a_value_that_only_the_programs_can_judge(capsys, command, words, message):
    assert main([command, str(BUILD), "--programs", "hipPerfMemcpy1D", *words]) == 2
    assert message in capsys.readouterr().err
