"""The memory, compute and concurrency programs whose work is done by their own kernels."""

import re

import pytest
from programs import ONE_PASS, case_names, run
from test_lines import DEVICE, assert_same_lines

BUS = f"info: running on bus 0x0 {DEVICE} with 2 CUs"
BUS_AND_ID = f"{BUS} and device id: 0"
NO_WARM_UP = ("--warmups", "0", "--iterations", "1")


def seconds(row):
    return row["real_time"] / 1e9


@pytest.mark.parametrize("access", ["read", "write"])
def test_device_memory_lines(access):
    program = f"hipPerfDevMem{access.title()}Speed"
    assert case_names(program) == [f"device-memory/{access}/256MiB"]
    done = run(program, "--sizes", "2M,63", *ONE_PASS)
    rate = 2**21 / done.rows[0]["real_time"]
    line = f"info: average {access} speed of {rate:g} GB/s achieved for memory size of 2 MB"
    assert_same_lines(done.lines, [BUS, line, "PASSED!"])
    assert done.names("skipped") == [f"device-memory/{access}/63B"]


def test_shared_memory_counts_reads_alone():
    assert case_names("hipPerfSharedMemReadSpeed") == [
        f"shared-memory/{kind}/{threads}-threads"
        for kind in ("strided", "broadcast")
        for threads in (65536, 262144, 1048576, 4194304)
    ]
    done = run("hipPerfSharedMemReadSpeed", "--quick", *NO_WARM_UP)
    lines = [
        f"info: read speed = {65536 * reads * 4 / row['real_time']:8g} GB/s for {size} KB shared "
        f"memory with    65536 threads, {reads:4d} reads in sharedMemReadSpeed{number} kernel"
        for (number, size, reads), row in zip([(1, 8, 32), (2, 1, 256)], done.rows, strict=True)
    ]
    assert_same_lines(done.lines, [BUS, *lines, "PASSED!"])


