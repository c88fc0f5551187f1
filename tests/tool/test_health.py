"""The doctor's checks and their bounds, on made-up result files."""

import random
import re
from dataclasses import astuple

import pytest
from judging import judge, judged
from programs import ROOT

from hipperf.results import health, reader

CUDA = "/usr/lib/libcuda.so"
# The keys are paths in the context, or the names of cases with their GB/s or microseconds.
HEALTHY = {
    "/hipperf_format": 1,
    "/platform": "nvidia",
    "/device/name": "A GPU",
    "/device/numa_node": 1,
    "/device/memory_bytes_per_second": 1000e9,
    "/device/cache_bytes": 50 << 20,
    "/device/link/gigatransfers_per_second": 32,
    "/device/link/max_gigatransfers_per_second": 32,
    "/device/link/lanes": 16,
    "/device/link/max_lanes": 16,
    "/device/link/slot_lanes": 16,
    "/device/link/bytes_per_second": 63e9,
    "/device_count": 2,
    "/numa_bound": True,
    "/machine/usable_cpus": 8,
    "/machine/cpu_quota": None,
    "/driver_release": "580.95.05",
    "/driver_version": 13000,
    "/runtime_version": 12080,
    "/runtime_library": f"{CUDA}.580.95.05",
    "/build/optimized": True,
    "/gpu_state/core_mhz": 1980,
    "/gpu_state/power_cap_watts": 700,
    "/environment/CUDA_HOME": "/opt/cuda",
    "/checkup/gigatransfers_per_second": 32,
    "/checkup/lanes": 16,
    "/checkup/throttled_by": None,
    "/checkup/default_power_cap_watts": 700,
    "/checkup/corrected_errors": 3,
    "/checkup/uncorrected_errors": 0,
    "/checkup/new_corrected_errors": 0,
    "/checkup/new_uncorrected_errors": 0,
    "/checkup/retired_memory": 2,
    "/checkup/recovery_action": 0,
    "/checkup/new_pcie_replays": 0,
    "/checkup/other_processes": 0,
    "doctor/memory/read": 850,
    "doctor/memory/write": 850,
    "doctor/link/H2D": 55,
    "doctor/link/D2H": 55,
    "doctor/link/both": 90,
    "doctor/peer/gpu1": 50,
    "doctor/launch/call": 4,
    "doctor/launch/round-trip": 10,
    "doctor/overlap/one-stream": 2640,
    "doctor/overlap/two-streams": 1420,
    "doctor/allocation": 100,
}
AMD = {
    "/platform": "amd",
    "/runtime_library": "/opt/rocm/lib/libamdhip64.so.7.1",
    "/runtime_version": 70152802,
    "/header_version": 70125424,
}
HOST = {"/platform": "host", "/device/link/bytes_per_second": None, "doctor/cpu-copy": 55}
NO_SLOT = {"/device/link/slot_lanes": None}
HALF_RATE = {"doctor/link/H2D": 27, "doctor/link/D2H": 27}
AT_16_GT = HALF_RATE | {"/checkup/gigatransfers_per_second": 16}
AT_2_GT = {"doctor/link/H2D": 3, "doctor/link/D2H": 3, "/checkup/gigatransfers_per_second": 2.5}
IDLE_RADEON = AMD | {"/device/architecture": "gfx1030", "/device/link/lanes": 1}
IDLE_RADEON |= {"/device/link/bytes_per_second": 63e9 / 16}
NO_LOAD = {"/checkup/lanes": None, "doctor/link/H2D": None, "doctor/link/D2H": None}
NO_LIMITS = {"/device/memory_bytes_per_second": None, "/device/link/bytes_per_second": None}
H200_AT_95 = {"/device/name": "NVIDIA H200", "doctor/memory/read": 950}
MI250 = AMD | {"/device/name": "AMD Instinct MI250X/MI250", "/device/architecture": "gfx90a"}
MI300X = AMD | {"/device/name": "AMD Instinct MI300X", "/device/architecture": "gfx942"}
MI300A = MI300X | {"/device/name": "AMD Radeon Graphics", "/device/compute_units": 228}
H100 = {"/device/name": "NVIDIA H100 80GB HBM3", "doctor/peer/gpu1": 370}
ALONE = {"/device_count": 1, "doctor/peer/gpu1": None}
COHERENT = {"doctor/link/H2D": 400, "doctor/link/D2H": 300, "doctor/link/both": 400}


