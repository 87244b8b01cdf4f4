"""Steering from the command line, with sessions whose hooks are real processes."""

import json

import pytest

from ensemble.hooks.absence import GRACE_SECONDS
from tests.hooks.support import configure
from tests.support import Clock


def test_the_person_chains_moves_and_cancels_work(project):
    first = project.run("send", "codex", "Build").stdout.split()[3]
    held = project.run("send", "gemini", "Review", "--after", first).stdout
    second = held.split()[3]
    assert held == f"held for gemini: {second} (after {first})\n"
    waiter = project.start("wait", first)
    assert project.run("reassign", first, "pi").stdout == f"reassigned to pi: {first}\n"
    late = project.run("done", first, "Half", "--from", "codex")
    assert "late reply" in late.stdout and "reassigned to pi" in late.stderr
    project.run("send", "dev", "Built", "--type", "result", "--reply-to", first, "--from", "pi")
    assert "| Built" in waiter.communicate(timeout=60)[0]
    assert waiter.returncode == 0
    assert "> Built" in project.run("inbox", "--agent", "gemini").stdout
    assert project.run("cancel", second, "No", "need").stdout == f"cancelled {second}\n"
    assert f"{second} cancelled" in project.run("wait", second, code=1).stdout


def test_a_worker_hears_of_a_cancellation_at_its_next_hook(ledger, claude):
    handoff = ledger.send(claude.name, "Work", agent="pi")["messageId"]
    assert f"ensemble ack {handoff}" in claude.fire("PostToolUse", tool_name="Read").text
    ledger.cancel(handoff, "Wrong branch")
    heard = claude.fire("PostToolUse", tool_name="Read").text
    assert "(the person)" in heard and "Stop working on it" in heard


def test_everyone_reaches_each_live_agent_once_and_in_mid_turn(ledger, sessions, claude):
    claude.fire("UserPromptSubmit", prompt="Go")
    sessions.start("pi").kill()
    ledger.brief(agent="script")
    for _ in range(2):
        sent = ledger.send("everyone", "Main is frozen", agent="lead", type="note", key="freeze")
    assert sent["everyone"] == [claude.name, "script"]
    assert claude.fire("PostToolUse", tool_name="Read").text.count("| Main is frozen") == 1
    assert claude.fire("PostToolUse", tool_name="Read").text == ""


def test_an_offer_reaches_a_working_session_only_when_its_turn_ends(ledger, claude):
    claude.fire("UserPromptSubmit", prompt="Go")
    offer = ledger.send("anyone", "Sweep", agent="pi")["messageId"]
    assert claude.fire("PostToolUse", tool_name="Read").text == ""
    assert f"ensemble ack {offer}" in claude.fire("Stop").text


@pytest.mark.parametrize("runtime", ["claude", "pi"])
def test_a_running_wait_learns_that_its_worker_was_killed(project, ledger, sessions, runtime):
    worker = sessions.start(runtime)
    first = ledger.send(worker.name, "Build", agent="lead")["messageId"]
    held = ledger.send("reviewer", "Review", agent="lead", after=[first])["messageId"]
    ledger.ack(first, agent=worker.name)
    assert ledger.wait(held, agent="lead", timeout_seconds=0)["outcome"] == "timeout"
    waiter = project.start("wait", held, "--agent", "lead")
    worker.kill()
    told = waiter.communicate(timeout=60)[0]
    assert waiter.returncode == 3
    assert "was killed" in told and f"ensemble reassign {first}" in told
    ledger.reassign(first, "gemini", agent="lead")
    assert ledger.wait(first, agent="lead", timeout_seconds=0)["outcome"] == "timeout"


