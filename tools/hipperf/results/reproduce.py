"""Builds the shell commands that measure a finding again, in the way that the files measured it."""

import os
import re
import shlex
from collections.abc import Sequence
from shlex import quote
from typing import Any

from hipperf import privacy
from hipperf.arguments import DEFAULT_MIN_EFFECT_PERCENT, without_options
from hipperf.results.model import CaseKey, Json, Results, number
from hipperf.stats import MIN_ROUNDS

# If one of these keys differs, a folder was probably built again between two runs.
REBUILT_KEYS = ("labels", "build", "hipperf_version")
SELECTING_OPTIONS = ("--filter", "--axis", "--tests", "-t")


def _words(value: Any) -> list[str]:
    return [str(word) for word in value] if isinstance(value, list) else []


def program_arguments(context: Json) -> list[str]:
    """Returns the program's arguments without --json, which would overwrite the result file."""
    if "program" in context:
        return without_options(("--json",), _words(context.get("command_line"))[1:])
    return _words(context.get("program_arguments"))


def filter_for(cases: Sequence[CaseKey]) -> str:
    """Returns the value of --filter that selects exactly these names."""
    # re.escape also escapes characters that ECMAScript does not allow to be escaped.
    names = "|".join(re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", case.name) for case in cases)
    return f"^({names})$" if len(cases) > 1 else f"^{names}$"


def _executable(file: Results, program: str) -> str | None:
    is_its_file = file.context.get("program") == program
    own = file.context.get("executable") if is_its_file else file.table("programs").get(program)
    return own if isinstance(own, str) else None


def _build(file: Results, program: str) -> str | None:
    """Returns the folder in which the program was found, or in which a --command ran."""
    path = _executable(file, program)
    if file.table("figures").get("has_command"):
        return path
    build, found, _ = (path or "").rpartition("/performance_tests/")
    return build if found and build.startswith("/") else None


def _setting(name: str, value: str, variable: str) -> str:
    """For a hidden value, the shell takes it from `variable`, and says so if that is not set."""
    return f'{name}="${{{variable}?}}"' if privacy.is_hidden(value) else f"{name}={quote(value)}"


class Commands:
    def __init__(
        self, old: Results, new: Results, min_effect_percent: float = DEFAULT_MIN_EFFECT_PERCENT
    ) -> None:
        self._old, self._new = old, new
        self._arguments = program_arguments(new.context)
        self.reads_lines = bool(new.table("figures"))
        is_default = min_effect_percent == DEFAULT_MIN_EFFECT_PERCENT
        self._min_effect = [] if is_default else ["--min-effect", f"{min_effect_percent:g}"]
        before, after = self._variables = [
            {k: v for k, v in side.texts("environment").items() if k.isascii() and k.isidentifier()}
            for side in (old, new)
        ]
        self._changed = [k for k in before | after if privacy.differ(before.get(k), after.get(k))]

    def _settings_of_new(self, with_changed: bool) -> list[str]:
        return [
            _setting(name, value, name)
            for name, value in self._variables[1].items()
            if (with_changed if name in self._changed else not privacy.is_hidden(value))
        ]

    def of_new(self, program: str, name: str) -> str:
        """Runs NEW's program by itself. For a crash or a hang, it repeats the whole selection."""
        arguments = self._arguments
        if name != program:
            pattern = filter_for([CaseKey(program, name)])
            arguments = [*without_options(SELECTING_OPTIONS, arguments), "--filter", pattern]
        words = [_executable(self._new, program) or f"./{program}", *arguments]
        return " ".join([*self._settings_of_new(with_changed=True), shlex.join(words)])

    def _selection(self, cases: Sequence[CaseKey], tests: str | None) -> list[str]:
        """Returns the words of `hipperf run` or `hipperf ab` that say what to measure."""
        figures = self._new.table("figures")
        own = [word for one in _words(figures.get("patterns")) for word in ("--figure", one)]
        own += ["--unit", str(figures["unit"])] if figures.get("unit") else []
        own += ["--quick"] if "--quick" in self._arguments or self._new.is_quick else []
        own += {"--own-processes"} & set(_words(self._new.context.get("command_line")))
        if not figures.get("has_command"):
            own += ["--programs", ",".join(dict.fromkeys(case.program for case in cases))]
        passed_on = [word for word in self._arguments if word != "--quick"]
        if tests is None:
            own += ["--filter", filter_for(cases)]
            passed_on = without_options(SELECTING_OPTIONS, passed_on)
        elif "--filter" in passed_on[:-1]:
            own += ["--filter", passed_on[passed_on.index("--filter") + 1]]
        passed_on = without_options(("--filter",), passed_on)
        if any(privacy.HIDDEN in word for word in passed_on):  # the programs would take it as it is
            passed_on = []
        if tests:
            passed_on = [*without_options(("--tests", "-t"), passed_on), "--tests", tests]
        command = ['--command "${COMMAND?}"'] if figures.get("has_command") else []
        return [*command, *map(quote, [*own, *(["--", *passed_on] if passed_on else [])])]

    def _ab(self, old_build: str | None, new_build: str | None) -> list[str]:
        before, after = self._variables
        unset = [f"-u {name}" for name in self._changed if name not in before.keys() & after.keys()]
        settings = [
            f"--{side}-env {_setting(name, own[name], f'{side.upper()}_{name}')}"
            for name in self._changed
            for side, own in (("old", before), ("new", after))
            if name in own
        ]
        start = [*(["env", *unset] if unset else []), *self._settings_of_new(with_changed=False)]
        builds = [quote(old_build or "OLD_BUILD"), quote(new_build or "NEW_BUILD")]
        return [*start, "hipperf ab", *builds, *settings, *self._min_effect]

    def of_both(self, cases: Sequence[CaseKey], tests: str | None = None) -> str:
        """Compares these cases again. `tests` runs more of their programs, and "" runs all.

        If both sides were one folder in one environment, `ab` would compare that with itself. So
        NEW is then measured against OLD's file, or OLD_BUILD stands for the build that is gone.
        """
        old, new = self._old.context, self._new.context
        before, after = (_build(side, cases[0].program) for side in (self._old, self._new))
        selection = self._selection(cases, tests)
        line = _words(new.get("command_line"))
        is_of_ab = line[1:2] == ["ab"] and line == old.get("command_line")
        is_one_build = all(old.get(key) == new.get(key) for key in REBUILT_KEYS)
        if before != after or is_of_ab or (self._changed and is_one_build):
            return " ".join([*self._ab(before, after), *selection])
        has_rounds = (number(old.get("rounds")) or 0) >= MIN_ROUNDS
        if not (after and is_one_build and has_rounds and os.path.isfile(self._old.source)):
            return " ".join([*self._ab(None, after), *selection])
        run = [*self._settings_of_new(with_changed=False), "hipperf run", quote(after), "-o -"]
        compare = [
            "hipperf compare",
            quote(self._old.source),
            "- --filter",
            quote(filter_for(cases)),
        ]
        return " ".join([*run, *selection, "|", *compare, *self._min_effect])
