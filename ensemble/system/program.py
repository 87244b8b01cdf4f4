"""The words that start this installation of ensemble."""

from __future__ import annotations

import os
import sys

from ensemble.system.paths import IS_WINDOWS, read_program_name

_SCRIPT_NAME = "ensemble.exe" if IS_WINDOWS else "ensemble"


def find_program() -> list[str]:
    """Give the words that run this installation, whatever PATH and the current folder hold."""
    # On Windows, pip's launcher takes `.exe` off the name.
    folder, name = os.path.split(os.path.abspath(sys.argv[0]))
    script = os.path.join(folder, _SCRIPT_NAME)
    if read_program_name(name) == "ensemble" and os.path.isfile(script):
        return [script]
    if sys.version_info < (3, 11):
        import sysconfig

        # `-I` also hides what `pip install --user` put in place.
        user = sysconfig.get_paths(sysconfig.get_preferred_scheme("user"))
        if __file__.startswith(user["purelib"]):
            return [os.path.join(user["scripts"], _SCRIPT_NAME)]
    return spell_program(sys.executable)


def spell_program(path: str) -> list[str]:
    """Give the words that run ensemble through `path`, which is its script or a Python."""
    if read_program_name(path) == "ensemble":
        return [path]
    # A bare `-m` looks in the current folder first, and would run a project's own `ensemble.py`.
    return [path, "-P" if sys.version_info >= (3, 11) else "-I", "-m", "ensemble"]


def is_on_path() -> bool:
    return any(os.path.isfile(os.path.join(one, _SCRIPT_NAME)) for one in os.get_exec_path())


def shorten_path(path: str) -> str:
    """Give a path's 8.3 form, which has no spaces, where Windows keeps one."""
    if sys.platform == "win32":
        import ctypes

        folder, name = os.path.split(path)
        short = ctypes.create_unicode_buffer(1 << 15)
        if ctypes.windll.kernel32.GetShortPathNameW(folder, short, len(short)):
            return os.path.join(short.value, name)
    return path
