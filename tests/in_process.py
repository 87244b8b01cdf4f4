"""Running a command line in this process, with the surroundings that a child would have.

Starting Python and importing the package is most of a command's time. The command still reads a
real standard input, writes to real descriptors, and sees only the given folder and variables.
"""

import gc
import os
import sys
import tempfile
import threading
from contextlib import ExitStack, contextmanager
from unittest import mock

from ensemble.cli.main import run


def is_possible():
    """The folder, variables and descriptors are the whole process's, so it must be alone."""
    return os.name == "posix" and threading.active_count() == 1


@contextmanager
def _redirect(descriptor, name, data=b""):
    with tempfile.TemporaryFile(buffering=0) as file:
        file.write(data)
        file.seek(0)
        saved = os.dup(descriptor)
        os.dup2(file.fileno(), descriptor)
        try:
            mode = "w" if descriptor else "r"
            with (
                open(descriptor, mode, encoding="utf-8", closefd=False) as stream,
                mock.patch.object(sys, name, stream),
            ):
                yield file
        finally:
            os.dup2(saved, descriptor)
            os.close(saved)


def run_here(words, cwd, environ, stdin):
    """Give the exit code, stdout and stderr."""
    with ExitStack() as stack:
        stack.callback(gc.enable)
        stack.callback(os.chdir, os.getcwd())
        os.chdir(cwd)
        environ = {name: os.fspath(value) for name, value in environ.items()}
        stack.enter_context(mock.patch.dict(os.environ, environ, clear=True))
        stack.enter_context(mock.patch("os.getppid", os.getpid))
        stack.enter_context(_redirect(0, "stdin", stdin))
        outputs = [stack.enter_context(_redirect(*one)) for one in ((1, "stdout"), (2, "stderr"))]
        code = run(list(words))
        for stream, file in zip((sys.stdout, sys.stderr), outputs, strict=True):
            stream.flush()
            file.seek(0)
        return code, *(file.read() for file in outputs)
