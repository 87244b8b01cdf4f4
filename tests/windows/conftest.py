"""The project's wheel, installed for Windows CPython under Wine in a folder with spaces."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.support import REPOSITORY
from tests.windows.support import CACHE, WindowsProject, Wine

# On a busy machine, Wine can take longer over a hook's imports than the hook is allowed.
PATIENCE = """\
import os, sys
if "hook" in sys.orig_argv and "KEEP_TIME_LIMIT" not in os.environ:
    from ensemble.runtimes import serve
    serve.WAIT_SECONDS_MAX, serve.RUN_SECONDS_MAX, serve.CHECK_SECONDS_MAX = 60, 120, 120
"""


@pytest.fixture(scope="session")
def wine(tmp_path_factory):
    assert (CACHE / "prefix" / ".ready").exists(), "Run tests/windows/setup.sh first."
    wine = Wine()
    # Wine's services would inherit the pipes of the first program, and keep them open.
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    for words in (["wineserver", "-p30"], ["wineboot"]):
        subprocess.run(words, env=wine.environ, timeout=120, check=False, **quiet)
    built = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "build", "--wheel", "-o", built, REPOSITORY], check=True)
    # A copy of its own, as hard links, lets two runs share the cache.
    top = Path(tempfile.mkdtemp(prefix="Test Run ", dir=CACHE / "prefix" / "drive_c"))
    try:
        shutil.copytree(CACHE / "python", top / "Python (3)", copy_function=os.link)
        wine.use(top)
        [wheel] = built.glob("*.whl")
        options = ["-q", "--no-index", "--no-cache-dir", "--disable-pip-version-check"]
        wine.run(wine.python, "-m", "pip", "install", *options, wine.spell(wheel), cwd=top)
        (top / "Python (3)/Lib/site-packages/sitecustomize.py").write_text(PATIENCE)
        yield wine
    finally:
        # A helper that has not yet seen its session end may still write there.
        shutil.rmtree(top, ignore_errors=True)


@pytest.fixture
def windows(wine):
    """A project on drive C: whose ledger `pi` has started."""
    project = WindowsProject(wine, Path(tempfile.mkdtemp(prefix="My Project ", dir=wine.top)))
    project.run("init", "--agent", "pi")
    return project
