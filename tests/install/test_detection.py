"""Which platform CMake chooses, on made-up machines."""

import pytest
from programs import ROOT

WSL = "dev/dxg"
NVIDIA_IN_WSL = "usr/lib/wsl/lib/libcuda.so.1"


@pytest.mark.parametrize(
    ("files", "compilers", "choice"),
    [
        ([], "hipcc nvcc", "host (found no GPU"),
        (["dev/kfd"], "hipcc nvcc", "amd (found an AMD GPU"),
        (["dev/kfd"], "nvcc", "host (found an AMD GPU but no hipcc"),
        (["dev/nvidiactl"], "hipcc nvcc", "nvidia (found an NVIDIA GPU"),
        ([WSL], "hipcc", "amd (found an AMD GPU"),
        ([WSL], "hipcc nvcc", "amd (found an AMD GPU"),
        ([WSL, NVIDIA_IN_WSL], "hipcc", "amd (found an AMD GPU"),
        ([WSL, NVIDIA_IN_WSL], "hipcc nvcc", "nvidia (found an NVIDIA GPU"),
        ([WSL, NVIDIA_IN_WSL], "", "host (found an NVIDIA GPU but no nvcc"),
        ([WSL], "nvcc", "host (found a GPU under WSL, but neither hipcc nor NVIDIA's driver"),
        ([NVIDIA_IN_WSL], "hipcc nvcc", "host (found no GPU"),
    ],
)
def test_the_platform_follows_the_devices_and_the_compilers(shell, files, compilers, choice):
    for name in files:
        (shell.folder / name).parent.mkdir(parents=True)
        (shell.folder / name).touch()
    # CMake does not search for a program whose variable is set, even to a false value.
    found = [
        f"-DHIPPERF_{name.upper()}={name if name in compilers else 'OFF'}"
        for name in ("hipcc", "nvcc")
    ]
    script = ROOT / "cmake/Platform.cmake"
    printed = shell("cmake", f"-D_hipperf_root={shell.folder}", *found, "-P", script)
    assert f"hipperf platform: {choice}" in printed


def test_pip_does_not_leave_out_a_gpu_unasked(shell):
    (shell.folder / "dev").mkdir()
    (shell.folder / "dev/nvidiactl").touch()
    pip = ("cmake", f"-D_hipperf_root={shell.folder}", "-DHIPPERF_WHEEL=ON", "-DHIPPERF_NVCC=OFF")
    script = ("-P", ROOT / "cmake/Platform.cmake")
    assert "found an NVIDIA GPU but no nvcc" in shell(*pip, *script, succeeds=False)
    assert "hipperf platform: host" in shell(*pip, "-DHIP_PLATFORM=host", *script)
