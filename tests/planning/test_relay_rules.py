"""What the relay decides by itself. A stand-in plays the faults that a runtime rarely shows."""

import json
import os
import sys

import pytest

STAND_IN = """\
import json, os, sys, time
prompt, fault = sys.stdin.read(), os.environ.get("FAULT")
print("not json\\n[]")
if fault != "no-session":
    print(json.dumps({"type": "system", "subtype": "init", "session_id": "s1"}), flush=True)
if fault == "hang":
    time.sleep(600)
text = os.environ.get("SAY", "ok")
if fault != "no-result":
    print(json.dumps({"type": "result", "subtype": "success", "is_error": False, "result": text}))
sys.exit(fault == "exit")
"""


@pytest.fixture
def handoff(project, tmp_path):
    program = tmp_path / "bin/claude"
    program.parent.mkdir()
    program.write_text(f"#!{sys.executable}\n{STAND_IN}")
    program.chmod(0o755)
    project.environ["PATH"] = f"{program.parent}{os.pathsep}{project.environ['PATH']}"
    project.commit_all()
    return project.send("pi", "worker", "Add the parser", "--give", "src")


def relay(project, handoff, *words, code=0, **env):
    return project.run("relay", handoff, "--to", "claude", "--json", *words, code=code, env=env)


def rehearse(project, handoff, *words, to="claude", **options):
    return project.json("relay", handoff, "--to", to, "--dry-run", *words, **options)


@pytest.mark.parametrize("to", ["claude", "codex"])
def test_a_dry_run_changes_nothing_and_bypasses_nothing(project, handoff, to):
    before = project.events()
    run = rehearse(project, handoff, to=to, cwd=project.write("deep/x").parent)
    assert (run["argv"][0], run["cwd"]) == (to, str(project.root))
    assert "Add the parser" in run["prompt"]
    assert not [word for word in run["argv"] if "danger" in word or "bypassP" in word]
    assert project.events() == before


def test_a_providers_token_stays_off_the_command_line(project, handoff):
    provider = '[model_providers.p]\nbase_url = "http://p.invalid"\nhttp_headers = {a = "hush"}'
    config = project.write("home/config.toml", f'model_provider = "p"\n{provider}')
    line = " ".join(
        rehearse(project, handoff, to="codex", env={"CODEX_HOME": config.parent})["argv"]
    )
    assert "p.invalid" in line and "hush" not in line


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["--to", "pi"], "cannot run pi"),
        (["--to", "codex", "--max-budget-usd", "1"], "cannot enforce a budget"),
        (["--to", "claude", "--max-budget-usd", "0"], "more than zero"),
        (["--to", "claude", "--timeout", "soon"], "Not a duration"),
        (["--to", "claude", "--fix", "x"], "no recorded run"),
        (["--to", "claude", "--fix", " "], "holds nothing"),
    ],
)
def test_a_refused_relay_changes_nothing(project, handoff, words, complaint):
    before = project.events()
    assert complaint in project.run("relay", handoff, *words, code=1).stderr
    assert project.events() == before


def test_a_missing_program_leaves_the_handoff_unacked(project, handoff):
    assert "not on the PATH" in relay(project, handoff, code=1, PATH="/nowhere").stderr
    assert project.json("show", handoff)["message"]["status"] == "open"


@pytest.mark.parametrize(
    "env",
    [{"FAULT": "exit"}, {"FAULT": "no-session"}, {"FAULT": "no-result"}, {"SAY": "FAILED: x"}],
)
def test_anything_short_of_success_fails_and_two_failures_end_it(project, handoff, env):
    for _ in range(2):
        assert json.loads(relay(project, handoff, code=1, **env).stdout)["outcome"] == "failed"
    assert len(project.json("inbox", "--agent", "pi")["messages"]) == 2
    assert "take over" in relay(project, handoff, code=1).stderr


def test_a_timeout_fails_the_handoff_and_a_retry_mends_it(project, handoff):
    relay(project, handoff, "--timeout", "0.2", code=124, FAULT="hang")
    project.run("wait", handoff, "--agent", "pi", code=1)
    relay(project, handoff, SAY="key ghp_" + "a1B2" * 9)
    assert "key [redacted]" in project.run("wait", handoff, "--agent", "pi").stdout
    assert project.json("claims") == {}
    assert "already done" in relay(project, handoff, code=1).stderr


def test_one_handoff_has_one_relay(project, handoff, ledger):
    first = project.start("relay", handoff, "--to", "claude", env={"FAULT": "hang"})
    while first.poll() is None and ledger.show(handoff)["message"]["status"] == "open":
        pass
    try:
        assert "Another relay" in relay(project, handoff, code=1).stderr
    finally:
        first.terminate()
        first.communicate()


@pytest.mark.parametrize("change", ["none", "branch", "commit", "note"])
def test_a_fix_is_warm_only_while_the_lineage_holds(project, handoff, change):
    relay(project, handoff)
    if change == "branch":
        project.git("switch", "-c", "other")
    elif change == "commit":
        project.write("other.py")
        project.commit_all()
    elif change == "note":
        project.send("pi", "worker", "Use tabs", "--type", "note", "--reply-to", handoff)
    run = rehearse(project, handoff, "--fix", "Shorter")
    assert ("--resume" in run["argv"]) is (change == "none")
    assert ("Add the parser" in run["prompt"]) is (change != "none")
    assert ("Use tabs" in run["prompt"]) is (change == "note")
    assert "Shorter" in run["prompt"]


def test_fixes_wait_for_other_owners_and_are_counted(project, handoff, ledger):
    relay(project, handoff)
    ledger.claim("src/x.py", agent="other")
    assert "claimed by other" in relay(project, handoff, "--fix", "a", code=1).stderr
    ledger.release_all(agent="other")
    for text in "abc":
        relay(project, handoff, "--fix", text)
    assert "3 fixes" in relay(project, handoff, "--fix", "d", code=1).stderr
    assert project.json("doctor")["ok"]


def test_an_audit_of_finished_work_is_fresh_and_leaves_its_ending(project, handoff):
    relay(project, handoff)
    assert "--resume" not in rehearse(project, handoff, "--audit")["argv"]
    relay(project, handoff, "--audit", "--record", code=1, FAULT="exit")
    assert not project.json("show", handoff)["message"].get("failed")


def test_a_task_that_resumes_gets_the_earlier_session(project, handoff):
    relay(project, handoff)
    project.write("p.yaml", f"tasks: [{{id: b, goal: Go on, writes: src, resume: {handoff}}}]")
    sent = project.json("plan", "p.yaml", "--runtime", "claude", "--send")["tasks"]["b"]
    run = rehearse(project, sent["messageId"])
    assert run["argv"][-2:] == ["--resume", "s1"]
    assert "Go on" in run["prompt"]
