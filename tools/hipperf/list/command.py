"""`hipperf list`: finds cases by words, which may be the names of CUDA's calls."""

import argparse
import difflib
import re
import sys
from contextlib import suppress
from pathlib import Path

from hipperf.errors import EXIT_BAD, EXIT_OK, UserError
from hipperf.processes.discovery import find_programs
from hipperf.processes.stopping import Stop
from hipperf.results.axes import spell
from hipperf.run.catalogue import Listed, listed_cases
from hipperf.text import listing, printable

# What the cases call a HIP or CUDA name, if changing its prefix to "hip" is not enough.
# Each pattern is matched against the rest of the name, in any case.
OTHER_NAMES = {
    "mallochost|hostalloc|memallochost|memhostalloc": "hipHostMalloc",
    "(mem)?freehost": "hipHostFree",
    "mallocmanaged|memallocmanaged|memadvise": "managed",
    "memalloc(.*)": r"hipMalloc\1",
    "mem(free|hostregister|hostunregister)(.*)": r"hip\1\2",
    "memprefetch.*": "prefetch",
    "memcpyhosttodevice": "H2D",
    "memcpydevicetohost": "D2H",
    "memcpydevicetodevice": "D2D",
    "memcpybatchasync": "hipPerfScatterCopy",
    "ctxsynchronize": "hipDeviceSynchronize",
    "moduleload.*": "hipModuleLoad",
    "(module)?launchkernel.*": "hipLaunchKernel",
    "graph.*|stream(begin|end)capture": "hipPerfGraph",
    "ipc.*": "hipPerfIpc",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [-h] [folder] [WORD ...]"
    parser.add_argument(
        "words",
        nargs="*",
        metavar="WORD",
        help="a part of a case's name, program or axes, such as cudaMemcpyAsync or bytes=4KiB; "
        "all must match. The first may be a build folder or an installation.",
    )


def _programs(words: list[str]) -> tuple[dict[str, Path], list[str]]:
    """Also returns the words to search for. A folder without programs does not hide a word."""
    if words and words[0].startswith((".", "/")):
        return find_programs(Path(words[0])), words[1:]
    with suppress(UserError, IndexError):
        return find_programs(Path(words[0])), words[1:]
    return find_programs(None), words


def _in_our_terms(word: str) -> str:
    call = re.fullmatch(r"(?:cuda|cu|hip)(\w+?)(?:_v\d|_pt[sd][sz])*(?:\(\))?", word, re.IGNORECASE)
    if not call:
        return word
    for pattern, ours in OTHER_NAMES.items():
        if match := re.fullmatch(pattern, call[1], re.IGNORECASE):
            return match.expand(ours)
    return f"hip{call[1]}"


def _text(program: str, case: Listed) -> str:
    axes = (f"{name}={spell(v, case.axis_units.get(name, ''))}" for name, v in case.axes.items())
    return " ".join([program, case.name, *axes])


def _suggestion(words: list[str], texts: list[str]) -> str:
    known = {part.lower(): part for text in texts for part in re.split("[ /=]", text)}
    for word in words:
        if not any(word.lower() in text.lower() for text in texts):
            close = difflib.get_close_matches(word.lower(), known, n=5, cutoff=0)
            return f"the nearest to {word} are: {listing([known[one] for one in close])}"
    return "each word alone does, so leave one out"


def execute(options: argparse.Namespace) -> int:
    programs, given = _programs(options.words)
    cases = {name: listed_cases([str(path)], {}, Stop()) for name, path in programs.items()}
    if silent := [name for name in programs if not cases[name]]:
        problem = f"no list of cases from {listing(silent, 3)}; run it with --list to see why"
        if len(silent) == len(programs):
            raise UserError(problem, EXIT_BAD)
        print(printable(f"warn: {problem}"), file=sys.stderr)
    texts = {
        f"{program}[{case.index}]  {case.name}": _text(program, case)
        for program, own in cases.items()
        for case in own
    }
    everything = "\n".join(texts.values()).lower()
    words = [word if word.lower() in everything else _in_our_terms(word) for word in given]
    lines = [line for line, text in texts.items() if all(w.lower() in text.lower() for w in words)]
    if not lines:
        raise UserError(
            f"no case matches {' '.join(given)}; {_suggestion(words, [*texts.values()])}"
        )
    if words != given:
        print(printable(f"note: searching for {' '.join(words)}"), file=sys.stderr)
    print("\n".join(map(printable, lines)))
    return EXIT_OK
