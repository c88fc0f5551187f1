"""Two runs with one output path, and the permissions of a file that is replaced.

A program and the hipperf command each have their own code for this, so both get every test.
"""

import os
import re
import signal
import stat
import struct
import subprocess
import sys
from contextlib import contextmanager

import pytest
from hipperf.permissions import ACCESS_LIST
from programs import BUILD, ROOT, preloading
from scripted_builds import add_program, load

WRITERS = ["program", "command"]
# Stands in for a shared file system without locks and unnamed files, and for SIGKILL in a save.
FILE_SYSTEM = r"""
#define _GNU_SOURCE
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <linux/fcntl.h>
static int refuse(int error) { errno = error; return -1; }
int fcntl(int file, int command, long value) {
  if (command == F_SETLK && getenv("NO_LOCKS")) return refuse(ENOSYS);
  return syscall(SYS_fcntl, file, command, value);
}
int open(const char* path, int flags, int mode) {
  if ((flags & O_TMPFILE) == O_TMPFILE && getenv("NO_UNNAMED")) return refuse(EOPNOTSUPP);
  return syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}
int fchown(int file, unsigned owner, unsigned group) {
  if (getenv("DIE_IN_SAVE")) raise(SIGKILL);
  return getenv("NO_CHOWN") ? refuse(EPERM) : syscall(SYS_fchown, file, owner, group);
}
int fcntl64(int, int, long) __attribute__((alias("fcntl")));
int open64(const char*, int, int) __attribute__((alias("open")));
"""
PLAIN_SHARE = {"NO_LOCKS": "1", "NO_UNNAMED": "1"}


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory):
    return preloading(FILE_SYSTEM, tmp_path_factory.mktemp("library"))


class Runs:
    """Starts runs that write one path. Each measures a single case, whose name is given."""

    def __init__(self, folder, variables):
        self.folder = folder
        self.path = folder / "out/r.json"
        self.path.parent.mkdir()
        self.variables = os.environ | variables | {"PYTHONPATH": str(ROOT / "tools")}

    def _start(self, writer, case, variables, pause=False):
        if writer == "program":
            command = [BUILD / "turnsProgram", "--quick", "--json", self.path]
            variables |= {"CASES": f"{case} trouble" if pause else case, "TROUBLE": "freeze"}
        else:
            build = self.folder / case
            add_program(build, "a", {case: 1})
            if pause:
                add_program(build, "b", {"trouble": 1}, before="kill -STOP $PPID")
            command = [sys.executable, "-m", "hipperf", "run", build, "--rounds=1", "-o", self.path]
        return subprocess.Popen(
            command,
            env=self.variables | variables,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            umask=0o022,
        )

    def whole(self, writer, case, **variables):
        return ending(self._start(writer, case, variables))

    @contextmanager
    def paused(self, writer, case, **variables):
        """Yields a run that has saved once, and has then stopped itself."""
        with self._start(writer, case, variables, pause=True) as process:
            try:
                assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
                yield process
            finally:
                process.kill()

    def files(self):
        return sorted(self.path.parent.iterdir())


def ending(process):
    process.send_signal(signal.SIGCONT)
    errors = process.communicate(timeout=60)[1]
    return process.returncode, errors


def first_case(path):
    return load(path)["benchmarks"][0]["name"]


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture
def runs(tmp_path, stand_in):
    return Runs(tmp_path, stand_in)


@pytest.mark.parametrize("first", WRITERS)
def test_a_path_in_use_is_refused_and_is_free_afterwards(runs, first):
    with runs.paused(first, "first") as process:
        for second in WRITERS:
            code, errors = runs.whole(second, "second")
            assert (code, "another run is writing it" in errors) == (2, True)
        assert ending(process)[0] == 0
    assert first_case(runs.path) == "first"
    assert runs.whole(first, "later")[0] == 0
    assert (runs.files(), first_case(runs.path)) == ([runs.path], "later")


@pytest.mark.parametrize("writer", WRITERS)
def test_a_killed_run_blocks_nobody(runs, writer):
    with runs.paused(writer, "first"):
        pass
    assert runs.whole("program", "later")[0] == 0
    assert (runs.files(), first_case(runs.path)) == ([runs.path], "later")


@pytest.mark.parametrize(("first", "code"), [("program", 1), ("command", 125)])
def test_without_locks_both_results_are_kept(runs, first, code):
    with runs.paused(first, "first", **PLAIN_SHARE) as process:
        runs.path.chmod(0o600)
        assert runs.whole("program", "second", **PLAIN_SHARE)[0] == 0
        ended, errors = ending(process)
    aside, _ = runs.files()
    assert (ended, first_case(runs.path), first_case(aside)) == (code, "second", "first")
    assert re.search(f"another run has written .*{re.escape(str(aside))}", errors)
    assert mode_of(aside) == 0o600


