"""The commands that would take another agent's unpushed commit off its branch."""

from __future__ import annotations

from collections.abc import Sequence

from ensemble.guard.asking_git import find_own_checkout
from ensemble.guard.findings import Findings
from ensemble.guard.shell import HistoryEdit
from ensemble.guard.stakes import Stakes
from ensemble.sessions.exchange import Exchange
from ensemble.work.commits import HOLDERS, Commit, Revisions, name_commits
from ensemble.work.drop_memo import foresee_drop
from ensemble.work.drops import spell_keeping

_BRANCHES = "refs/heads/"


def check_rewrites(
    exchange: Exchange, stakes: Stakes, rewrites: Sequence[HistoryEdit], findings: Findings
) -> None:
    for rewrite in rewrites:
        checkout = find_own_checkout(exchange.project, rewrite.folder) if rewrite.folder else None
        if checkout is None:
            continue
        repository = Revisions(exchange.project, checkout.top)
        commits = repository.choose_foreign(_list_dropped(repository, rewrite), stakes.names)
        if rewrite.base and rewrite.command not in ("commit --amend", "rebase --interactive"):
            commits = [one for one in commits if not repository.has_patch(one, rewrite.base)]
        if not commits:
            continue
        foresee_drop(exchange, [one.id for one in commits])
        agents = list(dict.fromkeys(agent for one in commits for agent in one.agents))
        fact = f"{' and '.join(agents)} made {name_commits(commits)}"
        if any(map(stakes.is_present, agents)):
            findings.reasons.append(
                f"runs `git {rewrite.command}`, which would rewrite or drop another agent's "
                f"unpushed commit:\n{fact}"
            )
        else:
            findings.remarks.append(
                f"ensemble: `git {rewrite.command}` rewrites or drops the commit of an agent that "
                f"has gone: {fact}. Should it be wanted again: {spell_keeping(commits)}"
            )


def _list_dropped(repository: Revisions, rewrite: HistoryEdit) -> list[Commit]:
    revisions = [rewrite.branch, rewrite.tip, rewrite.base or ""]
    if any(one.startswith("-") or "\0" in one for one in revisions):
        return []
    branch = repository.ask("rev-parse", "--symbolic-full-name", rewrite.branch)
    if rewrite.command == "rebase --skip":
        # Until the rebase ends, the branch still has the commit.
        holders: Sequence[str] = ("--tags", "--remotes")
    elif branch.startswith(_BRANCHES):
        holders = (f"--exclude={branch.removeprefix(_BRANCHES)}", *HOLDERS)
    else:
        holders = HOLDERS
    if rewrite.base and rewrite.base.endswith("^@"):
        return repository.list_unheld(f"{rewrite.tip}^!", holders=holders)
    if rewrite.base:
        holders = (*holders, rewrite.base)
    return repository.list_unheld(rewrite.tip, holders=holders)
