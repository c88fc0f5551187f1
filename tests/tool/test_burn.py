"""The readings of `hipPerfDoctor --burn`, on their way through `hipperf run` to the report."""

import pytest
from programs import BUILD
from report_pages import document, make_page, row

from hipperf.processes.process import Job
from hipperf.results import reader
from hipperf.results.context import differences
from hipperf.run import judging
from hipperf.run.record import Record

BURN = {
    "method": "<b>cuBLAS",
    "seconds": [1.0, 2.0, 3.0],
    "teraflops": [630.1, None, 628.0],
    "core_mhz": [1665, 1650, 1650],
    "watts": [685, 690, 690],
    "celsius": [61, 63, 64],
}


def burned(burn, **sections):
    one = document([row("a")], **sections)
    one["context"] |= {"burn": burn, "checkup": {}}
    return one


def test_a_run_keeps_the_burn_of_its_bad_round_and_that_is_no_difference():
    record = Record({}, None)
    record.add(plain := document([row("a")]), 0)
    for number, verdict in enumerate(["ok", "bad", "ok"]):
        record.add(burned(BURN | {"method": verdict}, verdict=verdict), number)
        record.add(plain, number)
    merged = record.document()
    assert merged["context"]["burn"] == BURN | {"method": "bad"}
    assert differences(*(reader.from_document(one, "f") for one in (plain, merged))) == []


def test_a_run_with_a_burn_is_judged():
    doctor = Job([str(BUILD / "hipPerfDoctor"), "--burn", "60", "--expect-gpus=8"], {}, 60)
    assert "judged" in judging.findings(doctor, burned(BURN), {})


@pytest.mark.parametrize(
    ("damage", "empty_panels"),
    [
        ({"watts": ["x", 10**400, float("nan")], "celsius": [61], "core_mhz": {"a": 1}}, 3),
        ({"seconds": [[], True, 1e308]}, 4),
    ],
)
def test_the_report_draws_what_is_usable(tmp_path, damage, empty_panels):
    page = make_page(tmp_path, burned(BURN | damage), burned("junk")).section("Burn-in")
    assert "Temperature (°C): no usable readings." in page.texts
    assert ("A: <b>cuBLAS" in page.texts) == (empty_panels == 3)
    assert page.text.count("no usable readings") == empty_panels
    assert ("600" in page.texts) == (empty_panels == 3)  # a tick of the rate
