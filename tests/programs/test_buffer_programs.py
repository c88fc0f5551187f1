"""The original programs that copy, set, allocate and free buffers on one GPU."""

import math
import re

import pytest
from programs import ONE_PASS, case_names, run
from test_lines import DEVICE, assert_same_lines

COPY, RECT = "hipPerfBufferCopySpeed", "hipPerfBufferCopyRectSpeed"
MALLOC, MEMCPY, MEMSET = "hipPerfMemMallocCpyFree", "hipPerfMemcpy", "hipPerfMemset"
BUS_BANNER = f"info: running on bus 0x0 {DEVICE} with 2 CUs and device id: 0"
KINDS = {"hM": "device", "unp": "pageable", "hHM": "pinned", "hHR": "registered"}
COPY_SIZES = {
    COPY: [4096, 8192, 65536, 262144, 524288, 1048576, 4194304, 16777216, 16777226],
    RECT: [4096, 8192, 65536, 262144, 1048576, 4194304, 16777216, 16777226],
}
MEMSET_KIB = [1, 4, 16, 64, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768, 65536]
MEMSET_APIS = {"hipMemsetD8": 1, "hipMemsetD16": 2, "hipMemsetD32": 4, "hipMemset": 1}
SIDES = [256, 512, 1024, 2048, 4096, 8192]
CALLS = ["hipMalloc", "hipMemcpy", "hipFree"]


def size_name(size):
    unit, shift = next(u for u in (("MiB", 20), ("KiB", 10), ("B", 0)) if size % (1 << u[1]) == 0)
    return f"{size >> shift}{unit}"


