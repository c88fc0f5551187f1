"""--axis in `hipperf run`, `ab`, `compare` and `report`."""

import json
import re

import pytest
from programs import BUILD, run
from report_pages import case, document, make_page, row, save
from scripted_builds import add_program, calls, load

from hipperf.cli import main
from hipperf.results.model import CaseAxes
from hipperf.results.selection import AxisChoice

COPIES = ["--programs", "hipPerfMemcpy1D", "--quick", "--rounds", "1"]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def choice(text):
    return AxisChoice([tuple(word.split("=")) for word in text.split()])


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        *((f"bytes={text}", True) for text in ("4096", "4096B", "4.096e3", "4k", "4KB", "4KiB")),
        *((f"bytes={text}", False) for text in ("4", "4x", "4.0k", "4_096", "nan", "9" * 5000)),
        *((text, True) for text in ("gap=2.5", "gap=2.50us", "nodes=1024", "gpu=0")),
        *((text, False) for text in ("gap=2.5ms", "nodes=1k", "nodes=1024B", "gpu=0.0", "x=1")),
        ("shape=Fan", False),
        ("shape=chain shape=fan gpu=0", True),
        ("shape=fan gpu=1", False),
    ],
    ids=lambda value: str(value)[:32],
)
def test_what_matches(settings, expected):
    axes = {"shape": "fan", "gpu": "0", "bytes": 4096.0, "nodes": 1024.0, "gap": 2.5}
    one = CaseAxes(axes=axes, axis_units={"bytes": "B", "gap": "us"})
    assert choice(settings).matches(one) is expected


@pytest.mark.parametrize(
    "settings",
    [
        "bytes=4k",
        "bytes=0x1000 bytes=04m",
        "bytes=4096.0B direction=H2D direction=D2D memory=pinned",
    ],
)
def test_the_tool_and_the_programs_choose_the_same_cases(settings):
    chosen = choice(settings)
    listed = run("hipPerfMemcpy1D", "--list", *chosen.words).result["cases"]
    every = run("hipPerfMemcpy1D", "--list").result["cases"]
    assert 0 < len(listed) < len(every)
    assert listed == [
        one
        for one in every
        if chosen.matches(CaseAxes(axes=one["axes"], axis_units=one["axis_units"]))
    ]


def graphs(slowdown_of_fan=1):
    return document(
        [
            case({"shape": shape, "nodes": nodes}, time, name=f"{shape}/{nodes}", round=number)
            for shape, time, nodes in (("chain", 1000, 10), ("fan", 1000 * slowdown_of_fan, 100))
            for number in range(4)
        ]
    )


@pytest.mark.parametrize("old_has_axes", [True, False])
@pytest.mark.parametrize(
    ("setting", "verdicts"),
    [("shape=chain", {"chain/10": "same"}), ("nodes=100", {"fan/100": "slower"})],
)
def test_compare_judges_only_the_chosen_cases(tmp_path, capsys, old_has_axes, setting, verdicts):
    old = graphs()
    if not old_has_axes:
        old["benchmarks"] = [row(one["name"], round=one["round"]) for one in old["benchmarks"]]
    main(["compare", *save(tmp_path, old, graphs(2)), "--axis", setting, "--format", "json"])
    cases = json.loads(capsys.readouterr().out)["cases"]
    assert {one["name"]: one["verdict"] for one in cases} == verdicts


def test_the_command_that_repeats_a_case_needs_no_axis(tmp_path, capsys):
    new = graphs(2)
    new["context"]["program_arguments"] = ["--axis", "shape=fan", "--quick"]
    assert main(["compare", *save(tmp_path, graphs(), new)]) == 1
    assert " --quick --programs p --filter '^fan/100$'\n" in capsys.readouterr().out


def test_the_report_shows_only_the_chosen_cases(tmp_path):
    skipped = [case({"shape": s}, name=f"{s}/0", reason="why") for s in ("chain", "fan")]
    page = make_page(tmp_path, graphs() | {"skipped": skipped}, options=["--axis", "shape=fan"])
    assert {"fan/100", "fan/0"} <= set(page.texts)
    assert "chain" not in page.text


@pytest.mark.parametrize(("command", "code"), [("compare", 125), ("report", 2)])
@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ("shap=fan", "there is no axis 'shap'; the axes are: nodes, shape"),
        ("nodes=5", "the values of nodes are: 10, 100"),
        ("shape=fan nodes=10", "with that shape, the values of nodes are: 100"),
    ],
)
def test_no_match_says_what_can_be_chosen(tmp_path, capsys, command, code, settings, advice):
    words = choice(settings).words
    assert main([command, *save(tmp_path, graphs(), graphs()), *words]) == code
    message = f"error: {' '.join(words)} matches no case that ran: {advice}\n"
    assert capsys.readouterr().err == message


def test_run_measures_the_chosen_cases_and_leaves_out_programs_without_them():
    words = choice("api=hipMemcpyAsync direction=H2D memory=pinned bytes=4k").words
    assert main(["run", str(BUILD), *COPIES, "--programs", "hipPerfEventApi", *words]) == 0
    result = load("hipperf.json")
    assert [one["name"] for one in result["benchmarks"]] == ["hipMemcpyAsync/H2D/pinned/4KiB"]
    assert list(result["context"]["programs"]) == ["hipPerfMemcpy1D"]


def test_run_asks_the_programs_what_can_be_chosen(capsys):
    assert main(["run", str(BUILD), *COPIES, "--axis", "direction=h2d"]) == 2
    assert "--quick subset: the values of direction are: H2D, D2H" in capsys.readouterr().err


def test_ab_passes_the_choice_to_both_sides(tmp_path):
    builds = [tmp_path / "old", tmp_path / "new"]
    for build in builds:
        add_program(build, "a", {"x": 1000})
    main(["ab", *map(str, builds), "--axis", "n=1", "--rounds", "1", "--extra-rounds", "0"])
    assert calls(builds[0]) == ["old/a --axis n=1", "new/a --axis n=1"]


@pytest.mark.parametrize(
    ("command", "name", "code"), [("run", "a", 2), ("ab", "a", 125), ("run", "z", 1)]
)
def test_a_program_that_refuses_the_option_is_named_with_its_own_error(
    tmp_path, capsys, command, name, code
):
    refusal = "echo \"error: Bad argument '--axis'\"; echo Run with --help; exit 2"
    add_program(tmp_path / "build", name, before=refusal)
    add_program(tmp_path / "build", "m", {"x": 1})
    assert main([command, "--axis", "n=1", "--rounds", "1"]) == code
    assert re.search(f"{name}: .*Bad argument '--axis'", capsys.readouterr().err)
