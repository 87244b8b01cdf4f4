"""What the page needs besides the ledger's own reports: texts as trees, and its own advice."""

from __future__ import annotations

from collections.abc import Mapping

from ensemble.core.mail.tasks import TASK
from ensemble.dashboard.reading import read_last_word
from ensemble.ledger import Project
from ensemble.needs.rules.shapes import Need
from ensemble.web.prose import parse_prose
from ensemble.web.wording import explain_start

ROW_LINES_MAX = 8
ROW_CHARS_MAX = 500


def quote(text: str) -> dict[str, object]:
    """Give the start of a text, for a row of the board."""
    start = "\n".join(text[:ROW_CHARS_MAX].split("\n")[:ROW_LINES_MAX])
    return {"prose": parse_prose(start), "isCut": start != text}


def dress_need(project: Project, need: Need) -> dict[str, object]:
    """Only a message is Markdown. Any other need's text is paths, a command or an error."""
    reason, agent = need.get("reason"), need["agent"]
    is_task = need.get("type") == TASK and need["kind"] in ("question", "blocker")
    # "Which do you want?" cannot be answered without what came before it.
    whole = quote(read_last_word(project, need["messageId"]) or "") if is_task else None
    point = {"prose": parse_prose(reason), "isCut": is_task} if reason else None
    return {
        **need,
        "quote": quote(need["text"]) if "messageId" in need else None,
        "reasonQuote": whole if point and whole and not whole["isCut"] else point,
        "followUps": [{**one, "quote": quote(one["text"])} for one in need.get("followUps", ())],
        "start": parse_prose(explain_start(agent)) if agent and need["kind"] == "absent" else None,
    }


def dress_post(post: Mapping[str, object]) -> dict[str, object]:
    body = post.get("body")
    text = body if isinstance(body, str) else "This message is not in the journal."
    typed = post.get("typed")
    words = typed["lastWord"] if isinstance(typed, dict) else None
    return {**post, "prose": parse_prose(text), "lastWord": parse_prose(words) if words else None}
