"""A hook never traps its host."""

import json
import subprocess
import sys

import pytest

from tests.hooks.support import SILENCE, configure


def read_failure(project, runtime="claude"):
    checks = {check["name"]: check for check in project.json("doctor")["checks"]}
    return checks.get(f"hooks-{runtime}-failure", {}).get("message", "")


def test_with_no_ledger_the_hook_is_silent(bare):
    event = json.dumps({"hook_event_name": "SessionStart", "session_id": "s"})
    done = bare.run("hook", "claude", stdin=event)
    assert (done.stdout, done.stderr, list(bare.root.iterdir())) == ("", "", [])


def test_switched_off_the_hook_is_silent(sessions, ledger):
    ledger.claim("a.py", agent="peer")
    session = sessions.start("claude", env={"PI_ENSEMBLE_OFF": "1"})
    assert (session.brief, session.edit("a.py")) == ("", SILENCE)


@pytest.mark.parametrize("runtime", ["claude", "pi", "codex"])
@pytest.mark.parametrize("stdin", [b"", b"\xff\x00{", b"[]", b"[" * 100_000], ids=len)
def test_garbage_is_let_go_and_logged(project, runtime, stdin):
    done = project.run("hook", runtime, stdin=stdin)
    assert (done.stdout, done.stderr) == ("", "")
    assert "no JSON object" in read_failure(project, runtime)


@pytest.mark.parametrize(
    "fields",
    [
        {"hook_event_name": "FutureEvent"},
        {"hook_event_name": ["Stop"]},
        {"tool_name": "Edit", "tool_input": "text"},
        {"tool_name": "Edit", "tool_input": {"file_path": "a\0\ud800"}},
        {"tool_name": "Bash", "tool_input": {"command": 7}, "cwd": None},
        {"session_id": "../../../escape"},
    ],
)
def test_odd_events_are_let_go(project, claude, fields):
    assert claude.fire("PreToolUse", **fields) == SILENCE
    assert read_failure(project) == ""
    assert [one.name for one in project.root.iterdir()] == [".pi-ensemble"]


@pytest.mark.parametrize(
    "words", [["claude", "--old"], ["claude", "--root"], ["claude", "x", "-y=1"]]
)
def test_an_unknown_flag_is_no_veto(project, words):
    event = json.dumps({"hook_event_name": "SessionStart", "session_id": "s"})
    project.run("hook", *words, stdin=event)


@pytest.mark.parametrize("words", [[], ["emacs"]])
def test_an_unknown_runtime_is_no_veto(project, words):
    assert "claude, pi, codex" in project.run("hook", *words).stderr


def test_a_stuck_lock_is_given_up_on_and_the_guard_still_holds(project, ledger, claude):
    ledger.claim("held.py", agent="peer")
    with ledger.project.store.lock():
        assert claude.edit("free.py") == SILENCE
        assert claude.edit("held.py").kind == "deny"


def test_a_start_that_cannot_read_mail_still_gives_the_primer(sessions, ledger):
    ledger.inbox(agent="claude-lead")
    with ledger.project.store.lock(name="presence/claude-lead.reader"):
        assert "Begin with: ensemble brief" in sessions.start("claude").brief


def test_input_that_never_ends_is_given_up_on(project):
    with project.start("hook", "claude", stdin=subprocess.PIPE) as hook:
        assert hook.wait(60) == 0
    assert "no answer after" in read_failure(project)


def test_a_bad_config_is_let_go_and_explained(project, claude):
    configure(project, "guard: [")
    assert claude.edit("a.py") == SILENCE
    assert "config.yaml" in read_failure(project)


def test_with_a_bad_config_a_held_path_gets_a_warning(project, ledger, claude):
    ledger.claim("held.py", agent="peer")
    configure(project, "guard: [")
    journal = (project.folder / "audit.jsonl").read_bytes()
    heard = claude.edit("held.py")
    assert heard.kind == "context" and "claimed by peer" in heard.text
    assert claude.shell("rm -r .pi-ensemble").kind == "ask"
    assert claude.edit("free.py") == SILENCE
    assert (project.folder / "audit.jsonl").read_bytes() == journal


def test_an_event_as_pi_itself_spells_it_is_guarded(project, ledger):
    ledger.claim("held.py", agent="peer")
    event = {"type": "tool_call", "toolName": "write", "input": {"path": "held.py"}}
    assert json.loads(project.run("hook", "pi", stdin=json.dumps(event)).stdout)["kind"] == "deny"
    free = json.dumps({**event, "input": {"path": "free.py"}})
    assert project.run("hook", "pi", stdin=free).stdout == ""


def test_a_damaged_session_record_is_replaced(project, claude):
    [record] = project.folder.glob("sessions/*.json")
    record.write_text('{"agent": 1')
    claude.fire("PostToolUse")
    assert claude.name == "claude-lead"


@pytest.mark.parametrize("name", ["PreToolUse", "PostToolUse", "Stop"])
def test_a_hook_imports_nothing_heavy(project, claude, name):
    event = {"hook_event_name": name, "session_id": claude.id, "tool_name": "Bash"}
    script = "import sys, ensemble.cli.main as m; m.run(['hook', 'claude']); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-S", "-c", script],
        input=json.dumps({**event, "tool_input": {"command": "ensemble status > out.txt"}}),
        cwd=project.root,
        env=project.environ,
        capture_output=True,
        text=True,
    ).stdout.split()
    assert "ensemble.hooks.dispatch" in loaded and read_failure(project) == ""
    assert not {"re", "json", "typing", "pathlib", "dataclasses", "contextlib"} & set(loaded)


def test_the_python_doctor_has_the_checks_of_the_command(project, ledger):
    project.run("hook", "claude", stdin="garbage")
    names = [check["name"] for check in ledger.doctor()["checks"]]
    assert "hooks-claude-failure" in names
    assert names == [check["name"] for check in project.json("doctor")["checks"]]
