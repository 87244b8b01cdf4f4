"""The rule for retiring agents."""

from __future__ import annotations

from collections.abc import Sequence

from ensemble.core.agents import Agent
from ensemble.core.claims.releasing import end_claim
from ensemble.core.draft import Draft
from ensemble.core.errors import EnsembleError
from ensemble.core.event_types import RetireEvent
from ensemble.core.limits import REASON_CHARS_MAX
from ensemble.core.names import Name, check_name
from ensemble.core.state import State
from ensemble.core.text import check_text


def require_agents(state: State, names: Sequence[str]) -> list[Agent]:
    agents = {}
    for name in names:
        agent = state.find_agent(check_name(name))
        if agent is None or agent.retired:
            raise EnsembleError(
                "unknown_agent",
                f"Unknown agent: {name}.",
                hint="List the agents with: ensemble status",
                value=name,
            )
        agents[agent.name] = agent
    return list(agents.values())


def retire(draft: Draft, names: Sequence[str], by: str, reason: str) -> list[RetireEvent]:
    """Archive agents, free their claims, and tell whoever still waits for them."""
    by = draft.spell(by)
    reason = check_text(reason, "reason", REASON_CHARS_MAX).strip()
    agents = require_agents(draft.state, names)
    leaving = {agent.name for agent in agents}
    for agent in agents:
        _tell_requesters(draft, agent, by, leaving)
    # Retiring another is activity, which would bring `by` back if it had left first.
    agents.sort(key=lambda agent: agent.name == by)
    return [_archive(draft, agent, by, reason) for agent in agents]


def _tell_requesters(draft: Draft, agent: Agent, by: str, leaving: set[Name]) -> None:
    waiting: dict[str, list[str]] = {}
    held = draft.state.list_open(recipient=agent.name, status="held")
    for message in (*draft.state.list_open(recipient=agent.name), *held):
        waiting.setdefault(str(message["from"]), []).append(message["messageId"])
    for requester, ids in waiting.items():
        text = f"{agent.name} was retired by {by} and leaves open: {', '.join(ids)}."
        known = draft.state.find_agent(requester)
        if Name(requester) not in leaving and not (known and known.retired):
            advice = "Move it with `ensemble reassign ID AGENT`, or end it: `ensemble cancel ID`."
            draft.add_notice(by, requester, f"{text} {advice}", about=ids[0])


def _archive(draft: Draft, agent: Agent, by: str, reason: str) -> RetireEvent:
    held = draft.state.list_claims(draft.ts, agent=agent.name)
    released = [end_claim(draft, claim, "retire")["path"] for claim in held]
    stamp = draft.ts.replace(":", "-").replace(".", "-")
    event: RetireEvent = {
        "ts": draft.ts,
        "action": "retire",
        "agent": agent.name,
        "by": by,
        "reason": reason or None,
        "pendingMessages": agent.pending,
        "releasedClaims": released,
        "archivedTo": f"{draft.layout.ledger}/agents/.retired/{agent.name}.{stamp}",
    }
    return draft.add(event)
