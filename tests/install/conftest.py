"""A user's shell outside the checkout, and the things that a user starts from."""

import os
import shutil
import subprocess

import pytest
from programs import BUILD, ROOT

# What would let a command see the checkout, or the tester's own settings.
LEAKS = ("PYTHON", "GIT_", "CMAKE_", "HIPPERF_", "DESTDIR", "MAKEFLAGS")


class Shell:
    def __init__(self, folder):
        self.folder = folder
        self.variables = {
            name: value for name, value in os.environ.items() if not name.startswith(LEAKS)
        } | {"GIT_CONFIG_GLOBAL": os.devnull}

    def __call__(self, *command, succeeds=True, **variables):
        done = subprocess.run(
            list(map(str, command)),
            cwd=self.folder,
            env=self.variables | {name: str(value) for name, value in variables.items()},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            timeout=900,
        )
        assert (done.returncode == 0) == succeeds, done.stdout
        return done.stdout

    def reuse_objects(self, pattern):
        """Makes later builds copy the matching objects from the host build."""
        launcher = str(ROOT / "tests/install/reuse-object")
        self.variables |= {"CMAKE_CXX_COMPILER_LAUNCHER": launcher}
        self.variables |= {"REUSE": pattern, "REUSE_FROM": str(BUILD)}


@pytest.fixture
def shell(tmp_path):
    return Shell(tmp_path)


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """The host build, installed under DESTDIR and then moved."""
    shell = Shell(tmp_path_factory.mktemp("installed"))
    stage = shell.folder / "stage"
    shell("cmake", "--install", BUILD, "--prefix", "/opt/first", DESTDIR=stage)
    return shutil.move(stage / "opt/first", shell.folder / "my prefix")


@pytest.fixture(scope="session")
def git_url(tmp_path_factory):
    """A repository whose branch `main` holds the working tree, committed or not."""
    shell = Shell(tmp_path_factory.mktemp("git"))
    repository = shell.folder / "hipperf.git"
    shell("git", "init", "--bare", "--initial-branch=main", repository)
    git = ("git", f"--git-dir={repository}", f"--work-tree={ROOT}")
    shell(*git, "add", "--all")
    shell(*git, "-c", "user.name=test", "-c", "user.email=", "commit", "--message=Snapshot")
    return repository.as_uri()
