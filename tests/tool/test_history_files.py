"""How `hipperf history` sorts files into machines and nights, and the formats that it writes."""

import base64
import gzip
import json
import random
import re
from collections import Counter
from xml.etree import ElementTree

import numpy as np
import pytest
from histories import CASES, Nights, day, step

from hipperf.render.delivery import COMMON_FORMATS
from hipperf.results.model import CaseKey

STEP = (1, [("regression", "step", day(12), 8)])


@pytest.fixture
def nights(tmp_path, capsys):
    return Nights(tmp_path, capsys)


def test_damaged_files_are_named_and_the_rest_are_read(nights):
    nights.write(20, step(12))
    text = nights.path(3).read_text()
    nights.path(3).write_text(text[:500])
    nights.path(4).write_bytes(gzip.compress(text.encode())[:-20])
    nights.path(5).write_text(text.replace('"date"', '"day"'))
    assert nights.outline() == STEP
    named = {line.partition(": ")[0] for line in nights.document()["unreadable"]}
    assert named == {str(nights.path(night)) for night in (3, 4, 5)}
    assert f"Unreadable: {nights.path(3)}: not JSON, or cut short" in nights.run()[1]


def test_a_folder_of_only_damaged_files_cannot_be_judged(nights, tmp_path):
    nights.path(0).write_text("{")
    assert nights.run("-o", tmp_path / "page.html")[0] == 125


def test_gzipped_files_are_read_and_copies_count_once(nights):
    nights.write(20, step(12))
    for night in range(20):
        path = nights.path(night)
        path.with_suffix(".json.gz").write_bytes(gzip.compress(path.read_bytes()))
        if night % 2:
            path.unlink()
    assert nights.outline() == STEP
    assert nights.document()["machines"][0]["nights"] == 20


@pytest.mark.parametrize(
    "other",
    [
        {"device": {"name": "Model B"}},
        {"device": {"name": "Model A", "compute_units": 16}},
        {"device": {"name": "Model A", "architecture": "gfx90a"}},
        {"platform": "nvidia"},
        {"quick": True},
    ],
)
def test_each_kind_of_machine_is_a_series(nights, other):
    nights.write(20, step(12))
    nights.write(10, lambda case, night: 3, prefix="other", **other)
    assert nights.outline() == STEP
    machines = nights.document()["machines"]
    assert sorted(one["nights"] for one in machines) == [10, 20]
    assert machines[0]["name"] != machines[1]["name"]


def test_a_setting_in_the_architecture_starts_no_series(nights):
    def device(night):
        return {"name": "Model A", "architecture": f"gfx942:xnack{'-+'[night >= 12]}"}

    nights.write(20, step(12), device=device)
    assert nights.outline() == STEP


def test_an_empty_folder_is_too_little_data_and_does_not_stop_the_others(nights, tmp_path):
    document = nights.document()
    assert document["exit_code"] == 125
    assert document["not_read"] == [f"{nights.folder}: holds no *.json file"]
    nights.write(20, step(12))
    (tmp_path / "empty").mkdir()
    assert nights.run(tmp_path / "empty")[0] == 1


def test_a_pool_of_hosts_is_one_series(nights):
    nights.write(20, step(12), host_name=lambda night: f"runner-{night}")
    assert nights.outline() == STEP
    assert nights.outline("--by-host") == (125, [])


def test_runs_of_other_commits_on_other_hosts_are_nights_however_soon_they_follow(nights):
    nights.write(
        20,
        step(12),
        host_name=lambda night: f"runner-{night}",
        labels=lambda night: {"commit": str(night)},
        date=lambda night: f"2026-01-01T10:{night:02}:00Z",
    )
    assert [change["file"] for change in nights.document()["changes"]] == [str(nights.path(12))]


def test_a_step_on_all_hosts_is_one_finding(nights):
    nights.write(20, step(12), host_name=lambda night: "xy"[night % 2])
    assert nights.outline() == STEP
    assert [one["nights"] for one in nights.document()["machines"]] == [20, 10, 10]


def test_files_of_several_programs_or_gpus_make_one_night(nights):
    for hour, program in enumerate("cba"):
        for host in "xy":
            nights.write(
                20,
                step(12),
                [case for case in CASES if case.program == program],
                prefix=program + host,
                host_name=host,
                date=lambda night, hour=hour: f"{day(night)}T0{hour}:00:00Z",
            )
    assert nights.outline() == STEP
    document = nights.document()
    assert document["machines"][0]["nights"] == 20
    assert document["changes"][0]["file"] == str(nights.path(12, "ax"))


