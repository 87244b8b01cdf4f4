"""The tools that show other agents' words: always framed, and never more than a client keeps."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress

from pydantic import Field

from ensemble.core.event_types import Post
from ensemble.core.formats.times import parse_duration
from ensemble.core.mail.framing import WARNING, describe_wake, fit_mail, quote
from ensemble.core.recall.search_terms import make_search_excerpt
from ensemble.core.reports import Brief, Message, Wake
from ensemble.core.text import make_line
from ensemble.ledger import Ledger
from ensemble.ledger.inbox import mark_read, take_unread
from ensemble.mcp.tool import Tool
from ensemble.mcp.tool_call import ToolCall
from ensemble.sessions.cautions import find_reader, is_cautioned, note_cautioned
from ensemble.work.showing import format_diffs, list_diffs

# Clients cut long results short, and what they cut would count as read.
MAIL_CHARS_MAX = 16_000
MESSAGES_MAX = 40
HITS_MAX = 20
EXCERPT_CHARS = 300
# Below the minute after which many clients give up on a call.
WAIT_DEFAULT = "50s"
_ENVELOPE_KEYS = ("messageId", "from", "type", "replyTo")


class BriefTool(Tool):
    """Start here: your name, new mail, open requests, claims and recent notes."""

    takes_mail = True

    def run(self, ledger: Ledger, agent: str, call: ToolCall) -> None:
        def deliver(brief: Brief) -> None:
            data = {key: value for key, value in brief.items() if key != "content"}
            call.deliver(brief["content"].rstrip("\n"), data)

        ledger.brief(agent=agent, deliver=deliver)


class InboxTool(Tool):
    """Read your unread mail, which marks it as read."""

    takes_mail = True

    def run(self, ledger: Ledger, agent: str, call: ToolCall) -> None:
        session = find_reader(ledger.project, agent)

        def fit(mail: list[Message]) -> tuple[str, list[Message]]:
            return fit_mail(mail, MAIL_CHARS_MAX, is_cautioned=is_cautioned(session))

        def deliver(text: str, shown: list[Message], left: int) -> None:
            data = {"agent": agent, "messages": _list_envelopes(shown), "unread": left}
            call.deliver((text or "No new mail.") + _mention_rest(left), data)
            note_cautioned(ledger.project, session, shown)

        take_unread(ledger.project, agent, MESSAGES_MAX, fit, deliver)


class _PartlyShownError(Exception):
    """Keeps a wait from marking as read the mail that did not fit."""


class WaitTool(Tool):
    """Sleep until a message you sent ends or other mail needs you; with no id, until any mail."""

    takes_mail = True

    message_id: str = ""
    timeout: str = Field(WAIT_DEFAULT, description=f"Default {WAIT_DEFAULT}")

    def run(self, ledger: Ledger, agent: str, call: ToolCall) -> None:
        def deliver(wake: Wake) -> None:
            session, mail = find_reader(ledger.project, agent), wake["mail"][:MESSAGES_MAX]
            text, shown = fit_mail(mail, MAIL_CHARS_MAX, is_cautioned=is_cautioned(session))
            left = len(wake["mail"]) - len(shown)
            data: dict[str, object] = {
                "agent": agent,
                "outcome": wake["outcome"],
                "messages": _list_envelopes(shown),
            }
            if wake["message"] and wake["message"].get("cancelled"):
                data["cancelled"] = True
            parts = filter(None, (_describe_outcome(wake), text))
            call.deliver("\n".join(parts) + _mention_rest(left), data)
            note_cautioned(ledger.project, session, shown)
            if left:
                mark_read(ledger.project, shown)
                raise _PartlyShownError

        with suppress(_PartlyShownError):
            ledger.wait(
                self.message_id or None,
                agent=agent,
                timeout_seconds=parse_duration(self.timeout or WAIT_DEFAULT),
                deliver=deliver,
                cancel=call.settled,
            )


class SearchTool(Tool):
    """Find the latest mail and notes that hold all these words."""

    is_read_only = True

    text: str
    sender: str = Field("", alias="from")
    since: str = Field("", description="Such as 2h or 2026-01-31")

    def run(self, ledger: Ledger, agent: str, call: ToolCall) -> None:
        found = ledger.search(
            self.text, agent=self.sender or None, since=self.since or None, limit=HITS_MAX
        )
        hits, has_more = found, len(found) == HITS_MAX
        lines = [WARNING, *(_frame_hit(hit, self.text) for hit in hits)]
        if has_more:
            lines.append("There may be more: add words, or name the sender.")
        data = {"agent": agent, "matches": _list_envelopes(hits), "more": has_more}
        call.answer("\n".join(lines) if hits else "Nothing found.", data)


class DiffTool(Tool):
    """Show the uncommitted lines by author."""

    is_read_only = True

    paths: list[str] = Field(default_factory=list)
    author: str = ""

    def run(self, ledger: Ledger, agent: str, call: ToolCall) -> None:
        diffs = list_diffs(ledger.project, self.paths, self.author or None, look=False)
        text = "\n".join(format_diffs(diffs))
        more = "\nThere is more: name a path or an author." * (len(text) > MAIL_CHARS_MAX)
        files = [{"path": one["path"], "agents": one["agents"]} for one in diffs[:HITS_MAX]]
        answer = text[:MAIL_CHARS_MAX] + more or "No such lines are uncommitted."
        call.answer(answer, {"agent": agent, "files": files, "more": bool(more)})


def _list_envelopes(mail: Sequence[Mapping[str, object]]) -> list[dict[str, object]]:
    return [{key: one[key] for key in _ENVELOPE_KEYS if one.get(key)} for one in mail]


def _mention_rest(count: int) -> str:
    return f"\n{count} more message(s) did not fit: call inbox." if count else ""


def _describe_outcome(wake: Wake) -> str:
    message = wake["message"]
    if wake["outcome"] == "mail":
        return ""
    headline = describe_wake({**wake, "mail": wake["mail"][:1]}).partition("\n")[0]
    if not message or wake["mail"] or not message.get("doneBody"):
        return headline
    words = quote(message["doneBody"])
    if len(words) > MAIL_CHARS_MAX:
        words = (
            f"{words[:MAIL_CHARS_MAX]}\nRead the rest with: ensemble show {message['messageId']}"
        )
    return "\n".join([headline, WARNING, words])


def _frame_hit(event: Post, text: str) -> str:
    excerpt = make_search_excerpt(event["body"], text, EXCERPT_CHARS)
    handle = event.get("messageId") if event["action"] == "send" else None
    what = " ".join(filter(None, (event.get("type") or "note", handle)))
    route = f"{event['from']} to {event['to']}" if event["action"] == "send" else event["from"]
    return make_line(f"[{what} from {route}, {event['ts']}]") + "\n" + quote(excerpt)
