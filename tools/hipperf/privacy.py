"""Keeps secrets out of files and reports, by showing a value only if it is known to be harmless.

data/harmless.json, which the programs are built with too, says what is known:

- `variables`, `options` and `compiler_flags` name the usual settings. Their values are
  shown, unless they hold a URL, which may contain a password.
- `plain_value` matches values that are too short to be a secret, such as 0, 128 or "on".

Any other value becomes "(hidden)". If this process knows the value, a tag follows, as in
"(hidden 3fa2c1)", so that equal and different values can still be told apart. The tag comes from a
random key that is never saved, so nobody can test a guess against it.
"""

import hmac
import json
import re
import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.resources import files
from typing import Any

HIDDEN = "(hidden)"
SHELL = ["/bin/sh", "-c"]
_HIDDEN = re.compile(r"\(hidden( [0-9a-f]{6})?\)")
_KEY = secrets.token_bytes(32)
_TABLE = json.loads(files("hipperf.data").joinpath("harmless.json").read_bytes())
_PLAIN = re.compile(_TABLE["plain_value"])
_URL_USER = re.compile(r"(?<=://)[^/\s]*@")
_URL_QUERY = re.compile(r"(://[^?\s]*\?)\S+")
_CREDENTIAL = re.compile(r"""(?i)(?:token|key|secret|password)[= ]["']?([^\s'";|&()]+)""")
# Shorter values would match ordinary words in a program's output.
LEAST_SCRUBBED_LENGTH = 6


def is_hidden(value: str) -> bool:
    return bool(_HIDDEN.fullmatch(value))


def differ(one: str | None, other: str | None) -> bool:
    """Says whether two shown values are known to differ. One without a tag may be any value."""
    is_unknown = HIDDEN in (one, other) and is_hidden(one or "") and is_hidden(other or "")
    return one != other and not is_unknown


def _is_harmless(is_known: bool, value: str) -> bool:
    return bool(_PLAIN.fullmatch(value)) or (is_known and "://" not in value)


def shown_value(name: str, value: str) -> str:
    """Returns what may be recorded or shown of a variable's value."""
    if is_hidden(value) or _is_harmless(name in _TABLE["variables"], value):
        return value
    tag = hmac.digest(_KEY, value.encode(errors="backslashreplace"), "sha256")[:3]
    return f"(hidden {tag.hex()})"


def shown_variables(variables: Mapping[str, str]) -> dict[str, str]:
    return {name: shown_value(name, value) for name, value in variables.items()}


def without_credentials(text: str) -> str:
    """Takes the user, the password and the query out of the URLs in a text that is to be shown."""
    return _URL_QUERY.sub(rf"\1{HIDDEN}", _URL_USER.sub(f"{HIDDEN}@", text))


def secret_values(variables: Mapping[str, str], command: Sequence[str]) -> list[str]:
    """Returns the hidden values among a process's variables, and those that `env` sets for it.

    In a shell's command, any word after the first may be a secret.
    """
    settings = (re.fullmatch(r"([A-Z_][A-Za-z0-9_]*)=(.*)", word) for word in command)
    every = [*variables.items(), *(found.groups() for found in settings if found)]
    if list(command[:2]) == SHELL:
        words = re.findall(r"""[^\s'";|&()]+""", command[2])
        every += [("", word.partition("=")[2] or word) for word in words[1:]]
        every += [("", word.partition("=")[2]) for word in words[:1]]
    return [value for name, value in every if shown_value(name, value) != value]


def credentials(variables: Mapping[str, str], command: Sequence[str]) -> list[str]:
    """Returns only the values whose names call them secret, as in HF_TOKEN=x or --api-key x.

    A figure's name may repeat any other value, such as a model's name, and must keep it.
    """
    settings = " ".join([*(f"{name}={value}" for name, value in variables.items()), *command])
    return [value for value in _CREDENTIAL.findall(settings) if not _PLAIN.fullmatch(value)]


