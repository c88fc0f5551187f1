"""Applies hipPerfDoctor's rules to any result file.

The rules are in data/health.json, which docs/doctor.md explains. The programs apply the same file
in src/doctor/health.cpp, and a test keeps the two in agreement.
"""

import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from hipperf.health.facts import Facts
from hipperf.results.model import Json, Results

__all__ = ["Check", "Checkup", "examine"]


@dataclass(frozen=True)
class Check:
    name: str
    title: str
    verdict: str  # ok, warn, bad or unknown
    figure: str
    expected: str
    cause: str = ""  # the likely cause of a finding
    advice: str = ""  # the next thing to try


@dataclass(frozen=True)
class Checkup:
    checks: tuple[Check, ...]
    verdict: str  # ok, warn, bad or undecided
    answer: str


@cache
def rules() -> Json:
    """Returns the rules, in which a check that is `like` another has taken on that one's keys."""
    loaded: Json = json.loads(files("hipperf.data").joinpath("health.json").read_bytes())
    checks: dict[str, Json] = {}
    for check in loaded["checks"]:
        model = checks.get(check.get("like"), {})
        checks[check["name"]] = (
            model | check | {"facts": model.get("facts", {}) | check.get("facts", {})}
        )
    return loaded | {"checks": list(checks.values())}


def _outcome(rule: Json, facts: Facts) -> Json:
    if rule.get("needs_gpu") and not facts.holds("gpu"):
        return {"expected": ["nothing, because this is no GPU"]}
    if rule.get("measured") and facts.holds("busy"):
        return {"figure": ["disturbed"]}
    return next((one for one in rule["outcomes"] if facts.holds(one["when"])), {})


def _check(rule: Json, facts: Facts) -> tuple[Check, str]:
    """Returns the check and, if a pass needs it, how to get a verdict from it."""
    facts.define(rule["facts"])
    texts = rule | _outcome(rule, facts)
    unknown = "not measured" if rule.get("measured") else "not known"
    check = Check(
        name=rule["name"],
        title=rule["title"],
        verdict=texts.get("verdict", "unknown"),
        figure=facts.first_text(texts["figure"]) or unknown,
        expected=facts.first_text(texts["expected"]),
        cause=facts.fill(texts.get("cause", "")),
        advice=facts.fill(texts.get("advice", "")),
    )
    return check, texts.get("needed", "")


def examine(results: Results) -> Checkup:
    facts = Facts(results)
    facts.define(rules()["facts"])
    applicable = [rule for rule in rules()["checks"] if facts.holds(rule.get("only_if", 1))]
    made = [_check(rule, facts) for rule in applicable]
    checks = tuple(check for check, _ in made)
    remedies = {check.title: how for check, how in made if how and check.verdict == "unknown"}

    def titles(verdict: str) -> list[str]:
        return [check.title for check in checks if check.verdict == verdict]

    if titles("bad"):
        verdict, key = "bad", "bad"
    elif facts.holds("busy"):
        verdict, key = "undecided", "busy"
    elif remedies:
        facts.values |= {"unjudged": ", ".join(remedies), "remedy": next(iter(remedies.values()))}
        verdict, key = "undecided", "unmeasured"
    else:
        verdict = key = "warn" if titles("warn") else "ok"
    facts.values |= {kind: ", ".join(titles(kind)) for kind in ("bad", "warn")}
    facts.values |= {kind: float(len(titles(kind))) for kind in ("ok", "unknown")}
    answers = rules()["answers"]
    answer = facts.fill(answers[key])
    return Checkup(checks, verdict, answer if results.is_gpu else f"{answers['host']} {answer}")
