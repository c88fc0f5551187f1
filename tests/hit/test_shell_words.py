"""A placeholder's value reaches a command as text, wherever it stands."""

import subprocess

import pytest

from hit.words import expand_for_shell

VALUE = """a  b $HOME $(echo no) `echo no` 'c" \\ ) *"""


@pytest.mark.parametrize(
    ("word", "printed"),
    [
        ("%s", "{}"),
        ('"<%s>"', "<{}>"),
        ("'\\%s$('", "\\{}$("),
        ('\\"%s\\(', '"{}('),
        ('"(\\"%s\'"', "(\"{}'"),
        ('"$(show x)%s"', "x{}"),
        ('"$(show %s)"', "{}"),
        ('"<$( (show "%s") )>%s"', "<{0}>{0}"),
    ],
)
def test_the_shell_reads_the_value_as_text(word, printed):
    command = 'show() { printf %s "$1"; }; ' + expand_for_shell(f"show {word}", {"%s": [VALUE]})
    done = subprocess.run(["sh", "-c", command], capture_output=True, text=True)
    assert done.stdout == printed.format(VALUE)
