"""Lines that the filter is sure of, and ways to see what it recorded."""

import json

FACT = "The root cause is in src/query.py: the sort column is not escaped."
RESULT = "The review is complete and the findings are in docs/review.md."
QUESTION = "Should the fix also go to the 1.x branch, or only to main?"
BLOCKER = "We are blocked: the staging database rejects our credentials. Please rotate them."
ACCEPT = "I accept the handoff and am taking the review."
CLAIM = "I am claiming src/auth/ for this work; do not edit it until I release it."
FINISH = "All done on our side. Handing control back to you."
GUESS = "Maybe the cache is to blame, but I have not checked yet."
SPEND = "We have used about 400k tokens so far."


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
