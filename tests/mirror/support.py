"""Lines that the filter is sure of, and ways to see what it recorded."""

import json
import uuid

from ensemble.mirror.rules.team import Team
from ensemble.mirror.weights import load_model

FACT = "The root cause is in src/query.py: the sort column is not escaped."
RESULT = "The review is complete and the findings are in docs/review.md."
QUESTION = "Should the fix also go to the 1.x branch, or only to main?"
BLOCKER = "We are blocked: the staging database rejects our credentials. Please rotate them."
ACCEPT = "I accept the handoff and am taking the review."
CLAIM = "I am claiming src/auth/ for this work; do not edit it until I release it."
FINISH = "All done on our side. Handing control back to you."
GUESS = "Maybe the cache is to blame, but I have not checked yet."
SPEND = "We have used about 400k tokens so far."

CODER = {"agent_id": "acoder-0123456789abcdef", "agent_type": "coder"}
TEAM = [{"type": "teammate", "status": "running"}]


def use(session, event, name, given, response=None, **fields):
    fields = {"tool_use_id": uuid.uuid4().hex, **fields}
    return session.fire(event, tool_name=name, tool_input=given, tool_response=response, **fields)


def spawn(lead, name, status="teammate_spawned", **fields):
    given = {"name": name, "prompt": "Do your part."}
    return use(lead, "PostToolUse", "Agent", given, {"status": status, "name": name}, **fields)


def tell(session, to, message, **fields):
    return use(session, "PreToolUse", "SendMessage", {"to": to, "message": message}, **fields)


def stop(session, *paragraphs, tasks=(), **fields):
    words = "\n\n".join(paragraphs)
    return session.fire("Stop", last_assistant_message=words, background_tasks=tasks, **fields)


def decide(sender, recipient, text, *, lead="team-lead", outside=(), rules=(), teammates=()):
    team = Team(lead, load_model, rules, teammates=teammates)
    team.admit_outsiders(outside)
    return team.decide(sender, recipient, text)[0]


def encode(*lines):
    """A line is a text of the lead's, or its recipient and text, or sender, recipient and text."""
    rows = [(line,) if isinstance(line, str) else line for line in lines]
    filled = [(*("team-lead", None)[: 3 - len(row)], *row) for row in rows]
    records = [dict(zip(("from", "to", "text"), row, strict=True)) for row in filled]
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def list_mirrored(project, *fields):
    events = [event for event in project.events() if event.get("mirrored")]
    rows = [tuple(event.get(field) for field in fields) for event in events]
    return [row[0] for row in rows] if len(fields) == 1 else rows


def is_stored(folder, text):
    """Look in every file of a ledger, the index and the sessions' records included."""
    return any(text.encode() in path.read_bytes() for path in folder.rglob("*") if path.is_file())
