"""The views, MCP, the mirror, plans and the relay, each used from two replicas."""

import json
from contextlib import contextmanager

import pytest

from ensemble.relay.turns import check_relays
from tests.dashboard.support import serve
from tests.dashboard.test_watch import stream, watch
from tests.mcp.conftest import connect  # noqa: F401 (a fixture)
from tests.mirror.support import FACT, encode, list_mirrored
from tests.planning.stand_in import install_stand_in
from tests.support import wait_until

PLAN = """\
tasks:
  - {id: api, goal: Add the endpoint, writes: [src/api]}
  - {id: review, goal: Review it, role: reviewer, after: [api]}
"""


@pytest.fixture
def bare(south):
    """The MCP server runs on this machine."""
    return south


def test_the_live_view_redraws_for_another_machine(fleet, north, south):
    with watch(south) as terminal:
        north.send("pi", "human", "Which port?", "--type", "question")
        assert "1 needs you" in terminal.expect("pi asks: Which port?")[0]
    assert south.run("status", "--line").stdout.startswith("1 needs you")
    assert [event["action"] for event in north.events()] == ["init", "send"]


def test_the_stream_misses_and_repeats_nothing_across_an_outage(north, far, proxy):
    with stream(far, "--json") as process:
        assert json.loads(process.stdout.readline())["action"] == "init"
        north.run("note", "Before")
        assert json.loads(process.stdout.readline())["body"] == "Before"
        proxy.cut()
        north.run("note", "During")
        proxy.mode = "pass"
        assert json.loads(process.stdout.readline())["body"] == "During"
        north.run("note", "After")
        assert json.loads(process.stdout.readline())["body"] == "After"


def test_the_page_shows_and_answers_another_machine(fleet, north, south):
    def ask():
        north.send("pi", "human", "Which port?", "--type", "question")

    with serve(south) as site:
        (need,) = site.wait_for(lambda glance: glance["needs"], ask)["needs"]
        seen = {"replyTo": need["messageId"], "seenTo": need["to"], "seenState": need["state"]}
        site.post("send", to="pi", body="8080", type="result", **seen)
    assert "8080" in north.run("wait", need["messageId"], "--agent", "pi").stdout
    fleet.assert_in_step(north, south)


def test_mcp_tools_wait_for_and_answer_another_machine(fleet, north, south, connect):  # noqa: F811
    codex = connect("--agent", "codex")
    north.run("claim", "docs", "--agent", "pi")
    assert "pi" in codex.refuse("claim", paths=["docs/a.md"])["text"]
    waiting = codex.start("wait")
    handoff = north.send("pi", "codex", "Review it")
    assert "Review it" in waiting.result(120).structured_content["text"]
    codex.call("send", to="pi", body="Two races", type="result", replyTo=handoff)
    assert "Two races" in north.run("wait", handoff, "--agent", "pi").stdout
    assert north.json("inbox", "--agent", "codex", "--since-last-read")["messages"] == []
    fleet.assert_in_step(north, south)


def test_a_milestone_mirrored_on_two_machines_is_recorded_once(fleet, north, south):
    rows = [one.json("mirror", "--stdin", stdin=encode(FACT)) for one in (north, south)]
    assert [row["rule"] for row in rows] == ["classifier:milestone", "repeat:already-recorded"]
    assert list_mirrored(south, "body") == [FACT]
    fleet.assert_in_step(north, south)


def test_a_plan_sent_from_two_machines_at_once_sends_each_task_once(fleet, north, south):
    words = ("plan", "plan.yaml", "--runtime", "codex", "--send", "--json")
    for machine in (north, south):
        machine.write("plan.yaml", PLAN)
    racers = [machine.start(*words) for machine in (north, south) * 2]
    answers = [json.loads(racer.communicate(timeout=120)[0]) for racer in racers]
    assert sorted(answer["sent"] for answer in answers) == [[], [], [], ["api"]]
    handoff = answers[0]["tasks"]["api"]["messageId"]
    assert north.json("capsule", handoff) == south.json("capsule", handoff)
    south.run("claim", "src/api/a.py", "--agent", "other", code=1)
    south.run("done", handoff, "Added", "--agent", "codex-api")
    assert [one.json(*words[:-1])["sent"] for one in (north, south)] == [["review"], []]
    fleet.assert_in_step(north, south)


@contextmanager
def hang_relay(machine, handoff):
    words = ("relay", handoff, "--to", "claude")
    with machine.start(*words, env={"FAULT": "hang"}) as process:
        try:
            wait_until(lambda: '"running"' in machine.journal.read_text("utf-8"))
            yield process
        finally:
            process.terminate()


def test_one_machine_relays_a_handoff_and_another_fixes_it_in_its_own_folder(fleet, north, south):
    handoff = north.send("pi", "worker", "Add the parser", "--give", "src")
    for machine in (north, south):
        install_stand_in(machine)
    with hang_relay(north, handoff) as first:
        assert "Another relay" in south.run("relay", handoff, "--to", "claude", code=1).stderr
        assert list(check_relays(south.open().project)) == []
        north.write("go-on")
        assert first.wait(120) == 0
    fix = south.json("relay", handoff, "--to", "claude", "--fix", "Shorter")
    assert (fix["start"], fix["cwd"]) == ("cold", str(south.root))
    fleet.assert_in_step(north, south)


def test_a_result_that_cannot_be_posted_is_kept_and_pointed_to(north, far, proxy):
    handoff = north.send("pi", "worker", "Add the parser")
    install_stand_in(far)
    with hang_relay(far, handoff) as process:
        proxy.cut()
        far.write("go-on")
        said = process.communicate(timeout=120)[1]
    (log,) = (far.folder / "relay").glob("*.jsonl")
    assert process.returncode == 1
    assert str(log) in said and f"ensemble done {handoff}" in said
    assert '"result": "ok"' in log.read_text()
