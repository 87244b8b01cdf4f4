import time

import pytest

from ensemble.dashboard.glance import HANDOFFS_MAX, take_glance
from ensemble.dashboard.rules.claim_tree import grow_tree
from ensemble.needs.survey import NEEDS_PER_KIND_MAX
from tests.dashboard.support import run_session
from tests.support import Clock


@pytest.fixture
def clock():
    return Clock(time.time())


@pytest.fixture
def ledger(project, clock):
    ledger = project.open(clock=clock)
    ledger.inbox(agent="codex")
    return ledger


def hand_off(ledger, to="codex", body="Review it", **options):
    return ledger.send(to, body, **{"agent": "pi", **options})["messageId"]


def list_needs(ledger):
    return [(need["kind"], need["agent"]) for need in take_glance(ledger.project)["needs"]]


def find_agent(ledger, name):
    return next(agent for agent in take_glance(ledger.project)["agents"] if agent["name"] == name)


def test_needs_come_in_order_of_urgency(project, ledger, clock):
    with run_session(project, "lost"):
        ledger.claim("src/a.py", agent="lost")
    hand_off(ledger, "ghost")
    ledger.done(hand_off(ledger), "No access", agent="codex", failed=True)
    hand_off(ledger)
    hand_off(ledger, "HUMAN", type="question")
    hand_off(ledger, "human", type="blocker", agent="codex")
    hand_off(ledger, "codex", type="question")
    hand_off(ledger, "human", type="note")
    clock.now += 601
    assert list_needs(ledger) == [
        ("blocker", "codex"),
        ("question", "pi"),
        ("overdue", "codex"),
        ("overdue", "codex"),
        ("failed", "codex"),
        ("absent", "ghost"),
        ("stuck", "lost"),
    ]
    assert take_glance(ledger.project)["counts"]["needs"] == 7


@pytest.mark.parametrize(("config", "seconds"), [("", 600), ("ack_within: 90s", 90)])
def test_a_handoff_is_overdue_until_it_is_acked(project, ledger, clock, config, seconds):
    project.write(".pi-ensemble/config.yaml", config)
    ledger = project.open(clock=clock)
    handoff = hand_off(ledger)
    clock.now += seconds - 1
    assert list_needs(ledger) == []
    clock.now += 2
    assert list_needs(ledger) == [("overdue", "codex")]
    ledger.ack(handoff, agent="codex")
    assert list_needs(ledger) == []


@pytest.mark.parametrize(
    ("respond", "is_left"),
    [
        (lambda ledger, failed: ledger.ack(failed, agent="human"), False),
        (lambda ledger, failed: hand_off(ledger, reply_to=failed), False),
        (lambda ledger, failed: ledger.done(failed, agent="codex"), False),
        (lambda ledger, failed: ledger.ack(failed, agent="pi"), True),
    ],
)
def test_a_failure_stays_until_it_is_dealt_with(ledger, respond, is_left):
    failed = hand_off(ledger)
    ledger.done(failed, agent="codex", failed=True)
    assert list_needs(ledger) == [("failed", "codex")]
    respond(ledger, failed)
    assert bool(list_needs(ledger)) == is_left


@pytest.mark.parametrize(
    "settle",
    [
        lambda ledger, _: ledger.inbox(agent="ghost"),
        lambda ledger, handoff: ledger.done(handoff, agent="pi"),
        lambda ledger, handoff: (ledger.retire("ghost"), ledger.cancel(handoff, agent="pi")),
    ],
)
def test_mail_for_an_absent_agent_can_be_settled(ledger, settle):
    handoff = hand_off(ledger, "ghost")
    assert list_needs(ledger) == [("absent", "ghost")]
    settle(ledger, handoff)
    assert list_needs(ledger) == []


@pytest.mark.parametrize(("kind", "left"), [("note", []), ("handoff", [("stalled", "ghost")])])
def test_retiring_an_absent_agent_leaves_only_its_requests_as_needs(ledger, kind, left):
    ledger.send("ghost", "Hello", agent="pi", type=kind)
    ledger.retire("ghost")
    assert list_needs(ledger) == left


def test_an_agent_shows_its_liveliest_session_and_its_acked_handoff(project, ledger):
    ledger.ack(hand_off(ledger, body="First"), agent="codex")
    hand_off(ledger, body="Second")
    with run_session(project, "Codex", "codex", "idle"):
        with run_session(project, "codex", "claude"):
            assert find_agent(ledger, "codex")["state"] == "working"
        agent = find_agent(ledger, "codex")
        assert (agent["state"], agent["runtime"], agent["unread"]) == ("idle", "codex", 2)
        assert agent["handoff"]["text"] == "First"
    assert find_agent(ledger, "codex")["state"] == "gone"


@pytest.mark.parametrize(("seconds", "state"), [(299, "working"), (301, "idle"), (43_201, "gone")])
def test_an_agent_without_hooks_is_judged_by_its_last_command(ledger, clock, seconds, state):
    clock.now += seconds
    assert find_agent(ledger, "codex")["state"] == state