def links(up, down):
    return {"/checkup/peer_links_up": up, "/checkup/peer_links_down": down}


def measured(case, **metrics):
    listed = [{"name": name, "value": value} for name, value in metrics.items()]
    return {f"doctor/{case}": (1, {"metrics": listed})}


def arithmetic(percent=97, slowest=100, units=132):
    """The slowest unit, number 17, has this share of the median unit's speed."""
    metrics = {"teraflops": 60, "units": units, "slowest_unit": 17, "limit_percent": percent}
    metrics |= {"slowest_of_median_percent": slowest}
    metrics |= {"slowest_of_limit_percent": percent * slowest / 100}
    return {"/device/compute_units": 132} | measured("compute/fp32", **metrics)


def burn(kept):
    return {"/checkup/burn_seconds": 60} | measured("burn", teraflops=600, kept_percent=kept)


def at_clock(megahertz):
    return {"/checkup/burn_core_mhz": megahertz, "/gpu_state/max_core_mhz": 1980}


def wrong(case):
    reason = "verification failed: bit 5 is stuck"
    return {"failed": [{"name": f"doctor/{case}", "program": "p", "reason": reason}]}


PARTIAL = {"flags": ["partial"], "metrics": [{"name": "tested_percent", "value": 2}]}


def row_of(name, figure, keys):
    is_rate = any(part in name for part in ("memory", "link", "peer", "copy", "bandwidth"))
    size = 2 << 30 if "memory" in name or "bandwidth" in name else 64 << 20
    time = size / figure if is_rate else figure * 1e3
    row = {"name": name, "program": "p", "axes": {"gpu": name[-1]}, "flags": [], "iterations": 9}
    row |= {"real_time": time, "best": time, "time_unit": "ns"}
    return row | ({"bytes": size, "bytes_per_second": figure * 1e9} if is_rate else {}) | keys


def document(changes):
    """`failed` and `each row` are special keys. A case whose figure is None is left out."""
    facts = HEALTHY | changes
    failed, keys = facts.pop("failed", []), facts.pop("each row", {})
    context, rows = {}, []
    for key, value in sorted(facts.items()):
        if key.startswith("/"):
            *folders, last = key[1:].split("/")
            holder = context
            for folder in folders:
                holder = holder.setdefault(folder, {})
            holder[last] = value
        elif value is not None:
            figure, own = value if isinstance(value, tuple) else (value, {})
            rows.append(row_of(key, figure, keys | own))
    return {"context": context, "benchmarks": rows, "failed": failed}


def checkup_of(file, *words):
    checkup = health.checkup_of(reader.from_document(judged(file, *words), "file"))
    assert checkup.is_current
    return checkup


def examine(changes, *words):
    return checkup_of(document(changes), *words)


def check_of(name, changes):
    return next(check for check in examine(changes).checks if check.name == name)


