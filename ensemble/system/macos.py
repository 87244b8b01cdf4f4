"""The calls of macOS that neither Python nor psutil offers. A sandbox may refuse each."""

from __future__ import annotations

import ctypes

_PROC_PIDLISTFDS = 1
_PROX_FDTYPE_SOCKET, _PROX_FDTYPE_PIPE = 2, 6
_DESCRIPTORS_LISTED = 16


def read_boot_uuid() -> str:
    """`kern.boottime` would not do: it moves whenever the clock is set."""
    text = ctypes.create_string_buffer(64)
    size = ctypes.c_size_t(len(text))
    failed = ctypes.CDLL(None).sysctlbyname(
        b"kern.bootsessionuuid", text, ctypes.byref(size), None, ctypes.c_size_t(0)
    )
    return "" if failed else text.value.decode()


def read_host_uuid() -> str:
    uuid, one_second = ctypes.create_string_buffer(16), (ctypes.c_long * 2)(1, 0)
    return "" if ctypes.CDLL(None).gethostuuid(uuid, one_second) else uuid.raw.hex()


def list_pipes(pid: int) -> set[int]:
    """Give those of a process's first descriptors that are pipes or sockets."""
    # Each `struct proc_fdinfo` is a descriptor and its type.
    rows = (ctypes.c_int32 * 2 * _DESCRIPTORS_LISTED)()
    ctypes.CDLL(None).proc_pidinfo(
        pid, _PROC_PIDLISTFDS, ctypes.c_uint64(0), rows, ctypes.sizeof(rows)
    )
    return {number for number, kind in rows if kind in (_PROX_FDTYPE_SOCKET, _PROX_FDTYPE_PIPE)}