def test_sample_rate_has_all_216_cases():
    cases = [
        (2 ** (k // 36), ("float", "float2", "float4")[k // 12 % 3], 2 ** (k % 12), k // 12 % 3)
        for k in range(216)
    ]
    assert case_names("hipPerfSampleRate") == [
        f"sample/{kind}/{side}x{side}/{count}-buffers" for count, kind, side, _ in cases
    ]
    done = run("hipPerfSampleRate", "-t", "0,11,36,53,103", *NO_WARM_UP)
    assert [row["index"] for row in done.rows] == [0, 11, 36, 53, 103]
    lines = []
    for row in done.rows:
        count, kind, side, doublings = cases[row["index"]]
        rate = 2048 * 2048 * count * (4 << doublings) / row["real_time"]
        lines.append(f"Domain 2048x2048 bufs {count} {kind} {side}x{side} (GB/s) {rate:g}")
    assert_same_lines(done.lines, [BUS_AND_ID, *lines, "PASSED!"])


def test_dot_product_has_true_magnitudes():
    assert case_names("hipPerfDotProduct") == [
        f"dot/{pair}/{size}" for size in (8000000, 27000000, 3000000) for pair in ("xy", "xx")
    ]
    done = run("hipPerfDotProduct", "-t", "1,4,5", *NO_WARM_UP)

    def line(row, size, element_bytes):
        time = row["real_time"]
        return (
            f"[ddot] <x,y> {time / 1e6:g}msec ;{size * element_bytes / time:g} GByte/s "
            f";{2 * size / time:g} GFlop/s"
        )

    large, xy, xx = done.rows
    expected = [BUS_AND_ID, "", "Vector Size: 8000000", line(large, 8e6, 8)]
    expected += ["", "Vector Size: 3000000", line(xy, 3e6, 16), line(xx, 3e6, 8), "PASSED!"]
    assert_same_lines(done.lines, expected)


def test_mandelbrot_has_one_view_in_each_column():
    variants = ("float", "float_unroll", "double", "double_unroll")
    views = ("whole", "interior", "edge")
    done = run("hipPerfMandelbrot", *NO_WARM_UP)
    assert done.names() == [
        f"mandelbrot/{variants[k % 4]}/{views[k % 3]}/{k // 12 + 1}-streams" for k in range(24)
    ]
    rows = {tuple(row["name"].split("/")[1:]): row for row in done.rows}
    expected = [BUS_AND_ID]
    for streams in (1, 2):
        expected += ["", f"Measured perf for kernels in GFLOPS on {streams} streams (s)", ""]
        for variant in sorted(variants):
            cells = [rows[variant, view, f"{streams}-streams"] for view in views]
            work = [cell["counters"]["work_flop"] for cell in cells]
            assert work[1] == 32 * 32 * 600 * 7 * streams
            assert max(work[0], work[2]) < work[1]
            rates = [flop / cell["real_time"] for flop, cell in zip(work, cells, strict=True)]
            expected.append(f"{variant:>20} " + "".join(f"{rate:10g} " for rate in rates))
    assert_same_lines(done.lines, [*expected, "PASSED!"])


def test_mandelbrot_marks_the_cases_that_did_not_run():
    lines = run("hipPerfMandelbrot", "-t", "4", *NO_WARM_UP).lines
    assert re.fullmatch(r" {15}float {10}- [ \d.e-]{10} {10}- ", lines[4])
    assert lines[5:] == ["PASSED!"]


def test_device_concurrency_lines():
    done = run("hipPerfDeviceConcurrency", "--gpu", "1", *ONE_PASS)
    expected = []
    for devices, row in zip([[1], [0, 1]], done.rows, strict=True):
        expected += [
            f"info: running on bus 0x{n} {DEVICE} with 2 CUs and device ID: {n}" for n in devices
        ]
        time = f"{len(devices)} device (s): {seconds(row):g} (s) "
        expected += ["", f"Measured time for kernel computation on {time}", ""]
    assert_same_lines(done.lines, [*expected, "PASSED!"])


def test_stream_concurrency_lines():
    done = run("hipPerfStreamConcurrency", *NO_WARM_UP, trace=True)
    lines = [
        f"Measured time for {kernels} kernels (s) on {streams} stream (s): {seconds(row):g}"
        for (kernels, streams), row in zip([(1, 1), (2, 2), (4, 4), (4, 2)], done.rows, strict=True)
    ]
    assert_same_lines(done.lines, [BUS_AND_ID, *lines, "PASSED!"])
    assert done.calls.count("hipLaunchKernel mandelbrotKernel") == 11


def test_create_copy_destroy_runs_the_count_that_it_prints():
    program = "hipPerfStreamCreateCopyDestroy"
    cases = [(2 ** (k % 4), (1, 100, 1000, 5000)[k // 4]) for k in range(16)]
    assert case_names(program) == [f"create-copy-destroy/{s}-streams/{b}-buffers" for s, b in cases]
    done = run(program, "-t", "0-7,11,15", "-W", "0", trace=True)
    assert len(done.rows) == 10
    lines, copies = [], 0
    for row in done.rows:
        streams, buffers = cases[row["index"]]
        iterations = 128 // (streams * 2 ** (row["index"] // 4))
        copies += iterations * streams * buffers
        assert row["batch"] == streams
        lines.append(
            f"Create+Copy+Destroy time for {streams} streams and {buffers:4d} buffers  "
            f"and {iterations:4d} iterations {seconds(row) * 1e3:g} (ms) "
        )
    assert_same_lines(done.lines, [BUS_AND_ID, *lines, "PASSED!"])
    assert done.calls.count("hipMemcpyWithStream") == copies


# A fault from the second call on lets the warm-up through, so only the poison can show it.
@pytest.mark.parametrize(
    ("program", "selection", "fault"),
    [
        ("DevMemReadSpeed", "--sizes=1M", "drop:readKernel:2"),
        ("DevMemReadSpeed", "--sizes=1M", "drop:writeSpan"),
        ("DevMemWriteSpeed", "--sizes=1M", "drop:writeKernel:2"),
        ("SharedMemReadSpeed", "--tests=0", "drop:sharedMemReadSpeed1:2"),
        ("SharedMemReadSpeed", "--tests=4", "drop:sharedMemReadSpeed2:2"),
        ("SampleRate", "--quick", "drop:sampleKernel:2"),
        ("SampleRate", "--tests=0,17,29", "drop:fillSamplesKernel"),
        ("DotProduct", "--quick", "drop:dotKernel:2"),
        ("DotProduct", "--quick", "drop:totalKernel:2"),
        ("DotProduct", "--tests=5", "drop:hipMemcpy:2"),
        ("DotProduct", "--tests=5", "corrupt:hipMemcpy"),
        ("Mandelbrot", "--quick", "drop:mandelbrotKernel:2"),
        ("Mandelbrot", "--tests=0-11", "corrupt:hipMemcpy"),
        ("DeviceConcurrency", "--quick", "drop:mandelbrotKernel:2"),
        ("DeviceConcurrency", "--tests=1", "drop:mandelbrotKernel:4"),
        ("StreamConcurrency", "--quick", "drop:mandelbrotKernel:2"),
        ("StreamConcurrency", "--tests=3", "drop:mandelbrotKernel:8"),
        ("StreamCreateCopyDestroy", "--quick", "drop:hipMemcpyWithStream:2"),
        ("StreamCreateCopyDestroy", "--tests=4", "drop:hipMemcpyWithStream:200"),
        ("StreamCreateCopyDestroy", "--quick", "corrupt"),
    ],
)
def test_spoiled_work_gives_no_figure(program, selection, fault):
    done = run(f"hipPerf{program}", selection, *ONE_PASS, fault=fault)
    assert (done.code, done.rows) == (1, [])
    assert done.names("failed") == case_names(f"hipPerf{program}", selection)
    assert all(line.startswith(("error: ", "info: running on")) for line in done.lines)
