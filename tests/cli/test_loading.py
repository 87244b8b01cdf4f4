"""The short way to the package's modules runs the same code as Python's own."""

import compileall
import os
import shutil
import subprocess
import sys

import pytest

from tests.support import REPOSITORY


@pytest.fixture
def copy(project, tmp_path):
    folder = tmp_path / "installed"
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(REPOSITORY / "ensemble", folder / "ensemble", ignore=ignore)
    project.environ["PYTHONPATH"] = str(folder)
    return folder / "ensemble"


def reword(copy, old, new):
    source = copy / "cli" / "commands" / "session.py"
    source.write_text(source.read_text("utf-8").replace(old, new), "utf-8")
    return source


def test_bytecode_is_used_only_while_its_source_is_as_it_was(project, copy):
    source = reword(copy, "Print the name", "First wording!")
    assert compileall.compile_file(source, quiet=1)
    before = source.stat()
    reword(copy, "First wording!", "Other wording!")
    os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "First wording!" in project.run("whoami", "--help").stdout
    os.utime(source, (before.st_atime, before.st_mtime + 2))
    assert "Other wording!" in project.run("whoami", "--help").stdout
    reword(copy, "Other wording!", "A longer wording")
    os.utime(source, (before.st_atime, before.st_mtime + 2))
    assert "A longer wording" in project.run("whoami", "--help").stdout


def test_it_runs_from_a_zip_file(project, copy):
    reword(copy, "Print the name", "From the archive")
    project.environ["PYTHONPATH"] = shutil.make_archive(copy, "zip", copy.parent, "ensemble")
    assert "From the archive" in project.run("whoami", "--help").stdout


COUNT_PREPARATIONS = """
from ensemble.cli.loading import shorten_imports
shorten_imports()
import functools, sqlite3
asked = []
connection = sqlite3.connect(":memory:")
connection.set_authorizer(lambda *what: asked.append(what) or sqlite3.SQLITE_OK)
rows = [connection.execute("SELECT ?", [number]).fetchone()[0] for number in range(3)]
print(functools.reduce(max, rows), len(asked))
"""


def test_sqlite_still_prepares_a_statement_once_and_functools_is_the_real_one(project):
    argv = [sys.executable, "-S", "-c", COUNT_PREPARATIONS]
    assert subprocess.check_output(argv, env=project.environ, text=True).split() == ["2", "1"]
