"""What `doctor` says of the ground under the ledger: its lock, its files and its database."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from ensemble.core.doctor_checks import make_check
from ensemble.core.errors import EnsembleError
from ensemble.core.reports import Check
from ensemble.core.text import quote_word
from ensemble.store.index.lost_events import iterate_lost
from ensemble.store.postgres.replica import Replica
from ensemble.store.postgres.store import SharedStore
from ensemble.store.rescue import RESCUED_NAME
from ensemble.store.transaction import Store
from ensemble.system.hints import spell_find_user
from ensemble.system.mounts import find_network_type
from ensemble.system.users import find_rightful_owner

_LOCK_WAIT_SECONDS = 2.0


def check_lock(store: Store) -> Check | None:
    """Name the process that keeps the lock, if one does. A busy ledger changes holders."""
    lock = store.lock(_LOCK_WAIT_SECONDS)
    before = lock.find_holder()
    try:
        with lock:
            return None
    except OSError:
        return None
    except EnsembleError:
        holder = lock.find_holder()
    if holder and (holder.is_stopped or holder == before):
        message = f"the {holder.describe()} holds the lock, so nobody can write. {holder.advise()}"
        return make_check("lock", "fail" if holder.is_stopped else "warn", message)
    if holder or before:
        return None
    how = spell_find_user(os.path.join(store.folder, "lock"))
    message = f"a process that cannot be seen from here holds the lock; find it with: {how}"
    return make_check("lock", "warn", message)


def check_owners(folder: str) -> Iterator[Check]:
    """One command under sudo, or in a container, leaves files that the user cannot open."""
    user = find_rightful_owner(os.path.dirname(folder))
    if user is None:
        return
    paths = [Path(folder).resolve()]
    for parent, folders, files in os.walk(folder):
        paths += [Path(parent, name) for name in sorted(folders + files)]
    foreign = [str(path) for path in paths if _find_owner(path) not in (user, None)]
    if foreign:
        message = (
            f"{len(foreign)} file(s) of the ledger belong to another user, so hooks and commands "
            f"may fail; run: sudo chown -R {user} {quote_word(str(paths[0]))}"
        )
        yield make_check("owners", "warn", message, foreign)


def _find_owner(path: Path) -> int | None:
    try:
        return path.lstat().st_uid
    except OSError:
        return None


def check_history(folder: str) -> Iterator[Check]:
    if count := sum(1 for _ in iterate_lost(folder)):
        message = (
            f"the journal went backwards: {count} confirmed event(s) are gone from it, so mail "
            "and claims may have vanished. If git replaced it, go back to the branch that had "
            "them and stop tracking the ledger. To go on without them, and keep a copy in "
            f"{RESCUED_NAME}/, run `ensemble doctor --fix`"
        )
        yield make_check("journal-backwards", "warn", message)


def check_sharing(store: Store) -> Iterator[Check]:
    if isinstance(store, SharedStore):
        try:
            link = store.verify()
            yield make_check("shared", "pass", f"in step with project {link.name} at {link.url}")
        except EnsembleError as error:
            yield make_check("shared", "fail", f"{error.message} {error.hint}")
        else:
            if store.channel.database.is_pooled_by_transaction():
                message = (
                    "a transaction pooler stands in front of the database, so mail from other "
                    "machines wakes nobody until the next heartbeat. Set pool_mode = session, or "
                    "use the server's own address: "
                    f"ensemble connect DIRECT-URL --name {quote_word(link.name)}"
                )
                yield make_check("pooler", "warn", message)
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