def recorded_secrets(context: dict[str, Any]) -> list[str]:
    """Returns the secret variables' values in a file of an earlier release."""
    variables = context.get("environment")
    pairs = variables.items() if isinstance(variables, dict) else ()
    return secret_values({name: value for name, value in pairs if isinstance(value, str)}, ())


def scrubbed(text: str, values: Iterable[str]) -> str:
    """Takes these secret values out of what a program printed."""
    for value in sorted(values, key=len, reverse=True):
        if len(value) >= LEAST_SCRUBBED_LENGTH:
            text = text.replace(value, HIDDEN)
    return without_credentials(text)


def _with_options(words: Iterable[str]) -> Iterator[tuple[str, str, str]]:
    """Yields the option that each word belongs to, the word's start and the value in it.

    For "--gpu=1" these are "--gpu", "--gpu=" and "1". For the "1" of "--gpu 1", the start is "".
    """
    option = ""
    for word in words:
        if re.match(r"--[\w-]*(=|$)|-[A-Za-z]$|-gpuDevice$", word):
            name, equals, value = word.partition("=")
            yield name, name + equals, value
            option = "" if equals else name
        else:
            yield option, "", word
            option = ""


def shown_arguments(words: Iterable[str]) -> list[str]:
    """Returns what may be shown of a benchmark's arguments, which need not all be the harness's."""
    return [
        start + (value if _is_harmless(option in _TABLE["options"], value) else HIDDEN)
        for option, start, value in _with_options(words)
    ]


def _shown_setting(setting: str, separator: str | None = None) -> str:
    name, equals, value = setting.partition("=")
    values = value.split(separator) if separator else [value]
    return name + equals + ",".join(shown_value(name, one) for one in values) if equals else HIDDEN


def shown_command(words: list[str]) -> list[str]:
    """Returns what may be shown of a `hipperf` command line."""
    end = words.index("--") if "--" in words else len(words)
    shown = []
    for option, start, value in _with_options(words[:end]):
        # argparse accepts any unambiguous beginning of an option.
        def is_one_of(*names: str, typed: str = option) -> bool:
            return len(typed) > 2 and any(name.startswith(typed) for name in names)

        if value and is_one_of("--old-env", "--new-env"):
            value = _shown_setting(value)
        elif value and is_one_of("--sweep"):
            value = _shown_setting(value, ",")
        elif value and is_one_of("--launcher", "--command") and option != "--la":
            program, *others = value.split() or [""]
            value = " ".join([HIDDEN if "=" in program else program, *[HIDDEN][: len(others)]])
        shown.append(start + without_credentials(value))
    return [*shown, *words[end : end + 1], *shown_arguments(words[end + 1 :])]


def _shown_flags(flags: str) -> str:
    """Hides the values in a compiler's flags, as in -DTOKEN=..., unless they are known."""

    def shown(flag: re.Match[str]) -> str:
        is_known = flag[1] in _TABLE["compiler_flags"]
        return flag[0] if _is_harmless(is_known, flag[2]) else f"{flag[1]}={HIDDEN}"

    return re.sub(r"(?<!\S)([^\s=]+)=(\S*[^\s;])", shown, flags)


def shown_context(context: dict[str, Any]) -> dict[str, Any]:
    """Returns a result file's context without the secrets that an earlier release recorded."""

    def cleaned(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: cleaned(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return list(map(cleaned, value))
        return without_credentials(value) if isinstance(value, str) and "://" in value else value

    shown = dict(context)
    if isinstance(variables := context.get("environment"), dict):
        shown["environment"] = {
            name: shown_value(name, value) if isinstance(value, str) else None
            for name, value in variables.items()
        }
    if isinstance(build := context.get("build"), dict) and isinstance(build.get("flags"), str):
        shown["build"] = build | {"flags": _shown_flags(build["flags"])}
    for key in ("command_line", "program_arguments"):
        if isinstance(given := context.get(key), list):
            words = list(map(str, given))
            if key == "program_arguments":
                shown[key] = shown_arguments(words)
            elif "program" in context:
                shown[key] = [*words[:1], *shown_arguments(words[1:])]
            else:
                shown[key] = shown_command(words)
    return dict(cleaned(shown))
