"""Commits that were amended, reset or rebased away from under their authors.

A commit exists on this machine only, and so does the record of its loss: a file in `dropped/`.
Whether the loss still stands is asked of git each time, and only while there is such a file.
"""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise

from ensemble.core.changes.events import ChangeEvent
from ensemble.core.formats.jsontext import format_json, parse_json
from ensemble.core.formats.times import format_time
from ensemble.core.frozen import Frozen, replace
from ensemble.core.names import HUMAN, Name
from ensemble.core.text import quote_word
from ensemble.sessions.exchange import Exchange
from ensemble.sessions.notices import Notice
from ensemble.store import disk
from ensemble.store.checkouts.git_files import find_checkout
from ensemble.store.checkouts.spare import refresh_spare, remove_spared
from ensemble.store.project import Project
from ensemble.work.commits import HOLDERS, ID_CHARS, Commit, Revisions, name_commits
from ensemble.work.drop_memo import DROPS_NAME, list_foreseen

DROPS_JUDGED_MAX = 20
_PICKS_MAX = 10
_REFLOG_LINES_MAX = 100


class Drop(Frozen):
    change_id: str
    ts: str
    # The agents that may have done it. None did if it was the person.
    by: tuple[str, ...]
    top: str
    branch: str
    commits: tuple[Commit, ...]
    # What amending made. These look like copies, and are none.
    amended: tuple[str, ...]
    # The user agreed to it, or its author had gone.
    is_foreseen: bool

    @property
    def authors(self) -> list[str]:
        return list(dict.fromkeys(agent for one in self.commits for agent in one.agents))

    @property
    def is_need(self) -> bool:
        return bool(self.by) and not self.is_foreseen


def note_drops(project: Project, top: str, change: ChangeEvent) -> None:
    """Record the commits of other agents that a change has left on no branch."""
    repository, by = (
        Revisions(project, top),
        tuple(one for one in change["agents"] if one != HUMAN),
    )
    tips, amended = _trace(repository, change)
    unheld = repository.list_unheld(*tips, holders=("HEAD", *HOLDERS)) if tips else []
    commits = repository.choose_foreign(unheld, by if len(by) == 1 else ())
    commits = _list_missing(repository, commits, amended)
    commits = [one for one in commits if amended or not repository.has_patch(one, "HEAD")]
    if not commits:
        return
    foreseen = list_foreseen(project, by)
    record = {
        "changeId": change["changeId"],
        "ts": change["ts"],
        "by": by,
        "top": top,
        "branch": change.get("branch") or "",
        "commits": [[one.id, one.written, one.subject, one.agents] for one in commits],
        "amended": amended,
        "foreseen": all(one.id in foreseen for one in commits),
    }
    folder = os.path.join(project.folder, DROPS_NAME)
    disk.make_folder(folder)
    disk.replace_file(os.path.join(folder, f"{commits[-1].id}.json"), format_json(record).encode())
    refresh_spare(project.root)


def _trace(repository: Revisions, change: ChangeEvent) -> tuple[list[str], list[str]]:
    """Give the commits at which the branch stood before, and those that amending made."""
    move, made = change.get("move"), {one["id"] for one in change.get("commits") or ()}
    tips, amended = [move["from"]] if move and move["from"] else [], []
    reflog = ("log", "-g", f"-n{_REFLOG_LINES_MAX}", "--no-show-signature", "--format=%H %gs")
    lines = repository.ask(*reflog, "HEAD", "--").split("\n")
    for line, earlier in pairwise(lines):
        if line[:ID_CHARS] in made and line.partition(" ")[2].startswith("commit (amend)"):
            amended.append(line[:ID_CHARS])
            tips.append(earlier[:ID_CHARS])
    # A rebase that paused has left the branch as it was until now.
    if move and "(finish): returning to " in lines[0]:
        tips.append(lines[0].rpartition(" ")[2] + "@{1}")
    return tips, amended


def _list_missing(
    repository: Revisions, commits: Sequence[Commit], amended: Sequence[str]
) -> list[Commit]:
    """List those that git still has, and of which no branch holds the commit or a copy."""
    if not commits:
        return []
    holders, ids = ("HEAD", *HOLDERS), [one.id for one in commits]
    unheld = {one.id for one in repository.list_unheld("--ignore-missing", *ids, holders=holders)}
    since = f"--max-age={min(one.written for one in commits)}"
    copies = {one.mark for one in repository.list_commits(since, *holders) if one.id not in amended}
    return [one for one in commits if one.id in unheld and one.mark not in copies]


