"""Reading result files, as they were written, saved again or damaged."""

import gzip
import json
import random
import re
import tracemalloc

import pytest

from hipperf.cli import main
from hipperf.errors import UserError
from hipperf.results import reader
from hipperf.results.model import Metric

ROW = {"name": "copy/µ", "program": "p", "real_time": 12.5, "p10": 11, "time_unit": "ns"}
ROW |= {
    "axes": {"nodes": 10, "shape": "fan"},
    "axis_units": {"nodes": "n"},
    "metrics": [{"name": "upload_us", "unit": "us", "value": 2, "better": "lower"}],
    "samples": [12, 13],
    "unknown": {"kept": True},
}
DOCUMENT = {
    "context": {
        "hipperf_format": 1,
        "platform": "nvidia",
        "device": {"name": "GPU"},
        "environment": {"A": "1"},
        "programs": {"p": "/p"},
        "program_arguments": ["--quick"],
    },
    "benchmarks": [ROW | {"round": number} for number in range(4)],
    "skipped": [{"name": "s", "program": "p", "reason": "no peer"}],
    "failed": [{"name": "f", "program": "p", "reason": "wrong byte", "round": 2}],
}
TEXT = json.dumps(DOCUMENT, indent=2, ensure_ascii=False)


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode(),
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        json.dumps(json.loads(TEXT, parse_int=float)).encode(),
        ("\ufeff" + TEXT).encode("utf-16-be"),
        TEXT.replace("\n", "\r\n").encode(),
        json.dumps(DOCUMENT, indent="\t", sort_keys=True).encode(),
        json.dumps(DOCUMENT, separators=(",", ":")).encode() + b"\n\n",
        TEXT.replace('"p10"', '"stddev": NaN, "path": "\\udce9", "p10"').encode(),
    ],
    ids=["plain", "bom", "utf-16", "float", "utf-16-be", "crlf", "tabs", "compact", "python"],
)
def test_a_file_saved_again_reads_the_same(tmp_path, content):
    (tmp_path / "r.json").write_bytes(content)
    read = reader.read(tmp_path / "r.json")
    rounds = [(m.round, m.median, m.p10) for m in read.cases["copy/µ"]]
    assert rounds == [(number, 12.5, 11) for number in range(4)]
    assert read.context == DOCUMENT["context"]
    first = read.cases["copy/µ"][0]
    assert (first.axes, first.axis_units) == ({"nodes": 10, "shape": "fan"}, {"nodes": "n"})
    assert first.metrics == (Metric("upload_us", "us", 2, "lower"),)
    assert (first.samples, first.row["unknown"]) == ([12, 13], {"kept": True})
    gaps = [(row.name, row.program, row.round, row.reason) for row in read.skipped + read.failed]
    assert gaps == [("s", "p", 0, "no peer"), ("f", "p", 2, "wrong byte")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        (" \r\n", "empty"),
        (TEXT[: len(TEXT) // 2], "cut short"),
        ("name,time\na,1\n", "not JSON"),
        ("[" * 100_000, "not JSON"),
        ("[]", "not a hipperf result file"),
        ('{"context": {"num_cpus": 2}, "benchmarks": []}', "not a hipperf result file"),
        (TEXT.replace('"hipperf_format": 1', '"hipperf_format": 2'), "format 2 is newer"),
        (TEXT.replace("12.5", "NaN"), "real_time"),
        (TEXT.replace("12.5", "-1"), "real_time"),
        (TEXT.replace("12.5", "9" * 400), "real_time"),
        (TEXT.replace('"ns"', '"us"'), "in ns"),
        (TEXT.replace('"round": 3', '"round": 3.5'), "the case 'copy/µ' has no usable 'round'"),
        (TEXT.replace('"program": "p",', ""), "the case 'copy/µ' has no usable 'program'"),
        (TEXT.replace('"benchmarks": [', '"benchmarks": [7,'), "a case has no usable 'name'"),
        (TEXT.replace('"p10":', '"p10"'), "line 23 column 13"),
        ('{"context": {"hipperf_format": 1, "catalogue": true}, "cases": []}', "a list of cases"),
        ('{"context": {"hipperf_format": 1, "smoke": true}, "benchmarks": []}', "a self-test"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_file_gets_one_line_with_its_name_and_the_cause(tmp_path, text, cause):
    path = tmp_path / "r.json"
    path.write_text(text, encoding="utf-8")
    with pytest.raises(UserError) as caught:
        reader.read(path)
    [line] = str(caught.value).splitlines()
    assert line.startswith(f"{path}: ")
    assert cause in line.removeprefix(str(path))


def test_what_is_not_a_file_is_refused(tmp_path):
    with pytest.raises(UserError, match="no such file"):
        reader.read(tmp_path / "absent")
    with pytest.raises(UserError, match="not a file"):
        reader.read(tmp_path)


def test_every_cut_and_random_bytes_are_refused(tmp_path):
    generator = random.Random(1)
    whole = TEXT.encode()
    cuts = [whole[:length] for length in range(0, len(whole), 23)]
    for content in cuts + [generator.randbytes(generator.randrange(64)) for _ in range(100)]:
        (tmp_path / "r.json").write_bytes(content)
        with pytest.raises(UserError):
            reader.read(tmp_path / "r.json")


def test_the_model_takes_less_than_twice_the_memory_of_the_file(tmp_path):
    """Plain dictionaries and lists of the same file take far more."""
    rows = [ROW | {"round": number, "samples": [1234.567] * 128} for number in range(200)]
    path = tmp_path / "r.json"
    path.write_text(json.dumps(DOCUMENT | {"benchmarks": rows}, separators=(",", ":")))
    tracemalloc.start()
    try:
        assert len(reader.read(path).rows) == 202
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak_bytes < 2 * path.stat().st_size


def places(holder):
    for key in list(holder) if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from places(holder[key])


def test_junk_in_any_place_never_gives_a_traceback(tmp_path):
    generator = random.Random(2)
    junk = [None, True, -1, 0, 1e299, 1e-320, float("inf"), "", "\ud800\x1b", [], [None], {"a": {}}]
    good, bad = tmp_path / "good.json", tmp_path / "bad.json"
    good.write_text(TEXT, encoding="utf-8")
    codes = set()
    for _ in range(300):
        document = json.loads(TEXT)
        holder, key = generator.choice(list(places(document)))
        holder[key] = generator.choice(junk)
        bad.write_text(json.dumps(document))
        files = map(str, generator.sample([good, bad], 2))
        form = generator.choice(["terminal", "markdown", "csv", "json"])
        codes.add(main(["compare", *files, "--format", form]))
    assert codes == {1, 125}  # It has a failed case, so it never passes.


def test_damage_among_the_unparsed_samples_is_found(tmp_path):
    """A crash of a file server leaves a run of zeros, which may start and end among samples."""
    rows = [ROW | {"round": number, "samples": [1.5, 2e20] * 8} for number in range(4)]
    whole = json.dumps(DOCUMENT | {"benchmarks": rows}).encode()
    path = tmp_path / "r.json"
    path.write_bytes(whole)
    rounds = reader.read(path).cases["copy/µ"]
    assert [one.samples for one in rounds] == [[1.5, 2e20] * 8] * 4
    generator = random.Random(3)
    for _ in range(200):
        start, end = sorted(generator.sample(range(8, len(whole)), 2))
        path.write_bytes(whole[:start] + bytes(end - start) + whole[end:])
        with pytest.raises(UserError, match="not JSON"):
            reader.read(path)


def with_context(text):
    return TEXT.replace('"platform"', f'"extra": {text}, "platform"', 1).encode()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: gzip.compress(b"[" + b"0," * (20 << 20) + b"0]"), "unpacks to more than"),
        (lambda: with_context("[" + "0," * (3 << 20) + "0]"), "millions of bare values"),
        (lambda: with_context("[" * 900 + "]" * 900), "levels deep"),
        (lambda: with_context('{"a": ' * 300 + "0" + "}" * 300), "levels deep"),
    ],
)
def test_a_file_that_would_exhaust_the_reader_is_refused_and_the_others_are_judged(
    tmp_path, capsys, make, cause
):
    (tmp_path / "good.json").write_text(TEXT, encoding="utf-8")
    (tmp_path / "bad.json").write_bytes(make())
    assert main(["fleet", str(tmp_path)]) == 1
    printed = capsys.readouterr().out
    assert re.search(f"bad.json: .*{cause}", printed)
    assert "wrong byte" in printed
