"""Whose commits are whose, and which of them no branch holds any more."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence

from ensemble.core.frozen import Frozen, replace
from ensemble.core.names import HUMAN, Name
from ensemble.core.text import make_line, shorten
from ensemble.store.changes.commits import list_committings
from ensemble.store.project import Project
from ensemble.work.git import GitRun, make_environ

# The stash, and the refs in which other tools keep what was rewritten, hold nothing in sight.
HOLDERS = ("--branches", "--tags", "--remotes")
COMMITS_JUDGED_MAX = 200
ID_CHARS = 12
_NAMED_MAX = 3


class Commit(Frozen):
    id: str
    # When it was first written, in seconds. A rebase or a cherry-pick keeps this and the subject.
    written: int
    subject: str
    # The agent that made it, or the candidates.
    agents: tuple[str, ...] = ()

    @property
    def mark(self) -> tuple[int, str]:
        return self.written, self.subject


class Revisions:
    """A question about a revision that git does not know has an empty answer."""

    def __init__(self, project: Project, top: str) -> None:
        self.project = project
        self.top = top

    def run(self, *words: str, stdin: bytes = b"") -> tuple[bytes, bool]:
        """Give the output, and whether git succeeded."""
        run = GitRun(self.top, make_environ(self.project.environ), words, stdin)
        return run.finish(self.project.store.deadline, may_fail=True), run.code == 0

    def ask(self, *words: str) -> str:
        return os.fsdecode(self.run(*words)[0]).strip()

    def list_commits(self, *revisions: str) -> list[Commit]:
        output = self.run("rev-list", "--format=%H %at %s", *revisions, "--")[0]
        rows = (line.split(" ", 2) for line in output.decode(errors="replace").split("\n")[1::2])
        return [
            Commit(whole[:ID_CHARS], int(written or 0), shorten(make_line(subject)))
            for whole, written, subject in rows
        ]

    def list_unheld(self, *revisions: str, holders: Sequence[str] = HOLDERS) -> list[Commit]:
        """List those of the commits that none of `holders` has, oldest first."""
        limit = f"--max-count={COMMITS_JUDGED_MAX}"
        return self.list_commits(limit, "--no-merges", *revisions, "--not", *holders)[::-1]

    def has_patch(self, commit: Commit, branch: str) -> bool:
        return self.ask("cherry", branch, commit.id, f"{commit.id}^").startswith("-")

    def choose_foreign(self, commits: Sequence[Commit], names: Collection[str]) -> list[Commit]:
        """Give, with their agents, those that an agent made and none of `names` may have made."""
        if not commits:
            return []
        makers = {
            made["id"]: tuple(change["agents"])
            for change in self.project.store.read(list_committings)
            for made in change.get("commits") or ()
            if made["id"].isalnum()
        }
        if makers:
            known = self.list_commits("--no-walk=unsorted", "--ignore-missing", *makers)
            # Of a commit and its copies, the first one tells who wrote it.
            first = {one.mark: makers.get(one.id, ()) for one in reversed(known)}
            makers = {one.id: first.get(one.mark, ()) for one in commits}
        own = {HUMAN, *map(Name, names)}
        return [
            replace(one, agents=agents)
            for one in commits
            if (agents := makers.get(one.id)) and not any(Name(name) in own for name in agents)
        ]


def name_commits(commits: Sequence[Commit]) -> str:
    named = ", ".join(f"{one.id} ({one.subject})" for one in commits[:_NAMED_MAX])
    more = len(commits) - _NAMED_MAX
    return named + f" and {more} more" * (more > 0)
