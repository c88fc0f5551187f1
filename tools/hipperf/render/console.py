"""Rich's console, changed so that a closed pipe does not exit with 1."""

from rich import console


class Console(console.Console):
    def on_broken_pipe(self) -> None:
        """Rich would exit with 1, which here means a regression."""
        raise BrokenPipeError
