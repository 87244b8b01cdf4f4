"""The tools that add to the ledger."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from ensemble.core.claims.areas import Area
from ensemble.core.errors import EnsembleError
from ensemble.core.event_types import ClaimEvent, ReleaseEvent
from ensemble.core.formats.times import parse_duration
from ensemble.core.mail.confirmations import confirm_sending
from ensemble.core.text import make_line
from ensemble.ledger import Ledger
from ensemble.mcp.tool import Tool
from ensemble.mcp.tool_call import ToolCall


class SendTool(Tool):
    """Mail an agent, human, anyone (idle) or everyone (a note). Type result with replyTo ends a
    request.
    """

    to: str
    body: str
    type: Literal["handoff", "question", "blocker", "result", "note"] = "handoff"
    reply_to: str = ""
    refs: list[str] = Field([], description="Paths or URLs of results")
    give: list[str] = Field([], description="Paths whose claim goes with it")
    after: list[str] = Field([], description="Hold it until these ids are done")
    key: str = Field("", description="Makes a retry harmless")
    new: bool = Field(False, description="Insist on an unknown name")

    def run(self, ledger: Ledger, agent: str, call: ToolCall) -> None:
        event = ledger.send(
            self.to,
            self.body,
            agent=agent,
            type=self.type if "type" in self.model_fields_set else None,
            reply_to=self.reply_to or None,
            refs=self.refs,
            key=self.key or None,
            give=self.give,
            new=self.new,
            after=self.after,
        )
        data = {key: event.get(key) for key in ("messageId", "to", "type", "replyTo")}
        marks = {key: event.get(key) for key in ("after", "everyone", "late") if event.get(key)}
        call.answer(confirm_sending(event), {"agent": agent, **data, **marks})


class AckTool(Tool):
    """Accept a message. Status done, failed or cancelled ends it and frees its claims;
    reassigned moves it to another agent.
    """

    message_id: str
    status: Literal["acked", "done", "failed", "cancelled", "reassigned"] = "acked"
    body: str = ""
    to: str = ""

    def run(self, ledger: Ledger, agent: str, call: ToolCall) -> None:
        if bool(self.to) != (self.status == "reassigned"):
            raise EnsembleError(
                "bad_arguments",
                "`to` and the status reassigned go together.",
                hint="To move a handoff, give both. Otherwise leave `to` out.",
            )
        message_id, status = self._act(ledger, agent)
        data = {"agent": agent, "messageId": message_id, "status": status}
        call.answer(f"{message_id} {status}" + f" to {self.to}" * bool(self.to), data)

    def _act(self, ledger: Ledger, agent: str) -> tuple[str, str]:
        """Give the message's whole id, and what really became of the call."""
        typed, body = self.message_id, self.body
        match self.status:
            case "acked":
                return ledger.ack(typed, body, agent=agent)["messageId"], self.status
            case "cancelled":
                return ledger.cancel(typed, body, agent=agent)["messageId"], self.status
            case "reassigned":
                return ledger.reassign(typed, self.to, body, agent=agent)["messageId"], self.status
        event = ledger.done(typed, body, agent=agent, failed=self.status == "failed")
        if event["action"] == "send":
            return str(event["replyTo"]), "late"
        return event["messageId"], "cancelled" if event.get("cancelled") else self.status


class NoteTool(Tool):
    """Record a finding or decision on the shared blackboard."""

    body: str
    refs: list[str] = Field([])

    def run(self, ledger: Ledger, agent: str, call: ToolCall) -> None:
        event = ledger.note(self.body, agent=agent, refs=self.refs)
        call.answer("noted", {"agent": agent, "ts": event["ts"]})


class ClaimTool(Tool):
    """Take files, folders or globs before editing: all or none. With release, give them back
    (all yours if none is named).
    """

    paths: list[str] = Field([])
    resources: list[str] = Field([], description="Such as port:8080")
    release: bool = False
    reason: str = ""
    shared: bool = Field(False, description="Only to read")
    ttl: str = Field("", description="Such as 30m")
    handoff: str = Field("", description="Release when this message ends")

    def run(self, ledger: Ledger, agent: str, call: ToolCall) -> None:
        verb = "released" if self.release else "claimed"
        events = self._release(ledger, agent) if self.release else self._claim(ledger, agent)
        labels = [Area.from_json(event["area"]).label for event in events]
        text = "\n".join(f"{verb} {make_line(label)}" for label in labels)
        call.answer(text or f"nothing {verb}", {"agent": agent, verb: labels})

    def _claim(self, ledger: Ledger, agent: str) -> list[ClaimEvent]:
        return ledger.claim(
            *self.paths,
            agent=agent,
            resources=self.resources,
            reason=self.reason or None,
            handoff=self.handoff or None,
            shared=self.shared,
            ttl_seconds=parse_duration(self.ttl) if self.ttl else None,
        )

    def _release(self, ledger: Ledger, agent: str) -> list[ReleaseEvent]:
        if self.paths or self.resources:
            return ledger.release(*self.paths, agent=agent, resources=self.resources)
        if self.handoff:
            raise EnsembleError(
                "bad_arguments",
                "A release goes by paths, not by handoff.",
                hint="Name the paths, or end the handoff: ack with status done.",
            )
        return ledger.release_all(agent=agent)
