"""Whom a message may be sent to."""

from __future__ import annotations

from ensemble.core.errors import EnsembleError
from ensemble.core.names import ANYONE, EVERYONE, HUMAN, Name, is_typo_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.core.draft import Draft

_GROUP_WORDS = {"all": EVERYONE, "everybody": EVERYONE, "any": ANYONE, "anybody": ANYONE}


def is_group(draft: Draft, recipient: str, group: str) -> bool:
    """Tell whether this means `anyone` or `everyone`. An agent that has the name keeps it."""
    return Name(recipient) == group and (
        not draft.state.find_last_seen(group) or draft.is_retired(group)
    )


def require_type(kind: str, group: str, wanted: str) -> None:
    if kind != wanted:
        raise EnsembleError(
            "bad_type",
            f"{group} takes only the type {wanted}.",
            hint=f"Tell each live agent: ensemble send {EVERYONE} '...' --type note. "
            f"Offer work to one of them: ensemble send {ANYONE} '...'",
            value=kind,
        )


def check_recipient(draft: Draft, sender: str, recipient: str, new: bool) -> None:
    if Name(recipient) in (HUMAN, sender) or draft.state.find_last_seen(recipient):
        return
    if not new and not draft.state.find_agent(recipient):
        known = [agent.name for agent in draft.state.list_agents() if not agent.retired]
        names = (*known, HUMAN, ANYONE, EVERYONE)
        if meant := next((name for name in names if is_typo_of(recipient, name)), None):
            raise EnsembleError(
                "likely_typo",
                f"No agent is called {recipient}. Did you mean {meant}?",
                hint=f"Send to {meant}, or add --new if {recipient} really is a new agent.",
                value=recipient,
            )
    remark = f"{recipient} has never shown up here; the message waits in its inbox."
    if (group := _GROUP_WORDS.get(Name(recipient))) == EVERYONE:
        remark += f" To reach each live agent: ensemble send {group} '...' --type note"
    elif group:
        remark += f" To offer a handoff to the idle agents: ensemble send {group} '...'"
    draft.remarks.append(remark)