def test_a_name_that_outlives_its_session_is_not_gone(project, ledger, clock):
    with run_session(project, "codex"):
        pass
    clock.now += 3600
    ledger.note("Still here", agent="codex")
    assert find_agent(ledger, "codex")["state"] == "working"


def test_an_expired_lease_leaves_without_an_event(ledger, clock):
    ledger.claim("a.py", agent="pi", ttl_seconds=60)
    assert take_glance(ledger.project)["counts"]["claims"] == 1
    clock.now += 61
    glance = take_glance(ledger.project)
    assert (glance["claims"], glance["counts"]["claims"]) == ([], 0)
    assert glance["timeline"]["lanes"][0]["rows"][0][0]["end"] is not None


def test_the_feed_hides_automatic_leases_and_receipts_unless_asked(project, ledger):
    hand_off(ledger)
    ledger.inbox(agent="codex")
    lease = {"agent": "codex", "path": f"{project.root}/a.py"}
    project.append(
        {"action": "claim", **lease, "auto": True},
        {"action": "release", **lease, "previous": {"agent": "codex", "auto": True}},
    )
    assert [entry["kind"] for entry in take_glance(ledger.project)["feed"]] == ["handoff", "init"]
    feed = take_glance(ledger.project, routine=True)["feed"]
    assert [entry["kind"] for entry in feed] == ["release", "claim", "read", "handoff", "init"]
    assert feed[0]["path"] == "a.py"


def test_odd_records_do_not_break_the_view(project, ledger):
    project.append(
        {"action": "future", "previous": 3},
        {"action": "release", "agent": 7, "previous": []},
        {"action": ["send"]},
        {"action": "done", "from": "pi", "messageId": "msg_never_sent", "failed": True},
        {"action": "send", "from": "pi", "to": "ghost", "type": "handoff", "body": "No id"},
    )
    with project.journal.open("a") as journal:
        journal.write("not json\n")
    kinds = [entry["kind"] for entry in take_glance(ledger.project)["feed"]]
    assert kinds == ["other", "handoff", "failed", "other", "other", "other", "init"]


def test_lists_are_cut_and_counts_are_capped(project, ledger):
    mail = {"action": "send", "from": "pi", "to": "codex", "type": "handoff", "body": "x"}
    old = {**mail, "ts": "2020-01-01T00:00:00.000Z"}
    project.append(*({**old, "messageId": f"msg_{number:016x}"} for number in range(1200)))
    glance = take_glance(ledger.project)
    assert (len(glance["needs"]), len(glance["handoffs"])) == (NEEDS_PER_KIND_MAX, HANDOFFS_MAX)
    line = project.run("status", "--line").stdout
    assert line == "999+ need you · 1 working · 999+ handoffs\n"


def test_the_timeline_pairs_claims_with_their_ends(ledger):
    ledger.claim("a.py", agent="pi")
    hand_off(ledger, give=["a.py"])
    ledger.claim("b.py", agent="codex")
    ledger.release("b.py", agent="human", force=True)
    bars = {
        lane["agent"]: [(bar["path"], bar["start"], bar["end"]) for r in lane["rows"] for bar in r]
        for lane in take_glance(ledger.project)["timeline"]["lanes"]
    }
    assert bars == {
        "human": [],
        "codex": [("a.py", 4, None), ("b.py", 5, 6)],
        "pi": [("a.py", 1, 3)],
    }


def test_claims_form_a_tree_without_lone_folders():
    labels = ["src/a/x.py", "src/a/y.py", "src/b/c/z.py", "docs", "docs/api.md"]
    rows = grow_tree(
        [*({"label": one} for one in labels), {"label": "resource:a/b", "resource": 1}]
    )
    assert ["  " * row["depth"] + row["name"] for row in rows] == [
        *("docs/", "  api.md", "resource:a/b"),
        *("src/", "  a/", "    x.py", "    y.py", "  b/c/z.py"),
    ]


def test_the_status_line_counts_what_there_is(project, ledger):
    assert project.run("status", "--line").stdout == "all clear · 2 working\n"
    hand_off(ledger)
    hand_off(ledger, "human", type="question")
    ledger.claim("a", "b", agent="pi")
    before = project.journal.read_bytes()
    line = project.run("status", "--line").stdout
    assert line == "1 needs you · 2 working · 1 handoff · 2 claims\n"
    assert project.json("status", "--line")["needs"] == 1
    assert project.journal.read_bytes() == before


def test_the_status_line_imports_nothing_slow(project, ledger):
    hand_off(ledger, "human", type="question")
    ledger.ack(hand_off(ledger), agent="codex")
    log = project.run("status", "--line", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    loaded = {
        line.rpartition("|")[2].strip() for line in log.partition(" ensemble\n")[2].split("\n")
    }
    assert "ensemble.dashboard.glance" in loaded
    assert not loaded & {"re", "json", "typing", "pathlib", "dataclasses", "datetime", "rich"}
