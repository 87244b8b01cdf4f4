"""The checks and the repair of `ensemble doctor`."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import Any

from ensemble.core.claims.areas import EVERY_CHECKOUT, RESOURCE, Area
from ensemble.core.claims.patterns import has_wildcard
from ensemble.core.doctor_checks import make_check
from ensemble.core.errors import EnsembleError
from ensemble.core.formats.times import format_time
from ensemble.core.names import HUMAN
from ensemble.core.reports import Check, Diagnosis
from ensemble.core.settings import PROTOCOL_VERSION, Settings
from ensemble.core.text import make_line, quote_word
from ensemble.ledger.doctor_storage import (
    check_file_system,
    check_history,
    check_lock,
    check_owners,
    check_sharing,
)
from ensemble.mirror.rules.user_rules import parse_rules
from ensemble.relay.turns import check_relays
from ensemble.runtimes.checks import check_hooks
from ensemble.store import disk
from ensemble.store.checkouts import git_files
from ensemble.store.checkouts.discovery import LEDGER_NAME
from ensemble.store.checkouts.workspace import Workspace
from ensemble.store.config import CONFIG_NAME
from ensemble.store.history import verify
from ensemble.store.index.lost_events import rescue_lost
from ensemble.store.journal.file import JOURNAL_NAME
from ensemble.store.project import Project
from ensemble.store.rescue import RESCUED_NAME
from ensemble.store.scaffold import lay_out
from ensemble.store.snapshot import Snapshot
from ensemble.store.transaction import Store
from ensemble.store.views.writing import BOARD_NAME, CLAIMS_NAME
from ensemble.system.mounts import read_mounts

_FIX = "run `ensemble doctor --fix`"
_NESTED_DEPTH_MAX = 4
_SKIPPED_FOLDERS = {".git", "node_modules", ".cache", "dist", "build", ".venv", "target"}


def _count(name: str, status: str, found: Sequence[Any], problem: str, fine: str) -> Check:
    if found:
        return make_check(name, status, f"{len(found)} {problem}", found)
    return make_check(name, "pass", fine)


def repair(store: Store, agent: str) -> None:
    """Rebuild everything that is derived from the journal. The journal is never edited."""
    if store.find_stopped_holder():
        # Nothing can be written, and `diagnose` names the process.
        return
    lay_out(store.workspace.root, agent)
    try:
        with store.lock():
            store.use_index(
                lambda index: verify.restore_blocks(Snapshot(index, store.workspace)), rebuild=True
            )
            rescue_lost(store.folder)
    except OSError as error:
        raise disk.explain_failure(error, store.folder) from error


def diagnose(project: Project) -> Diagnosis:
    store = project.unchecked_store
    try:
        config: Settings | EnsembleError = project.config
    except EnsembleError as error:
        config = error
    stuck = check_lock(store)
    checks = [
        make_check("root", "pass", f"{LEDGER_NAME} found at {store.folder}"),
        *_check_files(store.folder),
        _check_version(config),
        *check_owners(store.folder),
    ]
    try:
        # Behind a stuck lock each check of the history might have to rebuild it for itself.
        for check in [stuck] if stuck else _check_contents(project, config):
            checks.append(check)
    except (OSError, EnsembleError) as error:
        reason = disk.explain_failure(error, store.folder) if isinstance(error, OSError) else error
        checks.append(make_check("readable", "fail", f"the checks stopped here: {reason.message}"))
    statuses = [check["status"] for check in checks]
    return {
        "root": store.workspace.root,
        "ok": "fail" not in statuses,
        "summary": {one: statuses.count(one) for one in ("pass", "info", "warn", "fail")},
        "checks": checks,
    }


def _check_contents(project: Project, config: Settings | EnsembleError) -> Iterator[Check]:
    store = project.unchecked_store
    now = format_time(store.clock())
    yield from _check_journal(store)
    yield from store.read(lambda snapshot: [*_check_mail(snapshot), *_check_claims(snapshot, now)])
    yield _count(
        "nested-ledgers",
        "warn",
        list(_find_nested(store.workspace.root, store.folder, 0)),
        f"nested {LEDGER_NAME} folder(s) found",
        f"no nested {LEDGER_NAME} folders found",
    )
    yield from _check_config(config)
    yield store.read(_check_undelivered)
    yield _check_index(store)
    yield _check_views(store)
    yield from check_history(store.folder)
    yield from _check_rescued(store.folder)
    yield from check_sharing(store)
    yield from check_file_system(store.folder, read_mounts())
    yield from check_hooks(project.root, project.environ)
    yield from check_relays(project)


def _check_journal(store: Store) -> Iterator[Check]:
    faults = list(verify.list_journal_faults(store))
    yield _count(
        "audit-jsonl", "warn", faults, "malformed audit line(s)", "audit log parses cleanly"
    )
    if lines := [one["line"] for one in faults if one["error"] == verify.CONFLICT_MARKER]:
        message = (
            f"{JOURNAL_NAME} has conflict markers from a merge. Delete those {len(lines)} line(s), "
            f"keep both sides, and stop tracking the ledger: git rm -r --cached {LEDGER_NAME}"
        )
        yield make_check("conflict-markers", "warn", message, lines)


def _check_files(folder: str) -> Iterator[Check]:
    for name in (CONFIG_NAME, BOARD_NAME, CLAIMS_NAME, JOURNAL_NAME):
        if os.path.exists(os.path.join(folder, name)):
            yield make_check(f"file:{name}", "pass", f"{name} exists")
        else:
            yield make_check(f"file:{name}", "fail", f"{name} is missing; {_FIX}")


def _check_version(config: Settings | EnsembleError) -> Check:
    if isinstance(config, EnsembleError):
        return make_check("protocol-version", "warn", "unknown until the config is corrected")
    version = f"config version={PROTOCOL_VERSION} expected={PROTOCOL_VERSION}"
    return make_check("protocol-version", "pass", version)


def _check_config(config: Settings | EnsembleError) -> Iterator[Check]:
    if isinstance(config, EnsembleError):
        yield make_check("config", "fail", f"{config.message} {config.hint}")
        return
    try:
        parse_rules(config.mirror_rules)
    except EnsembleError as error:
        yield make_check("mirror-rules", "fail", f"{error.message} {error.hint}")
    unknown = config.unknown_keys
    yield _count("config", "warn", unknown, "unknown setting(s) are ignored", "config is valid")


def _check_mail(snapshot: Snapshot) -> Iterator[Check]:
    agents = [agent for agent in snapshot.list_agents() if agent.listed]
    yield make_check("agents", "pass", f"{len(agents)} agent(s) registered")
    unread = [{"agent": one.name, "unread": one.unread} for one in agents if one.unread]
    yield _count(
        "inbox-unread", "info", unread, "agent(s) have unread inbox items", "no unread inbox items"
    )
    yield _count(
        "inbox-retained",
        "info",
        [{"agent": a.name, "stale": a.pending - a.unread} for a in agents if a.pending > a.unread],
        "agent(s) retain already-read inbox history",
        "no retained read inbox items",
    )


def _check_undelivered(snapshot: Snapshot) -> Check:
    absent = [
        {"agent": agent.name, "unread": agent.unread}
        for agent in snapshot.list_agents()
        if agent.unread and agent.name != HUMAN and not snapshot.find_last_seen(agent.name)
    ]
    return _count(
        "undelivered",
        "warn",
        absent,
        "agent(s) have mail but have never shown up; check the spelling",
        "every agent with mail has shown up",
    )


def _check_claims(snapshot: Snapshot, now: str) -> Iterator[Check]:
    workspace, claims = snapshot.workspace, snapshot.list_claims(now)
    missing = [one.to_report(workspace) for one in claims if _is_missing(one.area, workspace)]
    fine = f"{len(claims)} active claim(s) look valid"
    yield _count("claims", "warn", missing, "claim(s) need attention", fine)
    if pairs := snapshot.list_double_claims(now):
        first, second = pairs[0]
        typed = second.area.path if second.area.checkout == RESOURCE else second.area.label
        message = make_line(
            f"{len(pairs)} pair(s) of agents hold the same thing, such as {first.agent} "
            f"({first.area.label}) and {second.agent} ({second.area.label}); end one of each: "
            f"ensemble release {'--resource ' * (second.area.checkout == RESOURCE)}"
            f"{quote_word(typed)} --agent {second.agent}"
        )
        details = [[one.to_report(workspace) for one in pair] for pair in pairs]
        yield make_check("two-holders", "fail", message, details)


def _is_missing(area: Area, workspace: Workspace) -> bool:
    """A file may exist in one worktree alone."""
    if area.checkout == RESOURCE or has_wildcard(area.path):
        return False
    folders = workspace.list_folders(area.checkout) if area.checkout == EVERY_CHECKOUT else []
    paths = [workspace.locate(area), *(os.path.join(folder, area.path) for folder in folders)]
    return not any(map(os.path.exists, paths))


def _check_index(store: Store) -> Check:
    is_true = verify.is_index_true(store)
    if is_true is None:
        return make_check("index", "info", "no index can be kept here, so each command is slower")
    if is_true:
        return make_check("index", "pass", "the index matches the journal")
    return make_check("index", "fail", f"the index differs from the journal; {_FIX}")


def _check_views(store: Store) -> Check:
    def query(snapshot: Snapshot) -> list[str]:
        faults = verify.list_view_faults(snapshot)
        return [] if snapshot.is_overtaken() else faults

    try:
        faults = store.read(query)
    except OSError as error:
        faults = [f"{error.filename}: {error.strerror}"]
    return _count("views", "warn", faults, f"view(s) differ; {_FIX}", "the views match the journal")


def _check_rescued(folder: str) -> Iterator[Check]:
    rescued = os.path.join(folder, RESCUED_NAME)
    names = sorted(os.listdir(rescued)) if os.path.isdir(rescued) else []
    if names:
        message = f"{len(names)} file(s) with text that the journal lacks were kept in {rescued}"
        yield make_check("rescued", "info", message, names)


def _find_nested(folder: str, own: str, depth: int) -> Iterator[str]:
    try:
        with os.scandir(folder) as entries:
            children = [entry for entry in entries if entry.is_dir(follow_symlinks=False)]
    except OSError:
        return
    for child in children:
        if (checkout := git_files.read_checkout(child.path)) and checkout.linked_name:
            continue
        if child.name == LEDGER_NAME and child.path != own:
            yield child.path
        elif child.path != own and child.name not in _SKIPPED_FOLDERS and depth < _NESTED_DEPTH_MAX:
            yield from _find_nested(child.path, own, depth + 1)