MANY_ROWS = {f"other/{number}": 1 for number in range(20)}
FAILURE = {"name": "doctor/link/H2D", "program": "p", "reason": "a wrong byte"}
POLICY = "its board's limit or its reliability policy"
AT_CAP = {"/checkup/throttled_by": "its power cap"}
FINDINGS = [
    ("memory-read", "bad", "memory is failing", {"doctor/memory/read": 0.5 * 990}),
    ("memory-read", "bad", "memory is failing", NO_LIMITS | {"doctor/memory/read": 4}),
    ("memory-read", "bad", "memory is failing", MI300A | {"doctor/memory/read": 400 / 5.3}),
    ("memory-read", "warn", "locked", {"doctor/memory/read": 690}),
    ("memory-read", "warn", "locked", {"/device/name": "NVIDIA H200"}),
    ("memory-write", "bad", "memory is failing", {"doctor/memory/write": 440}),
    ("memory-test", "bad", "found that bit 5 is stuck", wrong("memory-test")),
    ("memory-test", "warn", "left untested", {"doctor/memory-test": (1, PARTIAL)}),
    ("fp32", "bad", "clock is low", arithmetic(33)),
    ("fp32", "bad", "unit 17 ran at 50%", arithmetic(slowest=50)),
    ("fp32", "warn", "unit 17 ran at 85%", H100 | arithmetic(slowest=85)),
    ("fp32", "warn", "131 of the 132", arithmetic(units=131)),
    ("fp32", "bad", "131 of the 132", arithmetic(48, units=131)),
    ("fp32", "warn", "may be locked", arithmetic(60)),
    ("fp64", "bad", "found that bit 5 is stuck", wrong("compute/fp64")),
    ("burn", "bad", "found that bit 5 is stuck", {"/checkup/burn_seconds": 9} | wrong("burn")),
    ("burn", "warn", "rate sagged", burn(80)),
    ("burn", "bad", "rate sagged", burn(50)),
    ("burn", "bad", "far too low", burn(100) | at_clock(345)),
    ("peer-links", "warn", "No link is", MI300X | links(0, 7)),
    ("gpu-count", "bad", "only 2 of", {"/checkup/expected_gpus": 3}),
    ("link-to-gpu", "bad", "below its speed", {"doctor/link/H2D": 27}),
    ("link-to-gpu", "warn", "host probably limits", {"doctor/link/H2D": 0.65 * 63}),
    ("link-to-gpu", "warn", "copy at once", {"doctor/link/H2D": 27, "/world_size": 8}),
    ("link-to-gpu", "bad", "below its speed", {"doctor/link/H2D": 5.5, "/world_size": 8}),
    ("link-to-gpu", "warn", "copy at once", {"doctor/link/H2D": 27, "/local_size": 4}),
    ("link-to-gpu", "bad", "below its speed", HALF_RATE | {"/world_size": 8, "/local_size": 1}),
    ("link-from-gpu", "bad", "below its speed", {"doctor/link/D2H": 5.5}),
    ("link-from-gpu", "bad", "four lanes", NO_LIMITS | {"doctor/link/D2H": 1.5}),
    ("link-from-gpu", "bad", "plain copy", HOST | {"doctor/link/D2H": 5.5}),
    ("link-both-ways", "bad", "obstruct", {"doctor/link/both": 20}),
    ("link-both-ways", "warn", "take turns", {"doctor/link/both": 56}),
    ("peer-links", "bad", "is down", {"doctor/peer/gpu2": 3}),
    ("peer-links", "warn", "crosses the CPU", {"doctor/peer/gpu1": 20}),
    ("peer-links", "bad", "went down", ALONE | {"/checkup/peer_links_lost": 1}),
    ("peer-links", "bad", "fallen back", H100 | links(18, 0) | {"doctor/peer/gpu2": 50}),
    ("peer-links", "bad", "fallen back", H100 | links(0, 18) | {"doctor/peer/gpu1": None}),
    ("peer-links", "bad", "fallen back", MI300X | {"/checkup/peers_over_pcie": 1}),
    ("peer-links", "bad", "fallen back", MI250 | ALONE | {"/checkup/peers_over_pcie": 1}),
    ("peer-links", "bad", "Some of the links", H100 | links(17, 1)),
    ("peer-links", "bad", "Some of the links", MI300X | links(6, 1)),
    ("peer-links", "warn", "virtual machine", H100 | ALONE | links(17, 1)),
    ("link-errors", "bad", "broke down", {"/checkup/new_peer_link_recoveries": 1}),
    ("link-errors", "warn", "damaged packets", {"/checkup/new_peer_link_errors": 1}),
    ("link-errors", "warn", "send packets again", {"/checkup/new_pcie_replays": 1}),
    ("launch", "bad", "profiler", {"doctor/launch/call": 300}),
    ("launch", "warn", "wait for its kernel", {"doctor/launch/call": 9.6}),
    ("launch", "warn", "CPU is slow", {"doctor/launch/call": 25, "doctor/launch/round-trip": 45}),
    ("synchronization", "bad", "time slices", {"doctor/launch/round-trip": 2000}),
    ("synchronization", "warn", "sleeps", {"doctor/launch/round-trip": 60}),
    ("overlap", "warn", "take turns", {"doctor/overlap/two-streams": 2690}),
    ("allocation", "bad", "stalled", {"doctor/allocation": 200_000}),
    ("allocation", "warn", "lock", {"doctor/allocation": 6000}),
    ("verification", "bad", "doctor/link/H2D: a wrong byte", {"failed": [FAILURE]}),
    ("link-width", "bad", "fewer lanes than both", {"/checkup/lanes": 8}),
    ("link-width", "warn", "The slot", {"/checkup/lanes": 8, "/device/link/slot_lanes": 8}),
    ("link-width", "bad", "under half", NO_SLOT | {"/checkup/lanes": 4}),
    ("link-width", "warn", "lacks some", NO_SLOT | {"/checkup/lanes": 8}),
    ("link-speed", "bad", "stays slow", AT_16_GT),
    ("link-speed", "warn", "slot is hidden", NO_SLOT | AT_16_GT),
    ("link-speed", "bad", "stays slow", NO_SLOT | AT_2_GT),
    ("link-to-gpu", "bad", "below its speed", IDLE_RADEON | HALF_RATE),
    ("link-width", "bad", "fewer lanes than both", NO_LOAD | {"/device/link/lanes": 1}),
    ("link-speed", "warn", "64.0 GT/s", {"/device/link/max_gigatransfers_per_second": 64}),
    ("numa", "warn", "could not be bound", {"/numa_bound": False}),
    ("numa", "warn", "does not say", {"/numa_bound": False, "/device/numa_node": None}),
    ("cpu-quota", "warn", "control group", {"/machine/cpu_quota": 0.5}),
    ("cpu-quota", "warn", "only one CPU", {"/machine/usable_cpus": 1}),
    ("throttling", "warn", "policy", {"/checkup/throttled_by": POLICY}),
    ("throttling", "bad", "by its temperature", {"/checkup/throttled_by": "its temperature"}),
    ("throttling", "warn", "or its power", {"each row": {"flags": ["throttled"]}}),
    ("throttling", "warn", "or its power", AT_CAP | {"other/0": (1, {"flags": ["throttled"]})}),
    ("power-cap", "warn", "lowered", {"/gpu_state/power_cap_watts": 350}),
    ("ecc", "bad", "could not correct", {"/checkup/uncorrected_errors": 1}),
    ("ecc", "warn", "2 in all", {"/checkup/new_corrected_errors": 2}),
    ("ecc", "bad", "could not correct", {"/checkup/deferred_errors": 1}),
    ("ecc", "bad", "this check, 1 in all", {"/checkup/new_deferred_errors": 1}),
    ("ecc", "warn", "before its driver", {"/checkup/lifetime_uncorrected_errors": 1}),
    ("retired-memory", "bad", "could not take", {"/checkup/retirement_failed": True}),
    ("retired-memory", "bad", "waits", {"/checkup/retirement_pending": True}),
    ("retired-memory", "warn", "Many parts", {"/checkup/retired_memory": 11}),
    ("recovery-action", "bad", "cannot recover", {"/checkup/recovery_action": 1}),
    ("recovery-action", "bad", "cannot recover", {"/checkup/recovery_action": 99}),
    ("other-users", "unknown", "is using", {"each row": {"flags": ["shared"]}}),
    ("other-users", "warn", "a part", MANY_ROWS | {"other/0": (1, {"flags": ["shared"]})}),
    ("other-users", "warn", "idle", {"/checkup/other_processes": 1}),
    ("variables", "bad", "CUDA_LAUNCH_BLOCKING=1", {"/environment/CUDA_LAUNCH_BLOCKING": "1"}),
    ("variables", "bad", "KERNEL=3", AMD | {"/environment/AMD_SERIALIZE_KERNEL": "3"}),
    ("variables", "warn", "HSA_ENABLE_SDMA=0", AMD | {"/environment/HSA_ENABLE_SDMA": "0"}),
    ("variables", "warn", "JIT=1", {"/environment/CUDA_FORCE_PTX_JIT": "1"}),
    ("build", "warn", "debugging", {"/build/optimized": False}),
    ("runtime-library", "warn", "driver 580.95.05", {"/runtime_library": f"{CUDA}.570.86.10"}),
    ("runtime-library", "warn", "older", {"/driver_version": 12040}),
    ("runtime-library", "warn", "older", AMD | {"/header_version": 70200000}),
    ("runtime-library", "warn", "another ROCm", AMD | {"/header_version": 70000000}),
]
NO_FINDINGS = [
    ("memory-read", "ok", NO_LIMITS | {"doctor/memory/read": 20}),
    ("memory-read", "unknown", NO_LIMITS | {"/device/cache_bytes": 1 << 30}),
    ("memory-read", "unknown", {"/device/cache_bytes": 1 << 30}),
    ("link-to-gpu", "ok", {"doctor/link/H2D": 0.88 * 63}),
    ("link-to-gpu", "unknown", {"doctor/link/H2D": (1, {"iterations": 1})}),
    ("link-to-gpu", "ok", COHERENT),
    ("link-to-gpu", "ok", NO_LIMITS),
    ("link-to-gpu", "ok", HOST),
    ("link-width", "unknown", {"doctor/link/H2D": 400, "/checkup/lanes": 1}),
    ("link-speed", "unknown", {"/checkup/gigatransfers_per_second": 2.5}),
    ("link-to-gpu", "ok", NO_SLOT | AT_16_GT),
    ("link-to-gpu", "ok", NO_SLOT | {"/checkup/gigatransfers_per_second": 8}),
    ("link-to-gpu", "ok", IDLE_RADEON),
    ("link-width", "ok", IDLE_RADEON),
    ("link-width", "unknown", IDLE_RADEON | NO_LOAD),
    ("link-both-ways", "unknown", COHERENT),
    ("peer-links", "ok", COHERENT),
    ("peer-links", "ok", H100 | links(18, 0)),
    ("peer-links", "ok", H100 | ALONE | links(18, 0)),
    ("peer-links", "ok", {"/device/name": "NVIDIA H100 PCIe"} | links(12, 6)),
    ("peer-links", "ok", {"/device/name": "NVIDIA H200 NVL"} | links(0, 18)),
    ("peer-links", "ok", {"/device/name": "AMD Instinct MI210", "/checkup/peers_over_pcie": 4}),
    ("link-errors", "ok", {"/checkup/pcie_replays": 40}),
    ("throttling", "ok", AT_CAP | {"each row": {"flags": ["throttled"]}}),
    ("throttling", "unknown", {"/checkup/throttling_known": False}),
    ("launch", "unknown", HOST | {"doctor/launch/call": 300}),
    ("overlap", "unknown", {"doctor/link/H2D": 1, "doctor/overlap/one-stream": 68_500}),
    ("variables", "ok", {"/environment/CUDA_LAUNCH_BLOCKING": "0"}),
    ("variables", "ok", {"/environment/AMD_SERIALIZE_KERNEL": "3"}),
    ("variables", "ok", AMD | {"/environment/GPU_MAX_HW_QUEUES": "16"}),
    ("runtime-library", "ok", {"/runtime_library": f"{CUDA}.1.1"}),
    ("runtime-library", "ok", AMD),
    ("fp32", "ok", H100 | arithmetic()),
    ("fp32", "ok", measured("compute/fp32", teraflops=0.5, slowest_of_median_percent=99)),
    ("burn", "ok", burn(97) | AT_CAP),
]


