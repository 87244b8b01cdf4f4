"""Who stands in the way of a claim or an edit, and what to say about it."""

from __future__ import annotations

from ensemble.core.claims.claim import describe_terms
from ensemble.core.errors import EnsembleError
from ensemble.core.formats.times import format_age
from ensemble.core.limits import CONFLICTS_SHOWN_MAX
from ensemble.core.text import make_line, quote_word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence

    from ensemble.core.claims.areas import Area
    from ensemble.core.claims.claim import Claim
    from ensemble.core.claims.entries import Conflict
    from ensemble.core.draft import Draft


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


def report_conflict(draft: Draft, claim: Claim, area: Area) -> Conflict:
    return {
        **claim.to_report(draft.layout),
        "requested": area.label,
        "lastSeenAt": draft.state.find_last_seen(claim.agent),
    }


def describe_conflicts(conflicts: list[Conflict], now: float) -> str:
    lines = []
    for conflict in conflicts[:CONFLICTS_SHOWN_MAX]:
        agent, wanted, held = conflict["agent"], conflict["requested"], conflict["label"]
        through = "" if held == wanted else f" (as {held})"
        terms = describe_terms(conflict)
        lines.append(
            make_line(
                f"{wanted} is already claimed by {agent}{through} since {conflict['since']}"
                f"{', ' + terms if terms else ''}; "
                f"{agent} was last seen {format_age(conflict['lastSeenAt'], now)}."
            )
        )
    if len(conflicts) > len(lines):
        lines.append(f"…and {len(conflicts) - len(lines)} more: see `ensemble claims`.")
    return "\n".join(lines)


def refuse_conflicts(
    conflicts: list[Conflict], agent: str, now: float, claim_words: Iterable[str]
) -> EnsembleError:
    """Build the refusal. `claim_words` are the arguments with which `claim` would ask again."""
    again = " ".join(["ensemble claim", *map(quote_word, claim_words), "--agent", agent])
    first = conflicts[0]
    question = quote_word(f"Can you release {first['label']}?")
    return EnsembleError(
        "claimed",
        describe_conflicts(conflicts, now),
        hint=f"Wait:  {again} --wait 5m\n"
        f"Ask:   ensemble send {first['agent']} {question} --type question --from {agent}\n"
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
