"""The public Python API. Each method names who acts, and calls one rule or one report."""

from __future__ import annotations

import os

from ensemble.core.claims.claim import map_claims
from ensemble.core.names import check_name
from ensemble.ledger.plain import answer_plainly
from ensemble.sessions.identity import identify, identify_caller, list_inboxes
from ensemble.store.project import Project, check_limit, choose_start
from ensemble.system.users import read_login

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from threading import Event as Flag

    from ensemble.core.changes.events import ChangeReport, UndoReport
    from ensemble.core.changes.reports import AuthorDiff, CommitReport
    from ensemble.core.claims.entries import ClaimEntry, Conflict
    from ensemble.core.draft import Draft
    from ensemble.core.event_types import (
        AckEvent,
        ClaimEvent,
        DoneEvent,
        HoldEvent,
        InitEvent,
        JournalRecord,
        NoteEvent,
        Post,
        ReleaseEvent,
        RetireEvent,
        SendEvent,
    )
    from ensemble.core.recall.redaction import RedactEvent
    from ensemble.core.reports import (
        Brief,
        Diagnosis,
        Inbox,
        Joining,
        Leaving,
        Message,
        Overview,
        StaleAgent,
        Status,
        TimelineRow,
        Wake,
    )
    from ensemble.ledger.recap import Recap, ShownThread
    from ensemble.store.snapshot import Snapshot

__all__ = ["Ledger", "Project"]


