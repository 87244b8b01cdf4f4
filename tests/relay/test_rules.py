"""What the relay decides by itself. A stand-in plays the faults that a runtime rarely shows."""

import json
import time

import pytest

from ensemble.dashboard.glance import take_glance
from ensemble.relay.turns import check_relays
from tests.planning.stand_in import install_stand_in


@pytest.fixture
def handoff(project):
    install_stand_in(project)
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
        (["--to", "claude", "--effort", "ultra"], "no such effort"),
        (["--to", "claude", "--model=--chrome"], "not a model's name"),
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


def test_a_fix_that_was_already_made_is_not_asked_for_again(project, handoff):
    relay(project, handoff)
    relay(project, handoff, "--fix", "Handle tabs", code=1, FAULT="exit")
    relay(project, handoff, "--fix", "Handle tabs")
    assert "same fix" in relay(project, handoff, "--fix", "handle  TABS", code=1).stderr


def test_a_fix_keeps_the_model_and_effort_and_starts_cold_on_others(project, handoff):
    relay(project, handoff, "--model", "opus", "--effort", "High")
    line = " ".join(rehearse(project, handoff, "--fix", "Shorter")["argv"])
    assert "--model opus --effort high" in line and "--resume" in line
    assert "opus" not in " ".join(rehearse(project, handoff, "--fix", "x", to="codex")["argv"])
    run = json.loads(relay(project, handoff, "--fix", "Shorter", "--effort", "low").stdout)
    assert (run["start"], run["reason"]) == ("cold", "the lineage is INVALID: the effort changed")


def test_a_retry_is_told_why_the_last_try_failed(project, handoff):
    relay(project, handoff, code=1, SAY="FAILED: the grammar is ambiguous")
    assert "the grammar is ambiguous" in rehearse(project, handoff)["prompt"]


def test_a_relay_reads_as_sentences_in_the_timeline_and_the_feed(project, handoff, ledger):
    relay(project, handoff)
    relay(project, handoff, "--fix", "Shorter", code=1, FAULT="exit")
    assert [row["summary"] for row in project.json("timeline") if row["action"] == "relay"] == [
        f"worker began a relay of {handoff} — claude",
        f"worker has a session for {handoff} — s1",
        f"worker finished the relay of {handoff}",
        f"worker began a relay of {handoff} — claude, warm, fix: Shorter",
        f"worker has a session for {handoff} — s1",
        f"worker failed the relay of {handoff}",
    ]
    last = take_glance(ledger.project)["feed"][0]
    assert [last[key] for key in ("actor", "verb", "about")] == [
        "worker",
        "failed the relay of",
        "Add the parser",
    ]


@pytest.mark.parametrize("odd", [{"lineage": "x"}, {"cwd": 1}, {"fix": []}, {"state": None}])
def test_an_odd_relay_record_is_skipped(project, handoff, odd):
    relay(project, handoff)
    step = {"action": "relay", "agent": "worker", "about": handoff, "leg": 2, "state": "done"}
    project.append(step | odd)
    assert "--resume" in rehearse(project, handoff, "--fix", "Shorter")["argv"]
    assert project.json("timeline")[-1]["summary"] == "relay"


def test_a_killed_relay_is_reported_until_it_is_run_again(project, handoff, ledger):
    with project.start("relay", handoff, "--to", "claude", env={"FAULT": "hang"}) as first:
        try:
            while first.poll() is None and '"running"' not in project.journal.read_text():
                time.sleep(0.02)
            assert list(check_relays(ledger.project)) == []
        finally:
            first.kill()
    (check,) = [one for one in project.json("doctor")["checks"] if one["name"] == "relay"]
    project.run(*check["message"].partition("ensemble ")[2].split())
    assert list(check_relays(ledger.project)) == []


def test_the_next_task_hears_of_the_work_as_well_as_of_its_fix(project, handoff):
    project.write("p.yaml", "tasks: [{id: a, goal: Build}, {id: b, goal: Check, after: a}]")
    words = ("plan", "p.yaml", "--runtime", "claude", "--send")
    first = project.json(*words)["tasks"]["a"]["messageId"]
    relay(project, first, SAY="Built x.py")
    relay(project, first, "--fix", "Tabs", SAY="Now with tabs")
    capsule = project.json("capsule", project.json(*words)["tasks"]["b"]["messageId"])
    assert [one["text"] for one in capsule["evidence"]] == ["Built x.py", "Now with tabs"]
