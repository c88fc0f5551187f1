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
