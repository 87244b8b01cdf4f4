"""Turning a local ledger into a replica, and back."""

from __future__ import annotations

import os
import shutil
from contextlib import closing, suppress
from io import BytesIO
from typing import TYPE_CHECKING

from ensemble.core.errors import EnsembleError
from ensemble.core.formats.times import format_time
from ensemble.core.limits import LOCK_WAIT_SECONDS
from ensemble.core.reports import Joining, Leaving
from ensemble.core.text import quote_word
from ensemble.store import disk
from ensemble.store.checkouts.spare import refresh_spare
from ensemble.store.journal.file import JOURNAL_NAME, split_line
from ensemble.store.postgres.address import check_project, check_url, suggest_project
from ensemble.store.postgres.link import Contact, Link
from ensemble.store.postgres.replica import JournalMark, Replica, Tail
from ensemble.store.snapshot import LINK_NAME
from ensemble.store.transaction import Store
from ensemble.store.views.writing import BOARD_NAME, CLAIMS_NAME

if TYPE_CHECKING:
    from ensemble.store.postgres.database import Remote

_ARCHIVE_NAME = "archive"


def connect(store: Store, url: str | None, name: str | None, adopt: bool) -> Joining:
    """`store` is a local one. Cut short at any point, this can be run again."""
    current = _find_link(store.folder)
    link = _choose_link(store, current, url, name)
    # `disconnect` works without the driver.
    from ensemble.store.postgres.database import Database

    remote = Database(link).open()
    try:
        with closing(remote.session), store.lock():
            remote.create_tables()
            report = _join(store, remote, link, current is not None, adopt)
            Contact(0, remote.now - store.clock()).save(store.folder)
            link.save(store.folder)
            store.use_index(lambda _: None, rebuild=report["archivedTo"] is not None)
            refresh_spare(store.workspace.root, is_exact=True)
    except OSError as error:
        raise disk.explain_failure(error, store.folder) from error
    return {"url": link.url, "name": link.name, **report}


def disconnect(store: Store) -> Leaving:
    link = _find_link(store.folder)
    if store.is_shared:
        store.read(lambda _: None)
        store.share_names((), fresh=True)
        try:
            with store.lock():
                disk.remove_file(os.path.join(store.folder, LINK_NAME))
                disk.sync_folder(store.folder)
                Replica(store.folder).forget_cursor()
                refresh_spare(store.workspace.root, is_exact=True)
        except OSError as error:
            raise disk.explain_failure(error, store.folder) from error
    return {
        "wasConnected": store.is_shared,
        "url": link.url if link else None,
        "name": link.name if link else None,
    }


def _find_link(folder: str) -> Link | None:
    with suppress(EnsembleError):
        return Link.load(folder)
    return None


def _choose_link(store: Store, current: Link | None, url: str | None, name: str | None) -> Link:
    if url is None and current is None:
        raise EnsembleError(
            "bad_link",
            "The database's URL is required.",
            hint="Run: ensemble connect postgresql://USER@HOST:5432/DATABASE",
        )
    if current:
        url, name = current.url if url is None else url, current.name if name is None else name
    name = suggest_project(store.workspace.root) if name is None else name
    link = Link(check_url(url or ""), check_project(name))
    if current and current.name != link.name:
        raise EnsembleError(
            "connected",
            f"This ledger is already a replica of the project {current.name}.",
            hint="Leave that one first: ensemble disconnect",
        )
    return link


def _join(store: Store, remote: Remote, link: Link, is_replica: bool, adopt: bool) -> Joining:
    replica, local = Replica(store.folder), disk.read_bytes(store.journal.path)
    cursor = replica.read_cursor()[0]
    if is_replica and cursor.offset and replica.starts_with(cursor):
        # Lines past the cursor were never confirmed, and rejoining does not make them so.
        local = local[: cursor.offset]
    elif local and not local.endswith(b"\n"):
        local += b"\n"
    known = remote.fetch(JournalMark(), remote.find_head())
    shared = known.data + remote.fetch(known.end, head := remote.lock(LOCK_WAIT_SECONDS)).data
    upload, archive = b"", None
    # A replica may adopt a database that was restored to its very start.
    can_adopt = _has_history(shared) or (is_replica and bool(shared))
    if shared.startswith(local):
        pass
    elif adopt and can_adopt and _has_history(local):
        remote.roll_back()
        archive = _archive(store)
    elif local.startswith(shared):
        upload = local[len(shared) :]
    elif _has_history(local):
        if _has_history(shared):
            raise _refuse_both(link)
        upload = local
    remote.commit(Tail(head, upload))
    remote.roll_back()
    whole = shared + upload
    if archive or not (whole.startswith(local) or is_replica):
        replica.replace(whole)
    else:
        replica.mend(Tail(JournalMark(), whole))
    taken = 0 if local.startswith(shared) and not archive else shared.count(b"\n")
    taken -= local.count(b"\n") if taken and shared.startswith(local) else 0
    return {
        "url": link.url,
        "name": link.name,
        "pushed": upload.count(b"\n"),
        "pulled": taken,
        "archivedTo": archive,
    }


def _has_history(journal: bytes) -> bool:
    """Anything but `init` counts, and so does a line that cannot be read."""
    events = (event for line in BytesIO(journal) for _, event in split_line(line))
    return any(not event or event.get("action") != "init" for event in events)


def _refuse_both(link: Link) -> EnsembleError:
    again = f"ensemble connect {quote_word(link.url)}"
    return EnsembleError(
        "both_have_history",
        f"This ledger and the shared project {link.name} each have history that the other lacks.",
        hint=f"Archive this one and take that: {again} --name {quote_word(link.name)} --adopt\n"
        "Or share this one as a new project, with another --name.",
    )


def _archive(store: Store) -> str:
    """Set the journal aside with its views, which would otherwise tell two stories at once."""
    moment = format_time(store.clock()).replace(":", "")
    folder = os.path.join(store.folder, _ARCHIVE_NAME, f"{moment}-{store.make_token()[-4:]}")
    disk.make_folder(folder)
    journal = disk.read_bytes(store.journal.path)
    disk.replace_file(os.path.join(folder, JOURNAL_NAME), journal, durable=True)
    for path in (folder, os.path.dirname(folder), store.folder):
        disk.sync_folder(path)
    for name in (BOARD_NAME, CLAIMS_NAME, "agents"):
        with suppress(FileNotFoundError):
            shutil.move(os.path.join(store.folder, name), folder)
    disk.make_folder(os.path.join(store.folder, "agents"))
    disk.replace_file(os.path.join(store.folder, CLAIMS_NAME), b"{}\n")
    return folder