def test_a_healthy_gpu_passes_every_check():
    checkup = examine({})
    assert [(check.verdict, check.cause) for check in checkup.checks] == [("ok", "")] * 25
    assert checkup.answer == "Nothing is bad: 25 of the checks are ok, and 0 could not be made."
    assert astuple(checkup.checks[2])[3:5] == (
        "55.0 GB/s, 87%",
        "over 70% of 63.0 GB/s, its speed x its lanes (untried on this model)",
    )


def test_on_a_gpu_that_we_have_measured_only_the_bounds_of_the_peers_are_untried():
    checks = examine(H100).checks
    assert [check.name for check in checks if "untried" in check.expected] == ["peer-links"]


@pytest.mark.parametrize("card", [H100, MI300X])
def test_a_virtual_machine_with_one_gpu_of_a_board_has_no_links_to_judge(card):
    assert "peer-links" not in {one.name for one in examine(card | ALONE | links(0, 18)).checks}


# The lowest published figures of healthy cards: the memory's share of its peak, and the GB/s of the
# links to the host and to a peer. They are from ROCm/system-acceptance-docs, ROCm/rocm-systems,
# Azure/azurehpc-health-checks, krrishnarraj/clpeak and ProjectPhysX/OpenCL-Benchmark.
PCIE_4 = {"/device/link/bytes_per_second": 31.5e9}
PUBLISHED = [
    (MI250 | PCIE_4, 67, 12, 30),
    (MI300X, 69, 48, 33.9),
    (MI300A, 41, None, 80),
    (AMD | {"/device/name": "AMD Instinct MI350X"}, 68, None, None),
    (AMD | {"/device/name": "AMD Instinct MI355X"}, 60, 55, None),
    (AMD | {"/device/name": "AMD Radeon RX 7700 XT"}, 63, None, None),
    ({"/device/name": "NVIDIA A100-SXM4-40GB"} | PCIE_4, 94, 21, 235),
    ({"/device/name": "Tesla T4"}, 82, None, None),
    ({"/device/name": "NVIDIA B200"}, 87, None, None),
]


