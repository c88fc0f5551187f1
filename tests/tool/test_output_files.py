"""The files that the command writes: always whole, as private as before, and never lost."""

import errno
import gzip
import json
import os
import signal
import stat
import struct
from pathlib import Path

import pytest
from scripted_builds import add_program, hang, hung_pids, in_background, load
from test_compare import STEADY, document

from hipperf.cli import main
from hipperf.errors import UserError
from hipperf.files.output import IfTaken, OutputFile

ACCESS_LIST = "system.posix_acl_access"
PATH = Path("r.json")


@pytest.fixture(autouse=True)
def build(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    add_program(tmp_path / "build", "a", {"x": "$((CALL + 1))"})
    for day, name in enumerate(["old.json", "new.json"], 1):
        Path(name).write_text(json.dumps(document({"a": STEADY}, date=f"2026-01-0{day}")))
    return tmp_path / "build"


def run(*words):
    return main(["run", "build", "--rounds=1", *words])


def times(folder, pattern="*"):
    """The figure of each file, which counts the runs."""
    return {
        path.name: load(path)["benchmarks"][0]["real_time"] for path in Path(folder).glob(pattern)
    }


def names():
    return {path.name for path in Path().iterdir()}


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_short_runs_with_a_date_in_their_name_each_leave_a_file():
    Path("n").mkdir()
    assert [run("-o", "n/%d.json") for _ in range(6)] == [0] * 6
    assert sorted(times("n").values()) == [1, 2, 3, 4, 5, 6]


def test_each_gpu_and_each_run_has_its_own_file_in_a_folder(monkeypatch):
    Path("n").mkdir()
    for gpu in "011":
        run("-o", "n", "--gpu", gpu)
    assert times("n") == {"hipperf.json": 1, "hipperf-gpu1.json": 2, "hipperf-gpu1-2.json": 3}
    monkeypatch.setenv("PMIX_RANK", "3")
    run("-o", "n"), run("-o", "n")
    assert sorted(times("n").values()) == [1, 2, 3, 4, 5]


def test_the_default_name_has_the_newest_run_and_the_earlier_ones_are_kept():
    run(), run(), run()
    assert times(".", "hipperf*") == {"hipperf.json": 3, "hipperf-2.json": 1, "hipperf-3.json": 2}


def test_runs_that_made_up_one_name_at_once_get_different_ones():
    files = [OutputFile(PATH, IfTaken.NUMBER_NEW) for _ in range(3)]
    for text in ("first", "second"):
        for number, file in enumerate(files):
            file.write(f"{text} {number}")
    assert [file.path.read_text() for file in files] == ["second 0", "second 1", "second 2"]


@pytest.mark.parametrize("exists", [False, True])
def test_of_two_runs_with_one_path_the_later_saves_beside_it(exists):
    if exists:
        PATH.write_text("earlier")
    one, other = OutputFile(PATH), OutputFile(PATH)
    one.write("one")
    with pytest.raises(UserError, match=r"another run has written it.*r-2\.json"):
        other.write("other")
    assert (PATH.read_text(), Path("r-2.json").read_text()) == ("one", "other")


def test_a_run_without_figures_leaves_a_file_that_has_some(build):
    run("-o", "r.json")
    no_figures = 'sed -i \'s/"benchmarks": .*/"benchmarks": []}/\' "$RESULT"; exit 1'
    add_program(build, "a", {"x": 1}, then=no_figures)
    assert run("-o", "r.json") == 1
    assert main(["smoke", "build", "-o", "r.json"]) == 2
    assert (times(".", "r.json"), len(load("r-2.json")["failed"])) == ({"r.json": 1}, 1)


COMMANDS = [
    "compare old.json new.json",
    "ab build --rounds=4",
    "fleet new.json",
    "history new.json",
    "export --format=bencher new.json",
]


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("save", [bytes, gzip.compress, lambda text: text[:-40]])
def test_a_report_never_replaces_a_result_file(command, save, capsys):
    content = save(json.dumps(document({"a": STEADY})).encode())
    PATH.write_bytes(content)
    assert main([*command.split(), "-o", "r.json"]) in (2, 125)
    assert "must not replace a result file" in capsys.readouterr().err
    assert PATH.read_bytes() == content


@pytest.mark.parametrize(
    ("command", "name"),
    [
        *((command, "v.json") for command in COMMANDS),
        *(("compare old.json new.json", f"v.{end}") for end in ("md", "xml", "csv", "html", "txt")),
        ("report new.json", "v.html"),
    ],
)
def test_a_command_that_fails_leaves_no_earlier_report(command, name, build):
    Path(name).write_text("PASSED")
    Path("new.json").unlink()
    build.rename("elsewhere")
    assert main([*command.split(), "-o", name]) != 0
    assert "PASSED" not in Path(name).read_text()
    assert "No verdict" in Path(name).read_text()


def test_a_command_that_is_killed_leaves_no_earlier_report(build, tmp_path):
    Path("v.md").write_text("PASSED")
    add_program(build, "a", {"x": 1}, before=hang("pids"))
    with in_background("ab", build, "-o", "v.md"):
        _, sleeper = hung_pids(tmp_path / "pids")
    os.kill(sleeper, signal.SIGKILL)
    assert Path("v.md").read_text().startswith("**No verdict")


@pytest.mark.parametrize(
    "command",
    [
        *(f"{command} --format=json" for command in COMMANDS[:4]),
        COMMANDS[4],
        "run build",
        "smoke build",
    ],
)
def test_a_dash_is_the_standard_output(command, capsys):
    before = names()
    main([*command.split(), "-o", "-"])
    assert json.loads(capsys.readouterr().out)
    assert names() <= before | {"calls"}


def test_a_failed_write_leaves_the_old_file_and_nothing_else(monkeypatch):
    def full_disk(path, content):
        path.write_text("part")
        raise OSError(errno.ENOSPC, "No space left on device")

    PATH.write_text("old")
    before = names()
    monkeypatch.setattr(Path, "write_bytes", full_disk)
    with pytest.raises(UserError, match="No space"):
        OutputFile(PATH).write("new")
    assert (PATH.read_text(), names()) == ("old", before)


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_replaced_file_keeps_its_mode_and_its_links(mode):
    PATH.touch()
    PATH.chmod(mode)
    Path("link").symlink_to(PATH)
    OutputFile(Path("link")).write("new")
    assert (PATH.read_text(), mode_of(PATH)) == ("new", mode)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_the_owner_and_the_group_are_kept_or_the_group_loses_its_rights(monkeypatch):
    PATH.touch()
    PATH.chmod(0o664)
    os.chown(PATH, 1234, 5678)
    OutputFile(PATH).write("")
    assert (PATH.stat().st_uid, PATH.stat().st_gid) == (1234, 5678)
    monkeypatch.setattr(os, "chown", lambda *_: None)
    OutputFile(PATH).write("")
    assert (PATH.stat().st_gid, mode_of(PATH)) == (os.getegid(), 0o604)


def test_an_access_list_is_kept_and_none_is_inherited():
    # The kernel's form of "user::rw- user:1234:rw- group::--- mask::rw- other::---".
    entries = [(1, 6, -1), (2, 6, 1234), (4, 0, -1), (16, 6, -1), (32, 0, -1)]
    listed = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    PATH.touch()
    try:
        os.setxattr(".", "system.posix_acl_default", listed)
    except OSError as error:
        pytest.skip(f"the file system has no access control lists: {error.strerror}")
    OutputFile(PATH).write("")
    assert ACCESS_LIST not in os.listxattr(PATH)
    os.setxattr(PATH, ACCESS_LIST, listed)
    OutputFile(PATH).write("")
    assert os.getxattr(PATH, ACCESS_LIST) == listed
