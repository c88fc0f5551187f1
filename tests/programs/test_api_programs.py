"""Each memset, event, stream, pool and launch call has a case that times and checks it."""

import re
import resource
from collections import Counter

import pytest
from programs import ONE_PASS, assert_every_case_fails, case_names, run

MEMSET, EVENT, STREAM, POOL, LAUNCH = (
    f"hipPerf{subject}Api" for subject in ("Memset", "Event", "Stream", "MemPool", "Launch")
)
APIS = {
    MEMSET: """
        hipMemset hipMemsetAsync hipMemsetD8 hipMemsetD8Async hipMemsetD16 hipMemsetD16Async
        hipMemsetD32 hipMemsetD32Async hipMemset2D hipMemset2DAsync hipMemset3D hipMemset3DAsync""",
    EVENT: """
        hipEventCreate hipEventCreateWithFlags hipEventDestroy hipEventRecord hipEventSynchronize
        hipEventQuery hipEventElapsedTime""",
    STREAM: """
        hipStreamCreate hipStreamCreateWithFlags hipStreamCreateWithPriority hipStreamDestroy
        hipStreamSynchronize hipStreamQuery hipStreamGetFlags hipStreamGetPriority
        hipDeviceGetStreamPriorityRange hipStreamWaitEvent hipStreamAddCallback
        hipStreamWaitValue32 hipStreamWaitValue64 hipStreamWriteValue32 hipStreamWriteValue64
        hipExtStreamCreateWithCUMask hipExtStreamGetCUMask""",
    POOL: """
        hipMallocAsync hipFreeAsync hipMallocFromPoolAsync hipMemPoolCreate hipMemPoolDestroy
        hipMemPoolTrimTo hipMemPoolSetAttribute hipMemPoolGetAttribute hipMemPoolSetAccess
        hipMemPoolGetAccess hipMemPoolExportToShareableHandle hipMemPoolImportFromShareableHandle
        hipMemPoolExportPointer hipMemPoolImportPointer""",
    LAUNCH: "triple-chevron hipLaunchKernel hipLaunchCooperativeKernel hipExtLaunchKernel",
}
CALLS = [(program, api) for program, apis in APIS.items() for api in apis.split()]
SHARING = [api for api in APIS[POOL].split() if re.search("Export|Import", api)]


def small(program):
    return ("--sizes", "4097") if program in (MEMSET, POOL) else ()


def only(program, api):
    return (*small(program), "--filter", f"^{api}(/|$)")


def runtime_name(api):
    return "hipLaunchKernel" if api == "triple-chevron" else api


def assert_all_fail(program, selection, fault, reason="verification failed"):
    assert_every_case_fails(program, *selection, fault=fault, reason=reason)


@pytest.mark.parametrize("program", APIS)
def test_every_api_has_a_case(program):
    assert {name.split("/")[0] for name in case_names(program)} == set(APIS[program].split())


@pytest.mark.parametrize("program", APIS)
def test_every_case_passes_and_its_line_agrees_with_the_result_file(program):
    done = run(program, *small(program), "-W", "2", "-I", "3")
    assert done.code == 0, done.err
    assert done.names() == case_names(program, *small(program))
    lines = [line.split() for line in done.lines if line.startswith(program)]
    for fields, row in zip(lines, done.rows, strict=True):
        assert fields[:2] == [f"{program}[{row['index']}]", row["name"]]
        assert float(fields[2]) == pytest.approx(row["real_time"] / 1e3, abs=1e-3)
        assert row["verified"] == (not row["name"].endswith(("Destroy", "SetAccess/own-device")))


@pytest.mark.parametrize(("program", "api"), CALLS)
def test_a_sample_makes_the_named_call_as_often_as_its_batch_says(program, api):
    def calls_and_batches(samples):
        done = run(program, *only(program, api), "-W", "0", "-I", samples, trace=True)
        calls = Counter(call.split()[0] for call in done.calls if "waitAtGate" not in call)
        return calls[runtime_name(api)], [row["batch"] for row in done.rows]

    (few, batches), (many, _) = calls_and_batches(1), calls_and_batches(3)
    assert many - few == 2 * sum(batches)


@pytest.mark.parametrize(("program", "api"), [call for call in CALLS if call[1] not in SHARING])
def test_an_error_from_the_named_call_fails_its_cases(program, api):
    # A failed release is reported only if the case's own check has found nothing.
    reason = "still in use" if api == "hipFreeAsync" else "hipErrorUnknown"
    assert_all_fail(program, only(program, api), f"error:{runtime_name(api)}", reason)