def _load_drops(project: Project) -> Iterator[tuple[str, Drop]]:
    folder = os.path.join(project.folder, DROPS_NAME)
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        try:
            saved = parse_json(disk.read_view(file := os.path.join(folder, name)))
            commits = tuple(
                Commit(one[0], one[1], one[2], tuple(one[3])) for one in saved["commits"]
            )
            where = (
                saved["changeId"],
                saved["ts"],
                tuple(saved["by"]),
                saved["top"],
                saved["branch"],
            )
            yield file, Drop(*where, commits, tuple(saved["amended"]), saved["foreseen"])
        except (OSError, ValueError, KeyError, TypeError):
            continue


def _confirm(project: Project, file: str, drop: Drop) -> Drop | None:
    """Give what is still true of it. The record goes once nothing is."""
    oldest = format_time(project.store.clock() - project.config.track_keep)
    if not os.path.isdir(drop.top):
        drop = replace(drop, top=project.root)
    if drop.is_need or drop.ts > oldest:
        repository = Revisions(project, drop.top)
        if missing := _list_missing(repository, drop.commits, drop.amended):
            return replace(drop, commits=tuple(missing))
        if not repository.run("rev-parse", "--git-dir")[1]:
            return None
    _forget(project, file)
    return None


def _forget(project: Project, file: str) -> None:
    with suppress(OSError):
        remove_spared(project.root, os.path.relpath(file, project.folder))
    with suppress(OSError):
        os.remove(file)


def dismiss_drops(
    project: Project, change_ids: Collection[str], agent: str, *, dry_run: bool
) -> list[str]:
    """End the needs of these changes, where `agent` is the user or wrote the commits."""
    dismissed = []
    for file, drop in _load_drops(project):
        is_entitled = agent == HUMAN or all(Name(one) == agent for one in drop.authors)
        if is_entitled and drop.change_id in change_ids:
            dismissed.append(drop.change_id)
            if not dry_run:
                _forget(project, file)
    return dismissed


def list_needed_drops(project: Project) -> list[Drop]:
    """List those that an agent may have caused unasked, the latest first."""
    loaded = sorted(_load_drops(project), key=lambda pair: pair[1].ts, reverse=True)
    needed = [pair for pair in loaded if pair[1].is_need][:DROPS_JUDGED_MAX]
    return [drop for pair in needed if (drop := _confirm(project, *pair))]


def spell_keeping(commits: Sequence[Commit]) -> str:
    return f"git branch dropped-{commits[-1].id} {commits[-1].id}"


def find_way_back(project: Project, drop: Drop) -> tuple[str, str]:
    """Give the advice and its command. Commits are picked again only where that can go well."""
    repository, checkout = Revisions(project, drop.top), find_checkout(drop.top)
    start, ids = f"git -C {quote_word(drop.top)}", [one.id for one in drop.commits]
    showing = ("diff-tree", "-p", "--binary", "--root")
    patch = b"".join(repository.run(*showing, one, "--")[0] for one in ids[:_PICKS_MAX])
    if (
        checkout
        and len(ids) <= _PICKS_MAX
        and checkout.read_branch() == drop.branch
        and repository.run("diff-index", "--cached", "--quiet", "HEAD", "--")[1]
        and all(
            repository.run("apply", "--check", *at, stdin=patch)[1] for at in ([], ["--cached"])
        )
    ):
        return "Bring it back", f"{start} cherry-pick {' '.join(ids)}"
    return "Keep it as it was, on a branch", start + spell_keeping(drop.commits).removeprefix("git")


def word_drops(exchange: Exchange) -> list[Notice]:
    """Tell the authors, and whoever may have done it without a warning."""
    project, agent, notices = exchange.project, exchange.agent, []
    for file, saved in _load_drops(project):
        key = f"drop:{saved.change_id}"
        is_author = agent in map(Name, saved.authors)
        is_suspect = saved.is_need and agent in map(Name, saved.by)
        is_stale = not saved.is_need and saved.ts < exchange.session.started_at
        if key in exchange.told or is_stale or not (is_author or is_suspect):
            continue
        drop = _confirm(project, file, saved)
        if drop is None:
            continue
        by = " or ".join("you" if agent == one else one for one in drop.by) or "the user"
        whose = "your" if is_author else f"{' and '.join(drop.authors)}'s"
        advice, command = find_way_back(project, drop)
        if drop.is_need:
            ending = f"{advice}: {command}"
        else:
            ending = f"That was meant, so ask the user before you run: {command}"
        fact = f"{by} rewrote or dropped {whose} commit {name_commits(drop.commits)}"
        notices.append(Notice(f"ensemble: {fact}. {ending}", (key,), is_urgent=drop.is_need))
    return notices
