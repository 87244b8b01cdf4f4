"""Real processes, seen through `/proc` and through psutil. `make test-windows` runs this too."""

import os
import subprocess
import sys
import time

import psutil
import pytest

from ensemble.system import processes, psutil_table
from tests.support import wait_until
from tests.systems import needs_linux, needs_posix

from .support import PYTHON, start_python


@pytest.fixture(autouse=True, params=["proc", "psutil"] if sys.platform == "linux" else ["psutil"])
def table(request, monkeypatch):
    if request.param == "psutil":
        monkeypatch.setattr(processes, "_read_namespace", lambda: "")
    return request.param


def test_a_process_runs_until_it_ends_even_if_nobody_has_reaped_it():
    with start_python("input()") as child:
        stamp = processes.stamp_process(child.pid)
        assert stamp == processes.stamp_process(child.pid)
        assert processes.is_running(stamp) is True
        child.kill()
        wait_until(lambda: processes.is_running(stamp) is False)
    assert processes.is_running(stamp) is False


def test_a_later_process_with_the_same_pid_is_another():
    with start_python("input()") as child:
        _, start, space = processes.stamp_process(os.getpid()).split("/")
        assert processes.is_running(f"{child.pid}/{start}/{space}") is False


@pytest.mark.parametrize("stamp", ["", "x/1/linux", "1/1/", "1//", "1/1/pid:[1]", "1//elsewhere"])
def test_a_stamp_from_elsewhere_says_nothing(stamp):
    assert processes.is_running(stamp) is None


def test_a_pid_that_no_system_gives_is_not_running():
    space = processes.stamp_process(os.getpid()).split("/")[2]
    assert processes.is_running(f"{10**30}/1/{space}") is False


@needs_posix("the host's name")
def test_a_stamp_outlasts_a_change_of_the_hosts_name_or_clock(monkeypatch):
    stamp, created = processes.stamp_process(os.getpid()), psutil.Process().create_time()
    monkeypatch.setattr(processes, "_read_host", lambda: "on-another-network")
    monkeypatch.setattr(psutil.Process, "create_time", lambda _: created + 3600)
    assert processes.is_running(stamp) is True


@pytest.mark.parametrize("table", ["psutil"], indirect=True)
def test_a_process_that_a_sandbox_hides_has_not_ended(monkeypatch):
    def refuse(process):
        raise psutil.AccessDenied(process.pid)

    stamp = processes.stamp_process(os.getpid())
    monkeypatch.setattr(psutil.Process, "status", refuse)
    monkeypatch.setattr(psutil.Process, "create_time", refuse)
    assert processes.is_running(stamp) is None


@needs_linux("psutil's own use of /proc")
@pytest.mark.parametrize("table", ["psutil"], indirect=True)
def test_where_psutil_is_blind_too_nothing_is_taken_for_ended(monkeypatch, tmp_path):
    stamp = processes.stamp_process(os.getpid())
    monkeypatch.setattr(psutil, "PROCFS_PATH", str(tmp_path))
    assert not psutil_table.is_readable()
    assert processes.is_running(stamp) is None
    assert processes.is_running(processes.stamp_process(os.getpid())) is True


def test_the_caller_is_found_past_a_shell(monkeypatch):
    shell = ["cmd", "/c", "set /p line="] if os.name == "nt" else ["sh", "-c", "read _"]
    with subprocess.Popen(shell, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        monkeypatch.setattr(processes, "find_parent", lambda: child.pid)
        assert [pid for pid, _ in processes.list_ancestors()][:2] == [child.pid, os.getpid()]
        wait_until(lambda: processes.find_caller() == os.getpid())


def test_arguments_are_read_whole():
    with start_python("input()", "exec", "two words") as child:
        wait_until(lambda: processes.read_arguments(child.pid)[3:5] == ["exec", "two words"])


@needs_posix("Windows does not show a process's streams")
def test_input_from_a_file_is_no_terminal():
    words = [PYTHON, "-c", "import time; time.sleep(600)"]
    ours, theirs = os.openpty()
    with open(__file__) as file:
        for stdin, is_redirected in ((file, True), (theirs, False)):
            with subprocess.Popen(words, stdin=stdin, stdout=theirs) as child:
                answer = processes.is_redirected(child.pid)
                child.kill()
            assert answer is is_redirected
    os.close(ours)
    os.close(theirs)


def test_a_command_that_began_after_a_question_is_seen_and_a_hook_is_not():
    own, asked = processes.stamp_process(os.getpid()), processes.read_ticks()
    # On Linux, psutil knows a process's start only to the second.
    time.sleep(1.1)
    with (
        start_python("input()", "sprocket", "'/my tools/ensemble.exe' hook claude"),
        start_python("input()", "gadget"),
    ):
        wait_until(lambda: processes.has_started(own, "gadget", asked))
        assert not processes.has_started(own, "sprocket", asked)
        assert not processes.has_started(own, "gadget", processes.read_ticks())
