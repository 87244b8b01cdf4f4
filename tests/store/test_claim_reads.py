"""The guard's read of the claims is right whatever state the index is in."""

import json
import random
import sqlite3

import pytest

from ensemble import EnsembleError
from ensemble.store import claim_scan, transaction
from ensemble.store.lock import Lock
from tests.store.test_faults import DAMAGE
from tests.support import Clock


def describe_claims(draft):
    return sorted(
        (one.area.key, one.agent, one.area.tree, one.shared, one.expires_at or "")
        for one in draft.state.list_claims(draft.ts)
    )


def list_files(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


@pytest.mark.parametrize("damage", DAMAGE)
def test_claims_are_read_with_no_index_no_lock_and_no_write(project, ledger, damage):
    ledger.claim("a.py", agent="pi")
    wanted = ledger.project.store.preview(describe_claims)
    DAMAGE[damage](project.folder / "index.sqlite")
    before = list_files(project.folder)
    with Lock(str(project.folder / "lock"), 0):
        assert project.open(deadline=0).project.store.preview_claims(describe_claims) == wanted
    assert list_files(project.folder) == before


def act_at_random(project, ledger, chance):
    agent, other = chance.sample(("pi", "codex", "gemini"), 2)
    path = chance.choice(("a.py", "src", "src/a.py", "src/*.py", ".", 'odd "}{ é.py'))
    handoffs = [one["messageId"] for one in ledger.messages(open=True)] or ["msg_0000"]
    v1 = {"agent": agent, "path": str(project.root / path)}
    moves = (
        lambda: ledger.claim(path, agent=agent, ttl_seconds=chance.choice((None, 5))),
        lambda: ledger.claim(path, "b.py", agent=agent, force=True),
        lambda: ledger.claim(path, agent=agent, shared=True, here=chance.random() < 0.5),
        lambda: ledger.claim(resources=["port:80"], agent=agent, handoff=chance.choice(handoffs)),
        lambda: ledger.release(path, agent=agent, force=chance.random() < 0.5),
        lambda: ledger.release_all(agent=agent),
        lambda: ledger.renew(agent=agent),
        lambda: ledger.send(other, '"action":"release"', agent=agent, give=[path], new=True),
        lambda: project.append({"action": "claim", **v1}),
        lambda: project.append({"action": "release", **v1}),
        lambda: project.append({"action": "release", **v1, "reason": 5}),
        lambda: project.append({**v1, "action": "claim"}),
        lambda: project.append({"action": "done", "from": agent, "messageId": handoffs[0]}),
    )
    before = project.journal.read_bytes()
    try:
        chance.choice(moves)()
    except EnsembleError:
        return
    if chance.random() < 0.1:
        after = project.journal.read_bytes()
        project.journal.write_bytes(after[: chance.randint(len(before), len(after))])


@pytest.mark.parametrize("seed", range(4))
def test_the_scan_agrees_with_the_fold(project, monkeypatch, seed):
    monkeypatch.setattr(transaction, "CHECKPOINT_STEP_BYTES", 6000 if seed % 2 else 10**9)
    monkeypatch.setattr(claim_scan, "_CHUNK_BYTES", 700)
    chance, clock = random.Random(seed), Clock()
    ledger, index = project.open(clock=clock), project.folder / "index.sqlite"
    store = ledger.project.store
    for _ in range(80):
        clock.now += 1
        act_at_random(project, ledger, chance)
        index.rename(project.root / "aside")
        scanned = store.preview_claims(describe_claims)
        (project.root / "aside").rename(index)
        assert scanned == store.preview(describe_claims)


def test_a_stand_in_s_ack_is_known_without_the_index(project, ledger, monkeypatch):
    monkeypatch.setattr(transaction, "CHECKPOINT_STEP_BYTES", 1)
    handoff = ledger.send("codex", "go", agent="pi", give=["a.py"])["messageId"]
    ledger.ack(handoff, agent="codex")
    (project.folder / "index.sqlite").unlink()
    found = ledger.project.store.preview_claims(lambda draft: draft.state.find_message(handoff))
    assert [ack["from"] for ack in found["ackedBy"]] == ["codex"]


@pytest.mark.parametrize("fault", ["replaced journal", "flipped bit"])
def test_a_checkpoint_that_is_wrong_is_not_believed(project, ledger, monkeypatch, fault):
    monkeypatch.setattr(transaction, "CHECKPOINT_STEP_BYTES", 1)
    ledger.claim("a.py", agent="pi")
    changed = project.journal if fault == "replaced journal" else project.folder / "checkpoint"
    changed.write_bytes(changed.read_bytes().replace(b"a.py", b"c.py"))
    (project.folder / "index.sqlite").unlink()
    ((key, *_),) = ledger.project.store.preview_claims(describe_claims)
    assert key == (":c.py" if fault == "replaced journal" else ":a.py")


def test_a_rebuild_leaves_no_checkpoint_of_a_replaced_journal(project, ledger, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(transaction, "CHECKPOINT_STEP_BYTES", 1)
        ledger.claim("a.py", agent="pi", reason="hunter2")
    project.journal.write_bytes(project.journal.read_bytes().replace(b"hunter2", b"-"))
    ledger.status()
    assert not (project.folder / "checkpoint").exists()


def list_used_bytes(path, *tables):
    """List where the bytes lie that the first pages of these tables and their indexes use."""
    data = path.read_bytes()
    with sqlite3.connect(path) as connection:
        marks = ", ".join("?" * len(tables))
        sql = f"SELECT rootpage FROM sqlite_master WHERE tbl_name IN ({marks})"
        starts = [(page - 1) * 4096 for (page,) in connection.execute(sql, tables)]
    connection.close()
    return [at for start in starts for at in range(start, start + 4096) if data[at]]


@pytest.mark.parametrize("tables", [("claims",), ("events", "progress"), ("messages", "agents")])
def test_no_flipped_bit_crashes_a_command_or_frees_a_claim(project, ledger, tables):
    ledger.send("codex", "review", agent="pi", give=["a.py"])
    index, chance = project.folder / "index.sqlite", random.Random(1)
    whole, journal = index.read_bytes(), project.journal.read_bytes()
    for at in chance.sample(list_used_bytes(index, *tables), 60):
        flipped = whole[at] ^ 1 << chance.randrange(8)
        index.write_bytes(whole[:at] + bytes([flipped]) + whole[at + 1 :])
        assert ledger.project.store.preview_claims(describe_claims)[0][:2] == (":a.py", "codex")
        json.dumps(ledger.overview())
        with pytest.raises(EnsembleError, match="claimed by codex"):
            ledger.claim("a.py", agent="gemini")
    assert project.journal.read_bytes() == journal


def test_two_holders_are_found_however_they_overlap(project, ledger):
    def list_pairs():
        now = ledger.project.stamp_now()
        pairs = ledger.project.store.read(lambda snapshot: snapshot.list_double_claims(now))
        return [(one.agent, other.agent) for one, other in pairs]

    ledger.claim("src/a.py", "docs/*.md", agent="pi")
    ledger.claim("src/b.py", "docs/*.txt", agent="codex")
    for agent in ("pi", "codex"):
        ledger.claim("read.py", agent=agent, shared=True)
    assert list_pairs() == []
    project.append({"action": "claim", "agent": "gemini", "path": f"{project.root}/src"})
    assert list_pairs() == [("pi", "gemini"), ("codex", "gemini")]
    ledger.release("src", agent="gemini")
    project.append({"action": "claim", "agent": "gemini", "path": str(project.root.parent)})
    assert len(list_pairs()) == 6
