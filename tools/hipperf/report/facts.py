"""What the page says about the GPU, the machine and the software of each run."""

import re
import shlex
from collections.abc import Iterator

from hipperf.render.document import Block, Cell, Column, Row, Table
from hipperf.report.runs import Run
from hipperf.results.model import Json, Results, number

_NOT_RECORDED = "not recorded"
# NVIDIA's driver installs this library with its own release as the ending.
_CUDA_LIBRARY = re.compile(r"/libcuda\.so\.([0-9]{3,}(?:\.[0-9]+)+)$")


def _section(holder: Json, key: str) -> Json:
    section = holder.get(key)
    return section if isinstance(section, dict) else {}


def _amount(holder: Json, key: str, wording: str, divisor: float = 1) -> str | None:
    """Puts a number into its wording. Returns None if the file has no such number."""
    value = number(holder.get(key))
    return wording.format(value / divisor) if value else None


def _listed(*parts: object) -> str | None:
    return ", ".join(str(part) for part in parts if part) or None


def _api_version(platform: str, encoded: object) -> str | None:
    """Decodes a version as the runtime reports it: 13000 is CUDA 13.0, 60241134 HIP 6.2.41134."""
    version = int(number(encoded, below=2**31) or 0)
    if version and platform == "nvidia":
        return f"CUDA {version // 1000}.{version % 1000 // 10}"
    if version and platform == "amd":
        return f"HIP {version // 10**7}.{version // 10**5 % 100}.{version % 10**5}"
    return None


def _driver(file: Results) -> str:
    """`driver_version` is no release: it is the newest CUDA supported, or on AMD that of HIP."""
    context = file.context
    library = _CUDA_LIBRARY.search(str(context.get("runtime_library")))
    of_library = library and f"{library[1]} by the library's name"
    release = context.get("driver_release") or of_library or f"release {_NOT_RECORDED}"
    is_nvidia = context["platform"] == "nvidia"
    supported = _api_version("nvidia", context.get("driver_version")) if is_nvidia else None
    return f"{release}, supports {supported}" if supported else str(release)


def _link(link: Json) -> str | None:
    return _listed(
        _amount(link, "lanes", "{:g} lanes"),
        _amount(link, "gigatransfers_per_second", "{:g} GT/s"),
        _amount(link, "bytes_per_second", "at most {:,.0f} GB/s each way", 1e9),
        _amount(link, "max_lanes", "the card has {:g} lanes")
        if link.get("max_lanes") != link.get("lanes")
        else None,
    )


def _state(state: Json) -> str | None:
    return _listed(
        _amount(state, "core_mhz", "core at {:,.0f} MHz"),
        _amount(state, "memory_mhz", "memory at {:,.0f} MHz"),
        _amount(state, "celsius", "{:.0f} °C"),
        _amount(state, "watts", "{:.0f} W"),
        _amount(state, "power_cap_watts", "capped at {:.0f} W"),
    )


def _gpu(file: Results) -> dict[str, object]:
    device = file.device
    return {
        "GPU": _listed(device["name"], device.get("architecture") if file.is_gpu else None),
        "UUID": device.get("uuid") or (_NOT_RECORDED if file.is_gpu else None),
        "Memory": _listed(
            _amount(device, "memory_bytes", "{:.1f} GiB", 2**30),
            _amount(device, "memory_bytes_per_second", "at most {:,.0f} GB/s", 1e9),
        ),
        "PCI address": device.get("pci_address"),
        "PCIe link": _link(_section(device, "link")),
        "GPU's NUMA node": device.get("numa_node"),
        "GPU at the start": _state(_section(file.context, "gpu_state")),
        "Driver": _driver(file) if file.is_gpu else None,
        "Runtime": _api_version(file.context["platform"], file.context.get("runtime_version")),
        "Runtime library": file.context.get("runtime_library") or None,
    }


def _machine(file: Results) -> dict[str, object]:
    machine = _section(file.context, "machine")
    variables = file.texts("environment").items()
    return {
        "Host": file.context.get("host_name"),
        "CPU": machine.get("cpu") or _NOT_RECORDED,
        "Usable CPUs": _listed(
            _amount(machine, "usable_cpus", "{:g}"),
            _amount(machine, "cpu_quota", "with a quota of {:g}"),
        ),
        "Linux kernel": machine.get("kernel") or _NOT_RECORDED,
        "Environment": " ".join(f"{name}={value}" for name, value in variables) or None,
    }


def _measuring(run: Run) -> dict[str, object]:
    context = run.files[0].context
    words = context.get("command_line")
    labels = run.files[0].texts("labels")
    is_quick = any(file.is_quick for file in run.files)
    has_one_command = len(run.files) == 1 and isinstance(words, list)
    return {
        "File": run.label,
        "Date": context.get("date"),
        "Labels": _listed(*(f"{key}={value}" for key, value in labels.items())),
        "Command": shlex.join(map(str, words or ())) if has_one_command else None,
        "hipperf": _listed(context.get("hipperf_version"), f"{context['platform']} platform"),
        "Cases": f"{len(run.cases)}{', of the quick set' if is_quick else ''}",
        "Rounds": max((len(case.rounds) for case in run.cases.values()), default=None),
    }


def blocks(runs: list[Run]) -> Iterator[Block]:
    """Lists the facts that differ between the runs, and then those that hold for all."""
    of_runs = [_gpu(run.files[0]) | _machine(run.files[0]) | _measuring(run) for run in runs]
    differing, shared = [], []
    for name in of_runs[0]:
        texts = ["" if facts[name] is None else str(facts[name]) for facts in of_runs]
        if len(set(texts)) > 1:
            differing.append(Row([name, *(Cell(text, "warn") for text in texts)]))
        elif texts[0]:
            shared.append(Row([name, texts[0]]))
    yield Table([Column("Differs"), *(Column(run.letter) for run in runs)], differing, "facts")
    yield Table([Column("In every run" if len(runs) > 1 else ""), Column("")], shared, "facts")
