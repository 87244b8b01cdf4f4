"""Real commands and hooks that find no `/proc`, and so take the way that macOS does."""

import os
import subprocess
import sys

import pytest

from tests.systems import WITHOUT_PROC, needs_posix

pytestmark = needs_posix("a suspended process")


@pytest.fixture(autouse=True)
def hide_proc(project):
    project.environ["PYTHONPATH"] += os.pathsep + str(WITHOUT_PROC)


def imports_psutil(project, *words):
    return " psutil\n" in project.run(*words, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr


def test_a_killed_session_gives_up_its_name(project, sessions):
    first = sessions.start("claude")
    assert "You are claude-lead-2 " in sessions.make("claude").fire("SessionStart").text
    first.kill()
    assert "You are claude-lead " in sessions.make("claude").fire("SessionStart").text


def test_psutil_is_imported_only_to_look_at_a_session(project, sessions):
    for line in ("send codex hi", "note hi", "claim a", "release a", "inbox"):
        assert not imports_psutil(project, *line.split(), "--agent", "pi"), line
    sessions.start("claude")
    assert not imports_psutil(project, "note", "hi", "--agent", "pi")
    assert imports_psutil(project, "doctor")


def test_doctor_names_a_suspended_holder_of_the_lock(project):
    code = (
        "import os, signal; from ensemble import Ledger\n"
        "Ledger().project.store.write(lambda _: os.kill(os.getpid(), signal.SIGSTOP))"
    )
    with subprocess.Popen(
        [sys.executable, "-c", code], cwd=project.root, env=project.environ
    ) as one:
        try:
            os.waitpid(one.pid, os.WUNTRACED)
            assert f"kill -CONT {one.pid}" in project.run("doctor").stdout
        finally:
            one.kill()
