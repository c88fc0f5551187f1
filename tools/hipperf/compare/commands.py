"""Gives each entry of a comparison the command that shows its finding again."""

from collections import defaultdict
from statistics import fmean

from hipperf.compare.evidence import Pair, Pairs, Round
from hipperf.compare.model import CaseVerdict, Entry
from hipperf.results.reproduce import Commands

# These need only NEW, and a program is easier to debug when it runs by itself.
SHOWN_BY_NEW = (CaseVerdict.FAILED, CaseVerdict.VANISHED, CaseVerdict.STILL_FAILING)
LEAST_PAIRS_ALONE = 2


def _tests(entry: Entry, pair: Pair, firsts: dict[tuple[str, Round], int]) -> str | None:
    """Returns the --tests that hold the cases before this one, or None if it can run alone.

    A loss may depend on those cases, unless it has shown in rounds without them.
    """
    if entry.name == entry.program:
        return ""
    rows = pair.new.rows
    alone = [key for key, row in rows.items() if row.index == firsts.get((entry.program, key))]
    logs = [pair.ratios[key].log for key in alone if key in pair.ratios]
    has_shown = len(logs) >= LEAST_PAIRS_ALONE and fmean(logs) >= 0.75 * pair.shift.value
    if has_shown or len(alone) == len(rows):
        return None
    # If the builds number the case differently, the whole program runs.
    indices = {row.index for side in (pair.old, pair.new) for row in side.rows.values()}
    return f"0-{indices.pop()}" if len(indices) == 1 else ""


def add(entries: list[Entry], pairs: Pairs, commands: Commands) -> None:
    firsts: dict[tuple[str, Round], int] = defaultdict(lambda: 1 << 62)
    for key, pair in pairs.items():
        for number, row in pair.new.rows.items():
            if row.index is not None:
                firsts[key.program, number] = min(firsts[key.program, number], row.index)
    for entry in entries:
        if entry.group:
            # An axis may span many programs, and one of them is enough to show its loss.
            own = [key for key in entry.members if key.program == entry.members[0].program]
            entry.command = commands.of_both(own, "")
        elif entry.verdict in SHOWN_BY_NEW and not commands.reads_lines:
            entry.command = commands.of_new(*entry.key)
        elif entry.verdict is not CaseVerdict.SAME or entry.part_of:
            entry.command = commands.of_both([entry.key], _tests(entry, pairs[entry.key], firsts))
        else:
            entry.command = commands.of_both([entry.key])
