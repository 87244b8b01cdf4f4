"""The guard answers whenever the claims can be read, and owns up when it could not do its job."""

import ctypes
import os
import time
from contextlib import contextmanager

import pytest

from ensemble.sessions.failures import RISK_SECONDS, list_risks
from ensemble.store.index.database import INDEX_NAME
from tests.hooks.support import SILENCE, find_helpers
from tests.systems import needs_linux

pytestmark = needs_linux("capabilities, file modes and limits")

PR_CAPBSET_DROP, CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH = 24, 1, 2
LIBC = ctypes.CDLL(None) if os.name == "posix" else None


@pytest.fixture(autouse=True)
def held(project, ledger, monkeypatch):
    monkeypatch.setenv("HOME", project.environ["HOME"])
    project.write("a.py")
    project.commit_all()
    ledger.claim("a.py", agent="peer")
    # A session's helper starts before the fault, and is to meet it too.
    project.options = {"preexec_fn": obey_permissions}


def obey_permissions():
    """Root ignores them, unless it gives up these powers before it starts a program."""
    if os.geteuid() == 0:
        for power in (CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH):
            assert LIBC.prctl(PR_CAPBSET_DROP, power, 0, 0, 0) == 0


@contextmanager
def limited(project, limit):
    options, project.options = project.options, {"preexec_fn": limit}
    try:
        yield
    finally:
        project.options = options


@contextmanager
def forbidden(project, paths, mask):
    modes = {path: path.stat().st_mode for path in paths}
    for path, mode in modes.items():
        path.chmod(mode & mask)
    try:
        yield
    finally:
        for path, mode in modes.items():
            path.chmod(mode)


def read_only(project):
    return forbidden(project, [project.folder, *project.folder.rglob("*")], 0o555)


@contextmanager
def full_disk(project):
    from resource import RLIM_INFINITY, RLIMIT_FSIZE, prlimit, setrlimit

    helpers = find_helpers(f"--root={project.root}")
    for helper in helpers:
        prlimit(helper.pid, RLIMIT_FSIZE, (0, RLIM_INFINITY))
    with limited(project, lambda: setrlimit(RLIMIT_FSIZE, (0, 0))):
        yield
    for helper in helpers:
        prlimit(helper.pid, RLIMIT_FSIZE, (RLIM_INFINITY, RLIM_INFINITY))


def foreign_presence(project):
    return forbidden(project, [project.folder / "presence"], 0)


def stuck_lock(project):
    return project.open().project.store.lock()


@contextmanager
def lost_index(project):
    """Nobody can rebuild it either."""
    with stuck_lock(project):
        for path in project.folder.glob(f"{INDEX_NAME}*"):
            path.unlink()
        yield


@contextmanager
def damaged_index(project):
    index = project.folder / INDEX_NAME
    data = index.read_bytes()
    index.write_bytes(data[:4096] + b"\xa5" * (len(data) - 4096))
    yield


def list_steps(project):
    return [(one.agent, one.step) for one in list_risks(str(project.folder))]


@pytest.mark.parametrize(
    "fault", [read_only, full_disk, foreign_presence, stuck_lock, lost_index, damaged_index]
)
def test_a_held_file_is_denied_to_an_old_session_and_a_new_one(project, sessions, claude, fault):
    with fault(project):
        for heard in (claude.edit("a.py"), sessions.make("codex").shell("git reset --hard")):
            assert heard.kind == "deny" and "claimed by peer" in heard.text


@pytest.mark.parametrize("fault", [read_only, lost_index])
def test_a_commit_of_a_held_file_is_refused_by_both_checks(project, claude, fault):
    project.write("a.py", "changed\n")
    project.git("add", "a.py")
    with fault(project):
        assert claude.shell("git commit -m x").kind == "deny"
        assert "claimed by peer" in claude.run("hook", "git", code=1).stderr


@pytest.mark.parametrize("fault", [read_only, full_disk])
def test_a_recording_that_fails_is_told_and_a_need_until_one_succeeds(
    project, ledger, claude, fault
):
    with fault(project):
        heard = claude.edit("free.py")
        assert claude.shell("cat a.py") == SILENCE
    assert heard.kind == "context" and "could not copy" in heard.text
    assert list_steps(project) == [("claude-lead", "record")]
    assert "all clear" not in project.run("status", "--line", code=None).stdout
    assert claude.edit("free.py") == SILENCE
    assert list_steps(project) == []
    assert "all clear" in project.run("status", "--line").stdout


def test_claims_that_cannot_be_read_are_told_and_a_need_for_a_while(project, claude):
    with forbidden(project, [project.journal, *project.folder.glob(f"{INDEX_NAME}*")], 0):
        heard = claude.edit("a.py")
        assert claude.shell("rm -r .pi-ensemble").kind == "ask"
    assert heard.kind == "context" and "could not check" in heard.text
    assert list_steps(project) == [("claude-lead", "check")]
    assert list_risks(str(project.folder), time.time() + RISK_SECONDS + 1) == []
    assert claude.edit("a.py").kind == "deny" and list_steps(project) == []


def test_a_hook_that_runs_out_of_time_says_so(project, claude):
    config = project.folder / "config.yaml"
    config.unlink()
    os.mkfifo(config)
    heard = claude.edit("a.py")
    assert heard.kind == "context" and "no answer after" in heard.text
    assert [step for _, step in list_steps(project)] == ["check"]


def test_with_nowhere_to_leave_a_record_the_model_is_to_tell_the_user(project, claude, tmp_path):
    with read_only(project):
        (tmp_path / "home").chmod(0o500)
        assert "tell the user" in claude.edit("free.py").text
