"""Waiting wakes for the right things and misses nothing."""

import errno
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from ensemble.store import watcher


@pytest.mark.parametrize(
    ("answer", "code", "shown"),
    [
        (["send", "pi", "all done", "--type", "result", "--reply-to"], 0, "| all done"),
        (["done", "--failed", "--body", "no disk"], 1, "no disk"),
        (["send", "pi", "which?", "--type", "question", "--reply-to"], 3, "| which?"),
        (["send", "pi", "stuck", "--type", "blocker", "--reply-to"], 3, "| stuck"),
    ],
)
@pytest.mark.parametrize("early", [True, False])
def test_a_wait_ends_with_what_woke_it(project, answer, code, shown, early):
    handoff = project.send("pi", "codex", "work")
    waiter = None if early else project.start("wait", handoff, "--agent", "pi")
    project.run(*answer, handoff, "--from", "codex")
    waiter = waiter or project.start("wait", handoff, "--agent", "pi")
    assert shown in waiter.communicate(timeout=60)[0]
    assert waiter.returncode == code
    assert project.json("inbox", "--agent", "pi", "--since-last-read")["messages"] == []


def test_acks_and_progress_do_not_end_a_wait(project):
    handoff = project.send("pi", "codex", "work")
    for kind in ("ack", "note"):
        project.send("codex", "pi", "on it", "--type", kind, "--reply-to", handoff)
    assert (
        "acked"
        in project.run("wait", handoff, "--agent", "pi", "--timeout", "0.1", code=124).stderr
    )
    assert project.run("wait", "--agent", "pi").stdout.count("| on it") == 2
    project.run("wait", "--agent", "pi", "--timeout", "0", code=124)


def test_two_agents_asking_each_other_do_not_hang(project):
    ours = project.send("pi", "codex", "a?", "--type", "question")
    theirs = project.send("codex", "pi", "b?", "--type", "question")
    project.run("inbox", "--agent", "pi")
    project.run("ack", ours, "--agent", "codex")
    project.run("wait", ours, "--agent", "pi", code=3)
    project.run("wait", theirs, "--agent", "codex", code=3)


def test_work_that_the_waiter_has_acked_does_not_interrupt_it(project):
    project.run("ack", project.send("pi", "codex", "big job"), "--agent", "codex")
    part = project.send("codex", "gemini", "part of it")
    project.run("wait", part, "--agent", "codex", "--timeout", "0.1", code=124)


def refuse_watch(*_, **__):
    raise OSError(errno.ENOSPC, "inotify watch limit reached")


@pytest.mark.parametrize("wakes_by", ["events", "polling"])
def test_either_events_or_polling_is_enough(project, ledger, monkeypatch, wakes_by):
    if wakes_by == "events":
        monkeypatch.setattr(watcher, "POLL_SECONDS", 100)
    else:
        monkeypatch.setattr(watcher.Observer, "schedule", refuse_watch)
    with ThreadPoolExecutor() as pool, ledger.project.store.watch() as watching:
        woken = pool.submit(watching.sleep, 100)
        project.send("pi", "codex", "hello")
        assert woken.result(timeout=60)


def test_a_cancelled_wait_consumes_nothing(project, ledger):
    cancel = threading.Event()
    cancel.set()
    project.send("pi", "codex", "hello")
    assert ledger.wait(agent="codex", cancel=cancel)["outcome"] == "timeout"
    assert ledger.wait(agent="codex")["mail"][0]["body"] == "hello"
