import re
import socket
import statistics
import subprocess

import pytest
from programs import ONE_PASS, run

COPY = "hipPerfMemcpy1D"


def test_rows_are_google_benchmarks_with_our_keys():
    done = run(COPY, "-t", "0,49", "-I", "9", "-W", "1", env={"HSA_ENABLE_SDMA": "0"})
    context = done.result["context"]
    assert (context["hipperf_format"], context["platform"]) == (1, "host")
    assert (context["is_gpu"], context["complete"]) == (False, True)
    assert context["environment"]["HSA_ENABLE_SDMA"] == "0"
    assert (context["build"]["type"], context["build"]["optimized"]) == ("Release", True)
    assert context["build"]["flags"].endswith("-O3 -DNDEBUG -Wall -Wextra")
    readings = "core_mhz max_core_mhz memory_mhz celsius watts power_cap_watts processes"
    assert context["gpu_state"] == dict.fromkeys(readings.split())
    assert context["command_line"][-4:] == ["-I", "9", "-W", "1"]
    assert (done.result["skipped"], done.result["failed"]) == ([], [])
    assert [row["timer"] for row in done.rows] == ["host", "events"]
    for row in done.rows:
        samples = row["samples"]
        assert (row["run_type"], row["time_unit"], row["threads"]) == ("iteration", "ns", 1)
        assert (row["program"], row["iterations"], row["byte_counting"]) == (COPY, 9, "once")
        assert row["real_time"] == row["median"] == statistics.median(samples)
        assert (row["best"], row["worst"]) == (min(samples), max(samples))
        assert row["mean"] == pytest.approx(statistics.mean(samples), abs=0.01)
        assert row["stddev"] == pytest.approx(statistics.stdev(samples), abs=0.01)
        assert row["bytes_per_second"] == pytest.approx(
            row["bytes"] / row["real_time"] * 1e9, rel=1e-4
        )
        assert row["cpu_time"] > 0
        assert "limit" not in row


@pytest.mark.parametrize("build_id", ["0x0123abcd", "none"])
def test_a_loaded_library_is_recorded_with_its_real_path_and_identity(tmp_path, build_id):
    library, link = tmp_path.resolve() / "libmine.so.1.2", tmp_path / "libmine.so"
    command = ["cc", "-shared", "-xc", "/dev/null", f"-Wl,--build-id={build_id}", "-o", library]
    subprocess.run(command, check=True)
    link.symlink_to(library)
    done = run(COPY, "-t", "0", *ONE_PASS, env={"LD_PRELOAD": str(link)})
    libraries = done.result["context"]["libraries"]
    identity = f"{library.stat().st_size} bytes" if build_id == "none" else "0123abcd"
    assert libraries["libmine.so"] == f"{library} ({identity})"
    assert re.fullmatch(r"/\S+ \([\w ]+\)", libraries["libc.so.6"])
    assert not {"", COPY, "linux-vdso.so.1"} & libraries.keys()


def test_samples_are_bounded_in_number():
    (row,) = run(COPY, "-t", "0", "-I", "100000").rows
    assert (row["iterations"], len(row["samples"])) == (100000, 128)


def test_path_placeholders(tmp_path):
    run(
        COPY,
        "-t",
        "0",
        *ONE_PASS,
        "--json",
        tmp_path / "%h-%p-%r%%",
        env={"OMPI_COMM_WORLD_RANK": "3"},
    )
    assert [path.name for path in tmp_path.iterdir()] == [f"{socket.gethostname()}-{COPY}-3%"]


def test_an_old_file_survives_a_run_that_cannot_start(tmp_path):
    path = tmp_path / "r.json"
    path.write_text("old")
    assert run(COPY, "-t", "999", "--json", path).code == 2
    assert run(COPY, "--json", path, env={"HIPPERF_HOST_DEVICES": "0"}).code == 1
    assert run(COPY, "--list", "--filter", "nothing", "--json", path).code == 2
    assert path.read_text() == "old"


def test_a_failed_case_leaves_the_others_and_marks_the_run():
    done = run(COPY, "-t", "0,4,8", *ONE_PASS, fault="error:hipMemcpy:3")
    assert (done.code, [row["index"] for row in done.rows]) == (1, [0, 8])
    assert "from hipMemcpy(" in done.result["failed"][0]["reason"]
    assert done.result["context"]["complete"] is False


def test_a_failed_release_fails_its_case():
    done = run(COPY, "-t", "0", *ONE_PASS, fault="error:hipFree")
    assert (done.code, done.rows) == (1, [])


@pytest.mark.parametrize(
    ("program", "selection", "fault"),
    [
        (COPY, "^hipMemcpy/H2D/pinned", "nomem:hipMalloc:1,error:hipHostFree"),
        ("hipPerfMemFill", "int/coherent/host", "error:hipFree"),
    ],
)
def test_a_failed_release_in_a_skipped_case_or_between_cases_fails_the_run(
    program, selection, fault
):
    done = run(program, "--filter", selection, "--sizes", "4k", *ONE_PASS, fault=fault)
    assert done.code == 1
    assert "from " + fault.split(":")[-1] in done.result["failed"][0]["reason"]


def test_a_sample_taken_without_the_gate_is_flagged():
    assert "ungated" in run(COPY, "-t", "48", "-W", "0", "-I", "2").rows[0]["flags"]
