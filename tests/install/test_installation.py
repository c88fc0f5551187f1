"""cmake --install, the packages, and how the hipperf command finds an installation."""

import os
import re
import shutil
from pathlib import Path

import pytest
from programs import BUILD, ONE_PASS, PROGRAMS, ROOT

from hipperf.errors import UserError
from hipperf.processes.discovery import find_programs

# A checkout in /src must not be mistaken for the end of ../src.
PATH_START = rb"(?:(?<![\w.}~])|(?<=-[IL]))"
NEW_CMAKE = ROOT / ".venv/new-cmake/cmake/data/bin/cmake"


def files_of(prefix):
    return {path.relative_to(prefix) for path in prefix.rglob("*") if not path.is_dir()}


def loads_its_module(shell, prefix, succeeds=True):
    return shell(prefix / "bin/hipPerfModuleLoad", "--quick", *ONE_PASS, succeeds=succeeds)


def test_every_program_starts_from_bin(shell, prefix):
    assert {path.name for path in (prefix / "bin").iterdir()} == set(PROGRAMS)
    for name in PROGRAMS:
        assert (prefix / "bin" / name).resolve().is_relative_to(prefix)
        assert shell(prefix / "bin" / name, "--list")


def test_nothing_leads_back_to_the_checkout_or_the_build(shell, prefix):
    for file in files_of(prefix):
        content = (prefix / file).read_bytes()
        if content.startswith(b"\x7fELF"):
            content = os.fsencode(shell("readelf", "--dynamic", prefix / file))
        elif file.suffix == ".a":
            continue
        for folder in (ROOT, BUILD, "/opt/first"):
            assert not re.search(PATH_START + re.escape(os.fsencode(folder)), content), file


def test_packages_hold_the_installation_and_run(shell, prefix, tmp_path):
    # Compressing the deb as well would take a third of this test's time.
    cpack = 'umask 077 && cpack --config "$0" -B out -D CPACK_DEBIAN_COMPRESSION_TYPE=none'
    shell("sh", "-c", cpack, BUILD / "CPackConfig.cmake")
    [archive] = tmp_path.glob("out/hipperf-host-*.tar.gz")
    [deb] = tmp_path.glob("out/hipperf-host_*.deb")
    shell("tar", "-xf", archive)
    shell("dpkg-deb", "--extract", deb, "root")
    for unpacked in (tmp_path / archive.name.removesuffix(".tar.gz"), tmp_path / "root/usr"):
        assert files_of(unpacked) == files_of(prefix)
        loads_its_module(shell, unpacked)
    (unpacked / "lib/hipperf/performance_tests/module/built_module.co").unlink()
    assert "hipModuleLoad" in loads_its_module(shell, unpacked, succeeds=False)

    depends = shell("dpkg-deb", "--field", deb, "Depends")
    assert all(library in depends for library in ("libfmt", "libhwloc", "libstdc++6"))
    for field in ("Conflicts", "Replaces"):
        assert shell("dpkg-deb", "--field", deb, field) == "hipperf-amd, hipperf-nvidia\n"
    for line in shell("dpkg-deb", "--contents", deb).splitlines():
        mode, owner, _size, _day, _time, path = line.split()[:6]
        assert owner == "root/root"
        assert mode in ("drwxr-xr-x", "-rwxr-xr-x", "-rw-r--r--", "lrwxrwxrwx"), line
        if not path.endswith("/"):
            assert re.match(
                r"\./usr/(bin/hipPerf|(include|lib|lib/cmake|share/doc)/hipperf/)", path
            )


def test_the_command_finds_an_installation_by_its_prefix_or_on_the_path(
    prefix, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{tmp_path}/absent/bin::{prefix}/bin/")
    programs = find_programs(prefix)
    assert set(programs) == set(PROGRAMS)
    assert programs["hipPerfModuleLoad"].parent.name == "module"
    assert find_programs(None) == programs

    Path("build/performance_tests").mkdir(parents=True)
    Path("build/CMakeCache.txt").write_text("//\nCMAKE_PROJECT_NAME:STATIC=another\n")
    assert find_programs(None) == programs
    shutil.copy(BUILD / "CMakeCache.txt", "build")
    with pytest.raises(UserError, match="no programs"):
        find_programs(None)
    shutil.copy(programs["hipPerfMemcpy"], "build/performance_tests/mine")
    assert set(find_programs(None)) == {"mine"}


def test_every_missing_library_is_named_at_once(shell):
    hidden = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("CLI11", "fmt")]
    printed = shell(
        "cmake", ROOT, *hidden, "-DHIP_PLATFORM=host", "-DHWLOC_LIBRARY=OFF", succeeds=False
    )
    assert "these libraries: CLI11, fmt, hwloc." in printed
    assert "apt install libcli11-dev libfmt-dev libhwloc-dev\n" in printed


def test_the_checkout_is_refused_as_a_prefix(shell, git_url):
    shell("git", "clone", git_url, "checkout")
    shell("cmake", "-S", "checkout", "-B", "build", "-DHIPPERF_BUILD_PROGRAMS=OFF")
    printed = shell("cmake", "--install", "build", "--prefix", "checkout", succeeds=False)
    assert "The prefix is hipperf's checkout" in printed
    assert shell("git", "-C", "checkout", "status", "--porcelain") == ""


@pytest.mark.skipif(not NEW_CMAKE.exists(), reason="`scripts/test host` installs this CMake")
def test_a_new_cmake_gives_no_warning(shell, tmp_path):
    for words in (
        ("-S", ROOT, "-B", "build", "-DHIP_PLATFORM=host", "-DHIPPERF_BUILD_PROGRAMS=OFF"),
        ("--install", BUILD, "--prefix", "new/prefix"),
        ("-S", ROOT / "docs/example", "-B", "user", f"-DCMAKE_PREFIX_PATH={tmp_path}/new/prefix"),
    ):
        assert "Warning" not in shell(NEW_CMAKE, *words)
