"""Ties the life of a child process to that of hipperf."""

import ctypes
import os
import signal

PR_SET_PDEATHSIG = 1

_prctl = getattr(ctypes.CDLL(None), "prctl", None)  # only Linux has it


def die_with_parent(parent: int) -> None:
    """Has the kernel kill the calling process when its parent dies.

    Launchers and batch systems end hipperf with SIGKILL, and then it cannot end its children.
    """
    if _prctl:
        _prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
    if os.getppid() != parent:  # the parent died before the request was made
        os._exit(1)
