"""Checking a tool call against the claims, before it runs."""

from __future__ import annotations

import os

from ensemble.core.frozen import replace
from ensemble.core.limits import CONFLICTS_SHOWN_MAX, PATH_CHARS_MAX
from ensemble.core.text import make_encodable, make_line, quote_word
from ensemble.guard import leases
from ensemble.guard.reach import list_targets
from ensemble.guard.rivals import Inspection, advise, describe_rivals, inspect
from ensemble.sessions.exchange import list_readers
from ensemble.sessions.signals import ASK, DENY
from ensemble.store.discovery import LEDGER_NAME

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from ensemble.core.areas import Area
    from ensemble.core.draft import Draft
    from ensemble.sessions.exchange import Exchange
    from ensemble.store.workspace import Workspace

LEASES_PER_CALL_MAX = 200


def guard_tool(exchange: Exchange) -> None:
    """Deny the call, put it to the user, or let it run with leases on the files it edits."""
    event, effects = exchange.event, None
    targets = [(os.path.join(event.cwd, path), False) for path in event.paths]
    if event.command:
        from ensemble.guard.shell import read_effects

        effects = read_effects(event.command, event.cwd, os.environ.get("HOME"))
        targets += list_targets(effects.writes)
    areas = resolve_targets(exchange.project.workspace, targets)
    kind, question = "", ""
    is_delicate = any(area.tree or area.path.startswith(LEDGER_NAME) for area in areas)
    if is_delicate or event.ledger_arguments or (effects and effects.invocations + effects.wipes):
        from ensemble.guard.consent import review

        kind, question = review(exchange, effects, areas)
    objection = _check_edit(exchange, areas, may_lease=not kind) if areas else ""
    if objection and exchange.project.config.guard != "warn":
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
            was_tree = area.key in areas and areas[area.key].tree
            areas[area.key] = replace(area, tree=is_tree or was_tree)
    return list(areas.values())


def _check_edit(exchange: Exchange, areas: Sequence[Area], *, may_lease: bool) -> str:
    """Give the objection to an edit, if there is one. An edit that goes ahead gets its leases."""
    project, names = exchange.project, list_readers(exchange.project, exchange.session)
    mode = project.config.guard

    def judge(draft: Draft) -> tuple[str, list[Area]]:
        inspection = inspect(draft, names, areas)
        objection = _object(draft, inspection, mode, exchange.is_member)
        if (objection and mode != "warn") or not (may_lease and project.config.auto_claim):
            return objection, []
        files = [area for area in inspection.unclaimed if area.path and not area.tree]
        return objection, files[:LEASES_PER_CALL_MAX]

    def lease(draft: Draft) -> str:
        objection, files = judge(draft)
        leases.take_leases(draft, names[0], files)
        leases.renew_ageing(draft, names[0])
        return objection

    # The first look needs no lock, so a denial holds even while the ledger is stuck.
    (objection, files), is_ageing = project.store.preview(
        lambda draft: (judge(draft), bool(leases.list_ageing(draft, names[0])))
    )
    must_renew = is_ageing and not objection and project.config.auto_claim
    must_write = (files or must_renew) and not project.store.is_stale
    return project.store.write(lease) if must_write else objection


def _object(draft: Draft, inspection: Inspection, mode: str, is_member: bool) -> str:
    if inspection.rivals and mode != "off":
        opening = "warns" if mode == "warn" else "stopped this, and nothing was changed"
        advice = "Tell your lead." if is_member else advise(*inspection.rivals[0])
        return (
            f"ensemble {opening}:\n{describe_rivals(draft, inspection.rivals)}\n"
            f"Work on other files meanwhile, and do not change these by other means.\n{advice}"
        )
    if inspection.unclaimed and mode == "strict":
        shown = inspection.unclaimed[:CONFLICTS_SHOWN_MAX]
        paths = " ".join(quote_word(draft.layout.locate(area)) for area in shown)
        return make_line(
            "ensemble stopped this: here a path must be claimed before it is edited "
            f"(guard: strict). Run: ensemble claim {paths}"
        )
    return ""
