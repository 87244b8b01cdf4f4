"""Who could have made a change, when calls overlap, wait or run on in the background."""

import subprocess
import time
from contextlib import contextmanager

import pytest

from ensemble.work.rules.authors import OpenCall, Trace, judge_file
from tests.support import wait_until
from tests.systems import needs_posix

from .support import Agent, list_lost, run_shell, summarise


@pytest.mark.parametrize("command", ["pytest", "sed -i s/one/uno/ app.py && pytest", "git add ."])
@pytest.mark.parametrize("script", ["echo generated > app.py", "git checkout -q app.py"])
def test_the_victim_is_never_the_only_suspect(ledger, ada, bob, command, script):
    ledger.claim("app.py", agent="ada")
    ada.edit("app.py", "line 1\n", "one\n")
    ada.begin("Bash", command=command)
    bob.script(script)
    assert summarise(ledger)[1:] == [("ada bob", "M app.py")]


def test_a_command_that_accounts_for_a_change_rules_out_the_others(ledger, ada, bob):
    ada.edit("app.py", "line 1\n", "one\n")
    bob.begin("Bash", command="pytest")
    ada.shell("sed -i.log s/one/uno/ app.py")
    ada.shell("sh -c 'echo \"$1\" >> $0' lib/util.py 'print(util())'")
    ada.shell("git stash -q")
    assert {agents for agents, *_ in summarise(ledger)} == {"ada"}


@pytest.mark.parametrize(
    ("call", "is_probable"),
    [
        ({"is_edit": True, "paths": ["a.py"]}, False),
        ({"is_edit": True, "paths": ["a.py"], "is_failed": True}, True),
        ({"text": "echo x >> a.py", "paths": ["a.py"]}, False),
        ({"text": "python - <<E\nopen(name, 'a').write('''\nreturn total\n''')\nE"}, False),
        ({"text": "pytest a.py"}, True),
    ],
)
def test_an_author_is_sure_only_where_the_call_shows_it(call, is_probable):
    call = OpenCall("key", "session", ["ada"], 1, "/", sight="all", **call)
    trace = Trace("a.py", before=b"def f():\n", after=b"def f():\n    return total\n")
    verdict = judge_file(trace, [call], ["key"], 2)
    assert (verdict.calls, verdict.is_probable) == ((call,), is_probable)


@pytest.mark.parametrize("other", ["ensemble --root . diff", "ensemble resume", "git add . ; make"])
def test_a_commit_is_put_down_to_the_call_that_made_it(ledger, ada, bob, other):
    ada.edit("app.py", "line 1\n", "one\n")
    bob.begin("Bash", command=other)
    ada.shell("git commit -qam one")
    assert (summarise(ledger)[-1], len(ledger.changes()[-1]["commits"])) == (("ada",), 1)


@contextmanager
def running(repo, command):
    """A child of the session's process, as a runtime's shell is. A line of input lets it go on."""
    with subprocess.Popen(["sh", "-c", command], cwd=repo.root, stdin=subprocess.PIPE) as process:
        try:
            yield lambda: process.communicate(b"\n")
        finally:
            process.kill()


JOB = "read go; echo generated > $PWD/app.py"


@needs_posix("a shell as a process")
@pytest.mark.parametrize("is_told", [True, False], ids=["in the background", "never ended"])
def test_a_call_stays_open_while_its_command_runs(repo, ledger, ada, bob, is_told):
    ada.edit("app.py", "line 1\n", "one\n")
    call = bob.begin("Bash", command="sh generate.sh")
    with running(repo, JOB) as finish:
        if is_told:
            bob.fire("PostToolUse", tool_response={"backgroundTaskId": "b1"}, **call)
        bob.clock = lambda: time.time() + 30
        bob.script("true")
        bob.stop()
        finish()
    bob.fire("UserPromptSubmit", prompt="<task-notification>")
    assert summarise(ledger)[1:] == [("bob", "M app.py")]
    assert list_lost(ledger) == [("bob", "ada", "app.py")]
    repo.write("notes.txt", "the person's\n")
    ada.script("true")
    assert summarise(ledger)[-1] == ("", "A notes.txt")


@needs_posix("a shell as a process")
def test_a_process_that_a_command_leaves_behind_is_its_job(repo, ledger, ada, bob):
    repo.write("build/job.sh", "until [ -e build/go ]; do sleep 0.02; done; echo x > made.txt")
    try:
        bob.shell("sh build/job.sh > /dev/null 2>&1 &")
        tests = ada.begin("Bash", command="pytest")
    finally:
        repo.write("build/go", "")
    wait_until((repo.root / "made.txt").exists)
    ada.end(tests)
    assert summarise(ledger) == [("ada bob", "A made.txt")]


