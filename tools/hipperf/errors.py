"""The exit codes, and the exceptions that reach the user as a line of text."""

from collections.abc import Iterator
from contextlib import contextmanager

EXIT_OK = 0
EXIT_BAD = 1  # a regression, a bad node or a failed program
EXIT_USAGE = 2
EXIT_SKIPPED = 77
EXIT_CANNOT_JUDGE = 125  # `git bisect run` skips a commit on this code


class UserError(Exception):
    """Bad input. Its text names the file or option and the cause."""

    def __init__(self, message: str, exit_code: int = EXIT_USAGE) -> None:
        super().__init__(message)
        self.exit_code = exit_code


class OptionError(UserError):
    """A command line that is wrong for every build, so that a bisection cannot work with it."""


@contextmanager
def blaming_no_commit() -> Iterator[None]:
    """Gives errors the exit code 125, because `git bisect run` takes others for a bad commit.

    An OptionError keeps its code, so that a mistyped command does not skip every commit.
    """
    try:
        yield
    except OptionError:
        raise
    except UserError as error:
        raise UserError(str(error), EXIT_CANNOT_JUDGE) from error
