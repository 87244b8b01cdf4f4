import json
import signal
from contextlib import contextmanager

import pytest

from tests.systems import needs_posix

pytestmark = needs_posix("signals, and commands for sh")

RECORD = "cat >> heard.jsonl"
HOSTILE = "$(touch pwned) `touch pwned`; touch pwned\n\x1b[2J é"


@contextmanager
def notifying(project, command=RECORD):
    with project.start("notify", "--agent", "Codex", "--run", command) as process:
        try:
            while "Watching" not in (line := process.stderr.readline()):
                assert line
            yield process
        finally:
            process.kill()


def list_heard(project):
    """Give the bodies of each nudge."""
    nudges = map(json.loads, (project.root / "heard.jsonl").read_text("utf-8").splitlines())
    return [[one["body"] for one in (nudge, *nudge["more"])] for nudge in nudges]


def test_a_burst_runs_the_command_once_and_stays_unread(project, ledger):
    with notifying(project) as process:
        process.send_signal(signal.SIGSTOP)
        for body, kind in [(HOSTILE, "handoff"), ("b", "question"), ("c", "blocker")]:
            ledger.send("codex", body, agent="pi", type=kind)
        before = project.events()
        process.send_signal(signal.SIGCONT)
        assert "about 3 message" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(120) == 130
    assert list_heard(project) == [[HOSTILE, "b", "c"]]
    assert not (project.root / "pwned").exists()
    assert project.events() == before


def test_only_unread_open_requests_count(project, ledger):
    ledger.send("codex", "read", agent="pi")
    ledger.inbox(agent="codex")
    ledger.send("codex", "a note", agent="pi", type="note")
    ledger.send("gemini", "for another", agent="pi")
    ledger.ack(ledger.send("codex", "acked", agent="pi")["messageId"], agent="codex")
    ledger.done(ledger.send("codex", "withdrawn", agent="pi")["messageId"], agent="pi")
    ledger.send("codex", "waiting", agent="pi")
    with notifying(project) as process:
        process.stderr.readline()
    assert list_heard(project) == [["waiting"]]


def test_no_mail_is_nudged_twice_even_after_a_restart(project, ledger):
    for bodies in (["a", "b"], ["c"]):
        with notifying(project) as process:
            for body in bodies:
                ledger.send("codex", body, agent="pi")
                assert "Nudged" in process.stderr.readline()
    assert list_heard(project) == [["a"], ["b"], ["c"]]


def test_it_survives_a_failing_command(project, ledger):
    with notifying(project, f"test -e ready && {RECORD}") as process:
        ledger.send("codex", "x" * 500_000, agent="pi")
        assert "exited with 1" in process.stderr.readline()
        project.write("ready")
        ledger.send("codex", "b", agent="pi")
        assert "Nudged" in process.stderr.readline()
    assert list_heard(project) == [["x" * 500_000, "b"]]


def test_a_second_notifier_for_the_same_target_is_refused(project):
    with notifying(project):
        again = project.run("notify", "--agent", "codex", "--run", RECORD, code=1)
    assert "already nudges" in again.stderr


@pytest.mark.parametrize(
    "words",
    [
        ["--run", "true"],
        ["--agent", "codex"],
        ["--agent", "codex", "--run", " "],
        ["--agent", "codex", "--tmux", ""],
        ["--agent", "codex", "--run", "true", "--tmux", "%1"],
    ],
)
def test_a_bad_command_line_gets_the_usage(project, words):
    assert "Usage: ensemble notify" in project.run("notify", *words, code=1).stderr
