"""Ties the life of a child process to that of hipperf."""

import ctypes
import os
import signal

PR_SET_PDEATHSIG = 1

_prctl = getattr(ctypes.CDLL(None), "prctl", None)  # only Linux has it


def die_with_parent(parent: int) -> None:
    """Launchers and batch systems follow SIGTERM with SIGKILL, which leaves no time to clean up."""
    if _prctl:
        _prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
    if os.getppid() != parent:  # it died before that call
        os._exit(1)