def test_of_programs_that_start_together_one_gets_a_new_path(runs):
    command = [BUILD / "turnsProgram", "--quick", "--json", runs.path]
    variables = os.environ | {"CASES": "trouble", "TROUBLE": "freeze"}
    processes = [subprocess.Popen(command, env=variables) for _ in range(6)]
    try:
        flags = os.WEXITED | os.WSTOPPED | os.WNOWAIT
        states = [os.waitid(os.P_PID, process.pid, flags).si_status for process in processes]
    finally:
        for process in processes:
            process.kill()
            process.wait()
    assert (sorted(states), runs.files()) == ([2] * 5 + [signal.SIGSTOP], [runs.path])


def test_the_command_keeps_a_file_that_appears_before_its_first_save(runs, tmp_path):
    add_program(tmp_path / "first", "A", {"first": 1}, before=f"echo other > '{runs.path}'")
    assert runs.whole("command", "first")[0] == 125
    aside, _ = runs.files()
    assert (runs.path.read_text(), first_case(aside)) == ("other\n", "first")


@pytest.mark.parametrize("writer", WRITERS)
def test_a_run_that_is_killed_while_it_saves_leaves_nothing_for_long(runs, writer):
    runs.path.write_text("old")
    runs.path.chmod(0o600)
    assert runs.whole(writer, "a", DIE_IN_SAVE="1")[0] == -signal.SIGKILL
    assert (runs.files(), runs.path.read_text()) == ([runs.path], "old")

    runs.whole(writer, "a", DIE_IN_SAVE="1", NO_UNNAMED="1")
    assert [mode_of(path) for path in runs.files()] == [0o600, 0o600]
    assert runs.whole("program", "a")[0] == 0
    assert runs.files() == [runs.path]


@pytest.mark.parametrize("writer", WRITERS)
def test_a_replaced_file_keeps_its_mode(runs, writer):
    runs.whole(writer, "new")
    assert mode_of(runs.path) == 0o644
    for mode in (0o600, 0o664):
        runs.path.chmod(mode)
        runs.whole(writer, f"mode{mode}")
        assert (first_case(runs.path), mode_of(runs.path)) == (f"mode{mode}", mode)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
@pytest.mark.parametrize("writer", WRITERS)
def test_the_owner_and_the_group_are_kept_or_the_group_loses_its_rights(runs, writer):
    runs.path.touch()
    runs.path.chmod(0o664)
    os.chown(runs.path, 1234, 5678)
    runs.whole(writer, "a")
    assert (runs.path.stat().st_uid, runs.path.stat().st_gid) == (1234, 5678)
    runs.whole(writer, "a", NO_CHOWN="1")
    assert (runs.path.stat().st_gid, mode_of(runs.path)) == (os.getegid(), 0o644)


@pytest.mark.parametrize("writer", WRITERS)
def test_an_access_list_is_kept_and_none_is_inherited(runs, writer):
    # The kernel's form of "user::rw- user:1234:rw- group::--- mask::rw- other::---".
    entries = [(1, 6, -1), (2, 6, 1234), (4, 0, -1), (16, 6, -1), (32, 0, -1)]
    listed = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    runs.path.touch()
    try:
        os.setxattr(runs.path.parent, "system.posix_acl_default", listed)
    except OSError as error:
        pytest.skip(f"the file system has no access control lists: {error.strerror}")
    runs.whole(writer, "a")
    assert (first_case(runs.path), ACCESS_LIST in os.listxattr(runs.path)) == ("a", False)
    os.setxattr(runs.path, ACCESS_LIST, listed)
    runs.whole(writer, "b")
    assert (first_case(runs.path), os.getxattr(runs.path, ACCESS_LIST)) == ("b", listed)


def test_the_file_does_not_take_the_place_of_a_closed_stream(runs):
    runs.path.write_text("old")
    command = ["sh", "-c", '"$0" --tests 999 --json "$1" 2>&-', BUILD / "turnsProgram", runs.path]
    assert subprocess.run(command).returncode == 2
    assert runs.path.read_text() == "old"
    command[2] = '"$0" --quick --json "$1" 2>&-'
    subprocess.run(command, env=os.environ | {"CASES": "skip a"}, check=True)
    assert first_case(runs.path) == "a"
