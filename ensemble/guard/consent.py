"""The uses of the ledger that a model may not make on its own word."""

from __future__ import annotations

import os

from ensemble.cli.lines import CommandLine, read_command_line
from ensemble.core.changes.steps import name_paths
from ensemble.core.errors import EnsembleError
from ensemble.core.frozen import replace
from ensemble.core.names import HUMAN, Name
from ensemble.core.text import make_line, shorten
from ensemble.guard.rivals import JOURNAL_PATH, touches
from ensemble.guard.shell.effects import UNRESOLVED
from ensemble.sessions.identity import AGENT_VARIABLE, refuse_other_session
from ensemble.store.checkouts.discovery import LEDGER_NAME
from ensemble.store.config import CONFIG_NAME
from ensemble.system.users import read_login
from ensemble.work.owners import list_uncommitted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence

    from ensemble.core.claims.areas import Area
    from ensemble.guard.findings import Findings
    from ensemble.guard.shell import Effects
    from ensemble.sessions.exchange import Exchange

# A teammate's shell cannot be told from its lead's, so only its hook can turn these back.
LEAD_ONLY_COMMANDS = ("inbox", "brief", "wait", "name", "cancel", "reassign", "redact")
# The lead decides what leaves a team. Claims pass, since a teammate's edits may need them.
SPEAKING_COMMANDS = ("note", "send", "reply", "ack", "done", "mirror")
_LOOKING_FLAGS = {"--help", "--peek", "--dry-run", "--stats"}
_VITAL_FILES = (JOURNAL_PATH, f"{LEDGER_NAME}/{CONFIG_NAME}")
_BACKTICKS = """\
ensemble stopped this, and nothing was run: outside single quotes, the shell runs what stands \
between backticks as a command. Put the text in single quotes:
ensemble {start} 'Never run `this` here'
If it has an apostrophe or several lines:
ensemble {start} --file - <<'EOF'
...
EOF
To use a command's output on purpose, write $(...)."""


def review(
    exchange: Exchange,
    names: Sequence[str],
    effects: Effects | None,
    areas: Sequence[Area],
    findings: Findings,
) -> None:
    """Add what must be denied, and what goes to the user."""
    for one in effects.invocations if effects else ():
        if one.backticked:
            findings.refusals.append(_BACKTICKS.format(start=_spell_start(one.argv)))
    if any(touches(exchange.project.workspace, areas, name) for name in _VITAL_FILES):
        findings.reasons.append("changes or removes the ledger's own journal or settings")
    calls = list(_read_calls(exchange, effects))
    for call in calls:
        findings.reasons += _list_reasons(call, exchange.agent)
        findings.refusals += filter(None, [_find_refusal(exchange, call)])
    # These need more of the ledger than a denial may.
    for call in [] if findings.refusals else calls:
        if call.actor and Name(call.actor) != exchange.agent and _is_login(exchange, call.actor):
            findings.reasons.append(make_line(f"speaks as {call.actor}, which is the user's name"))
        if call.name == "undo" and call.operands:
            findings.reasons += _list_undo_reasons(exchange, names, call)
        author = call.values.get("--for") or call.actor
        if call.name == "commit" and author and not _is_handed(exchange, names, author):
            whose = "another's" if UNRESOLVED in author else f"{shorten(author)}'s"
            findings.reasons.append(
                make_line(f"commits {whose} lines, which were not handed to {exchange.agent}")
            )


def _is_handed(exchange: Exchange, names: Sequence[str], author: str) -> bool:
    if Name(author) in names:
        return True
    if UNRESOLVED in author or Name(author) == HUMAN or _is_login(exchange, author):
        return False
    project = exchange.project
    work = list_uncommitted(project, exchange.event.cwd or project.root, besides=names)
    return all(one.is_handed for one in work if one.agent == author)


def _is_login(exchange: Exchange, name: str) -> bool:
    return name != HUMAN and (
        Name(name) == read_login(os.environ)
        or exchange.project.store.read(lambda state: state.is_person(name))
    )


def _spell_start(arguments: Sequence[str]) -> str:
    """Give the words that stand before the body."""
    call = read_command_line(arguments)
    if call is None or "--file" not in call.known_flags:
        return "send NAME"
    first = call.operands[0] if call.operands and call.name != "note" else ""
    return f"{call.name} {first if first.replace('-', '_').isidentifier() else ''}".strip()


def _read_calls(exchange: Exchange, effects: Effects | None) -> Iterator[CommandLine]:
    """Give each run of `ensemble` that does more than look, with the name in which it acts."""
    runs: list[tuple[Sequence[str], Mapping[str, str]]] = [(exchange.event.ledger_arguments, {})]
    runs += [(one.argv, one.assignments) for one in effects.invocations] if effects else []
    for arguments, variables in runs:
        call = read_command_line(arguments)
        if call and not _LOOKING_FLAGS & call.flags:
            yield replace(call, actor=variables.get(AGENT_VARIABLE)) if call.actor == "" else call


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
    others = [name for name in call.operands if Name(name) != agent]
    if call.name == "retire" and (others or "--stale" in call.flags):
        yield "retires another agent and releases its claims"
    # A recognised secret should go at once, with nobody at the keyboard.
    if call.name == "redact" and (call.operands[1:] or "--file" in call.flags):
        yield "erases a text of the model's choosing from the whole ledger, for good"
    if call.actor == HUMAN and agent != HUMAN:
        yield f"speaks as {HUMAN}"


def _list_undo_reasons(
    exchange: Exchange, names: Sequence[str], call: CommandLine
) -> Iterator[str]:
    from ensemble.work.undo import list_needing_consent

    (typed, *paths), dismiss = call.operands, "--dismiss" in call.flags
    # A path that only the shell can work out may be any of the change's.
    paths = [] if any(UNRESOLVED in path for path in paths) else paths
    try:
        # The command itself refuses an id that is wrong, and one that was not put to the user.
        files = list_needing_consent(exchange.project, typed, paths, names, dismiss=dismiss)
    except EnsembleError:
        return
    if files:
        yield make_line(
            f"{'dismisses' if dismiss else 'undoes'} what {shorten(typed)} did to "
            f"{name_paths(files)}, which is not surely {exchange.agent}'s own"
        )