def test_a_clean_exit_is_reported_once_and_later_work_is_not(project, ledger, sessions):
    # The mirror would report this end itself.
    configure(project, "mirror: off")
    worker = sessions.start("pi")
    taken = ledger.send("pi", "Build", agent="lead")["messageId"]
    ledger.ack(taken, agent="pi")
    worker.fire("SessionEnd", reason="quit")
    later = project.open(clock=Clock(ledger.project.store.clock() + GRACE_SECONDS))
    scripted = later.send("pi", "More", agent="lead")["messageId"]
    later.ack(scripted, agent="pi")
    assert later.wait(scripted, agent="lead", timeout_seconds=0)["outcome"] == "timeout"
    [blocker] = later.wait(taken, agent="lead", timeout_seconds=0)["mail"]
    later.ack(blocker["messageId"], agent="lead")
    assert later.wait(taken, agent="lead", timeout_seconds=0)["outcome"] == "timeout"
    later.done(taken, agent="pi")
    assert [one["messageId"] for one in later.messages(open=True)] == [scripted]


def test_a_result_and_a_reassignment_say_what_was_changed(project, ledger):
    handoff = ledger.send("codex", "Build", agent="pi")["messageId"]
    file = {"path": "src/a.py", "status": "added", "after": "3b18e512dba79e4c8300"}
    change = {"action": "change", "changeId": "chg_1", "agents": ["codex"], "checkout": "."}
    commits = [{"id": "1a2b3c4d", "subject": "Add a"}]
    project.append(
        {**change, "about": handoff, "branch": "api", "files": [file], "commits": commits}
    )
    facts = ["| changed: src/a.py (added)", "| branch: api", "| commits: 1a2b3c4 Add a"]
    ledger.reassign(handoff, "gemini", agent="pi")
    assert "\n".join(facts) in ledger.brief(agent="gemini")["content"]
    ledger.send("pi", "Built", agent="gemini", type="result", reply_to=handoff)
    assert "\n".join(facts) in project.run("wait", handoff, "--agent", "pi").stdout


def follow(project, *words):
    tasks = [
        {"id": "api", "goal": "Add it", "to": "codex", "writes": ["src"]},
        {"id": "docs", "goal": "Describe it", "to": "gemini", "after": ["api"]},
    ]
    project.write("plan.json", json.dumps({"tasks": tasks}))
    return project.start(
        "plan", "plan.json", "--runtime", "codex", "--from", "pi", "--follow", *words
    )


def receive(ledger, agent):
    return ledger.wait(agent=agent, timeout_seconds=60)["mail"][0]


def test_a_followed_plan_runs_to_its_end_through_a_reassignment(project, ledger):
    follower = follow(project, "--json")
    api = receive(ledger, "codex")
    assert api["body"].startswith("Add it\n") and "|" not in api["body"]
    ledger.reassign(api["messageId"], "reviewer", agent="pi")
    ledger.done(api["messageId"], "Added", agent="reviewer")
    docs = receive(ledger, "gemini")
    assert "\n> Added" in docs["body"]
    ledger.done(docs["messageId"], agent="gemini")
    report = json.loads(follower.communicate(timeout=60)[0])
    assert (follower.returncode, report["outcome"], report["sent"]) == (0, "done", ["api", "docs"])
    assert report["tasks"]["api"]["to"] == "reviewer"


def test_a_followed_plan_ends_when_time_is_up_or_nothing_more_can_be_sent(project, ledger):
    follower = follow(project, "--timeout", "0")
    assert "Timed out. Not done: api, docs" in follower.communicate(timeout=60)[0]
    assert follower.returncode == 124
    follower = follow(project)
    ledger.cancel(receive(ledger, "codex")["messageId"], agent="pi")
    assert "docs → gemini: waiting for api (cancelled)" in follower.communicate(timeout=60)[0]
    assert follower.returncode == 1


def test_a_capsule_takes_a_held_handoffs_results_as_evidence(project, ledger):
    first = ledger.send("codex", "Build", agent="pi")["messageId"]
    held = ledger.send("gemini", "Review", agent="pi", after=[first])["messageId"]
    assert "is held" in project.run("relay", held, "--to", "codex", code=1).stderr
    ledger.done(first, "Built", agent="codex")
    capsule = project.json("capsule", held)
    assert (capsule["objective"], capsule["evidence"][0]["text"]) == ("Review", "Built")
