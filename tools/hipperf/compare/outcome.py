"""What `hipperf.compare(old, new)` returns to a Python program."""

from dataclasses import dataclass, field

from hipperf.errors import EXIT_OK


@dataclass(frozen=True)
class Outcome:
    """Is true only for a pass, so that `assert hipperf.compare(old, new)` is a sound test."""

    exit_code: int  # 0 for no regression, 1 for a regression, 125 if it cannot judge
    conclusion: str
    notes: list[str]
    cases: list[dict[str, object]] = field(repr=False)  # the rows of `hipperf compare --format csv`

    def __bool__(self) -> bool:
        return self.exit_code == EXIT_OK
