"""A program records a value only if it is known to be harmless."""

import json
import re

import pytest
from programs import ONE_PASS, ROOT, run

COPY = "hipPerfMemcpy1D"
SECRET = "hunter2xyz"
TABLE = json.loads((ROOT / "tools/hipperf/data/harmless.json").read_text())


def test_inherited_secrets_reach_no_file_and_no_line():
    names = "AMD_API_token", "GPU_CLOUD_CREDENTIALS", "AMD_ARTIFACTORY_PASS"
    secrets = dict.fromkeys(names, SECRET) | {"HIP_PIN": "123456", "HSA_LONG": SECRET * 10_000}
    secrets |= dict.fromkeys(["CUDA_REPO_URL", "HSA_TOOLS_LIB"], f"https://me:{SECRET}@host/x")
    harmless = {"HSA_CU_MASK": "0:0-31", "CUDA_MODULE_LOADING": "EAGER", "ROC_NEW_SWITCH": "1"}
    done = run("hipPerfDoctor", "-t", "0", *ONE_PASS, env=secrets | harmless | {"OTHER": SECRET})
    assert SECRET not in json.dumps(done.result) + done.out + done.err
    recorded = done.result["context"]["environment"]
    assert recorded.items() >= (dict.fromkeys(secrets, "(hidden)") | harmless).items()
    assert "OTHER" not in recorded


@pytest.mark.parametrize("mode", [ONE_PASS, ("--list",), ("--smoke",)])
def test_a_programs_own_arguments_are_hidden_and_the_harnesss_are_not(mode):
    own = "--key", SECRET, f"--token={SECRET}", f"-p{SECRET}", "--no-display", SECRET, "--depth=3"
    common = "--quick", "-t", "0-0", "--filter=.*", "--timeout", "1000", *mode
    done = run("turnsProgram", *own, *common, env={"OWN_ARGUMENTS": "1"})
    assert done.result["context"]["command_line"][3:] == [
        *("--key", "(hidden)", "--token=(hidden)", "(hidden)", "--no-display", "(hidden)"),
        *("--depth=3", *common),
    ]


@pytest.mark.parametrize("word", [f"--token={SECRET}", f"KEY={SECRET}", f"ftp://me:{SECRET}@host"])
def test_a_refused_argument_is_named_without_its_secret(word):
    done = run(COPY, word)
    assert (done.code, SECRET in done.err, "(hidden)" in done.err) == (2, False, True)


def test_the_table_has_every_option_with_a_value_and_every_setting_of_the_host_platform():
    spellings = re.findall(r"^ +(-\S+) [A-Z=]+ ", run(COPY, "--help").out, re.MULTILINE)
    assert {"-t", "--tests"} < set(",".join(spellings).split(",")) <= set(TABLE["options"])
    sources = "".join(path.read_text() for path in (ROOT / "platforms/host/src").glob("*.cpp"))
    settings = re.findall(r"HIPPERF_HOST_[A-Z_]+", sources)
    assert set() < set(settings) <= set(TABLE["variables"])
