"""The checks and the repair of `ensemble doctor`."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import Any

from ensemble.core.areas import RESOURCE
from ensemble.core.checks import make_check
from ensemble.core.errors import EnsembleError
from ensemble.core.names import HUMAN
from ensemble.core.patterns import has_wildcard
from ensemble.core.records import Check, Diagnosis
from ensemble.core.settings import PROTOCOL_VERSION, Settings
from ensemble.core.times import format_time
from ensemble.mirror.rules import parse_rules
from ensemble.relay.turns import check_relays
from ensemble.runtimes.checks import check_hooks
from ensemble.store import disk, verify
from ensemble.store.config import CONFIG_NAME
from ensemble.store.discovery import LEDGER_NAME
from ensemble.store.journal import JOURNAL_NAME
from ensemble.store.mounts import find_network_type, read_mounts
from ensemble.store.postgres.replica import Replica
from ensemble.store.postgres.store import SharedStore
from ensemble.store.project import Project
from ensemble.store.rescue import RESCUED_NAME
from ensemble.store.scaffold import lay_out
from ensemble.store.snapshot import Snapshot
from ensemble.store.transaction import Store
from ensemble.store.views import BOARD_NAME, CLAIMS_NAME

_FIX = "run `ensemble doctor --fix`"
_NESTED_DEPTH_MAX = 4
_SKIPPED_FOLDERS = {".git", "node_modules", ".cache", "dist", "build", ".venv", "target"}


def _count(name: str, status: str, found: Sequence[Any], problem: str, fine: str) -> Check:
    if found:
        return make_check(name, status, f"{len(found)} {problem}", found)
    return make_check(name, "pass", fine)


def repair(store: Store, agent: str) -> None:
    """Rebuild everything that is derived from the journal. The journal is never edited."""
    lay_out(store.workspace.root, agent)
    try:
        with store.lock():
            store.use_index(
                lambda index: verify.restore_blocks(Snapshot(index, store.workspace)), rebuild=True
            )
    except OSError as error:
        raise disk.explain_failure(error, store.folder) from error


def diagnose(project: Project) -> Diagnosis:
    store = project.unchecked_store
    try:
        config: Settings | EnsembleError = project.config
    except EnsembleError as error:
        config = error
    now = format_time(store.clock())
    faults = list(verify.list_journal_faults(store))
    checks = [
        make_check("root", "pass", f"{LEDGER_NAME} found at {store.folder}"),
        *_check_files(store.folder),
        _check_version(config),
        _count(
            "audit-jsonl", "warn", faults, "malformed audit line(s)", "audit log parses cleanly"
        ),
        *store.read(lambda snapshot: [*_check_mail(snapshot), _check_claims(snapshot, now)]),
        _count(
            "nested-ledgers",
            "warn",
            list(_find_nested(store.workspace.root, store.folder, 0)),
            f"nested {LEDGER_NAME} folder(s) found",
            f"no nested {LEDGER_NAME} folders found",
        ),
        *_check_config(config),
        store.read(_check_undelivered),
        _check_index(store),
        _check_views(store),
        *_check_rescued(store.folder),
        *_check_sharing(store),
        *check_file_system(store.folder, read_mounts()),
        *check_hooks(project.root, project.environ),
        *check_relays(project),
    ]
    statuses = [check["status"] for check in checks]
    return {
        "root": store.workspace.root,
        "ok": "fail" not in statuses,
        "summary": {one: statuses.count(one) for one in ("pass", "info", "warn", "fail")},
        "checks": checks,
    }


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
        if agent.unread and agent.name.lower() != HUMAN and not snapshot.find_last_seen(agent.name)
    ]
    return _count(
        "undelivered",
        "warn",
        absent,
        "agent(s) have mail but have never shown up; check the spelling",
        "every agent with mail has shown up",
    )


def _check_claims(snapshot: Snapshot, now: str) -> Check:
    claims = snapshot.list_claims(now)
    reports = [
        claim.to_report(snapshot.workspace)
        for claim in claims
        if claim.area.checkout != RESOURCE and not has_wildcard(claim.area.path)
    ]
    missing = [report for report in reports if not os.path.exists(report["path"])]
    fine = f"{len(claims)} active claim(s) look valid"
    return _count("claims", "warn", missing, "claim(s) need attention", fine)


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
        message = f"{len(names)} hand-edited file(s) were kept in {rescued}"
        yield make_check("rescued", "info", message, names)


def _check_sharing(store: Store) -> Iterator[Check]:
    if isinstance(store, SharedStore):
        try:
            link = store.verify()
            yield make_check("shared", "pass", f"in step with project {link.name} at {link.url}")
        except EnsembleError as error:
            yield make_check("shared", "fail", f"{error.message} {error.hint}")
    strays = Replica(store.folder).list_strays()
    if strays:
        message = "lines written here never reached the shared ledger; redo them, then delete these"
        yield make_check("unshared", "warn", message, strays)


def check_file_system(folder: str, mounts: str) -> Iterator[Check]:
    kind = find_network_type(os.path.realpath(folder), mounts)
    if kind:
        yield make_check(
            "file-system",
            "warn",
            f"the ledger is on a network file system ({kind}), where locks may not reach other "
            "machines; give each its own checkout and share through PostgreSQL: "
            "ensemble connect --help",
        )


def _find_nested(folder: str, own: str, depth: int) -> Iterator[str]:
    try:
        with os.scandir(folder) as entries:
            children = [entry for entry in entries if entry.is_dir(follow_symlinks=False)]
    except OSError:
        return
    for child in children:
        if child.name == LEDGER_NAME and child.path != own:
            yield child.path
        elif child.path != own and child.name not in _SKIPPED_FOLDERS and depth < _NESTED_DEPTH_MAX:
            yield from _find_nested(child.path, own, depth + 1)
