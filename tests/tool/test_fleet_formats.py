"""What `hipperf fleet` gives a CI system, a scheduler, Prometheus and a browser."""

from pathlib import Path

import pytest
from ci_readers import COMMENT_LIMIT, Comment, outcomes
from fleets import Fleet, result
from report_pages import Page

from hipperf.cli import main
from hipperf.fleet import document, findings, joining, ranking
from hipperf.render import markdown


@pytest.fixture
def fleet(tmp_path, capsys):
    (tmp_path / "results").mkdir()
    return Fleet(tmp_path / "results", capsys)


def test_the_junit_of_a_fleet(fleet):
    def tests(*options):
        code, lines = fleet.run("--format", "junit", *options)
        found = outcomes("\n".join(lines))
        return code, {name: outcome for name, outcome in found.items() if outcome != "passed"}

    fleet.write(0, 1)
    names = ["verdict", "node0 GPU 0 at 0000:0a:00.0", "node0 GPU 1 at 0000:1a:00.0"]
    assert tests() == (125, dict.fromkeys(names, "skipped"))
    fleet.write(2, 3)
    assert tests() == (0, {})
    assert tests("--gpus-per-host", 5) == (1, {"node0": "failed"})
    fleet.write(1, slowdown=lambda case, round: 2)
    fleet.path("cut").write_text("{")
    assert tests() == (1, {names[2]: "failed", str(fleet.path("cut")): "failed"})


def test_the_markdown_of_a_fleet_has_a_table_for_each_model(fleet, tmp_path):
    fleet.write(*range(12), environment={"HIP_LAUNCH_BLOCKING": "1"})
    fleet.write(12, 13, 14, device={"name": "Model B"})
    fleet.write(15, device={"name": "Model B"}, slowdown=lambda case, round: 2)
    assert fleet.run("-o", tmp_path / "f.md", "--gpus-per-host", 5)[0] == 1
    comment = Comment((tmp_path / "f.md").read_text())
    (_, *first), (_, worst, *others) = comment.tables
    assert comment.paragraphs[0].startswith("FAILED: 1 slow, 12 unhealthy, 4 missing, 3 ok.")
    assert worst[:2] == ["slow", "node3"]
    assert [row[0] for row in first + others] == ["unhealthy"] * 8 + ["ok"] * 3
    assert "bad  variables: all 12 GPUs, on node[0-2]" in comment.paragraphs
    assert "and 4 more unhealthy ones, which --all lists" in comment.paragraphs
    assert "node0: results from 4 of 5 GPUs" in comment.paragraphs


def test_the_markdown_of_a_huge_fleet_has_every_kind_of_finding(fleet):
    fleet.write(0, 1, 2)
    fleet.write(3, slowdown=lambda case, round: 2)
    [group] = ranking.rank(joining.load([fleet.folder], max_age=1)[0], 0.1, max_age=1)
    group = group._replace(standings=group.standings[:1] * 500)
    missing = {f"{number}n: no result": "n" for number in range(5000)}
    found = findings.Findings([group] * 3, missing, ["f: cut"], [], 0.1, {})
    text = markdown.render(document.of(found, False))
    assert len(text.encode()) <= COMMENT_LIMIT
    assert len(Comment(text).tables) == 3
    assert all(
        words in text for words in ("| slow |", "- 0n: no result", "- f: cut", "of 1500 GPUs")
    )


def output(fleet, form, *options):
    code = main(["fleet", str(fleet.folder), "--format", form, *map(str, options)])
    return code, *fleet.capsys.readouterr()


def test_the_list_has_every_host_that_did_not_pass(fleet, tmp_path):
    fleet.write(*range(20))
    assert output(fleet, "hosts")[:2] == (0, "")
    fleet.write(0, rounds=1)
    assert output(fleet, "hosts")[:2] == (125, "node0\n")
    fleet.write(*range(4, 8), slowdown=lambda *_: 2, host_name="NODE1.example")
    fleet.path(8).unlink()
    (tmp_path / "hosts").write_text("node[0-5]")
    code, text, errors = output(fleet, "hosts", "--hosts", tmp_path / "hosts")
    assert (code, text) == (1, "node0,node1,node2,node5\n")
    assert errors.startswith("FAILED: 4 slow, 2 missing, 1 incomplete, 14 ok.")