@pytest.mark.parametrize("api", APIS[MEMSET].split())
@pytest.mark.parametrize("fault", ["corrupt", "drop", "overrun"])
def test_a_spoiled_memset_fails(api, fault):
    assert_all_fail(MEMSET, only(MEMSET, api), f"{fault}:{api}")


@pytest.mark.parametrize(
    ("program", "cases"),
    [
        *((LAUNCH, api) for api in APIS[LAUNCH].split()),
        (STREAM, "hipStreamWaitEvent"),
        (STREAM, "hipStreamAddCallback"),
        *((STREAM, f"hipStream{verb}Value{n}") for verb in ("Wait", "Write") for n in (32, 64)),
        (POOL, "hipFreeAsync"),
        (POOL, "hipMemPoolTrimTo"),
        (POOL, "hipMemPoolSetAttribute"),
        (POOL, "hipMemPoolSetAccess/peer"),
    ],
)
def test_a_call_that_does_nothing_fails(program, cases):
    assert_all_fail(program, only(program, cases), f"drop:{runtime_name(cases.split('/')[0])}")


def test_one_lost_launch_fails_the_case():
    selection = ("--filter", "^hipExtLaunchKernel/256B/batch/host-clock")
    assert_all_fail(LAUNCH, selection, "drop:hipExtLaunchKernel:128")


def test_a_wait_that_nothing_ends_fails_and_does_not_hang():
    assert_all_fail(
        STREAM, only(STREAM, "hipStreamWaitValue64"), "drop:leadingKernel", "IllegalState"
    )


def test_memset_sizes_are_bytes_and_unaligned_lengths_are_odd():
    selection = ("--sizes", "4095,4096", "--filter", "^hipMemset(D32|3D)/device")
    done = run(MEMSET, *selection, *ONE_PASS)
    assert {
        row["name"]: round(row["bytes_per_second"] * row["real_time"] / 1e9) for row in done.rows
    } == {
        "hipMemsetD32/device/4KiB": 4096,
        "hipMemsetD32/device/4100B/unaligned": 4100,
        "hipMemset3D/device/4095Bx16x4": 4095 * 64,
        "hipMemset3D/device/4KiBx16x4": 4096 * 64,
        "hipMemset3D/device/4095Bx16x4/unaligned": 4095 * 64,
        "hipMemset3D/device/4097Bx16x4/unaligned": 4097 * 64,
    }


@pytest.mark.parametrize("program", [EVENT, STREAM, POOL])
def test_whatever_is_made_is_released(program):
    calls = run(program, *small(program), "-W", "2", "-I", "2", trace=True).calls

    def count(pattern):
        return sum(bool(re.match(pattern, call)) for call in calls)

    assert count("hipEventCreate") == count("hipEventDestroy")
    assert count("hip(Ext)?StreamCreate") == count("hipStreamDestroy")
    assert count("hipMemPool(Create|ImportFrom)") == count("hipMemPoolDestroy")
    assert count("hipMalloc.*Async|hipMemPoolImportPointer") == count("hipFreeAsync")


def test_exported_descriptors_are_closed():
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
    try:
        done = run(POOL, *only(POOL, "hipMemPoolExportToShareableHandle"), "-W", "0", "-I", "300")
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert done.code == 0, done.err


@pytest.mark.parametrize("api", SHARING)
def test_sharing_skips_if_refused_at_once_and_fails_if_refused_later(api):
    refused = run(POOL, *only(POOL, api), *ONE_PASS, fault=f"error:{api}")
    assert refused.code == 77
    assert f"the runtime refuses {api}" in refused.result["skipped"][0]["reason"]
    assert_all_fail(POOL, only(POOL, api), f"error:{api}:2", "hipErrorUnknown")
    assert not any(name.startswith(api) for name in case_names(POOL, "--quick"))


@pytest.mark.parametrize(
    ("cases", "env", "reason"),
    [
        ("hipMemPoolSetAccess/peer", {"HIPPERF_HOST_DEVICES": "1"}, "two GPUs"),
        ("hipMallocAsync/fresh/64MiB", {"HIPPERF_HOST_MEMORY_MIB": "32"}, "device memory"),
    ],
)
def test_what_the_machine_lacks_is_skipped(cases, env, reason):
    done = run(POOL, "--filter", cases, env=env)
    assert done.code == 77
    assert reason in done.result["skipped"][0]["reason"]
