"""Finding a program as a shell would. Windows by itself finds only `.exe` files."""

from __future__ import annotations

import errno
import os
import re
import shutil
from collections.abc import Mapping, Sequence

from ensemble.system.paths import IS_WINDOWS

# What a batch file from npm, pnpm or yarn runs, from its own folder.
_SHIM_TARGET = re.compile(r'"%(?:dp0%|~dp0)\\?([^"%]+)"\s+%\*')
_LIVE_IN_CMD = frozenset('"%!^&|<>()\r\n')


def find_executable(name: str, environ: Mapping[str, str]) -> str | None:
    """Search PATH. Windows would try the current folder first, which is the project's."""
    if not IS_WINDOWS:
        return shutil.which(name, path=environ.get("PATH"))
    for folder in filter(os.path.isabs, (one.strip('"') for one in os.get_exec_path(environ))):
        for ending in (".exe", ".cmd", ".bat"):
            if os.path.isfile(path := os.path.join(folder, name + ending)):
                return path
    return None


def resolve_command(words: Sequence[str], environ: Mapping[str, str]) -> list[str]:
    """Give words that reach their program unchanged, or raise `OSError`.

    A batch file's arguments pass through cmd.exe, which would run parts of them.
    """
    if not IS_WINDOWS:
        return list(words)
    program = words[0] if os.path.isabs(words[0]) else find_executable(words[0], environ)
    if program is None:
        raise FileNotFoundError(errno.ENOENT, f"{words[0]} is not on the PATH")
    if not program.lower().endswith((".cmd", ".bat")):
        return [program, *words[1:]]
    with open(program, encoding="utf-8", errors="replace") as file:
        found = _SHIM_TARGET.search(file.read())
    folder = os.path.dirname(program)
    target = os.path.normpath(os.path.join(folder, found[1])) if found else ""
    if target.lower().endswith(".exe"):
        return [target, *words[1:]]
    if target.lower().endswith((".js", ".mjs", ".cjs")):
        beside = os.path.join(folder, "node.exe")
        node = beside if os.path.isfile(beside) else "node"
        return resolve_command([node, target, *words[1:]], environ)
    if not all(_LIVE_IN_CMD.isdisjoint(word) for word in words[1:]):
        raise OSError(
            errno.EINVAL,
            f"{program} is a batch file, which would garble its arguments. Put the "
            "program's own .exe on the PATH",
        )
    return [program, *words[1:]]
