import subprocess
import sys
import time
from contextlib import contextmanager

# On Windows, a virtual environment's Python only starts the real one.
PYTHON = sys._base_executable if sys.platform == "win32" else sys.executable
PATIENCE_SECONDS = 120


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


@contextmanager
def start_python(code, *words, program=PYTHON):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([program, "-c", code, *map(str, words)], text=True, **pipes) as child:
        try:
            yield child
        finally:
            child.kill()
