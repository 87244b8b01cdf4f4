"""With this folder on PYTHONPATH, ensemble's own code finds no `/proc`, as on macOS.

psutil still reads it, in the place of the system calls that it makes there.
"""

import builtins
import errno
import os
import sys


def _hide_from(real):
    def call(*args, **options):
        is_ours = sys._getframe(1).f_globals.get("__name__", "").startswith("ensemble.")
        if is_ours and args and f"{args[0]}/".startswith("/proc/"):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), args[0])
        return real(*args, **options)

    return call


builtins.open = _hide_from(builtins.open)
for _name in ("readlink", "listdir", "scandir"):
    setattr(os, _name, _hide_from(getattr(os, _name)))
