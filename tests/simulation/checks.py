"""Comparing the ledger's answers and files with the model."""

import json
import re
from itertools import combinations

from ensemble.core.claims.claim import map_claims
from tests.simulation.model import AREAS
from tests.simulation.operations import AGENTS

_TEXTS = re.compile(rb"^text-\d+\.", re.MULTILINE)
_IDS = re.compile(rb"\{#(msg_\w+)\}")


def expect_equal(what, found, wanted):
    if found != wanted:
        extra = [one for one in found if one not in wanted]
        missing = [one for one in wanted if one not in found]
        detail = f"has {extra}, lacks {missing}" if extra or missing else f"{found} is not {wanted}"
        raise AssertionError(f"{what}: {detail}")


def check_answers(ledger, model, checked):
    """Compare claims, mail counts, and each message that differs from the model `checked`."""
    now, rows = ledger.project.stamp_now(), _list_rows(model)
    unchanged = set(_list_rows(checked)) if checked else ()
    rows = [row for row in rows if row not in unchanged]

    def query(snapshot):
        mail = [snapshot.find_message(r[0]) for r in rows] if checked else snapshot.list_messages()
        claims = map_claims(snapshot.list_claims(now), snapshot.workspace)
        return mail, claims, snapshot.list_journalled_agents()

    messages, claims, agents = ledger.project.store.read(query)
    owners = _list_owners(claims, ledger.root)
    for one, other in combinations(owners, 2):
        if one[0] != other[0] and not (one[2] and other[2]):
            assert not AREAS[one[1]] & AREAS[other[1]], f"two owners: {one} and {other}"
    expect_equal("claims", owners, sorted(hold[:3] for hold in model.list_live()))
    expect_equal(
        "mail",
        [
            (
                *(one["messageId"], one["from"], one["to"], one["type"], one["replyTo"]),
                *(None if "notice" in one else one["body"], "failed" in one, one["status"]),
            )
            for one in filter(None, messages)
        ],
        rows,
    )
    counts = {one.name: (one.unread, one.pending - one.unread) for one in agents}
    shelved = [(one.to, one.shelf) for one in model.mail]
    expect_equal(
        "unread and read mail",
        [(name, *counts.get(name, (0, 0))) for name in AGENTS],
        [(name, shelved.count((name, "unread")), shelved.count((name, "read"))) for name in AGENTS],
    )


def _list_rows(model):
    return [
        (
            *(one.id, *one[:3], None if one.parent is None else model.mail[one.parent].id),
            *(one.body, one.failed, state),
        )
        for one, state in zip(model.mail, model.list_statuses(), strict=True)
    ]


def _list_owners(claims, root):
    owners = []
    for path, entry in claims.items():
        area = path.lower() if path.startswith("resource:") else path[len(root) + 1 :]
        owners += [(one["agent"], area, "shared" in one) for one in entry.get("holders", [entry])]
    return sorted(owners)


def _read(*parts):
    try:
        with open("/".join(map(str, parts)), "rb") as file:
            return file.read()
    except FileNotFoundError:
        return b""


def _mark(body):
    return body.partition(".")[0].encode() + b"."


def check_views(folder, model):
    """The files hold each note and retained message once. Unjournalled blocks may lie between."""
    notes = sorted(map(_mark, model.notes))
    board = _TEXTS.findall(_read(folder, "blackboard.md"))
    expect_equal("blackboard.md", sorted(mark for mark in board if mark in notes), notes)
    known = {one.id.encode() for one in model.mail}
    for name in AGENTS:
        text = _read(folder, "agents", name, "inbox.md")
        mail = [model.mail[at] for at in model.list_shelved(name, "unread", "read")]
        found = sorted(known_id.decode() for known_id in _IDS.findall(text) if known_id in known)
        expect_equal(f"{name}/inbox.md", found, sorted(one.id for one in mail))
        for one in mail:
            assert not one.body or _mark(one.body) in text, f"{name}/inbox.md lacks {one}"
        assert "\x1b" not in (view := text.decode(errors="replace")), "a control code in a view"
        assert "\n## 2026-01-01" not in view, "a forged header in a view"
    owners = _list_owners(json.loads(_read(folder, "worktrees.json")), str(folder.parent))
    expect_equal("worktrees.json", owners, sorted(hold[:3] for hold in model.holds))


def _list_unarchived(folder, model, mark):
    texts = {name: _read(folder, "agents", name, "inbox.read.md") for name in AGENTS}
    cleared = (one for one in model.mail if one.shelf == "archived" and one.body)
    return [one for one in cleared if mark(one) not in texts[one.to]]


def check_archives(ledger, folder, model, typed):
    """Cleared mail and text typed by hand are still in some file."""
    expect_equal("unarchived", _list_unarchived(folder, model, lambda one: one.id.encode()), [])
    if _list_unarchived(folder, model, lambda one: _mark(one.body)):
        # A block that was torn, and archived before it was completed, is left to the doctor.
        ledger.doctor(fix=True)
        expect_equal("torn", _list_unarchived(folder, model, lambda one: _mark(one.body)), [])
    if typed:
        everything = b"".join(path.read_bytes() for path in folder.rglob("*.md"))
        for text in typed:
            assert text.encode() in everything, f"{text} was discarded"
