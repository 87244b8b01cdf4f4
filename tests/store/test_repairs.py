"""Views and the journal after faults at awkward moments."""

import errno
import json
import os

import pytest

from ensemble import EnsembleError
from ensemble.store import disk
from ensemble.store.views import mailboxes
from tests.support import Clock


def fail(*_):
    raise OSError(errno.EIO, "Input/output error")


@pytest.mark.parametrize("name", ["blackboard.md", "agents/codex/inbox.md"])
def test_a_view_cut_at_any_byte_is_completed_exactly(project, name):
    ledger = project.open(clock=Clock())
    for text in ("é one", "é one\nmore"):
        ledger.note(text, agent="pi")
        ledger.send("codex", text, agent="pi", type="note")
    view = project.folder / name
    whole = view.read_bytes()
    for size in range(len(whole)):
        view.write_bytes(whole[:size])
        (project.folder / "index.sqlite").unlink()
        ledger.status()
        assert view.read_bytes() == whole, size


def test_taking_back_an_append_is_synced(project, ledger, monkeypatch):
    size, synced = project.journal.stat().st_size, []

    def fail_once(descriptor):
        synced.append(os.fstat(descriptor).st_size)
        if len(synced) == 1:
            fail()

    monkeypatch.setattr("ensemble.system.files.NEEDS_FULL_SYNC", False)
    monkeypatch.setattr(os, "fsync", fail_once)
    with pytest.raises(EnsembleError, match="Nothing was changed"):
        ledger.note("refused", agent="pi")
    assert synced[1:] == [size]


def test_a_handoff_ended_by_a_v1_program_leaves_the_claims_view(project, ledger):
    handoff = ledger.send("codex", "review", agent="pi", give=["src"])["messageId"]
    project.append({"action": "done", "from": "codex", "messageId": handoff})
    assert ledger.claims() == {} == json.loads(project.read("worktrees.json"))


def test_mail_that_could_not_be_archived_is_not_shown_again(ledger, monkeypatch):
    ledger.send("codex", "only once", agent="pi")
    with monkeypatch.context() as patch:
        patch.setattr(disk, "append_file", fail)
        assert "only once" in ledger.inbox(agent="codex")["content"]
    assert "only once" not in ledger.inbox(agent="codex")["content"]


def test_a_folder_that_missed_its_retirement_starts_afresh(project, ledger, monkeypatch):
    ledger.send("codex", "old mail", agent="pi", type="note")
    with monkeypatch.context() as patch:
        patch.setattr(mailboxes.Mailbox, "move_to_retired", fail)
        ledger.retire("codex", agent="pi")
        ledger.send("codex", "new mail", agent="pi")
    ledger.note("any write repairs the views", agent="pi")
    assert "old mail" not in project.read("agents/codex/inbox.md")
    assert "old mail" in project.read("agents/codex/inbox.read.md")


def test_an_agent_that_retires_itself_among_others_stays_retired(ledger):
    ledger.send("codex", "hello", agent="pi", type="note")
    ledger.retire("pi", "codex", agent="pi")
    assert ledger.project.store.read(lambda snapshot: snapshot.find_agent("pi").retired)


def test_a_view_saved_without_its_last_line_end_shows_mail_once(project, ledger):
    inbox = project.folder / "agents" / "codex" / "inbox.md"
    for text in ("first", "second"):
        ledger.send("codex", text, agent="pi")
        inbox.write_bytes(inbox.read_bytes().rstrip())
    content = ledger.inbox(agent="codex")["content"]
    assert (content.count("first"), content.count("second")) == (1, 1)


def test_an_agent_that_acts_before_its_folder_is_retired_starts_afresh(project, ledger):
    ledger.send("codex", "old mail", agent="pi", type="note")
    project.append(
        {"action": "retire", "agent": "codex", "by": "pi"},
        {"action": "note", "from": "codex", "body": "back"},
    )
    ledger.status()
    assert "old mail" not in project.read("agents/codex/inbox.md")


@pytest.mark.parametrize("torn", ["{", '{"ts', '{"ts":"', '{"ts":"2026-01-01T00:00:00.000Z","ac'])
def test_an_event_without_its_line_end_counts_before_a_torn_one(project, ledger, torn):
    ledger.claim("src", agent="pi")
    project.journal.write_bytes(project.journal.read_bytes().rstrip() + torn.encode())
    (project.folder / "index.sqlite").unlink()
    with pytest.raises(EnsembleError, match="claimed by pi"):
        ledger.claim("src", agent="codex")
    ledger.note("next", agent="pi")
    caught_up = ledger.audit(0)
    (project.folder / "index.sqlite").unlink()
    assert ledger.audit(0) == caught_up
    assert ledger.check("src", agent="codex")


def test_a_bare_folder_is_no_agent(project):
    (project.folder / "agents" / "ghost").mkdir()
    assert [one["agent"] for one in project.json("status")["agents"]] == ["pi"]