@answer_plainly
class Ledger:
    """One project's ledger.

    Methods return the same data that `--json` prints, and raise `EnsembleError` when they
    refuse. A write that returns is on disk. `agent` is who acts; left out, it is found as on
    the command line. Any number of threads and processes may use one ledger at once.
    """

    def __init__(
        self,
        root: str | os.PathLike[str] | None = None,
        *,
        cwd: str | os.PathLike[str] | None = None,
        environ: Mapping[str, str] | None = None,
        on_remark: Callable[[str], None] | None = None,
        on_progress: Callable[[int, int], None] | None = None,
        clock: Callable[[], float] | None = None,
        make_token: Callable[[], str] | None = None,
        deadline: float | None = None,
    ) -> None:
        """Open the ledger at or above `root` (default: `PI_ENSEMBLE_ROOT`, or the current folder).

        Relative paths start at `cwd`. `on_remark` gets what the command line prints on stderr;
        `on_progress` gets bytes done and bytes in all while the index is rebuilt.
        """
        # Not public: the ways in hand it to the features, and never look inside.
        self.project = Project(
            root,
            cwd=cwd,
            environ=environ,
            on_remark=on_remark,
            on_progress=on_progress,
            clock=clock,
            make_token=make_token,
            deadline=deadline,
        )
        self.root = self.project.root

    @classmethod
    def init(
        cls,
        root: str | os.PathLike[str] | None = None,
        *,
        agent: str | None = None,
        environ: Mapping[str, str] | None = None,
        on_remark: Callable[[str], None] | None = None,
        clock: Callable[[], float] | None = None,
        make_token: Callable[[], str] | None = None,
    ) -> Ledger:
        """Create the ledger in `root`, or complete the one that is there, and open it."""
        from ensemble.store.scaffold import choose_root, lay_out

        environ = os.environ if environ is None else environ
        name = identify(agent, environ).name
        folder = choose_root(choose_start(root, environ), on_remark)
        lay_out(folder, name)
        ledger = cls(
            folder, environ=environ, on_remark=on_remark, clock=clock, make_token=make_token
        )

        def decide(draft: Draft) -> None:
            known = draft.state.find_agent(name)
            if not (known and known.listed and known.acted_at):
                event: InitEvent = {
                    "ts": draft.ts,
                    "action": "init",
                    "actor": draft.spell(name),
                    "root": ledger.root,
                }
                draft.add(event)

        ledger.project.store.write(decide)
        return ledger

    def send(
        self,
        to: str,
        body: str,
        *,
        agent: str | None = None,
        type: str | None = None,
        reply_to: str | None = None,
        refs: Sequence[str] = (),
        key: str | None = None,
        give: Sequence[str] = (),
        new: bool = False,
        after: Sequence[str] = (),
    ) -> SendEvent | HoldEvent:
        """Send a message and return its event; the id is under `messageId`.

        A repeat with the same `key` returns the first event. `give` moves claims to the
        recipient in the same transaction. `new` allows a name that looks like a typo. `after`
        holds a handoff until those messages are done. `to` may be `anyone` or `everyone`.
        With no `type` it is a handoff, or the answer to the question or blocker in `reply_to`.
        """
        from ensemble.ledger.sending import send

        return send(
            self.project,
            agent,
            to,
            body,
            kind=type,
            reply_to=reply_to,
            refs=refs,
            key=key,
            give=give,
            new=new,
            after=after,
        )

    def reply(
        self,
        message_id: str,
        body: str,
        *,
        agent: str | None = None,
        refs: Sequence[str] = (),
        key: str | None = None,
    ) -> SendEvent:
        """Answer whoever asked, and end their request. Other mail, and your own, gets a note."""
        from ensemble.ledger.sending import reply

        return reply(self.project, agent, message_id, body, refs, key)

    def note(self, body: str, *, agent: str | None = None, refs: Sequence[str] = ()) -> NoteEvent:
        """Add a note to the blackboard."""
        from ensemble.core.mail import sending as mail
        from ensemble.ledger.sending import place_refs, write_as

        placed = place_refs(self.project, refs)
        return write_as(
            self.project, agent, lambda draft, name: mail.note(draft, name, body, refs=placed)
        )

    def ack(self, message_id: str, body: str = "", *, agent: str | None = None) -> AckEvent:
        """Confirm that a message arrived, or take an offer. Every id may be a unique prefix."""
        from ensemble.core.mail import sending as mail
        from ensemble.ledger.sending import write_as

        return write_as(
            self.project, agent, lambda draft, name: mail.ack(draft, name, message_id, body)
        )

    def done(
        self,
        message_id: str,
        body: str = "",
        *,
        agent: str | None = None,
        failed: bool = False,
        refs: Sequence[str] = (),
    ) -> DoneEvent | SendEvent:
        """End a message, and release the claims given or taken for it.

        After a cancellation or a reassignment, this sends and returns a result marked `late`.
        """
        from ensemble.core.mail import sending as mail
        from ensemble.ledger.sending import place_refs, write_as

        placed = place_refs(self.project, refs)
        return write_as(
            self.project,
            agent,
            lambda draft, name: mail.done(
                draft, name, message_id, body, failed=failed, refs=placed
            ),
        )

    def cancel(self, message_id: str, body: str = "", *, agent: str | None = None) -> DoneEvent:
        """End a request as cancelled, never as a success, and tell its worker to stop."""
        from ensemble.core.mail import sending as mail
        from ensemble.ledger.sending import write_as

        return write_as(
            self.project, agent, lambda draft, name: mail.cancel(draft, name, message_id, body)
        )

    def reassign(
        self,
        message_id: str,
        to: str,
        body: str = "",
        *,
        agent: str | None = None,
        new: bool = False,
    ) -> SendEvent | HoldEvent:
        """Move open or failed work, with its id, claims and thread. An agent's name will do."""
        from ensemble.ledger.sending import reassign

        return reassign(self.project, agent, message_id, to, body, new)

    def inbox(
        self,
        *,
        agent: str | None = None,
        since_last_read: bool = False,
        clear: bool | None = None,
        peek: bool = False,
        deliver: Callable[[Inbox], None] | None = None,
    ) -> Inbox:
        """Read retained mail and archive it; with `since_last_read`, read new mail and keep it.

        Mail is marked as read only after `deliver` has returned. `peek` marks nothing.
        """
        from ensemble.ledger.inbox import gather_inbox

        archive = not since_last_read if clear is None else clear
        return gather_inbox(
            self.project, agent, deliver, since_last_read=since_last_read, clear=archive, peek=peek
        )

    def brief(
        self, *, agent: str | None = None, deliver: Callable[[Brief], None] | None = None
    ) -> Brief:
        """Give what an agent needs at start-up. The mail that it holds is marked as read."""
        from ensemble.ledger.offers import fetch_offers
        from ensemble.mirror.rules.standing import list_standing
        from ensemble.store.mail.briefing import select_brief
        from ensemble.store.mail.delivery import hand_over

        readers, now = list_inboxes(self.project, agent), self.project.stamp_now()
        fetch_offers(self.project, readers[0])
        brief = hand_over(
            self.project.store,
            readers,
            lambda snapshot: select_brief(snapshot, readers, now, list_standing),
            deliver,
        )
        self.project.enrol(brief["agent"])
        return brief

    def wait(
        self,
        message_id: str | None = None,
        *,
        agent: str | None = None,
        timeout_seconds: float | None = None,
        deliver: Callable[[Wake], None] | None = None,
        cancel: Flag | None = None,
    ) -> Wake:
        """Sleep until a message ends or other mail needs an answer; with no id, until any mail.

        Setting `cancel` ends the wait as a timeout does.
        """
        from ensemble.ledger.waiting import wait_as

        return wait_as(self.project, agent, message_id, timeout_seconds, deliver, cancel)

    def claim(
        self,
        *paths: str,
        agent: str | None = None,
        resources: Sequence[str] = (),
        reason: str | None = None,
        handoff: str | None = None,
        shared: bool = False,
        here: bool = False,
        ttl_seconds: float | None = None,
        wait_seconds: float = 0,
        force: bool = False,
    ) -> list[ClaimEvent]:
        """Take every path, pattern and resource, or none. Return one event for each.

        A refusal has the code `claimed` (`timeout` after a wait) and the conflicts as its value.
        Waiters are served in order, and there are no conflicts where it is only another's turn.
        The claims end with `handoff`, after `ttl_seconds`, or when released.
        """
        from ensemble.core.claims.conflicts import spell_arguments
        from ensemble.ledger.claiming import ClaimRequest, claim

        name = identify_caller(self.project, agent).name
        areas = self.project.require_areas(paths, resources, here)
        words = spell_arguments(paths, resources, here=here, shared=shared)
        request = ClaimRequest(name, areas, words, reason, handoff, shared, ttl_seconds, force)
        return claim(self.project, request, wait_seconds)

    def release(
        self,
        *paths: str,
        agent: str | None = None,
        resources: Sequence[str] = (),
        force: bool = False,
    ) -> list[ReleaseEvent]:
        """Release the claims on exactly these paths and resources. `force` takes another's."""
        from ensemble.core.claims import releasing

        name, areas = (
            identify_caller(self.project, agent).name,
            self.project.require_areas(paths, resources),
        )
        return self.project.store.write(
            lambda draft: releasing.release(draft, name, areas, force=force)
        )

    def release_all(self, *, agent: str | None = None) -> list[ReleaseEvent]:
        """Release everything that the agent holds."""
        from ensemble.core.claims import releasing

        name = identify_caller(self.project, agent).name
        return self.project.store.write(lambda draft: releasing.release_all(draft, name))

    def renew(
        self,
        *paths: str,
        agent: str | None = None,
        resources: Sequence[str] = (),
        ttl_seconds: float | None = None,
    ) -> list[ClaimEvent]:
        """Restart these leases, or all of the agent's, for `ttl_seconds` or their own length."""
        from ensemble.core.claims import granting

        name, areas = (
            identify_caller(self.project, agent).name,
            self.project.resolve_areas(paths, resources),
        )
        return self.project.store.write(
            lambda draft: granting.renew(draft, name, areas, ttl_seconds)
        )

    def check(
        self, *paths: str, agent: str | None = None, resources: Sequence[str] = ()
    ) -> list[Conflict]:
        """List other agents' claims on these paths, in the checkout where they lie."""
        from ensemble.core.claims.conflicts import list_conflicts

        name, areas = (
            identify_caller(self.project, agent).name,
            self.project.require_areas(paths, resources, here=True),
        )
        return self.project.store.preview(lambda draft: list_conflicts(draft, name, areas))

    def claims(self, path: str | None = None, *, agent: str | None = None) -> dict[str, ClaimEntry]:
        """Map absolute paths to live claims: all, or those of `agent`, or those touching `path`."""
        area, now = (
            None if path is None else self.project.workspace.resolve(path),
            self.project.stamp_now(),
        )
        holder = None if agent is None else check_name(agent)

        def query(snapshot: Snapshot) -> dict[str, ClaimEntry]:
            found = snapshot.list_clashing(area, now) if area else snapshot.list_claims(now)
            chosen = (claim for claim in found if holder is None or claim.is_held_by(holder))
            return map_claims(chosen, self.project.workspace)

        return self.project.store.read(query)

    def status(self) -> Status:
        """Give each agent's state, task and mail counts, and the live claims."""
        from ensemble.ledger.reports import report_status

        login = read_login(self.project.environ)
        return self.project.store.read(
            lambda snapshot: report_status(snapshot, self.project.stamp_now(), login)
        )

    def overview(self, limit: int = 10) -> Overview:
        """Give the status with the last open messages and events. A `limit` of 0 means all."""
        from ensemble.ledger.reports import report_overview

        now = self.project.stamp_now()
        return self.project.store.read(lambda snapshot: report_overview(snapshot, now, limit))

    def messages(
        self, limit: int = 50, *, open: bool = False, since: str | None = None
    ) -> list[Message]:
        """List the last messages, or the last that are not done, oldest first."""
        from ensemble.ledger.listings import list_messages

        return list_messages(self.project, limit, open, since)

    def audit(self, limit: int = 50) -> list[JournalRecord]:
        """List the last journal records."""
        rows = self.project.store.read(lambda snapshot: snapshot.list_records(check_limit(limit)))
        return [record for _, record in rows]

    def timeline(self, limit: int = 50, *, since: str | None = None) -> list[TimelineRow]:
        """List the last journal records, each with a one-line summary."""
        from ensemble.ledger.listings import list_events

        return list_events(self.project, limit, since)

    def board(self, *, since: str | None = None) -> str:
        """Give the blackboard: every note, and whatever was typed into the file."""
        from ensemble.ledger.listings import read_board

        return read_board(self.project, since)

    def show(self, message_id: str) -> ShownThread:
        """Give a message with its whole thread, its claims, its pointers and its changes."""
        from ensemble.ledger.recap import show_thread

        now = self.project.stamp_now()
        return self.project.store.read(lambda state: show_thread(state, message_id, now))

    def search(
        self,
        text: str,
        *,
        agent: str | None = None,
        type: str | None = None,
        since: str | None = None,
        limit: int = 50,
    ) -> list[Post]:
        """List the last mail and notes that hold every word of `text`, in any letter case.

        `agent` is the sender. `since` is a duration back from now, or an ISO date or time.
        Matches of whole words come first, and "a quoted phrase" is exact.
        """
        from ensemble.ledger.listings import search

        whole, partial = search(self.project, text, agent, type, since, limit)
        return whole + partial

    def redact(
        self, message_id: str, text: str | None = None, *, agent: str | None = None
    ) -> RedactEvent:
        """Take a message's words, or just `text`, out of the journal and of every copy."""
        from ensemble.ledger.redacting import redact

        return redact(self.project, identify_caller(self.project, agent).name, message_id, text)

    def resume(self, *, agent: str | None = None, since: str | None = None) -> Recap:
        """Tell what was asked, owned, found and left open, and who goes on. `agent` narrows it."""
        from ensemble.ledger.recap import read_recap

        return read_recap(self.project, agent, since)

    def changes(
        self,
        target: str | None = None,
        *,
        agent: str | None = None,
        since: str | None = None,
        diff: bool = False,
    ) -> list[ChangeReport]:
        """List the recorded changes: all, or those of a path, a handoff or a change id."""
        from ensemble.work.history import list_changes

        return list_changes(self.project, target, agent=agent, since=since, diff=diff)

    def diff(self, *paths: str, author: str | None = None) -> list[AuthorDiff]:
        """List the uncommitted lines of each author in each file. The person is `human`."""
        from ensemble.work.showing import list_diffs

        return list_diffs(self.project, paths, author)

    def commit(
        self,
        message: str = "",
        *paths: str,
        agent: str | None = None,
        author: str | None = None,
        check: str | None = None,
        dry_run: bool = False,
    ) -> CommitReport:
        """Commit the caller's lines, or those of `author`, and leave the working files alone.

        `check` is a shell command that must first pass on a copy of what would be committed.
        """
        from ensemble.committing.commit import CommitRequest, commit

        return commit(self.project, CommitRequest(message, paths, agent, author, check, dry_run))

    def undo(
        self,
        change_id: str,
        *paths: str,
        agent: str | None = None,
        dry_run: bool = False,
        dismiss: bool = False,
    ) -> UndoReport:
        """Put back what a change replaced, in `paths` or everywhere. `dismiss` accepts the loss."""
        from ensemble.work.undo import undo

        return undo(self.project, change_id, paths, agent, dry_run=dry_run, dismiss=dismiss)

    def connect(
        self, url: str | None = None, *, name: str | None = None, adopt: bool = False
    ) -> Joining:
        """Share this ledger through the PostgreSQL database at `url`, as the project `name`.

        Where the two histories differ, `adopt` archives the local one and takes the shared one.
        A replica may leave out both, to join its own project afresh.
        """
        from ensemble.store.postgres.joining import connect

        return connect(self.project.open_local_store(), url, name, adopt)

    def disconnect(self) -> Leaving:
        """Stop sharing, and keep the history as a local ledger. The database is not changed."""
        from ensemble.store.postgres.joining import disconnect

        return disconnect(self.project.unchecked_store)

    def stale(self, days: float = 30) -> list[StaleAgent]:
        """List the agents that have done nothing for `days`. Receiving mail is not activity."""
        from ensemble.ledger.reports import list_stale

        return list_stale(self.project, days)

    def retire(self, *names: str, agent: str | None = None, reason: str = "") -> list[RetireEvent]:
        """Archive these agents' folders and release their claims. Mail starts a name afresh."""
        from ensemble.core.mail import retirement

        by = identify_caller(self.project, agent).name
        return self.project.store.write(lambda draft: retirement.retire(draft, names, by, reason))

    def doctor(self, *, fix: bool = False) -> Diagnosis:
        """Check the ledger, its config, the hooks and the relays. `fix` first repairs."""
        from ensemble.ledger import doctor

        if fix:
            doctor.repair(self.project.unchecked_store, identify_caller(self.project).name)
        return doctor.diagnose(self.project)
