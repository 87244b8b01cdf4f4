"""Whose lines a git command would discard: other agents', the person's, or a teammate's."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from ensemble.core.frozen import Frozen, replace
from ensemble.core.names import HUMAN, Name
from ensemble.guard.findings import join_paths
from ensemble.guard.stakes import Stakes
from ensemble.sessions.exchange import Exchange
from ensemble.store.project import Project
from ensemble.work.callers import name_member
from ensemble.work.contents import ID_CHARS, read_version, split_version
from ensemble.work.git import ask_git, make_environ
from ensemble.work.owners import Uncommitted, find_work_tree
from ensemble.work.picture import load_picture, locate_picture
from ensemble.work.scan import PATHS_NAMED_MAX
from ensemble.work.trees import Tree


class Victims(Frozen):
    others: Sequence[Uncommitted]
    persons: Sequence[Uncommitted]
    # Those of the caller's own name that another subagent or teammate wrote, or the lead.
    siblings: Sequence[Uncommitted]


def find_victims(
    exchange: Exchange, stakes: Stakes, top: str, wiped: Collection[str], *, is_put_back: bool
) -> Victims:
    """With `is_put_back` the lines are only stashed for a while, which just agents would mind."""
    can_ask = exchange.traits.asks and not exchange.session.is_headless
    work = stakes.list_work(top, with_person=can_ask and not is_put_back)
    work = [one for one in work if one.location in wiped]
    tree = find_work_tree(exchange.project, top)
    if tree and any(one.agent == HUMAN for one in work):
        work = [one for one in _correct(exchange.project, tree, work) if stakes.is_other(one.agent)]
    is_alone = not (exchange.is_member or exchange.has_members or exchange.session.has_helpers)
    own = [] if is_put_back and is_alone else stakes.list_own_work(top)
    member = name_member(exchange)
    return Victims(
        [one for one in work if one.agent != HUMAN],
        [one for one in work if one.agent == HUMAN],
        [one for one in own if one.location in wiped and one.is_sure and one.member != member],
    )


def _correct(project: Project, tree: Tree, work: Sequence[Uncommitted]) -> Iterator[Uncommitted]:
    """What the journal lacks is the person's, unless git made it or a change for it is waiting."""
    picture = load_picture(locate_picture(project, tree))
    waiting = {
        (finding.path, finding.after): batch.agents
        for batch in picture.batches
        for finding in batch.findings
    }
    unrecorded = [one for one in work if one.agent == HUMAN and not one.change_id]
    former = _list_former_contents(project, tree, unrecorded[:PATHS_NAMED_MAX])
    for one in work:
        if one.agent != HUMAN or one.path not in former:
            yield one
            continue
        version, seen = read_version(one.location), picture.files.get(one.path)
        is_merged = seen and seen.is_merged and seen.version == version
        if not is_merged and split_version(version)[0] != former[one.path]:
            agents = waiting.get((one.path, version)) or [HUMAN]
            yield from (replace(one, agent=Name(agent)) for agent in agents)


def _list_former_contents(
    project: Project, tree: Tree, work: Sequence[Uncommitted]
) -> dict[str, str | None]:
    """A reset that keeps the files leaves them as the commit has them from which it moved."""
    names = {tree.name_in_git(one.path): one.path for one in work}
    words = ("ls-tree", "-z", "ORIG_HEAD", "--", *names)
    listing = (
        ask_git(tree.top, make_environ(project.environ), *words, may_fail=True) if names else ""
    )
    rows = (entry.split("\t", 1) for entry in listing.split("\0") if entry)
    found = {name: facts.split(" ")[2][:ID_CHARS] for facts, name in rows}
    return {path: found.get(name) for name, path in names.items()}


def describe_siblings(work: Sequence[Uncommitted], lead: str) -> str:
    by_lead = [one.path for one in work if not one.member]
    by_members = [one.path for one in work if one.member]
    groups = ((lead, by_lead), (f"a subagent or teammate of {lead}", by_members))
    return "\n".join(
        f"{who} has uncommitted work in {join_paths(own)}" for who, own in groups if own
    )