@pytest.mark.parametrize(("card", "percent", "host", "peer"), PUBLISHED)
def test_no_published_figure_of_a_healthy_card_is_bad(card, percent, host, peer):
    figures = {f"doctor/memory/{way}": 10 * percent for way in ("read", "write")}
    figures |= {f"doctor/link/{way}": host or 55 for way in ("H2D", "D2H")}
    checkup = examine(card | figures | {"doctor/peer/gpu1": peer})
    assert checkup.verdict in ("ok", "warn"), checkup.answer


@pytest.mark.parametrize(("name", "verdict", "cause", "changes"), FINDINGS)
def test_a_finding_names_its_cause_and_what_to_try(name, verdict, cause, changes):
    check = check_of(name, changes)
    assert (check.verdict, cause in check.cause) == (verdict, True), check
    assert check.advice
    assert "?" not in "".join(astuple(check))
    checkup = examine(changes)
    assert checkup.verdict == "bad" or verdict != "bad"
    assert check.title in checkup.answer or checkup.verdict != verdict


def as_of_an_earlier_release(changes):
    """Its rows state their limits, as those of the programs do."""
    file = document(changes)
    device = file["context"]["device"]
    for row in file["benchmarks"]:
        is_link = "link" in row["name"] or "peer" in row["name"]
        rate = device["link"]["bytes_per_second"] if is_link else device["memory_bytes_per_second"]
        if rate:
            ways = 2 if "both" in row["name"] else 1
            row["limit"] = {"name": "limit", "bytes_per_second": ways * rate}
    return reader.from_document(file, "file")


