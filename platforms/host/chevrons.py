"""Rewrites kernel<<<...>>>(...) launches, which a plain C++ compiler cannot parse.

Usage: chevrons.py SOURCE OUTPUT. Line numbers and the file name stay as they were.
"""

import json
import re
import sys
from pathlib import Path

# A comment or raw string that is never closed matches to the end of the file, which keeps the
# search linear.
_COMMENT_OR_LITERAL = re.compile(
    r"//(?:\\\n|[^\n])*|/\*.*?(?:\*/|\Z)"
    r"""|\b(?:u8|[uUL])?R"([^\s()\\"]{0,16})\(.*?(?:\)\1"|\Z)"""
    r"""|"(?:\\.|[^"\\\n])*"?|'(?:\\.\w{0,8}|[^'\\\n])'""",
    re.DOTALL,
)
_LAUNCH = re.compile(r"(?<!operator)<<<((?:(?!<<<)[^;])*?)>>>(?=[\s\\]*\()")
_JOINERS = ("::", "->", "##", ".")
_OPENING = {")": "(", "]": "[", ">": "<"}
_SPACE = " \t\n\\"


def _group_start(code: str, end: int) -> int:
    """Returns the position of the bracket that opens the group which ends just before `end`."""
    awaited = [_OPENING[code[end - 1]]]
    for position in range(end - 2, -1, -1):
        character = code[position]
        if character == awaited[-1]:
            awaited.pop()
            if not awaited:
                return position
        # A > opens a nested group only among template arguments. Inside () or [], it is an
        # operator.
        elif character in ")]" or (character == ">" and awaited[-1] == "<"):
            awaited.append(_OPENING[character])
    return 0


def _skip_space_back(code: str, position: int) -> int:
    while position and code[position - 1] in _SPACE:
        position -= 1
    return position


def _joiner_before(code: str, position: int) -> str:
    end = _skip_space_back(code, position)
    return next((joiner for joiner in _JOINERS if code.endswith(joiner, 0, end)), "")


def _kernel_start(code: str, end: int) -> int:
    """Returns where the kernel that ends at `end` starts.

    A kernel is a name with any scopes, members, indices and arguments.
    """
    start = _skip_space_back(code, end)
    while start:
        character = code[start - 1]
        if character.isalnum() or character == "_":
            start -= 1
        elif joiner := _joiner_before(code, start):
            start = code.rindex(joiner, 0, start)
            if joiner != "::":  # A "::" may start the name, as in `else ::kernel<<<`.
                start = _skip_space_back(code, start)
        elif character == ")" and (code[start].isalnum() or code[start] in "_(:"):
            break  # This bracket ends a condition, as in `if(x)kernel<<<`.
        elif character == ">":
            start = _skip_space_back(code, _group_start(code, start))
        elif character in _OPENING:
            start = _group_start(code, start)
        else:
            break
    return start


def _rewrite(text: str) -> str:
    code = _COMMENT_OR_LITERAL.sub(lambda match: " " * len(match.group()), text)
    pieces = []
    done = 0
    for launch in _LAUNCH.finditer(code):
        start = done + _kernel_start(code[done : launch.end()], launch.start() - done)
        kernel, shape = text[start : launch.start()], text[launch.start(1) : launch.end(1)]
        pieces.append(f"{text[done:start]}HIPHOST_CHEVRONS({kernel})({shape})")
        done = launch.end()
    return "".join(pieces) + text[done:]


def main(source: Path, output: Path) -> None:
    text = source.read_text(encoding="utf-8-sig", errors="surrogateescape")
    origin = f"#line 1 {json.dumps(str(source), ensure_ascii=False)}\n"
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_text(origin + _rewrite(text), encoding="utf-8", errors="surrogateescape")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
