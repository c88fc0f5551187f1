"""The manual's epilog for Slurm, with scripts in place of Slurm's commands and of the doctor."""

import re
import subprocess

import pytest
from programs import ROOT


@pytest.mark.parametrize(
    ("jobs", "doctor", "reason"),
    [
        ("7", '[ -z "$CUDA_VISIBLE_DEVICES" ]', ""),
        ("7 8", "exit 1", ""),
        ("7", "printf 'ok\\nerror: $(a) *\\nerror: TEST FAILED\\n'; exit 1", "$(a) *"),
        ("7", "exit 77", "the GPUs could not be judged"),
        ("7", "sleep 60", "the doctor hung"),
        ("7", "exit 127", "exit code 127"),
    ],
)
def test_an_idle_node_is_drained_unless_the_doctor_passes(tmp_path, jobs, doctor, reason):
    page = (ROOT / "docs/check-a-cluster.md").read_text()
    [script] = [one for one in re.findall("```sh\n(.*?)```", page, re.DOTALL) if "squeue" in one]
    script = re.sub("/usr/local/bin|/opt/hipperf/bin|/var/log|/run", str(tmp_path), script)
    commands = {"squeue": f"echo {jobs}", "scontrol": 'echo "$@"', "hipPerfDoctor": doctor}
    for name, text in commands.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{text}\n")
        (tmp_path / name).chmod(0o755)
    script = script.replace(" 120 ", " 0.2 ") if "sleep" in doctor else script
    variables = {"SLURM_JOB_ID": "7", "SLURMD_NODENAME": "n1", "CUDA_VISIBLE_DEVICES": "3"}
    said = subprocess.check_output(["/bin/sh", "-c", script], env=variables, text=True)
    drain = f"update NodeName=n1 State=DRAIN Reason=hipperf: {reason}"
    assert said.startswith(drain) if reason else said == ""
    assert (tmp_path / "hipperf-passed").exists() == (jobs == "7" and not reason)