def test_a_file_without_findings_hides_nothing_that_is_bad():
    assert not health.may_show_fault(as_of_an_earlier_release({"/checkup/corrected_errors": 0}))
    for name, verdict, _, changes in FINDINGS:
        file = as_of_an_earlier_release({"/checkup/corrected_errors": 0} | changes)
        assert verdict != "bad" or file.failed or health.may_show_fault(file), (name, changes)


def test_every_finding_of_the_checks_is_tested_above():
    """Counts the calls that give a fault in the source, and the different causes that were seen."""
    source = "".join(path.read_text() for path in ROOT.glob("src/doctor/*_checks.cpp"))
    seen = {check_of(name, changes).cause for name, _, _, changes in FINDINGS}
    kinds = {re.sub(r"(?<=^With )\S+|(?<=^The library )\S+", "", cause) for cause in seen}
    assert len(kinds) == len(re.findall(r"\.(bad|warn|with)\(", source))


@pytest.mark.parametrize(("name", "verdict", "changes"), NO_FINDINGS)
def test_what_only_looks_like_a_fault_is_no_finding(name, verdict, changes):
    check = check_of(name, changes)
    assert (check.verdict, check.cause) == (verdict, "")


def test_a_busy_gpu_is_not_judged_by_any_figure_but_its_set_up_is():
    busy = {"doctor/link/H2D": 5, "doctor/launch/call": (900, {"flags": ["shared"]})}
    busy |= {"doctor/allocation": (1, {"flags": ["shared"]})}
    assert examine(busy).verdict == "undecided"
    assert examine(busy | {"/checkup/uncorrected_errors": 1}).answer.endswith("bad: ECC errors.")


def test_a_file_without_the_figures_is_undecided():
    assert examine({key: None for key in HEALTHY if "doctor" in key}).verdict == "undecided"


