"""The programs allow for what ROCm does differently. The host platform claims the same habits."""

from programs import ONE_PASS, run


def test_a_pools_threshold_is_set_after_its_first_allocation():
    done = run("hipPerfMemPoolApi", "--filter", "TrimTo/64MiB", *ONE_PASS, trace=True)
    assert done.names() == ["hipMemPoolTrimTo/64MiB"]
    assert done.calls.index("hipMallocFromPoolAsync") < done.calls.index("hipMemPoolSetAttribute")


def test_the_gate_stays_open_where_the_runtime_waits_after_each_command():
    for variable in ("AMD_OCL_WAIT_COMMAND", "ROC_CPU_WAIT_FOR_SIGNAL"):
        done = run("hipPerfExample", *ONE_PASS, trace=True, env={variable: "1"})
        assert ["ungated" in row["flags"] for row in done.rows] == [True, True]
        assert "hipLaunchKernel waitAtGate" not in done.calls


def test_stream_masks_are_skipped_under_a_global_mask():
    done = run("hipPerfStreamApi", "--filter", "CUMask", env={"ROC_GLOBAL_CU_MASK": "0xf"})
    assert (done.code, len(done.result["skipped"])) == (77, 2)


def test_the_self_test_takes_both_ways_through_the_device_heap():
    names = run("hipPerfDeviceHeapThroughput", "--smoke", "--axis", "call=malloc").names("passed")
    assert names == [f"device-heap/malloc/{size}/threads/256" for size in ("16B", "16KiB")]


def test_ipc_is_skipped_for_an_invalid_value_only_while_the_legacy_mode_may_be_the_cause():
    words, fault = ("--smoke", "--filter", "memory/(export|open)"), "invalid:hipIpcGetMemHandle"
    done = run("hipPerfIpc", *words, fault=fault)
    assert done.code == 77
    assert all("HSA_ENABLE_IPC_MODE_LEGACY=0" in row["reason"] for row in done.result["skipped"])
    assert run("hipPerfIpc", *words, fault=fault, env={"HSA_ENABLE_IPC_MODE_LEGACY": "0"}).code == 1


def test_a_grown_buffer_frees_its_addresses_in_each_pass_and_a_note_says_where_the_cost_is():
    words = "--filter", "Release/2MiB|grow/map/2MiB", "--warmups", 0, "--iterations", 3
    done = run("hipPerfVirtualMemory", *words, trace=True)
    calls = "".join(f"{call} " for call in done.calls if call.startswith("hipMem"))
    assert calls.count("hipMemRelease hipMemUnmap hipMemRelease hipMemAddressFree ") >= 3
    assert "is in hipMemAddressFree" in done.err


def test_virtual_memory_is_skipped_after_two_blocks_if_the_runtime_never_frees_them():
    done = run("hipPerfVirtualMemory", "--smoke", fault="leak", trace=True)
    assert done.calls.count("hipMemCreate") == 2
    assert [name.split("/")[1] for name in done.names("passed")] == ["malloc-copy", "pool-copy"]
    assert all("6.4.0" in row["reason"] for row in done.result["skipped"])


def test_start_up_makes_its_context_with_a_call_that_needs_the_device():
    done = run("hipPerfStartup", "--smoke", "--filter", "context", fault="error:hipFree:2")
    assert done.code == 0  # The child's only hipFree is that of its allocation.


def test_the_advice_does_not_claim_that_read_mostly_makes_copies():
    done = run("hipPerfManagedMemory", "--filter", "both-read.*/64KiB", *ONE_PASS)
    assert "ignores `read-mostly`" in done.result["advice"][0]["rule"]
