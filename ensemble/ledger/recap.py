"""The reports of `resume` and `show`, which gather from mail, the mirror and the changes."""

from __future__ import annotations

from typing import TypedDict

from ensemble.core.changes.events import FileStatus, MadeCommit
from ensemble.core.events import find_subject
from ensemble.core.names import Name, check_name
from ensemble.core.recall.endings import Ending, LastWord, list_endings
from ensemble.core.recall.story import narrow_mail, tell_story
from ensemble.core.reports import Story, Thread
from ensemble.dashboard.glance import list_needs
from ensemble.ledger.listings import read_since
from ensemble.mirror.rules.standing import LAST_WORD, PULL_REQUEST, list_standing
from ensemble.needs.rules.shapes import Need
from ensemble.store.changes.queries import summarise_work
from ensemble.store.history.threads import read_thread
from ensemble.store.project import Project
from ensemble.store.snapshot import Snapshot


class Footprint(TypedDict):
    """What was done to the files for a handoff."""

    files: list[FileStatus]
    branch: str | None
    commits: list[MadeCommit]


class FinishedWork(Ending, Footprint):
    pass


class ShownThread(Thread, Footprint):
    pass


class Recap(Story):
    needs: list[Need]
    finished: list[FinishedWork]
    lastWords: list[LastWord]
    # What each open planned task is for, by its id. Its body is a whole capsule.
    goals: dict[str, str]


def read_recap(project: Project, agent: str | None, since: str | None) -> Recap:
    """`since` leaves out what was over by then. Whatever is still open stays, however old."""
    name, start = None if agent is None else check_name(agent), read_since(project, since) or ""
    needs = [
        need
        for need in list_needs(project)
        if name is None or name in (need["agent"], need.get("from"), need.get("to"))
    ]
    recap = project.store.read(lambda snapshot: _gather(snapshot, name, project.stamp_now()))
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


def _find_footprint(snapshot: Snapshot, handoff_id: str) -> Footprint:
    work = summarise_work(snapshot, handoff_id)
    if work is None:
        return {"files": [], "branch": None, "commits": []}
    return {"files": work["files"], "branch": work["branch"], "commits": work["commits"]}


def _gather(snapshot: Snapshot, agent: str | None, now: str) -> Recap:
    mail, endings = narrow_mail(snapshot.list_messages(), agent), list(snapshot.iterate_endings())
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
    subjects = {one: find_subject(send) for one in ids if (send := snapshot.find_send(one))}
    findings = [note for note in notes if note.get("kind") in (PULL_REQUEST, "result", "finish")]
    return {
        **story,
        "needs": [],
        "goals": {
            one["messageId"]: subjects[one["messageId"]]
            for one in story["next"]
            if subjects.get(one["messageId"], one["body"]) != one["body"]
        },
        "finished": [
            {**one, **_find_footprint(snapshot, one["messageId"])}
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