@pytest.mark.parametrize("machine", [{}, NO_LIMITS, COHERENT, HOST])
@pytest.mark.parametrize("damage", [None, {"iterations": 1}, {"flags": ["shared"]}])
def test_a_pass_needs_the_memory_and_the_link_in_both_directions(machine, damage):
    machine = machine | MANY_ROWS
    assert examine(machine).verdict == "ok"
    for case in "memory/read", "memory/write", "link/H2D", "link/D2H":
        checkup = examine(machine | {f"doctor/{case}": damage and (55, damage)})
        assert checkup.verdict == "undecided"
        assert checkup.answer.endswith("uses the GPU or its memory.")


def test_a_gpu_whose_memory_is_held_by_an_idle_process_is_undecided():
    small = (2000, {"bytes": 40 << 20})
    held = {"doctor/memory/read": small, "doctor/memory/write": small}
    for cache in 50 << 20, None:
        checkup = examine(held | {"/checkup/other_processes": 1, "/device/cache_bytes": cache})
        assert checkup.verdict == "undecided"
        assert "memory read, memory write. Too little of its memory was free" in checkup.answer


@pytest.mark.parametrize(("machine", "count"), [(NO_LIMITS, 4), (COHERENT, 2), ({}, 0)])
def test_a_check_says_when_it_has_only_a_floor(machine, count):
    assert sum("only a floor" in check.expected for check in examine(machine).checks) == count


def test_the_other_programs_cases_serve_too_and_the_best_round_counts():
    changes = {"doctor/link/H2D": None, "link/H2D/engine/512MiB": 5}
    assert check_of("link-to-gpu", changes).verdict == "bad"
    file = document(changes)
    file["benchmarks"].append(row_of("link/H2D/engine/512MiB", 54, {"round": 1}))
    assert checkup_of(file).verdict == "ok"


def test_a_round_is_judged_by_its_own_checks_and_as_strictly():
    """The arithmetic of another program gives the whole file a check that no round has."""
    file = document({"each row": {"round": 0}, "/checkup/uncorrected_errors": 1})
    file["benchmarks"].append(row_of("arithmetic/fp32", 1, {"round": 0}))
    assert checkup_of(file).answer == "These checks are bad: ECC errors."
    file = document({"each row": {"round": 0}})
    file["benchmarks"].append(row_of("doctor/memory/read", 600, {"round": 1}))
    assert [checkup_of(file, *words).verdict for words in ([], ["--strict"])] == ["ok", "bad"]


@pytest.mark.parametrize(
    ("name", "verdict"),
    [
        ("NVIDIA H200", "bad"),
        ("NVIDIA A100-SXM4-40GB MIG 3g.20gb", "unknown"),
        ("A GPU", "unknown"),
    ],
)
def test_only_a_board_must_have_peer_access(name, verdict):
    skip = {
        "name": "doctor/peer/gpu1",
        "program": "p",
        "reason": "GPU 0 has no peer access to GPU 1",
    }
    file = document({"/device/name": name, "doctor/peer/gpu1": None}) | {"skipped": [skip]}
    assert {one.name: one.verdict for one in checkup_of(file).checks}["peer-links"] == verdict


def test_a_run_that_did_not_finish_does_not_pass():
    assert examine({"/complete": False}).answer.endswith("the run did not finish. Run it again.")
    assert examine({"/complete": False, "doctor/link/H2D": 5}).verdict == "bad"


