"""Who stands in the way of a claim or an edit, and what to say about it."""

from __future__ import annotations

from ensemble.core.claims.claim import describe_terms
from ensemble.core.errors import EnsembleError
from ensemble.core.formats.times import format_age
from ensemble.core.limits import CONFLICTS_SHOWN_MAX
from ensemble.core.names import HUMAN
from ensemble.core.text import make_line, quote_word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence

    from ensemble.core.claims.areas import Area
    from ensemble.core.claims.claim import Claim
    from ensemble.core.claims.entries import Conflict, HolderFacts
    from ensemble.core.draft import Draft

_STATES = {
    "idle": "is idle",
    "gone": "is gone",
    "waiting": "is waiting for the user",
    "failed": "was stopped by an error",
}


def list_rivals(draft: Draft, agent: str, area: Area, *, shared: bool = False) -> list[Claim]:
    """List other agents' claims that keep `agent` out. Only two readers can coexist."""
    return [
        claim
        for claim in draft.list_clashing(area)
        if not claim.is_held_by(agent) and not (shared and claim.shared)
    ]


def list_conflicts(
    draft: Draft, agent: str, areas: Iterable[Area], *, shared: bool = False
) -> list[Conflict]:
    """Conflict each rival claim, with the area it blocks and when its holder was last seen."""
    return [
        report_conflict(draft, claim, area)
        for area in areas
        for claim in list_rivals(draft, agent, area, shared=shared)
    ]


def report_conflict(
    draft: Draft, claim: Claim, area: Area, standing: HolderFacts | None = None
) -> Conflict:
    known: HolderFacts = standing or {}
    return {
        **claim.to_report(draft.layout),
        **known,
        "requested": area.label,
        "lastSeenAt": draft.state.find_last_seen(claim.agent),
    }


def describe_conflicts(conflicts: list[Conflict], now: float) -> str:
    lines = []
    for conflict in conflicts[:CONFLICTS_SHOWN_MAX]:
        agent, wanted, held = conflict["agent"], conflict["requested"], conflict["label"]
        through = "" if held == wanted else f" (as {held})"
        terms, queue = describe_terms(conflict), ", ".join(conflict.get("queue", ()))
        lines.append(
            make_line(
                f"{wanted} is already claimed by {agent}{through} since {conflict['since']}"
                f"{', ' + terms if terms else ''}; "
                f"{agent} {_describe_holder(conflict)}was last seen "
                f"{format_age(conflict['lastSeenAt'], now)}."
                + (f" Waiting for it, in order: {queue}." if queue else "")
            )
        )
    if len(conflicts) > len(lines):
        lines.append(f"…and {len(conflicts) - len(lines)} more: see `ensemble claims`.")
    return "\n".join(lines)


def _describe_holder(conflict: Conflict) -> str:
    branch = conflict.get("holderBranch")
    facts = [_STATES.get(conflict.get("holderState", "")), branch and f"is on the branch {branch}"]
    told = ", ".join(filter(None, facts))
    return f"{told} and " if told else ""


def spell_claim(claim_words: Iterable[str], agent: str) -> str:
    """`claim_words` are the arguments with which `claim` would ask again."""
    return " ".join(["ensemble claim", *map(quote_word, claim_words), "--agent", agent])


def refuse_conflicts(
    conflicts: list[Conflict], agent: str, now: float, claim_words: Iterable[str]
) -> EnsembleError:
    again, first = spell_claim(claim_words, agent), conflicts[0]
    is_gone = first.get("holderState") == "gone"
    asked = HUMAN if is_gone else first["agent"]
    whose = f"the claim of {first['agent']} on " * is_gone
    question = quote_word(f"Can you release {whose}{first['label']}?")
    return EnsembleError(
        "claimed",
        describe_conflicts(conflicts, now),
        hint=f"Wait:  {again} --wait 5m\n"
        f"Ask:   ensemble send {asked} {question} --type question --from {agent}\n"
        f"Force: {again} --force",
        value=conflicts,
    )


def find_cycle(start: str, waits_for: Mapping[str, set[str]]) -> list[str]:
    """Give a chain of waiters that leads from `start` back to it, or nothing."""
    chains, seen = [[start]], set()
    for chain in chains:
        for holder in sorted(waits_for.get(chain[-1], ())):
            if holder == start:
                return [*chain, start]
            if holder not in seen:
                seen.add(holder)
                chains.append([*chain, holder])
    return []


def spell_arguments(
    paths: Sequence[str], resources: Sequence[str], *, here: bool = False, shared: bool = False
) -> list[str]:
    """Give the arguments with which `ensemble claim` would ask for the same thing."""
    words = [f"./{path}" if str(path).startswith("-") else str(path) for path in paths]
    words += [word for name in resources for word in ("--resource", name)]
    return words + ["--here"] * here + ["--shared"] * shared
