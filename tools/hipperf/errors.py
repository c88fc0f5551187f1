"""The exit codes, and the exceptions that reach the user as a line of text."""

from collections.abc import Iterator
from contextlib import contextmanager

EXIT_OK = 0
EXIT_BAD = 1  # a regression, a bad node or a failed program
EXIT_USAGE = 2
EXIT_SKIPPED = 77
EXIT_CANNOT_JUDGE = 125  # what `git bisect run` takes for "skip this commit"


class UserError(Exception):
    """Bad input. Its text names the file or option and the cause."""

    def __init__(self, message: str, exit_code: int = EXIT_USAGE) -> None:
        super().__init__(message)
        self.exit_code = exit_code


class OptionError(UserError):
    """A command line that is wrong whichever build it is given."""


@contextmanager
def blaming_no_commit() -> Iterator[None]:
    """`git bisect run` would take any other error's code for a bad commit."""
    try:
        yield
    except OptionError:
        raise
    except UserError as error:
        raise UserError(str(error), EXIT_CANNOT_JUDGE) from error
