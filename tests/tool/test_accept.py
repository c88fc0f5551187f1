"""--accept: losses that are known."""

import json
from pathlib import Path

import pytest
from histories import CASES, Nights, step
from hypothesis import given, settings
from hypothesis import strategies as st
from scripted_builds import add_program
from test_compare import STEADY, document, scaled

from hipperf.cli import main
from hipperf.errors import OptionError
from hipperf.results import accepted

ENTRY = "^a   12%  The allocator zeroes its pages."


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def compare(capsys, factors, text=ENTRY, encoding="utf-8", **keys):
    Path("known").write_bytes(text.encode(encoding))
    Path("old.json").write_text(json.dumps(document(dict.fromkeys(factors, STEADY))))
    new = document({name: scaled(STEADY, factor) for name, factor in factors.items()}, **keys)
    Path("new.json").write_text(json.dumps(new))
    code = main(["compare", "old.json", "new.json", "--accept", "known"])
    return code, "".join(capsys.readouterr())


@pytest.mark.parametrize(
    ("factors", "code", "words"),
    [
        ({"a": 1.1}, 0, "a loss of up to 12% is accepted: The allocator zeroes its pages."),
        ({"a": 1.15}, 1, "only a loss of up to 12% is accepted"),
        ({"a": 1.1, "b": 1.1}, 1, "Regression: 1 slower, 1 accepted."),
        ({f"a{i}": 1.1 for i in range(12)}, 0, "No regression found: 12 accepted."),
        ({"b": 1.001}, 0, "known, line 1: ^a matches no case."),
    ],
)
def test_only_the_listed_loss_passes(capsys, factors, code, words):
    found, text = compare(capsys, factors)
    assert (found, words in text) == (code, True)


def test_a_failure_is_never_accepted(capsys):
    assert compare(capsys, {"a": 1.1}, failed="a")[0] == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_editors_save_it(capsys, encoding):
    text = "# Known losses, größer\r\n\r\n\t^a\t12,5 %\tZeroing\r\n"
    assert compare(capsys, {"a": 1.12}, text, encoding)[0] == 0


@pytest.mark.parametrize("line", ["^a", "^a 12%", "^a 0.12 why", "( 12% why", "x" * 9999])
def test_a_bad_line_is_named(capsys, line):
    code, text = compare(capsys, {"a": 1}, f"# first\n{line}")
    assert (code, "known, line 2: " in text) == (2, True)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.text("a1%.( \n#-", max_size=20))
def test_any_text_is_refused_or_gives_an_entry_for_each_line(tmp_path_factory, text):
    (path := tmp_path_factory.getbasetemp() / "known").write_text(text)
    lines = [line for line in map(str.strip, text.splitlines()) if line and line[0] != "#"]
    try:
        assert [one.loss >= 0 for one in accepted.read(path).allowances] == [True] * len(lines)
    except OptionError as error:
        assert lines and ", line " in str(error)


@pytest.mark.parametrize("command", ["compare old.json new.json", "ab", "history nights"])
def test_the_report_never_replaces_the_file(capsys, command):
    Path("nights").mkdir()
    Path("known.txt").write_text(ENTRY)
    assert main([*command.split(), "--accept", "known.txt", "-o", "known.txt"]) in (2, 125)
    assert "would replace a file that is being read" in capsys.readouterr().err
    assert Path("known.txt").read_text() == ENTRY


def test_ab_accepts_a_loss(tmp_path, capsys):
    add_program(tmp_path / "build", "p", {"a": "${COST:-1000}"})
    Path("known").write_text(ENTRY)
    codes = [main(["ab", "--new-env", f"COST={ns}", "--accept", "known"]) for ns in (1100, 1200)]
    assert codes == [0, 1] and "1 accepted" in capsys.readouterr().out


def test_history_accepts_a_step_but_not_two_that_add_up(tmp_path, capsys):
    (tmp_path / "nights").mkdir()
    nights = Nights(tmp_path / "nights", capsys)
    names = "|".join(case.name for case in CASES[:8])

    def history(text):
        Path("known").write_text(text)
        code = main(["history", "nights", "--accept", "known"])
        return code, capsys.readouterr().out

    nights.write(40, step(14))
    code, text = history(f"^({names})$ 30% A new driver\nnothing 5% Unused")
    assert code == 0 and "accepted: step" in text and "line 2: nothing matches no case" in text
    assert history(f"^({names})$ 10% A new driver")[0] == 1
    assert history(f"^{CASES[0].name}$ 30% A new driver")[0] == 1
    nights.write(40, lambda *at: step(14)(*at) * step(28)(*at))
    assert history(f"^({names})$ 30% A new driver")[0] == 1
