"""A ledger as a night's work leaves it."""

import time

from ensemble.core.formats.times import format_time
from tests.hooks.support import configure
from tests.work.support import Agent

FINISHED = 67
_RECEIPTS_PER_HANDOFF = 40


def play_night(project):
    """Write some 3,000 events that ended five hours ago, and leave nothing open."""
    design = "The design.\n" + "A line of it.\n" * 80 + "The last line of the design."
    events = [{"action": "note", "from": "gemini", "body": design, "refs": ["docs/design.md"]}]
    for number in range(FINISHED):
        worker, handoff = ("codex", "claude-lead")[number % 2], f"msg_a{number:015x}"
        mail = {"action": "send", "from": "pi", "to": worker, "type": "handoff"}
        result = {"action": "send", "from": worker, "to": "pi", "type": "result"}
        result |= {"messageId": f"msg_b{number:015x}", "refs": [f"docs/part-{number}.md"]}
        closing = {"action": "done", "from": worker, "messageId": handoff}
        events += [
            {**mail, "body": f"Port part {number}", "messageId": handoff},
            {"action": "ack", "from": worker, "messageId": handoff},
            *[{"action": "inbox_clear", "agent": worker}] * _RECEIPTS_PER_HANDOFF,
            {**result, "body": f"Part {number} is ported", "replyTo": handoff},
            {**closing, "body": f"auto-closed by {result['messageId']}"},
            {"action": "inbox_clear", "agent": "pi"},
        ]
    start = time.time() - 5 * 3600 - len(events)
    project.append(*({"ts": format_time(start + at), **one} for at, one in enumerate(events)))


def play_review(project):
    """Have a hooked agent finish a handoff that changes two files, and give its id."""
    configure(project, "mirror: off")
    project.write("app.py", "start()\nconnect()\n")
    project.commit_all()
    ledger, ada = project.open(), Agent(project, "ada")
    handoff = ledger.send("ada", "Retry the connection", agent="pi", new=True)["messageId"]
    ledger.ack(handoff, agent="ada")
    ada.edit("app.py", "connect()", "retry(3)")
    ada.edit("<i>.txt", "", "<b>new</b>\n")
    ledger.done(handoff, "It retries now", agent="ada")
    ada.stop()
    return handoff
