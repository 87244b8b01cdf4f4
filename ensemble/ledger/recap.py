"""The reports of `resume` and `show`, which gather from mail, the mirror and the changes."""

from __future__ import annotations

from collections.abc import Sequence
from heapq import merge
from typing import TypedDict

from ensemble.core.changes.events import FileStatus, MadeCommit
from ensemble.core.changes.steps import find_author
from ensemble.core.events import find_subject
from ensemble.core.names import Name, check_name
from ensemble.core.recall.endings import Ending, LastWord, list_endings
from ensemble.core.recall.story import narrow_mail, tell_story
from ensemble.core.reports import Story, Thread
from ensemble.dashboard.cards import gather_uncommitted
from ensemble.dashboard.glance import list_needs
from ensemble.ledger.listings import read_since
from ensemble.mirror.rules.standing import LAST_WORD, PULL_REQUEST, list_standing
from ensemble.needs.rules.shapes import Need
from ensemble.store.changes.commits import list_committings
from ensemble.store.changes.queries import list_changes, summarise_work
from ensemble.store.history.threads import read_thread
from ensemble.store.mail.tasks import list_tasks
from ensemble.store.project import Project
from ensemble.store.snapshot import Snapshot
from ensemble.work.owners import Uncommitted


class WorkDone(TypedDict):
    """What was done to the files for a handoff."""

    files: list[FileStatus]
    branch: str | None
    commits: list[MadeCommit]
    # Its worker had another handoff open at the time.
    guessed: bool


class Traces(WorkDone):
    uncommitted: list[str]


class FinishedWork(Ending, Traces):
    pass


class OpenWork(Traces):
    """What has come so far of a task or handoff that is not over."""

    typed: bool
    lastWord: str | None


class LooseWork(Traces):
    """What an agent has done for no task or handoff."""

    agent: str


class ShownThread(Thread, WorkDone):
    pass


class Recap(Story):
    needs: list[Need]
    finished: list[FinishedWork]
    lastWords: list[LastWord]
    # What each open planned task is for, by its id. Its body is a whole capsule.
    goals: dict[str, str]
    underWay: dict[str, OpenWork]
    loose: list[LooseWork]


def read_recap(project: Project, agent: str | None, since: str | None) -> Recap:
    """`since` leaves out what was over by then. Whatever is still open stays, however old."""
    name, start = None if agent is None else check_name(agent), read_since(project, since) or ""
    needs = [
        need
        for need in list_needs(project)
        if name is None or name in (need["agent"], need.get("from"), need.get("to"))
    ]
    left = [one for group in gather_uncommitted(project).values() for one in group]
    now = project.stamp_now()
    recap = project.store.read(lambda snapshot: _gather(snapshot, name, now, start, left))
    over = {one["messageId"] for one in recap["finished"] if one["ts"] < start}
    waiting = {one["messageId"] for one in recap["next"]}
    return {
        **recap,
        "needs": needs,
        "requested": [one for one in recap["requested"] if one["messageId"] not in over],
        "finished": [one for one in recap["finished"] if one["ts"] >= start],
        "results": [one for one in recap["results"] if one["ts"] >= start],
        "notes": [one for one in recap["notes"] if one["ts"] >= start],
        "lastWords": [
            one for one in recap["lastWords"] if one["ts"] >= start or one["about"] in waiting
        ],
    }


def show_thread(snapshot: Snapshot, typed_id: str, now: str) -> ShownThread:
    """The footprint is that of the handoff asked for, or else of the thread's first message."""
    thread = read_thread(snapshot, typed_id, now)
    notes = thread["notes"]
    if any(note.get("mirrored") for note in notes):
        standing = [one for one in list_standing(snapshot.iterate_notes()) if one.get("about")]
        notes = [note for note in notes if note in standing]
    message = thread["message"] if thread["message"]["type"] == "handoff" else thread["thread"][0]
    return {**thread, "notes": notes, **_find_footprint(snapshot, message["messageId"])}


