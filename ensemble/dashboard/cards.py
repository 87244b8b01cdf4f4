"""Who is doing what: each agent with its work, its branch and its files."""

from __future__ import annotations

from ensemble.core.events import find_subject
from ensemble.core.formats.times import format_time
from ensemble.core.mail.messages import describe_state
from ensemble.core.mail.tasks import find_task, find_work
from ensemble.core.names import Name
from ensemble.core.text import make_excerpt
from ensemble.needs.rules.phrases import outline_message
from ensemble.store.history import glance_queries
from ensemble.store.mail.tasks import list_tasks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from ensemble.core.reports import Message
    from ensemble.dashboard.rules.shapes import AgentCard, WorkOutline
    from ensemble.needs.rules.shapes import Outline, RosterEntry
    from ensemble.needs.survey import Survey
    from ensemble.store.project import Project
    from ensemble.store.snapshot import Snapshot
    from ensemble.work.owners import Uncommitted

AGENTS_MAX = 50
FILES_LISTED_MAX = 20


def retell(snapshot: Snapshot, message: Message) -> Outline:
    """Show a planned task by its goal, which only its event has."""
    outline, send = outline_message(message), snapshot.find_send(message["messageId"])
    if send and send.get("task"):
        outline["text"] = make_excerpt(find_subject(send))
    return outline


def list_cards(survey: Survey) -> list[AgentCard]:
    """The uncommitted files are left to `add_uncommitted`, which may run git."""
    return [_make_card(survey, agent) for agent in survey.roster[:AGENTS_MAX]]


def _make_card(survey: Survey, agent: RosterEntry) -> AgentCard:
    snapshot, name = survey.snapshot, agent["name"]
    handoffs = snapshot.list_open(
        recipient=name, kind="handoff", status="acked", limit=1
    ) or snapshot.list_open(recipient=name, kind="handoff", status="open", limit=1)
    work = find_work(snapshot, name) or next(iter(list_tasks(snapshot, agent=name, limit=1)), None)
    session = survey.company.find_live(name) or survey.company.find_ended(name)
    is_placed = session and session.folder and agent["runtime"]
    place = snapshot.workspace.find_place(session.folder) if session and is_placed else None
    typed = find_task(work)
    checkout, branch = place or ((typed["checkout"], typed["branch"]) if typed else (None, None))
    now = format_time(survey.seconds)
    claims = glance_queries.list_last_claims(snapshot, now, FILES_LISTED_MAX, name)
    return {
        **agent,
        "handoff": retell(snapshot, handoffs[0]) if handoffs else None,
        "task": _outline_work(snapshot, work) if work else None,
        "branch": branch or None,
        "checkout": checkout,
        "claimed": [claim.area.label for claim in claims],
        "claimedCount": glance_queries.count_held(snapshot, now, name) if claims else 0,
        "uncommitted": [],
        "uncommittedCount": 0,
    }


def _outline_work(snapshot: Snapshot, work: Message) -> WorkOutline:
    outline = retell(snapshot, work)
    return {**outline, "state": describe_state(work), "typed": find_task(work) is not None}


def gather_uncommitted(project: Project) -> dict[str, list[Uncommitted]]:
    """Give the agents' uncommitted work by checkout. With no change on record, git is not run."""
    checkouts = project.store.read(glance_queries.list_changed_checkouts)
    if not checkouts:
        return {}
    from ensemble.work.owners import list_uncommitted

    workspace = project.workspace
    folders = {one: workspace.list_folders(one)[0] for one in checkouts}
    # A worktree that has been removed stands for the main checkout.
    live = {one: at for one, at in folders.items() if workspace.split_path(at)[0] == one}
    return {one: list_uncommitted(project, folder) for one, folder in live.items()}


def add_uncommitted(cards: Sequence[AgentCard], found: Iterable[list[Uncommitted]]) -> None:
    paths: dict[Name, dict[str, None]] = {}
    for work in (one for group in found for one in group):
        paths.setdefault(Name(work.agent), {})[work.path] = None
    for card in cards:
        own = [*paths.get(Name(card["name"]), ())]
        card["uncommitted"], card["uncommittedCount"] = own[:FILES_LISTED_MAX], len(own)
