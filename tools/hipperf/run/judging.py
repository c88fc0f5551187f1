"""Has one of the programs judge the GPU's health from a run's whole file.

Every program has the doctor's checks and its --judge, which starts no runtime.
"""

import json
from dataclasses import asdict, replace
from pathlib import Path

from hipperf.arguments import without_options
from hipperf.processes.process import Job, run_for_json, temporary_path
from hipperf.processes.stopping import Stop
from hipperf.results import health
from hipperf.results.model import HEALTH_KEYS, Json

LIMIT_SECONDS = 120
# These are most of a file, and no check reads them.
BULKY_KEYS = ("samples", "slices")
MEASURING_OPTIONS = ("--burn", "--expect-gpus")  # which --judge refuses


def _judged_by(judge: Job, document: Json) -> Json:
    rows = [
        {key: value for key, value in row.items() if key not in BULKY_KEYS}
        for row in document["benchmarks"]
    ]
    judge = replace(judge, command=without_options(MEASURING_OPTIONS, judge.command))
    with temporary_path() as given:
        given.write_text(json.dumps(document | {"benchmarks": rows}))
        ending, text = run_for_json(judge.with_words("--judge", str(given)), Stop())
    if not text:
        raise ValueError(ending.complaint or f"the program ended with code {ending.code}")
    saved = json.loads(text)
    return {key: saved[key] for key in HEALTH_KEYS}


def unjudged(why: str, earlier: Json) -> Json:
    """Returns the keys by which a file says that it was not judged, with any earlier faults."""
    checkup = health.not_judged(why, earlier)
    findings = list(map(asdict, checkup.checks))
    return {"findings": findings, "verdict": checkup.verdict, "answer": checkup.answer}


def findings(judge: Job | None, document: Json, earlier: Json) -> Json:
    """Returns the keys that hold the file's findings. A failure here must not cost its figures."""
    if not judge:
        return unjudged("none of the programs could do so, as in an older build", earlier)
    try:
        return _judged_by(judge, document)
    except (OSError, ValueError, KeyError) as error:
        return unjudged(f"{Path(judge.command[0]).name} --judge failed: {error}", earlier)