def _make_blank() -> WorkDone:
    return {"files": [], "branch": None, "commits": [], "guessed": False}


def _find_footprint(snapshot: Snapshot, handoff_id: str) -> WorkDone:
    work = summarise_work(snapshot, handoff_id)
    if work is None:
        return _make_blank()
    return {
        "files": work["files"],
        "branch": work["branch"],
        "commits": work["commits"],
        "guessed": work["guessed"],
    }


def _find_traces(snapshot: Snapshot, work_id: str, left: Sequence[Uncommitted]) -> Traces:
    """A file counts if it has uncommitted lines of a change that was made for this work."""
    footprint = _find_footprint(snapshot, work_id)
    dirty = {one.path for one in left} & {one["path"] for one in footprint["files"]}
    changes = list_changes(snapshot, about=work_id) if dirty else []
    ids = {change["changeId"] for change in changes}
    paths = (one.path for one in left if not ids.isdisjoint(one.change_ids))
    return {**footprint, "uncommitted": [*dict.fromkeys(paths)]}


def _list_loose(
    snapshot: Snapshot, agent: str | None, start: str, left: Sequence[Uncommitted]
) -> list[LooseWork]:
    found: dict[Name, LooseWork] = {}

    def open_row(name: str) -> LooseWork:
        empty: LooseWork = {"agent": name, **_make_blank(), "uncommitted": []}
        return found.setdefault(Name(name), empty)

    for change in list_committings(snapshot):
        if not change.get("about") and change["ts"] >= start and (author := find_author(change)):
            open_row(author)["commits"] += change.get("commits") or []
    for one in left:
        if not one.about and one.path not in open_row(one.agent)["uncommitted"]:
            open_row(one.agent)["uncommitted"].append(one.path)
    return [row for name, row in found.items() if agent is None or name == agent]


def _gather(
    snapshot: Snapshot, agent: str | None, now: str, start: str, left: Sequence[Uncommitted]
) -> Recap:
    everything = merge(snapshot.list_messages(), list_tasks(snapshot), key=lambda one: one["ts"])
    mail, endings = narrow_mail(everything, agent), list(snapshot.iterate_endings())
    notes = list_standing(snapshot.iterate_notes())
    story = tell_story(
        mail,
        [note for note in notes if note.get("kind") != LAST_WORD],
        endings,
        [claim.to_report(snapshot.workspace) for claim in snapshot.list_claims(now)],
        {one.name for one in snapshot.list_journalled_agents() if one.retired},
        agent,
    )
    ids = {one["messageId"] for one in mail if one["type"] == "handoff"}
    sends = filter(None, map(snapshot.find_send, ids))
    subjects = {send["messageId"]: find_subject(send) for send in sends if send.get("task")}
    findings = [note for note in notes if note.get("kind") in (PULL_REQUEST, "result", "finish")]
    return {
        **story,
        "needs": [],
        "goals": {
            one["messageId"]: subjects[one["messageId"]]
            for one in story["next"]
            if subjects.get(one["messageId"], one["body"]) != one["body"]
        },
        "underWay": {
            one["messageId"]: {
                **_find_traces(snapshot, one["messageId"], left),
                "typed": "typed" in one,
                "lastWord": one["typed"]["lastWord"] if "typed" in one else None,
            }
            for one in mail
            if one["type"] == "handoff" and one["status"] != "done"
        },
        "loose": _list_loose(snapshot, agent, start, left),
        "finished": [
            {**one, **_find_traces(snapshot, one["messageId"], left)}
            for one in list_endings(mail, endings, findings, subjects)
        ],
        "lastWords": [
            {
                "ts": note["ts"],
                "from": note["from"],
                "about": note.get("about"),
                "body": note["body"],
            }
            for note in notes
            if note.get("kind") == LAST_WORD
            and (agent is None or Name(agent) == note["from"] or note.get("about") in ids)
        ],
    }
