"""Telling this machine from others, and this boot from the last."""

from __future__ import annotations

import sys

_BOOT_KEY = r"SYSTEM\CurrentControlSet\Control\Session Manager\Memory Management\PrefetchParameters"


def read_boot_id() -> str:
    """Give a text that changes with each boot and never between two, or "" if there is none."""
    try:
        if sys.platform == "darwin":
            from ensemble.system.macos import read_boot_uuid

            return read_boot_uuid()
        if sys.platform == "win32":
            import winreg

            with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, _BOOT_KEY) as key:
                return str(winreg.QueryValueEx(key, "BootId")[0])
        with open("/proc/sys/kernel/random/boot_id", "rb", buffering=0) as file:
            return file.read().decode().strip()
    except OSError:
        return ""


def name_machine() -> str:
    """A Mac takes its host name from whichever network it is on."""
    if sys.platform == "darwin":
        from ensemble.system.macos import read_host_uuid

        if uuid := read_host_uuid():
            return uuid
    from socket import gethostname

    return gethostname()


def identify_installation() -> str:
    """Tell apart two machines of one name, where the system has an id for that."""
    try:
        with open("/etc/machine-id", "rb") as file:
            known = file.read().hex()
    except OSError:
        known = ""
    return known or (read_boot_id() if sys.platform == "linux" else "")