def test_each_run_on_one_gpu_is_a_night_however_soon_it_follows(nights):
    nights.write(20, step(12), date=lambda night: f"2026-01-01T10:{night:02}:00+02:00")
    assert "on 2026-01-01 08:12:00: all 8 cases of a" in nights.run()[1]


def test_junit_skips_what_is_undecided(nights):
    def slowdown(case, night):
        return step(12)(case, night) * (2 if case.name == "b/0" and night == 19 else 1)

    def edit(row, night):
        is_absent = (row["name"], night < 15) in {("c/0", True), ("c/1", False)}
        return "nowhere" if is_absent else None

    nights.write(20, slowdown, edit=edit)
    root = ElementTree.fromstring(nights.run("--format", "junit")[1])
    outcomes = {case.get("name"): case[0].tag for case in root.iter("testcase")}
    assert {name for name, tag in outcomes.items() if tag == "skipped"} == {"b/0", "c/0", "c/1"}
    assert Counter(outcomes.values()) == {"failure": 8, "skipped": 3, "system-out": 13}


def test_markdown_fits_a_comment(nights):
    cases = [CaseKey("a", f"{'long|' * 3000}{number}") for number in range(6)]
    nights.write(20, step(12), cases, labels=lambda night: {"note": str(night) * 70_000})
    code, text = nights.run("--format", "markdown")
    assert (code, len(text) < 65_536) == (1, True)
    assert text.startswith("**1 regression still stands: 6 slower.**")
    assert f"on {day(12)}: all 6 cases of a**" in text


def test_the_page_holds_every_series_and_keeps_text_as_text(nights, tmp_path):
    evil = "</script><img src=x onerror=alert(1)>"
    page = tmp_path / "page.html"
    nights.write(
        20,
        step(12, of=lambda case: case.program == evil),
        [CaseKey(evil, evil + "0"), *CASES],
        device={"name": evil},
        labels=lambda night: {evil: f"{evil}{night}"},
    )
    assert nights.run("-o", page)[0] == 1
    text = page.read_text()
    assert ("<img" in text, "http:" in text or "https:" in text, text.count("</script>")) == (
        False,
        False,
        2,
    )
    [data] = json.loads(re.search('application/json">(.*?)</script>', text)[1])
    assert (data["cases"][0][0], len(data["figures"])) == (evil, 25)
    assert (data["findings"][0]["shape"], list(data["findings"][0]["changes"])) == ([12, 12], ["0"])
    low, high, _ = data["scales"][0]
    levels = np.frombuffer(base64.b64decode(data["levels"]), "<u2")[:20]
    expected = [1000] * 12 + [1200] * 8
    assert np.exp(low + (high - low) * levels / 0xFFFE) == pytest.approx(expected, rel=0.05)


@pytest.mark.parametrize(
    ("name", "message"), [("out.csv", "cannot write .csv"), ("nights/out.json", "for a result")]
)
def test_a_wrong_output_is_refused(nights, tmp_path, name, message):
    nights.write(1)
    code, text = nights.run("-o", tmp_path / name)
    assert (code, message in text, (tmp_path / name).exists()) == (2, True, False)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(6))
def test_ragged_histories_are_judged_in_every_format(nights, seed):
    """Cases come and go, fail and jump at random, and a metric is 0 or negative at times."""
    generator = random.Random(seed)
    count, absent = generator.randint(8, 40), generator.choice([0, 0.3, 0.7])
    jumps = {case: (generator.randrange(count), 10 ** generator.uniform(-2, 2)) for case in CASES}
    spans = {case.name: sorted(generator.sample(range(-count, 2 * count), 2)) for case in CASES}

    def edit(row, night):
        first, end = spans[row["name"]]
        value = generator.choice([0, -1, night, None, 1e200][: seed % 5 + 1])
        row["metrics"] = [{"name": "m", "value": value, "better": "higher"}]
        if not first <= night < end or random.Random(f"{row['name']}{night}").random() < absent:
            return ["nowhere", "skipped", "failed"][first % 3]
        return None

    cases = generator.sample(CASES, generator.choice([2, 8, 24]))
    nights.write(count, lambda case, night: step(*jumps[case], of=bool)(case, night), cases, edit)
    outputs = {name: nights.run("--format", name) for name in COMMON_FORMATS}
    assert [text for _, text in outputs.values() if "Traceback" in text] == []
    document = json.loads(outputs["json"][1], parse_constant=pytest.fail)
    stands = any(one["status"] == "regression" for one in document["changes"])
    assert {code == 1 for code, _ in outputs.values()} == {stands}
    assert "NaN" not in outputs["html"][1].partition('"scales"')[2]
