import json
import os
import subprocess
import sys

import pytest

from ensemble.sessions.files import locate_helper_lock
from ensemble.system.files import acquire_with_flock
from tests.support import wait_until


class Lead:
    """A runtime's session, played through the real hook. A sleeping process stands for it."""

    def __init__(self, machine, runtime="claude", env=None):
        self.machine, self.runtime, self.id = machine, runtime, os.urandom(8).hex()
        self.process = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE)
        self.env = {"CLAUDE_PID": str(self.process.pid), **(env or {})}

    def fire(self, name, env=None, **fields):
        event = {"hook_event_name": name, "session_id": self.id, "cwd": str(self.machine.root)}
        options = {"stdin": json.dumps({**event, **fields}), "env": {**self.env, **(env or {})}}
        return self.machine.run("hook", self.runtime, code=None, **options)

    def edit(self, path):
        edit = {"file_path": str(self.machine.root / path)}
        result = self.fire("PreToolUse", tool_name="Write", tool_input=edit)
        assert result.returncode == 0
        return result.stdout

    def run(self, *words, **options):
        return self.machine.run(*words, env={"CLAUDE_CODE_SESSION_ID": self.id}, **options)

    @property
    def name(self):
        return self.run("whoami").stdout.strip()

    def die(self):
        self.process.kill()
        self.process.communicate()

    def end(self):
        self.fire("SessionEnd")
        self.die()
        acquire_with_flock(locate_helper_lock(str(self.machine.folder), self.id), 60)()


@pytest.fixture
def start(fleet):
    leads = []

    def start_lead(machine, *more):
        leads.append(Lead(machine, *more))
        leads[-1].fire("SessionStart", source="startup")
        return leads[-1]

    yield start_lead
    for lead in leads:
        if lead.process.returncode is None:
            lead.end()


def test_sessions_on_two_machines_get_different_names_and_their_own_mail(north, south, start):
    first, second = start(north), start(south)
    assert (first.name, second.name) == ("claude-lead", "claude-lead-2")
    assert "another live session" in second.run("name", "claude-lead", code=1).stderr
    north.send("pi", "claude-lead", "For the first")
    assert "For the first" not in second.fire("UserPromptSubmit", prompt="Go").stdout
    assert "For the first" in first.fire("UserPromptSubmit", prompt="Go").stdout


def test_the_name_of_a_dead_session_passes_to_another_machine(fleet, north, south, start):
    start(north).die()
    wait_until(lambda: not fleet.query("SELECT * FROM ensemble_names"))
    assert start(south).name == "claude-lead"


def test_a_name_taken_twice_during_an_outage_is_given_up(north, far, proxy, start):
    start(north)
    proxy.cut()
    late = start(far)
    assert late.name == "claude-lead"
    proxy.mode = "pass"
    wait_until(lambda: "now claude-lead-2" in late.fire("UserPromptSubmit", prompt="Go").stdout)
    assert late.name == "claude-lead-2"


def test_a_claim_on_one_machine_keeps_the_other_off_the_file(north, south, start):
    first, second = start(north), start(south)
    first.run("claim", "a.py")
    assert first.edit("a.py") == ""
    wait_until(lambda: "deny" in second.edit("a.py"))
    first.run("release", "a.py")
    wait_until(lambda: second.edit("a.py") == "")


def test_mail_from_another_machine_reaches_the_file_that_an_idle_session_watches(
    north, south, start
):
    idle = start(south)
    north.send("pi", "claude-lead", "Wake up")
    wait_until(lambda: b"Wake up" in south.journal.read_bytes())
    woken = idle.fire("FileChanged", file_path=str(south.journal), event="change")
    assert woken.returncode == 2
    assert "Wake up" in woken.stderr


def test_mail_from_another_machine_nudges_an_idle_codex(north, south, start, tmp_path):
    (tmp_path / "codex").write_text(f'#!/bin/sh\necho "$@" > "{tmp_path}/queued"\n')
    (tmp_path / "codex").chmod(0o755)
    idle = start(south, "codex", {"PATH": f"{tmp_path}:{os.environ['PATH']}"})
    idle.fire("Stop")
    north.send("pi", "codex", "Wake up")
    wait_until((tmp_path / "queued").exists)
    wait_until(lambda: idle.id in (tmp_path / "queued").read_text())


def test_the_hook_after_a_tool_call_does_not_load_the_driver(north, start):
    lead, env = start(north), {"PYTHONPROFILEIMPORTTIME": "1"}
    assert "psycopg" in lead.fire("UserPromptSubmit", env, prompt="Go").stderr
    assert "psycopg" not in lead.fire("PostToolUse", env, tool_name="Read").stderr


def test_a_denial_loads_no_driver_and_needs_no_index(north, south, start):
    lead = start(south)
    north.run("claim", "a.py", "--agent", "pi")
    south.run("status")
    (south.folder / "index.sqlite").unlink()
    edit = {"tool_name": "Write", "tool_input": {"file_path": str(south.root / "a.py")}}
    # Another hook is fetching the news for everyone.
    release = acquire_with_flock(str(south.folder / "presence" / "pull.lock"), 60)
    result = lead.fire("PreToolUse", {"PYTHONPROFILEIMPORTTIME": "1"}, **edit)
    release()
    assert ('"deny"' in result.stdout, "psycopg" in result.stderr) == (True, False)


def test_a_claim_released_elsewhere_stops_denying_where_nothing_listens(north, south, start):
    lead = start(south, "claude", {"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"})
    north.run("claim", "a.py", "--agent", "pi")
    south.run("status")
    north.run("release", "a.py", "--agent", "pi")
    wait_until(lambda: lead.edit("a.py") == "")


def test_out_of_reach_hooks_guard_from_the_replica_and_hold_mail(north, far, proxy, start):
    lead = start(far)
    north.run("claim", "src", "--agent", "pi")
    north.send("pi", "claude-lead", "Review it")
    far.run("status")
    proxy.mode = "swallow"
    assert "deny" in lead.edit("src/a.py")
    assert lead.edit("free.py") == ""
    # This is the hook that runs into the outage.
    assert "Review it" not in lead.fire("UserPromptSubmit", prompt="Go").stdout
    for name in ("PostToolUse", "Stop"):
        result = lead.fire(name, {"PYTHONPROFILEIMPORTTIME": "1"})
        assert (result.returncode, result.stdout) == (0, "")
        assert "psycopg" not in result.stderr
    proxy.cut("pass")
    wait_until(lambda: "Review it" in lead.fire("PostToolUse").stdout)


def test_an_edit_during_an_outage_is_journalled_when_the_next_turn_begins(far, proxy, start):
    far.commit_all()
    lead = start(far)
    proxy.cut()
    lead.fire("UserPromptSubmit", prompt="Go")
    lead.edit("free.py")
    edit = {"file_path": str(far.write("free.py", "new\n"))}
    lead.fire("PostToolUse", tool_name="Write", tool_input=edit)
    lead.fire("Stop")
    assert "free.py" not in far.journal.read_text()
    proxy.cut("pass")
    wait_until(lambda: lead.fire("UserPromptSubmit") and "free.py" in far.journal.read_text())
    [change] = far.json("changes")
    assert change["agents"] == ["claude-lead"]
