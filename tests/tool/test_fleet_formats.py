"""What `hipperf fleet` gives a CI system."""

import pytest
from ci_readers import COMMENT_LIMIT, Comment, outcomes
from fleets import Fleet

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
    found = findings.Findings([group] * 3, ["n: no result"] * 5000, ["f: cut"], [], 0.1)
    text = markdown.render(document.of(found, False))
    assert len(text.encode()) <= COMMENT_LIMIT
    assert len(Comment(text).tables) == 3
    assert all(
        words in text for words in ("| slow |", "- n: no result", "- f: cut", "of 1500 GPUs")
    )
