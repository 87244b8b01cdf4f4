"""What a real hook process asks of git."""

import os
import shutil

import pytest

from tests.systems import needs_posix

from .support import summarise


@pytest.fixture
def git_log(repo, sessions, tmp_path):
    """A file with the arguments of every git that a hook starts."""
    log, spy = tmp_path / "git.log", tmp_path / "bin/git"
    spy.parent.mkdir()
    spy.write_text(f'#!/bin/sh\necho "$*" >> {log}\nexec {shutil.which("git")} "$@"\n')
    spy.chmod(0o755)
    log.touch()
    repo.environ["PATH"] = f"{spy.parent}{os.pathsep}{repo.environ['PATH']}"
    return log


@needs_posix("a script as a program")
def test_a_call_pays_only_for_what_it_can_write(repo, git_log, claude):
    for name in ("PreToolUse", "PostToolUse"):
        claude.fire(name, tool_name="Bash", tool_input={"command": "git diff | grep -c x"})
        claude.fire(name, tool_name="Read", tool_input={"file_path": "app.py"})
    assert git_log.read_text() == ""
    claude.edit("app.py")
    repo.write("app.py", "edited\n")
    claude.fire("PostToolUse", tool_name="Edit", tool_input={"file_path": f"{repo.root}/app.py"})
    [line] = git_log.read_text().splitlines()
    assert line.rpartition(" -- ")[2].removeprefix(":(icase,literal)") == f"{repo.root}/app.py"
    assert summarise(repo.open()) == [("claude-lead", "M app.py")]