# Each line gives a check a worse verdict than the default bound does.
STRICTER = [
    ("memory.warn_percent = 86", "memory-read", "warn", {}),
    ("memory.h100_warn_percent = 96", "memory-read", "warn", H200_AT_95),
    ("memory.bad_percent = 86", "memory-write", "bad", {}),
    ("memory.floor_gb_per_s = 900", "memory-read", "bad", NO_LIMITS),
    ("memory.mi300a_warn_percent = 86", "memory-read", "warn", MI300A),
    ("memory.mi300a_bad_percent = 86", "memory-read", "bad", MI300A),
    ("retired.warn_count = 1", "retired-memory", "warn", {}),
    ("compute.warn_percent = 98", "fp32", "warn", arithmetic()),
    ("compute.h100_warn_percent = 98", "fp32", "warn", H100 | arithmetic()),
    ("compute.bad_percent = 98", "fp32", "bad", arithmetic()),
    ("compute.unit_bad_percent = 96", "fp32", "bad", arithmetic(slowest=95)),
    ("burn.warn_percent = 98", "burn", "warn", burn(97)),
    ("burn.bad_percent = 98", "burn", "bad", burn(97)),
    ("burn.clock_bad_percent = 70", "burn", "bad", burn(97) | at_clock(1300)),
    ("link.warn_percent = 88", "link-to-gpu", "warn", {}),
    ("link.bad_percent = 88", "link-from-gpu", "bad", {}),
    ("link.ranks_bad_percent = 44", "link-to-gpu", "bad", HALF_RATE | {"/world_size": 8}),
    ("link.floor_gb_per_s = 56", "link-to-gpu", "bad", NO_LIMITS),
    ("link.host_bad_percent = 60", "link-to-gpu", "bad", HOST | HALF_RATE),
    ("link.mi250_bad_percent = 88", "link-to-gpu", "bad", MI250),
    ("both_ways.warn_ratio = 1.7", "link-both-ways", "warn", {}),
    ("both_ways.bad_ratio = 1.7", "link-both-ways", "bad", {}),
    ("peer.warn_percent = 95", "peer-links", "warn", {}),
    ("peer.bad_percent = 95", "peer-links", "bad", {}),
    ("peer.nvlink_bad_gb_per_s = 400", "peer-links", "bad", H100),
    ("launch.warn_us = 3", "launch", "warn", {}),
    ("launch.warn_percent = 30", "launch", "warn", {}),
    ("launch.bad_us = 3", "launch", "bad", {}),
    ("wait.warn_us = 9", "synchronization", "warn", {}),
    ("wait.bad_us = 9", "synchronization", "bad", {}),
    ("overlap.warn_percent = 90", "overlap", "warn", {"doctor/overlap/two-streams": 1800}),
    ("allocation.warn_ms = 0.05", "allocation", "warn", {}),
    ("allocation.bad_ms = 0.05", "allocation", "bad", {}),
    ("cpus.warn_count = 16", "cpu-quota", "warn", {}),
    ("power_cap.warn_percent = 99", "power-cap", "warn", {"/gpu_state/power_cap_watts": 680}),
    ("strict = 1", "memory-read", "bad", {"doctor/memory/read": 690}),
]


@pytest.mark.parametrize(("line", "name", "verdict", "changes"), STRICTER)
def test_each_bound_can_be_set_and_is_then_named(tmp_path, line, name, verdict, changes):
    (tmp_path / "limits").write_text(line)
    checkup = examine(changes, "--limits", tmp_path / "limits")
    assert check_of(name, changes).verdict != verdict
    assert {check.name: check.verdict for check in checkup.checks}[name] == verdict
    assert checkup.answer.endswith(f"These bounds are not the defaults: {line}.")


def test_the_listed_bounds_are_those_above_and_change_nothing(tmp_path):
    listing = judge("--show-limits").stdout
    assert re.findall(r"^([\w.]+) =", listing, re.M) == [line.split()[0] for line, *_ in STRICTER]
    (tmp_path / "limits").write_text(listing)
    assert judged(document({}), "--limits", tmp_path / "limits") == judged(document({}))


def random_changes(generator):
    changes = {}
    for *_, more in generator.sample(FINDINGS + NO_FINDINGS, 3):
        changes |= more
    optional = sorted(HEALTHY.keys() - {"/hipperf_format", "/platform", "/device/name"})
    for key in generator.sample(optional, 4):
        if key.startswith("doctor"):
            changes[key] = generator.choice([None, HEALTHY[key] * generator.lognormvariate(0, 1)])
        elif not key.startswith("/environment"):
            changes[key] = generator.choice([None, 0, -1, "", "text", 1e308, 2.5, True, []])
    return changes


def test_any_values_give_findings_that_fit_the_file_and_quote_no_unknown_number():
    generator = random.Random(1)
    for changes in (random_changes(generator) for _ in range(100)):
        checkup = examine(changes)
        assert (checkup.verdict == "bad") == any(one.verdict == "bad" for one in checkup.checks)
        assert not re.search(r"nan\b|inf\b", str(checkup)), changes
