"""The commands that a model may not run on its own word."""

from __future__ import annotations

import os

from ensemble.cli.lines import CommandLine, read_command_line
from ensemble.core.areas import MAIN_CHECKOUT, OUTSIDE, Area, areas_clash
from ensemble.core.errors import EnsembleError
from ensemble.core.frozen import replace
from ensemble.core.names import HUMAN, is_same_name
from ensemble.guard.rivals import describe_rivals, inspect
from ensemble.sessions.exchange import list_readers
from ensemble.sessions.identity import AGENT_VARIABLE, refuse_other_session
from ensemble.sessions.signals import ASK, DENY
from ensemble.store import disk, git
from ensemble.store.config import CONFIG_NAME
from ensemble.store.discovery import LEDGER_NAME
from ensemble.store.journal import JOURNAL_NAME

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence

    from ensemble.core.draft import Draft
    from ensemble.guard.shell import Effects, Wipe
    from ensemble.sessions.exchange import Exchange
    from ensemble.store.workspace import Workspace

# A teammate's shell cannot be told from its lead's, so only its hook can turn these back.
LEAD_ONLY_COMMANDS = ("inbox", "brief", "wait", "name")
# The lead decides what leaves a team. Claims pass, since a teammate's edits may need them.
SPEAKING_COMMANDS = ("note", "send", "ack", "done", "mirror")
_LOOKING_FLAGS = {"--help", "--peek", "--dry-run", "--stats"}
_JOURNAL = f"{LEDGER_NAME}/{JOURNAL_NAME}"
_VITAL_FILES = (_JOURNAL, f"{LEDGER_NAME}/{CONFIG_NAME}")


def _read_calls(exchange: Exchange, effects: Effects | None) -> Iterator[CommandLine]:
    """Give each run of `ensemble` that does more than look, with the name in which it acts."""
    runs: list[tuple[Sequence[str], Mapping[str, str]]] = [(exchange.event.ledger_arguments, {})]
    runs += [(one.argv, one.assignments) for one in effects.invocations] if effects else []
    for arguments, variables in runs:
        call = read_command_line(arguments)
        if call and not _LOOKING_FLAGS & call.flags:
            yield replace(call, actor=variables.get(AGENT_VARIABLE)) if call.actor == "" else call


def review(exchange: Exchange, effects: Effects | None, areas: Sequence[Area]) -> tuple[str, str]:
    """Give `DENY` or `ASK` with the reason, or two empty strings."""
    calls = list(_read_calls(exchange, effects))
    for call in calls:
        if refusal := _find_refusal(exchange, call):
            return DENY, refusal
    reasons = [reason for call in calls for reason in _list_reasons(call, exchange.agent)]
    if any(_touches(exchange.project.workspace, areas, name) for name in _VITAL_FILES):
        reasons.append("changes or removes the ledger's own journal or settings")
    for wipe in effects.wipes if effects else ():
        reasons += _list_losses(exchange, wipe)
    if not reasons:
        return "", ""
    return ASK, f"ensemble: this {'; it '.join(dict.fromkeys(reasons))}."


def _find_refusal(exchange: Exchange, call: CommandLine) -> str:
    is_mirrored = exchange.traits.mirrored and exchange.project.config.mirror
    is_speaking = is_mirrored and call.name in SPEAKING_COMMANDS
    if exchange.is_member and (is_speaking or call.name in LEAD_ONLY_COMMANDS):
        return (
            f"ensemble: `ensemble {call.name}` is for {exchange.agent} itself, and you work "
            "under it. To get something from the ledger or into it, tell your lead."
        )
    try:
        if call.actor:
            # The command checks this too, but from a sandbox it cannot see who is alive.
            refuse_other_session(exchange.project.folder, exchange.session, call.actor)
    except EnsembleError as error:
        return f"ensemble: {error}"
    return ""


def _list_reasons(call: CommandLine, agent: str) -> Iterator[str]:
    if call.name in ("claim", "release") and "--force" in call.flags:
        yield f"forces a {call.name}, overriding whoever holds the path"
    others = [name for name in call.operands if not is_same_name(name, agent)]
    if call.name == "retire" and (others or "--stale" in call.flags):
        yield "retires another agent and releases its claims"
    if is_same_name(call.actor, HUMAN) and not is_same_name(agent, HUMAN):
        yield f"speaks as {HUMAN}"


def _touches(workspace: Workspace, areas: Sequence[Area], path: str) -> bool:
    file = Area(path, MAIN_CHECKOUT, literal=True)
    return any(areas_clash(area, file, workspace) for area in areas)


def _list_losses(exchange: Exchange, wipe: Wipe) -> Iterator[str]:
    project = exchange.project
    if wipe.settings:
        return
    checkout = git.find_checkout(os.path.realpath(wipe.folder or exchange.event.cwd))
    if checkout is None or (wipe.ambiguous and not os.path.lexists(wipe.pathspecs[0])):
        return
    areas = [_resolve_pathspec(project.workspace, one) for one in wipe.pathspecs or [checkout.top]]
    home = git.find_checkout(project.root)
    if home is None or not os.path.samefile(home.common, checkout.common):
        return
    if _touches(project.workspace, areas, _JOURNAL) and _reaches_ledger(
        wipe, project.root, checkout
    ):
        yield f"runs `git {wipe.command}`, which would wipe the ledger in {LEDGER_NAME}/"
    if project.config.guard == "off":
        return
    names = list_readers(project, exchange.session)

    def describe(draft: Draft) -> str:
        # Work on a claim lies in the checkout from which it was taken.
        rivals = [
            (claim, claim.area)
            for claim, area in inspect(draft, names, areas).rivals
            if not claim.shared
            and claim.area.checkout != OUTSIDE
            and (
                area.checkout == OUTSIDE
                or (claim.area.checkout or claim.event.get("checkout")) in (None, area.checkout)
            )
        ]
        return describe_rivals(draft, rivals).removesuffix(".")

    if held := project.store.preview(describe):
        yield f"runs `git {wipe.command}`, which could wipe another agent's work:\n{held}"


def _resolve_pathspec(workspace: Workspace, pathspec: str) -> Area:
    area = replace(workspace.resolve(pathspec, here=True), tree=True)
    folder, _, name = area.path.rpartition("/")
    if "*" in name:
        # Git's `*` also crosses folders.
        return replace(area, path="/".join(filter(None, (folder, "**", name))))
    return area


def _reaches_ledger(wipe: Wipe, root: str, checkout: git.Checkout) -> bool:
    """A ledger ignores itself, but one that another program made may be untracked or tracked."""
    if wipe.ignored:
        return True
    if _JOURNAL.encode() in disk.read_bytes(os.path.join(checkout.admin, "index")):
        return wipe.command != "clean"
    return wipe.untracked and not os.path.exists(os.path.join(root, LEDGER_NAME, ".gitignore"))