@pytest.mark.parametrize("host", [None, "All", "-x", "a,b", "n[1-9]", "$(x)", "a b", "a\n", "é"])
def test_an_odd_host_is_neither_listed_nor_passed(fleet, host, monkeypatch):
    monkeypatch.chdir(fleet.folder)
    fleet.folder = Path()  # so that a file's name looks like a host's
    fleet.write(0, 1, 2)
    fleet.write(3, slowdown=lambda *_: 2, host_name=host)
    code, text, errors = output(fleet, "hosts")
    assert (code, text) == (1, "UNKNOWN\n")
    assert errors.startswith("warn: not in the list, as it has no usable host name: ")


def test_a_fault_of_no_host_and_an_error_leave_no_pass_behind(fleet, tmp_path):
    fleet.write(*range(4), world_size=8)
    assert output(fleet, "hosts")[:2] == (1, "UNKNOWN\n")
    for form, last in ("hosts", "UNKNOWN\n"), ("prometheus", "\nhipperf_fleet_exit_code 125\n"):
        (tmp_path / form).write_text("")
        assert output(fleet, form, "-o", tmp_path / form, "--hosts", tmp_path / "absent")[0] == 2
        assert (tmp_path / form).read_text().endswith(last)


def test_the_metrics_have_each_series_once_and_text_stays_text(fleet, tmp_path):
    odd = {"host_name": 'a"\\\né', "device": {"uuid": "GPU-ab"}, "date": "2026-01-01T00:00:00Z"}
    for quick in (False, True):
        for rank in range(4):
            slowdown = 4 if rank == 3 and not quick else 1
            context = odd if rank == 3 else {"date": odd["date"]}
            one = result(rank, lambda *_, by=slowdown: by, quick=quick, noise=1e-9, **context)
            one["context"]["device"]["compute_units"] = 7 if slowdown > 1 else 8
            fleet.save(f"{rank}{quick}", one)
    assert fleet.run("-o", tmp_path / "f.prom", "--gpus-per-host", 1)[0] == 1
    lines = (tmp_path / "f.prom").read_text().replace("hipperf_fleet_", "").splitlines()
    samples = [line.rsplit(" ", 1) for line in lines if line[0] != "#"]
    values = {series: round(float(value), 3) for series, value in samples}
    assert len(values) == len(samples)
    gpu = r'host="a\"\\\\né",gpu="3",uuid="GPU-ab",pci="0000:3a:00.0"'
    expected = {
        "exit_code": 1,
        'host_ok{host="node0"}': 1,
        r'host_ok{host="a\"\\\\né"}': 0,
        f'gpu_ok{{{gpu},verdict="slow"}}': 0,
        f'gpu_check_bad{{{gpu},check="peer-compute-units"}}': 1,
        f"gpu_speed_ratio{{{gpu}}}": 0.25,
        f"gpu_measured_timestamp_seconds{{{gpu}}}": 1767225600,
    }
    assert expected.items() <= values.items()


def test_the_page_has_the_nodes_and_the_spreads_and_bandwidths_are_rates(fleet):
    for rank in range(7):
        one = result(
            rank, lambda case, _, at=rank: 4 if at == 5 and case < "case/10" else 1, 3, 1e-9
        )
        for row in one["benchmarks"]:
            if row["name"] == "case/1":
                row["bytes_per_second"] = 8e4 / row["real_time"] * 1e9
        fleet.save(rank, one)
    text = fleet.run()[1]
    page = Page(output(fleet, "html")[1])
    assert "    case/1: 20 GB/s, 25% of the model's 80 GB/s" in text
    assert "    case/0: 4.000 us, 4.00 times the model's 1.000 us" in text
    assert page.section("By node").text.endswith(
        "slow node1 ok 100% slow 87% ok 100% node1: results from 3 of 4 GPUs; its peers also have "
        "0000:3a:00.0 ok node0 ok 100% ok 100% ok 100% ok 100%"
    )
    spreads = page.section("Spread of each figure: Model A (amd)").text
    assert "case/1 20 GB/s 80 GB/s 80 GB/s node1 GPU 1" in spreads
    assert spreads.index("case/0 4.000 us 1.000 us") < spreads.index("case/2 1.000 us")
