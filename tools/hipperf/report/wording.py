"""The remarks on the page, and what it says that flags mean."""

from collections.abc import Iterable

from hipperf.render.document import Lines
from hipperf.report.runs import RunCase
from hipperf.results.model import DISTURBANCES

NOT_A_GPU = "host CPU, not a GPU"
FLAG_MEANINGS = {
    flag: f"In at least one round {cause}, so the figure may be too slow."
    for flag, cause in DISTURBANCES.items()
} | {
    "unverified": "The program did not check that the work was done correctly.",
    "noisy": "The figure may be off by over 10%. In a file of an earlier release, by over 1%.",
    "poor-overlap": "The transfers were meant to run at once, but partly ran one after another.",
    "ungated": "The work could not be queued before the clock started, so delays of the CPU may be "
    "in the figure.",
    "over-limit": "The figure is above the limit that was worked out for this GPU, so that limit "
    "does not apply and is not shown.",
    "cached": "The data fits in the last-level cache, so the figure is not the memory's.",
    "partly-cached": "The data is at most four times as large as the last-level cache, which can "
    "make the figure faster than the memory.",
    "partial": "Another process had the GPU or its memory, so most of the memory was not tested.",
    "cold": "This is the cost of a first use, so it was measured once.",
    "streaming": "The fastest kernel used non-temporal loads or stores. This is not a fault.",
}
_UNKNOWN_FLAG = "The program set this flag itself, and hipperf does not know its meaning."


def explained_flags(cases: Iterable[RunCase]) -> Lines:
    """Gives the meaning of each flag that one of the cases has, the gravest first."""
    flags = {flag for case in cases for flag in case.flags}
    known = [f"{flag}: {meaning}" for flag, meaning in FLAG_MEANINGS.items() if flag in flags]
    unknown = [f"{flag}: {_UNKNOWN_FLAG}" for flag in sorted(flags - FLAG_MEANINGS.keys())]
    return Lines(known + unknown)


def remark(*sentences: str) -> Lines:
    """Makes one grey paragraph of those sentences that are not empty."""
    text = " ".join(filter(None, sentences))
    return Lines([text] if text else [], is_remark=True)
