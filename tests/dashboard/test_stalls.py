"""Stalls, through the real hooks. The simulation's oracle checks each step as well."""

import threading

import pytest

from ensemble.core.frozen import replace
from ensemble.dashboard.glance import list_needs, take_glance
from ensemble.needs.rules.stalls import Deadlines, OpenRequest, Worker, find_stalls
from ensemble.needs.survey import Survey
from ensemble.relay import posting
from ensemble.sessions import files, signals
from ensemble.store.claims.waiters import list_waiters
from ensemble.store.lock import Lock
from tests.simulation.need_world import UNHOOKED, Night


@pytest.fixture
def night(project):
    with Night(project, 0) as night:
        yield night


def take_up(night, worker="ada", sender="bert", kind="handoff"):
    ask = night.send(kind, sender, worker)
    night.use_tool(worker)
    night.ack(ask)
    return ask


def rest(night, name):
    while night.actors[name].state == "working":
        night.stop(name)


def kill(night, name):
    night.sessions[name].kill()
    night.sessions[name].wait()


def name_needs(night):
    needs = list_needs(night.ledger.project)
    return [(need.get("cause") or need["kind"], need["agent"]) for need in needs]


def find_session(night, name):
    return next(
        one for one in files.list_sessions(night.ledger.project.folder) if one.agent == name
    )


def test_a_worker_that_stops_is_a_need_at_once_with_its_last_words(project, night):
    ask = take_up(night)
    rest(night, "ada")
    [need] = list_needs(night.ledger.project)
    assert (need["cause"], need["reason"], need["messageId"]) == (
        "stopped",
        "Shall I go on?",
        ask.id,
    )
    night.clock.now += 5000
    assert [one["id"] for one in list_needs(night.ledger.project)] == [need["id"]]
    night.ledger.send("ada", "Yes", type="note", reply_to=ask.id)
    assert name_needs(night) == []
    assert night.wake_all() == ["ada"]
    rest(night, "ada")
    [again] = list_needs(night.ledger.project)
    assert again["id"] != need["id"]


@pytest.mark.parametrize("kind", ["handoff", "question", "blocker"])
@pytest.mark.parametrize("leave", [kill, lambda night, name: night.fire(name, signals.END)])
def test_a_request_that_was_only_read_is_a_need_when_its_worker_goes(night, kind, leave):
    night.send(kind, "bert", "ada")
    night.use_tool("ada")
    leave(night, "ada")
    assert name_needs(night) == [("gone", "ada")]
    night.clock.now += 500
    night.ledger.wait(night.asks[0].id, agent="bert", timeout_seconds=0)
    assert name_needs(night) == [("gone", "ada")]


@pytest.mark.parametrize("worker", ["ada", UNHOOKED])
def test_silence_is_a_need_after_the_set_time(project, night, worker):
    project.write(".pi-ensemble/config.yaml", "stall_after: 2h")
    night.ledger = project.open(clock=night.clock)
    take_up(night, worker)
    night.clock.now += 7190
    assert name_needs(night) == []
    night.clock.now += 20
    assert name_needs(night) == [("silent", worker)]
    night.ledger.note("Still at it", agent=worker)
    assert name_needs(night) == []


def test_a_busy_session_may_leave_its_queue_unacked(night):
    night.send("handoff", "bert", "ada")
    for _ in range(3):
        night.use_tool("ada")
        night.clock.now += 1000
        assert name_needs(night) == []


def test_only_the_end_of_a_chain_of_waits_is_a_need(night):
    take_up(night)
    take_up(night, "cleo", "ada")
    rest(night, "ada")
    assert name_needs(night) == []
    question = night.send("question", "cleo", "dev")
    rest(night, "cleo")
    night.clock.now += 9000
    assert name_needs(night) == [("question", "cleo")]
    night.finish(question)
    assert name_needs(night) == []
    night.clock.now += 601
    assert name_needs(night) == [("stopped", "cleo")]


def test_agents_who_wait_for_each_other_are_one_need(night):
    take_up(night, "bert", "ada", "question")
    take_up(night, "ada", "bert")
    rest(night, "ada")
    assert name_needs(night) == []
    rest(night, "bert")
    [need] = list_needs(night.ledger.project)
    assert (need["agent"], need["says"]) == ("ada", "and bert wait for each other")


def test_teammates_keep_a_lead_moving_until_they_fall_silent(night):
    take_up(night)
    night.stop("ada", has_helpers=True)
    for _ in range(3):
        night.clock.now += 1500
        assert name_needs(night) == []
        night.fire("ada", signals.AFTER_TOOL, from_member=True, member_id="coder")
    night.clock.now += 1801
    assert name_needs(night) == [("silent", "ada")]


def test_waiting_for_a_claim_is_no_stall_unless_its_holder_waits_in_turn(project, night):
    night.ledger.claim("a.py", agent="bert")
    take_up(night)
    claim = {"agent": "ada", "wait_seconds": 60}
    waiter = threading.Thread(
        target=project.open(clock=night.clock).claim, args=["a.py"], kwargs=claim
    )
    waiter.start()
    try:
        while waiter.is_alive() and not list_waiters(str(project.folder), ""):
            waiter.join(0.02)
        night.clock.now += 599
        assert name_needs(night) == []
        night.clock.now += 5000
        assert name_needs(night) == [("stuck", "bert")]
        while night.fire("bert", signals.STOP):
            pass
        assert name_needs(night) == [("circle", "ada")]
    finally:
        night.ledger.release("a.py", agent="bert")
        waiter.join()


