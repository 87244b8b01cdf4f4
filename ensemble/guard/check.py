"""Checking a tool call against the claims, before it runs."""

from __future__ import annotations

import os

from ensemble.core.areas import OUTSIDE
from ensemble.core.limits import CONFLICTS_SHOWN_MAX, PATH_CHARS_MAX, PATHS_PER_COMMAND_MAX
from ensemble.core.text import make_encodable, make_line, quote_word
from ensemble.guard import leases
from ensemble.sessions.exchange import list_readers
from ensemble.sessions.signals import ASK, DENY
from ensemble.store.discovery import LEDGER_NAME

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from ensemble.core.areas import Area
    from ensemble.core.claims import Claim
    from ensemble.core.draft import Draft
    from ensemble.guard.shell import Effects
    from ensemble.sessions.exchange import Exchange
    from ensemble.store.workspace import Workspace

LEASES_PER_CALL_MAX = 200
_UNCLAIMED_FOLDERS = (LEDGER_NAME, ".git")


class Finding:
    """The claims in an edit's way, and the areas of it that the editor does not hold."""

    def __init__(self) -> None:
        self.rivals: list[tuple[Claim, Area]] = []
        self.unclaimed: list[Area] = []
        self.objection = ""


def guard_tool(exchange: Exchange) -> None:
    """Deny the call, put it to the user, or let it run with leases on the files it edits."""
    event, effects = exchange.event, None
    targets = [(os.path.join(event.cwd, path), False) for path in event.paths]
    if event.command:
        from ensemble.guard.shell import read_effects

        effects = read_effects(event.command, event.cwd, os.environ.get("HOME"))
        targets += _list_targets(effects)
    areas = resolve_targets(exchange.ledger.workspace, targets)
    kind, question = "", ""
    is_delicate = any(area.tree or area.path.startswith(LEDGER_NAME) for area in areas)
    if is_delicate or event.ledger_arguments or (effects and effects.invocations + effects.wipes):
        from ensemble.guard.consent import review

        kind, question = review(exchange, effects, areas)
    objection = _check_edit(exchange, areas, may_lease=not kind) if areas else ""
    if objection and exchange.ledger.config["guard"] != "warn":
        exchange.say(DENY, objection)
        return
    if objection:
        exchange.remarks.append(objection)
    if kind in (ASK, DENY):
        exchange.say(kind, question)


def resolve_targets(workspace: Workspace, targets: Iterable[tuple[str, bool]]) -> list[Area]:
    """Turn absolute paths, each with whether all below it is meant, into distinct areas."""
    areas: dict[str, Area] = {}
    for path, is_tree in dict.fromkeys(targets):
        # No file can have such a name, and it must not keep the other paths from being checked.
        if "\0" not in path and len(path) <= PATH_CHARS_MAX and path != os.devnull:
            area = workspace.resolve(make_encodable(path), here=True, one_file=True)
            area.tree = is_tree or (area.key in areas and areas[area.key].tree)
            areas[area.key] = area
    return list(areas.values())


def inspect(draft: Draft, names: Sequence[str], areas: Sequence[Area]) -> Finding:
    """`names` are the editor's, then those of the agents that it stands in for."""
    finding = Finding()
    for area in areas:
        claims = draft.list_clashing(area)
        rivals = [claim for claim in claims if not _is_own(draft, claim, names)]
        finding.rivals += [(claim, area) for claim in rivals]
        is_held = any(not area.tree or claim.area.contains(area) for claim in claims)
        is_project = area.checkout != OUTSIDE and area.path.split("/")[0] not in _UNCLAIMED_FOLDERS
        if is_project and not rivals and not is_held:
            finding.unclaimed.append(area)
    return finding


def describe_rivals(draft: Draft, rivals: Sequence[tuple[Claim, Area]]) -> str:
    from ensemble.core.conflicts import describe_conflicts, report_conflict

    return describe_conflicts([report_conflict(draft, *pair) for pair in rivals], draft.now)


def advise(claim: Claim, area: Area) -> str:
    path, question = quote_word(area.label), quote_word(f"Can you release {claim.area.label}?")
    return (
        make_line(f"Ask:  ensemble send {claim.agent} {question} --type question")
        + "\n"
        + make_line(f"Wait: ensemble claim {path} --wait 5m")
    )


def _is_own(draft: Draft, claim: Claim, names: Sequence[str]) -> bool:
    """A stand-in has the claims that came with a handoff, once it has acked that."""
    if claim.is_held_by(names[0]):
        return True
    if not (claim.event.get("for") and any(map(claim.is_held_by, names))):
        return False
    handoff = draft.state.find_message(claim.event["for"])
    acks = handoff["ackedBy"] if handoff else []
    return any(ack["from"].lower() == names[0].lower() for ack in acks)


def _check_edit(exchange: Exchange, areas: Sequence[Area], *, may_lease: bool) -> str:
    """Give the objection to an edit, if there is one. An edit that goes ahead gets its leases."""
    ledger, names = exchange.ledger, list_readers(exchange.ledger, exchange.session)
    mode = ledger.config["guard"]

    def judge(draft: Draft) -> tuple[str, list[Area]]:
        finding = inspect(draft, names, areas)
        objection = _object(draft, finding, mode, exchange.is_member)
        if (objection and mode != "warn") or not (may_lease and ledger.config["auto_claim"]):
            return objection, []
        files = [area for area in finding.unclaimed if area.path and not area.tree]
        return objection, files[:LEASES_PER_CALL_MAX]

    def lease(draft: Draft) -> str:
        objection, files = judge(draft)
        leases.take_leases(draft, names[0], files)
        leases.renew_ageing(draft, names[0])
        return objection

    # The first look needs no lock, so a denial holds even while the ledger is stuck.
    (objection, files), is_ageing = ledger.store.preview(
        lambda draft: (judge(draft), bool(leases.list_ageing(draft, names[0])))
    )
    must_renew = is_ageing and not objection and ledger.config["auto_claim"]
    must_write = (files or must_renew) and not ledger.store.is_stale
    return ledger.store.write(lease) if must_write else objection


def _object(draft: Draft, finding: Finding, mode: str, is_member: bool) -> str:
    if finding.rivals and mode != "off":
        opening = "warns" if mode == "warn" else "stopped this, and nothing was changed"
        advice = "Tell your lead." if is_member else advise(*finding.rivals[0])
        return (
            f"ensemble {opening}:\n{describe_rivals(draft, finding.rivals)}\n"
            f"Work on other files meanwhile, and do not change these by other means.\n{advice}"
        )
    if finding.unclaimed and mode == "strict":
        shown = finding.unclaimed[:CONFLICTS_SHOWN_MAX]
        paths = " ".join(quote_word(draft.layout.locate(area)) for area in shown)
        return make_line(
            "ensemble stopped this: here a path must be claimed before it is edited "
            f"(guard: strict). Run: ensemble claim {paths}"
        )
    return ""


def _list_targets(effects: Effects) -> list[tuple[str, bool]]:
    return [
        (path, write.recursive and os.path.isdir(path))
        for write in effects.writes
        for path in write.targets(os.path.isdir, _expand)
        if write.recursive or not os.path.isdir(path)
    ]


def _expand(pattern: str) -> Iterable[str]:
    from glob import iglob
    from itertools import islice

    return islice(iglob(pattern), PATHS_PER_COMMAND_MAX)
