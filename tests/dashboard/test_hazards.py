"""Needs that concern no request, how needs are printed, and the feed's newer events."""

import shlex

from ensemble.dashboard.glance import list_needs, take_glance
from ensemble.needs.survey import KINDS
from ensemble.sessions.failures import CHECK, end_risk, note_failure
from tests.dashboard.support import overwrite
from tests.support import REPOSITORY


def settle(project, ledger, kind):
    """Run the command of the only need, which must clear it."""
    [need] = list_needs(ledger.project)
    assert need["kind"] == kind
    project.run(*shlex.split(need["command"])[1:])
    assert list_needs(ledger.project) == []
    return need


def test_overwritten_work_is_a_need_until_it_is_undone(project, ledger):
    overwrite(project)
    assert "touching the work of claude-lead" in take_glance(ledger.project)["feed"][0]["verb"]
    need = settle(project, ledger, "overwritten")
    assert (need["says"], need["text"]) == ("removed uncommitted work of claude-lead", "a.py")
    assert (project.root / "a.py").read_text() == "base\nprecious\n"


def test_two_exclusive_holders_are_a_need_until_one_lets_go(project, ledger):
    project.write("my src/a.py")
    ledger.claim("my src", agent="pi")
    claim = {"action": "claim", "agent": "codex", "path": f"{project.root}/my src/a.py"}
    project.append({**claim, "ts": project.events()[-1]["ts"]})
    assert settle(project, ledger, "clash")["says"] == "and pi both hold"


def test_a_lapse_of_the_guard_is_a_need_until_it_works_again(project, ledger):
    note_failure(str(project.folder), "pi", OSError("no luck"), CHECK, "pi")
    [need] = list_needs(ledger.project)
    assert (need["kind"], need["agent"], need["text"]) == ("unchecked", "pi", "OSError: no luck")
    end_risk(str(project.folder), CHECK, "pi")
    assert list_needs(ledger.project) == []


def test_an_unguarded_worktree_is_a_need_until_it_is_guarded(project, ledger):
    project.commit_all()
    project.run("install", "pi")
    project.git("worktree", "add", "-q", "--no-checkout", "-b", "side", "../side tree")
    assert settle(project, ledger, "unguarded")["text"].endswith("side tree")


def test_too_many_open_requests_are_never_all_clear(project, ledger):
    ledger.inbox(agent="codex")
    ts = project.events()[-1]["ts"]
    mail = {"ts": ts, "action": "send", "from": "pi", "to": "codex", "type": "handoff", "body": "x"}
    project.append(*({**mail, "messageId": f"msg_{number:016x}"} for number in range(1001)))
    assert [need["kind"] for need in list_needs(ledger.project)] == ["backlog"]


def test_the_feed_tells_of_holding_offering_reassigning_and_cancelling(ledger):
    first = ledger.send("codex", "One", agent="pi")["messageId"]
    ledger.send("codex", "Two", agent="pi", after=[first])
    ledger.send("anyone", "Three", agent="pi")
    ledger.reassign(first, "gemini", agent="human")
    ledger.cancel(first, "No longer needed", agent="human")
    ledger.send("pi", "Did it", agent="gemini", type="result", reply_to=first)
    feed = [one for one in take_glance(ledger.project)["feed"] if one["kind"] != "notice"][::-1]
    assert [(one["actor"], one["verb"], one.get("to"), one["text"]) for one in feed[2:]] == [
        ("pi", "queued a handoff for", "codex", "Two"),
        ("pi", "offered a handoff to anyone", None, "Three"),
        ("human", "reassigned a handoff from codex to", "gemini", "One"),
        ("human", "cancelled", None, "No longer needed"),
        ("gemini", "reported late to", "pi", "Did it"),
    ]


def test_every_kind_has_an_icon_and_a_row_in_the_manual():
    icons = (REPOSITORY / "ensemble/web/static/icons.js").read_text()
    manual = (REPOSITORY / "docs/reference/needs.md").read_text()
    assert [kind for kind in KINDS if f"  {kind}: " not in icons or f"`{kind}`" not in manual] == []
