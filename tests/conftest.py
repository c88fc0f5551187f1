"""Settings for every test."""

import os

# Each program lists the machine's PCI devices as it starts, which takes 30 ms in a virtual machine.
# The tests start thousands of programs, and the host platform's devices are on no PCI bus.
os.environ.setdefault("HWLOC_COMPONENTS", "-linux:pci")