@needs_posix("a shell as a process")
def test_a_command_does_not_run_while_it_waits_for_permission(repo, ledger, ada, bob):
    call = ada.begin("Bash", command="sh generate.sh")
    ada.fire("PermissionRequest", **call)
    repo.write("thesis.md", "the person's\n")
    bob.script("true")
    with running(repo, "read go"):
        repo.write("made.txt", "made\n")
        bob.script("true")
    ada.end(call)
    assert summarise(ledger) == [("", "A thesis.md"), ("ada", "A made.txt")]


def test_what_was_saved_before_a_command_began_to_run_is_not_its_work(
    repo, ledger, ada, monkeypatch
):
    monkeypatch.setattr("ensemble.work.lifetimes._HOOK_LAG_SECONDS_MAX", 0)
    call = ada.begin("Bash", command="make")
    repo.write("thesis.md", "the person's\n")
    time.sleep(1.1)
    started = time.time() - 0.05
    repo.write("made.txt", "made\n")
    ada.fire("PostToolUse", duration_ms=int((time.time() - started) * 1000) + 500, **call)
    assert sorted(summarise(ledger)) == [("", "A thesis.md"), ("ada", "A made.txt")]


@pytest.mark.parametrize("event", ["Stop", "UserPromptSubmit"])
def test_a_save_over_uncommitted_work_is_seen_with_no_further_call(repo, ledger, ada, event):
    ada.edit("app.py", "line 1\n", "one\n")
    run_shell(repo, "git checkout -q app.py")
    ada.fire(event)
    assert summarise(ledger) == [("ada", "M app.py"), ("", "M app.py")]


def test_subagents_are_told_apart(repo, ledger, monkeypatch):
    from ensemble.work import journalling

    members, write_batches = [], journalling.write_batches

    def spy(project, tree, branch, batches):
        members.extend(batch.member for batch in batches)
        return write_batches(project, tree, branch, batches)

    monkeypatch.setattr(journalling, "write_batches", spy)
    lead = Agent(repo, "ada")
    lead.fire("PreToolUse", agent_id="one", tool_name="Bash", tool_input={"command": "pytest"})
    call = {"agent_id": "two", "tool_name": "Bash", "tool_input": {"command": "echo x >> app.py"}}
    lead.fire("PreToolUse", **call)
    run_shell(repo, "echo x >> app.py")
    lead.fire("PostToolUse", **call)
    assert members == ["two"]


def test_an_edit_whose_end_was_missed_does_not_hide_anothers_overwrite(repo, ledger, ada, bob):
    ada.edit("app.py", "line 1\n", "one\n")
    call = bob.begin("Bash", command="./job.sh")
    ada.begin("Edit", file_path=str(repo.root / "app.py"))
    run_shell(repo, "echo generated > app.py")
    heard = ada.stop() + bob.end(call) + ada.listen()
    assert "removed your uncommitted lines from app.py" in heard
    assert list_lost(ledger) == [("ada or bob", "ada", "app.py")]


def test_a_stale_save_during_the_authors_own_command_is_told_and_is_no_need(repo, ledger, ada):
    stale = (repo.root / "app.py").read_text()
    ada.edit("app.py", "line 1\n", "first thing\nsecond thing\n")
    assert ada.script("perl -pi -e s/first/fixed/ app.py") == ""
    call = ada.begin("Bash", command="pytest")
    repo.write("app.py", stale + "the person's\n")
    assert "your command, or the user while it ran, removed your" in ada.end(call)
    assert list_lost(ledger) == []
    refusal = repo.run("undo", ledger.changes()[-1]["changeId"], "--agent", "ada", code=None)
    assert "only the user may decide" in refusal.stderr


def test_two_commits_that_one_look_finds_are_each_their_makers(repo, ledger, ada, bob):
    ada.edit("app.py", "line 3\n", "ada's\n")
    bob.edit("app.py", "line 9\n", "bob's\n")
    calls = {one: one.begin("Bash", command=f"git commit -m 'By {one.name}'") for one in (ada, bob)}
    run_shell(
        repo,
        "git diff -U1 | sed '/^@@ -8/,$d' | git apply --cached && git commit -m 'By ada' "
        "&& git commit -am 'By bob'",
    )
    assert [agent.end(call) for agent, call in reversed(calls.items())] == ["", ""]
    assert ada.listen() == ""
    made = [
        (one["agents"], commit["subject"])
        for one in ledger.changes()
        for commit in one.get("commits", ())
    ]
    assert sorted(made) == [(["ada"], "By ada"), (["bob"], "By bob")]