@pytest.mark.parametrize(
    ("event", "kind", "state"),
    [(signals.ASKING, "permission", "waiting"), (signals.FAILURE, "error", "failed")],
)
def test_a_held_up_session_is_one_need_and_clears_by_itself(night, event, kind, state):
    take_up(night)
    night.fire("ada", event, reason="the reason")
    night.clock.now += 5000
    glance = take_glance(night.ledger.project)
    [need] = glance["needs"]
    assert (need["kind"], need["reason" if kind == "error" else "text"]) == (kind, "the reason")
    assert glance["agents"][0]["state"] == state
    night.prompt("ada", from_person=True)
    assert name_needs(night) == []


def test_talk_that_leads_nowhere_ends_as_a_need(night):
    rest(night, "ada")
    for _ in range(30):
        question = night.send("question", "bert", "ada")
        if not night.wake_all():
            break
        night.finish(question)
        rest(night, "ada")
        assert name_needs(night) == []
    assert name_needs(night) == [("capped", "ada")]
    night.ledger.send("ada", "Wrap up", type="note")
    assert name_needs(night) == []
    assert night.wake_all() == ["ada"]


def test_a_renamed_session_still_answers_for_its_handoff(project, night):
    take_up(night)
    project.run(
        "name", "scout", env={"CLAUDE_CODE_SESSION_ID": find_session(night, "ada").session_id}
    )
    assert name_needs(night) == []
    rest(night, "ada")
    assert name_needs(night) == [("stopped", "scout")]


def test_a_stand_in_answers_for_new_mail_but_not_for_what_the_dead_session_took(night):
    files.save_session(
        night.ledger.project.folder, replace(find_session(night, "cleo"), covers=("ada",))
    )
    old = take_up(night)
    kill(night, "ada")
    night.clock.now += 100
    night.send("handoff", "bert", "ada")
    night.use_tool("cleo")
    night.clock.now += 700
    assert [need["messageId"] for need in list_needs(night.ledger.project)] == [old.id]


def test_a_name_that_goes_on_without_hooks_is_not_gone(night):
    night.fire("ada", signals.END)
    night.clock.now += 10
    night.ledger.ack(night.send("handoff", "bert", "ada").id, agent="ada")
    assert name_needs(night) == []


def test_a_relay_moves_for_as_long_as_it_runs(project, night):
    message = night.ledger.show(night.send("handoff", "bert", UNHOOKED).id)["message"]

    def begin(draft):
        posting.take_up(draft, message, [], 60)
        posting.record_leg(draft, message, 1, "started", {})

    lock = project.write(f".pi-ensemble/relay/{message['messageId']}.lock")
    with Lock(str(lock), 0):
        night.ledger.project.store.write(begin)
        night.clock.now += 9000
        assert name_needs(night) == []
    assert name_needs(night) == [("gone", UNHOOKED)]


def test_a_session_on_another_machine_is_judged_there(night):
    take_up(night)
    night.ledger.claim("a.py", agent="ada")
    kill(night, "ada")
    night.clock.now += 9000
    project = night.ledger.project

    def count(elsewhere):
        return project.store.read(lambda state: len(Survey(project, state, elsewhere).sightings))

    assert (count({"ada"}), count(set())) == (0, 2)


def test_the_persons_own_handoff_shows_until_seen_and_they_are_no_agent(project, night):
    ask = take_up(night, sender="dev")
    assert "dev" not in [one["name"] for one in take_glance(night.ledger.project)["agents"]]
    night.finish(night.send("question", "ada", "dev"))
    night.finish(ask)
    assert name_needs(night) == [("result", "ada")]
    project.run("inbox")
    assert name_needs(night) == []


@pytest.mark.parametrize("ending", ["failed", "cancelled"])
def test_a_held_handoff_is_a_need_only_once_it_cannot_start(night, ending):
    first = take_up(night)
    second = night.send("handoff", "bert", "cleo", [first])
    night.send("handoff", "bert", "newcomer", [second])
    night.clock.now += 700
    assert name_needs(night) == []
    if ending == "failed":
        night.ledger.done(first.id, agent="ada", failed=True)
        night.ledger.ack(first.id, agent="human")
    else:
        night.ledger.cancel(first.id, agent="bert")
    assert name_needs(night) == [(ending, "cleo")]


def test_an_offer_is_a_need_until_somebody_takes_it(night):
    night.send("handoff", "bert", "anyone")
    assert name_needs(night) == []
    night.clock.now += 601
    assert name_needs(night) == [("untaken", "bert")]
    night.take("ada")
    assert name_needs(night) == []


def test_a_long_ring_is_one_need_and_a_way_out_makes_it_none():
    names = [f"w{number}" for number in range(300)]
    pairs = [
        (
            OpenRequest(
                seq, f"m{seq}", "handoff" if seq else "question", names[seq - 1], name, "1", "1"
            ),
            Worker(name, "idle"),
        )
        for seq, name in enumerate(names)
    ]
    [stall] = find_stalls(pairs, Deadlines("5", "5"))
    assert (stall.request.message_id, stall.circle) == ("m299", (names[-1], *names[:-1]))
    way_out = OpenRequest(300, "m300", "question", "w7", "human", "1"), Worker("human", "shown")
    assert find_stalls([*pairs, way_out], Deadlines("5", "5")) == []