def copy_case(program, index):
    sizes = COPY_SIZES[program]
    rest, size = divmod(index, len(sizes))
    src, dst = list(KINDS)[rest % 4], list(KINDS)[rest // 4 % 4]
    return sizes[size], src, dst, 1 if rest < 16 else 1000, (src == "hM") == (dst == "hM")


@pytest.mark.parametrize(
    ("program", "family", "count"), [(COPY, "buffer-copy", 288), (RECT, "buffer-copy-rect", 256)]
)
def test_buffer_copies_keep_their_numbers(program, family, count):
    cases = [copy_case(program, index) for index in range(count)]
    names = case_names(program)
    assert names[:count] == [
        f"{family}/{KINDS[src]}-to-{KINDS[dst]}/{size_name(size)}/x{copies}" + "/traffic" * doubled
        for size, src, dst, copies, doubled in cases
    ]
    assert run(program, "-t", len(names)).code == 2


@pytest.mark.parametrize("program", [COPY, RECT])
def test_buffer_copy_lines(program):
    sizes = len(COPY_SIZES[program])
    chosen = sorted([sizes - 1, *range(1, 32 * sizes, sizes)])
    done = run(program, "-t", ",".join(map(str, chosen)))
    assert done.lines[:3] == [
        f"Set device to 0 : {DEVICE}",
        "Legend: unp - unpinned(malloc), hM - hipMalloc(device)",
        "        hHR - hipHostRegister(pinned), hHM - hipHostMalloc(prePinned)",
    ]
    assert done.lines[-1] == "PASSED!"
    for index, line, row in zip(chosen, done.lines[3:-1], done.rows, strict=True):
        size, src, dst, copies, doubled = copy_case(program, index)
        text, figure = line.rsplit("\t", 1)
        assert text == (
            f"HIP{program[3:]}[{index}]\t({size:8d} bytes)\ts:{src} d:{dst}\t"
            f"i:{copies:4d}\t(GB/s) perf"
        )
        counted = (size if program == COPY else math.isqrt(size) ** 2) * (2 if doubled else 1)
        assert (row["bytes"], row["batch"]) == (counted, copies)
        assert re.fullmatch(r"\d+\.\d{6}", figure)
        assert float(figure) == pytest.approx(counted / row["real_time"], rel=1e-4)


@pytest.mark.parametrize(
    ("program", "call", "index"), [(COPY, "hipMemcpy", 144), (RECT, "hipMemcpy2D", 128)]
)
def test_buffer_copies_run_the_count_that_they_print(program, call, index):
    calls = run(program, "-t", index, trace=True).calls
    assert [made for made in calls if "Memcpy" in made] == [call] + [f"{call}Async"] * 1000


def test_the_rows_of_a_square_are_apart():
    done = run(RECT, "-t", "2", fault="corrupt")
    assert int(re.search(r"failed at (\d+)!", done.out)[1]) == 128 * 512 + 128


def test_a_wrong_byte_is_reported_in_the_original_words():
    assert re.search(
        r"Data validation failed at 2048!  Got 0x000000\w\w\nExpected 0x000000\w\w\n\n"
        r"Data validation failed!\n",
        run(COPY, "-t", "0", fault="corrupt").out,
    )
    dropped = run(MEMSET, "-t", "0", fault="drop:hipMemsetD8")
    assert "mismatch at index 0 computed: 189, memsetval: 66\n" in dropped.out


def test_memcpy_lines():
    done = run(MEMCPY, *ONE_PASS)
    expected = [
        f"hipPerfMemcpy[{k}] Host to Device copy took {row['real_time'] / 1e3:g} us "
        f"for memory size of {64 << k} Bytes"
        for k, row in zip(range(8), done.rows, strict=True)
    ]
    assert_same_lines(done.lines, [BUS_BANNER, *expected, "PASSED!"])


def test_malloc_lines():
    sizes = [64 << k for k in range(19)]
    done = run(MALLOC, *ONE_PASS)
    rows = iter(done.rows)
    expected = [f"totalGlobalMem: {16 << 30}", "size: " + "".join(f"{size} " for size in sizes)]
    for heading, size in [("Initial", 64), *((str(size), size) for size in sizes)]:
        expected.append(heading)
        expected += [f"{call}({size}) cost {next(rows)['real_time'] / 1e3:g}us" for call in CALLS]
    assert_same_lines(done.lines, [*expected, "PASSED!"])
    assert [(row["batch"], "cold" in row["flags"]) for row in done.rows[:6]] == (
        [(1, True)] * 3 + [(500, False)] * 3
    )


def test_the_initial_calls_are_the_first_of_their_kind():
    assert [call for call in run(MALLOC, "-t", "0-2", trace=True).calls if call in CALLS] == CALLS


def test_malloc_leaves_out_sizes_that_do_not_fit():
    done = run(MALLOC, "--sizes", "64,1M,8M", *ONE_PASS, env={"HIPPERF_HOST_MEMORY_MIB": "8"})
    assert (done.code, done.lines[1]) == (0, "size: 64 1048576 ")
    assert done.names("skipped") == [f"malloc-copy-free/{call}/8MiB" for call in CALLS]


@pytest.mark.parametrize(("index", "call"), list(enumerate(CALLS, start=3)))
def test_malloc_checks_each_call_of_a_case_run_alone(index, call):
    assert run(MALLOC, "-t", index, *ONE_PASS).code == 0
    done = run(MALLOC, "-t", index, *ONE_PASS, fault=f"error:{call}:100")
    assert (done.code, done.rows) == (1, [])


def test_memset_has_the_original_cases():
    sizes = {api: [kib << 10 for kib in MEMSET_KIB] for api in MEMSET_APIS}
    sizes |= {api: [side * side for side in SIDES] for api in ("hipMemset2D", "hipMemset3D")}
    assert case_names(MEMSET) == [
        f"buffer-set/{api}{suffix}/{size_name(size)}"
        for apis in (MEMSET_APIS, ["hipMemset2D"], ["hipMemset3D"])
        for suffix in ("", "Async")
        for api in apis
        for size in sizes[api]
    ]


def test_memset_lines():
    done = run(MEMSET, "--filter", "/(1|64|256)KiB", *ONE_PASS)
    rows = iter(done.rows)

    def rate(size):
        return f"{size / next(rows)['real_time']:7g}"

    expected = [BUS_BANNER, "--------------------- 1D buffer -------------------"]
    for suffix in ("", "Async"):
        expected.append("")
        for number, (api, width) in enumerate(MEMSET_APIS.items()):
            expected += [
                f"API: {api + suffix:17s}[{13 * number + MEMSET_KIB.index(kib):2d}] {kib:5d} Kb  "
                f"typeSize {width} : {rate(kib << 10)} GB/s "
                for kib in (1, 64, 256)
            ]
    for dimensions, depth, slices in ((2, "", 1), (3, " x 10", 10)):
        expected += ["", f"------------------ {dimensions}D buffer arrays ---------------"]
        for suffix in ("", "Async"):
            expected.append("")
            expected += [
                f" hipPerf{dimensions}DMemset{suffix:5s}[{k}]   (GB/s) for {side:5d} x {side:5d}"
                f"{depth} bytes : {rate(side * side * slices)}"
                for k, side in enumerate(SIDES[:2])
            ]
    assert_same_lines(done.lines, [*expected, "PASSED!"])


def test_each_memset_case_makes_the_call_that_it_names():
    done = run(MEMSET, "--sizes", "256", "-W", "0", "-I", "1", trace=True)
    assert [call for call in done.calls if "Memset" in call] == [
        name.split("/")[1] for name in done.names() for _ in range(1000)
    ]


def test_memset_skips_a_size_that_splits_an_element():
    done = run(MEMSET, "--sizes", "1026", *ONE_PASS)
    assert done.code == 0
    assert done.names("skipped") == case_names(MEMSET, "--sizes", "1026", "--filter", "D32")


@pytest.mark.parametrize("fault", ["corrupt", "drop"])
@pytest.mark.parametrize(
    ("program", "selection"),
    [
        (COPY, ("--sizes", "4097")),
        (RECT, ("--sizes", "200")),
        (MEMCPY, ()),
        (MEMSET, ("--quick",)),
        (MALLOC, ("--quick", "--filter", "hipMemcpy")),
    ],
)
def test_every_case_fails_under_a_fault(program, selection, fault):
    done = run(program, *selection, *ONE_PASS, fault=fault)
    assert (done.code, done.rows) == (1, [])
    assert done.names("failed") == case_names(program, *selection)
    assert not re.search(r"GB/s| took | cost |PASSED", done.out)


def test_blocks_that_cannot_be_written_fail_the_malloc_cases():
    selection = ("--quick", "--filter", "hipMalloc")
    done = run(MALLOC, *selection, *ONE_PASS, fault="drop:writeSpan")
    assert done.names("failed") == case_names(MALLOC, *selection)


@pytest.mark.parametrize(
    ("program", "index", "fault"),
    [
        (COPY, 0, "drop:hipMemcpyAsync"),
        (RECT, 0, "drop:hipMemcpy2DAsync"),
        (MEMCPY, 0, "drop:hipMemcpy:513"),
        (MEMSET, 0, "drop:hipMemsetD8:2"),
        (MALLOC, 4, "drop:hipMemcpy:501"),
    ],
)
def test_a_good_warm_up_does_not_vouch_for_the_timed_calls(program, index, fault):
    done = run(program, "-t", index, *ONE_PASS, fault=fault)
    assert (done.code, done.rows) == (1, [])
