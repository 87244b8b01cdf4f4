"""A protocol v1 program: it takes no lock, never syncs, and appends straight after a torn line."""

import json
from datetime import datetime, timezone

from tests.simulation.model import AREAS, Hold
from tests.simulation.operations import AGENTS, PLAIN_AREAS


def take_turn(folder, workload, model, *, write_views):
    """Append one event, change `model` to match, and give the event."""
    ts = datetime.fromtimestamp(model.now, timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.000Z")
    event = {"ts": ts, **_act(workload, model)}
    if write_views and "body" in event:
        _append_block(folder, event)
    with (folder / "audit.jsonl").open("ab") as journal:
        journal.write(json.dumps(event, ensure_ascii=False, separators=(",", ":")).encode() + b"\n")
    return event


def _act(workload, model):
    choose = workload.random.choice
    action = choose(("send", "send", "note", "ack", "done", "claim", "release", "read", "status"))
    agent, to, area = choose(AGENTS), choose(AGENTS), choose(PLAIN_AREAS)
    at, body = workload.pick_mail(model), workload.make_text().partition(".")[0] + "."
    claim = {"action": action, "agent": agent, "path": f"{workload.root}/{area}", "force": True}
    if action == "send":
        message_id = f"msg_{workload.random.getrandbits(64):016x}"
        model.post(agent, to, "handoff", body)
        model.change(-1, id=message_id)
        mail = {"from": agent, "to": to, "type": "handoff", "body": body, "messageId": message_id}
        return {"action": action, **mail}
    if action == "note":
        model.notes.append(body)
        return {"action": action, "from": agent, "type": "note", "body": body}
    if action in ("ack", "done") and at is not None:
        if action == "ack":
            model.ack(agent, at)
        else:
            model.close(at)
        return {"action": action, "from": agent, "messageId": model.mail[at].id}
    # A v1 program would grant an overlap, which the ledger records and does not judge.
    if action == "claim" and not any(AREAS[area] & AREAS[hold.area] for hold in model.holds):
        model.grant(Hold(agent, area))
        return claim
    if action == "release":
        model.drop([hold for hold in model.holds if hold.area == area])
        return claim
    if action == "read":
        clear = choose((True, False))
        model.shelve(model.list_shelved(agent, "unread", "read"), "archived" if clear else "read")
        action = "inbox_clear" if clear else "inbox_read"
        return {"action": action, "agent": agent, "sinceLastRead": not clear}
    return {"action": "status"}


def _append_block(folder, event):
    path, header, trailer = folder / "blackboard.md", f"{event['from']} [note]", ""
    if event["action"] == "send":
        path = folder / "agents" / event["to"] / "inbox.md"
        header = f"{event['from']} → {event['to']} [handoff] {{#{event['messageId']}}}"
        trailer = (
            f'\n<!-- reply with: ensemble send {event["from"]} "<result>" --from {event["to"]} '
            f"--type result --reply-to {event['messageId']} -->\n"
        )
    if path.exists():
        with path.open("a", encoding="utf-8") as view:
            view.write(f"\n## {event['ts']} — {header}\n\n{event['body']}\n{trailer}")
