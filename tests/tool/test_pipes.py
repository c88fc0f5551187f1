"""Every command gives the same answer for a pipe, plain or gzipped, as for a file."""

import gzip
import json
import multiprocessing
import os
import socket
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from fleets import result
from report_pages import Page

from hipperf.cli import main
from hipperf.fleet import hosts
from hipperf.results import reader

OLD = json.dumps(result(0, rounds=8)).encode()
SLOW = json.dumps(result(0, lambda case, round: 2, rounds=8)).encode()
KINDS = ["substitution", "named", "-", "/dev/stdin", "socket"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("old.json").write_bytes(OLD)
    Path("fleet").mkdir()
    for rank in (1, 2, 3):
        Path(f"fleet/{rank}.json").write_text(json.dumps(result(rank, rounds=8)))


@contextmanager
def piped(content, kind="substitution", times=1):
    """Yields the word for a pipe. The first byte is written alone, which splits gzip's mark."""

    def write():
        with suppress(BrokenPipeError), open(writer, "wb") as pipe:  # noqa: PTH123
            pipe.write(content[:1])
            pipe.flush()
            pipe.write(content[1:])
            for _ in range(times - 1):
                pipe.write(content)

    stdin = os.dup(0)
    reader, writer = (
        [end.detach() for end in socket.socketpair()] if kind == "socket" else os.pipe()
    )
    word = {"substitution": f"/dev/fd/{reader}", "socket": "-"}.get(kind, kind)
    if kind == "named":
        os.close(writer)
        os.mkfifo(writer := word)
    elif kind != "substitution":
        os.dup2(reader, 0)
    # If this process held the writing end, the readers that `fleet` forks would keep it open.
    (child := multiprocessing.get_context("fork").Process(target=write)).start()
    if kind != "named":
        os.close(writer)
    try:
        yield word
    finally:
        child.kill()
        child.join()
        os.dup2(stdin, 0)
        os.close(stdin)
        os.close(reader)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_compare(capsys, kind, pack):
    Path("new.json").write_bytes(SLOW)
    assert main(["compare", "old.json", "new.json", "--format", "csv"]) == 1
    expected = capsys.readouterr().out
    with piped(pack(SLOW), kind) as word:
        assert main(["compare", "old.json", word, "--format", "csv"]) == 1
    assert capsys.readouterr().out == expected


def test_report_also_over_an_earlier_page():
    Path("report.html").touch()
    with piped(gzip.compress(OLD), "-") as one, piped(SLOW) as other:
        assert main(["report", one, other]) == 0
    text = Page(Path("report.html").read_text()).text
    assert "case/19" in text
    assert "dev/stdin" in text


@pytest.mark.parametrize("kind", KINDS)
def test_fleet(capsys, kind):
    with piped(gzip.compress(SLOW), kind) as word:
        assert main(["fleet", "fleet", word, "--format", "json"]) == 1
    [group] = json.loads(capsys.readouterr().out)["groups"]
    verdicts = {gpu["rank"]: gpu["verdict"] for gpu in group["gpus"]}
    assert verdicts == {0: "slow", 1: "ok", 2: "ok", 3: "ok"}


def test_fleet_joins_the_pipes_of_one_gpu_although_that_reads_them_twice(capsys):
    more_rounds = json.dumps(result(0, seed=1)).encode()
    with piped(OLD, "-") as one, piped(more_rounds) as other:
        assert main(["fleet", "fleet", one, other]) == 0
    assert "PASSED: 4 ok." in capsys.readouterr().out


@pytest.mark.parametrize("kind", KINDS)
def test_a_list_of_hosts(capsys, kind):
    with piped(gzip.compress(b"node[0-1]\n"), kind) as word:
        assert main(["fleet", "fleet", "old.json", "--hosts", word]) == 1
    assert "node1" in capsys.readouterr().out


def test_a_pipe_in_a_folder_is_not_waited_for_and_an_empty_one_spoils_no_other(capsys):
    os.mkfifo("fleet/9.json")
    with piped(b"") as word:
        assert main(["fleet", "fleet", "old.json", word]) == 1
    out = capsys.readouterr().out
    assert "fleet/9.json: a pipe is read only if you name it" in out
    assert f"{word}: the pipe is empty" in out
    assert "4 ok" in out


def test_what_only_the_second_parser_accepts_or_explains(capsys):
    with piped(OLD.replace(b'"rank": 0', b'"rank": NaN')) as word:
        assert len(reader.read(Path(word)).cases) == 20
    with piped(OLD[:-9]) as word:
        assert main(["compare", "old.json", word]) == 125
    assert "line 1 column" in capsys.readouterr().err


def test_the_standard_input_cannot_be_both_sides(capsys):
    with piped(OLD, "-"):
        assert main(["compare", "-", "-"]) == 125
    assert "has been read already" in capsys.readouterr().err


def test_a_file_whose_name_is_a_dash():
    Path("-").write_bytes(SLOW)
    assert main(["compare", "old.json", "./-"]) == 1


@pytest.mark.parametrize("words", [["compare", "old.json"], ["fleet"], ["fleet", ".", "--hosts"]])
def test_an_endless_pipe_and_a_packed_one_meet_the_limit(capsys, monkeypatch, words):
    monkeypatch.setattr("hipperf.files.inputs.MAX_FILE_BYTES", 2 << 20)
    monkeypatch.setattr(hosts, "MAX_HOST_LIST_BYTES", 2 << 20)
    with piped(b" " * 65536, times=10**9) as word:
        assert main([*words, word]) != 0
    assert f"{word}: larger than 2 MiB" in "".join(capsys.readouterr())
    with piped(gzip.compress(b" " * (3 << 20))) as word:
        assert main([*words, word]) != 0
    assert f"{word}: unpacks to more than 2 MiB" in "".join(capsys.readouterr())


def test_history_reads_a_pipe_and_waits_for_none_in_a_folder(capsys):
    Path("nights").mkdir()
    os.mkfifo("nights/9.json")
    night = json.dumps(result(0, date="2026-06-01T02:00:00+00:00")).encode()
    with piped(gzip.compress(night), "-") as word:
        assert main(["history", "nights", word]) == 125
    out = capsys.readouterr().out
    assert "1 night, 2026-06-01" in out
    assert "nights/9.json: a pipe is read only if you name it" in out
