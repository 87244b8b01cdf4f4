import subprocess
import sys
from contextlib import contextmanager

# On Windows, a virtual environment's Python only starts the real one.
PYTHON = sys._base_executable if sys.platform == "win32" else sys.executable
PATIENCE_SECONDS = 120


@contextmanager
def start_python(code, *words, program=PYTHON):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([program, "-c", code, *map(str, words)], text=True, **pipes) as child:
        try:
            yield child
        finally:
            child.kill()
