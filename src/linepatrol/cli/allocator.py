"""Settings for the whole process, which the commands may make and the library may not."""

import ctypes
import platform

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # From glibc's malloc.h.


def keep_freed_memory() -> None:
    """glibc hands large buffers back to the kernel and faults them in again, which costs a twentieth of the time."""
    if platform.libc_ver()[0] == "glibc":
        for setting in (_TRIM_THRESHOLD, _MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(setting, 2**30)


def hand_back_freed_memory() -> None:
    """The threads' buffers would otherwise stay beside all that the reports need."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
