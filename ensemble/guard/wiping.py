"""The commands that throw work away: git's own, and removing a stash or a worktree."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from ensemble.core.claims.areas import OUTSIDE, Area
from ensemble.core.frozen import replace
from ensemble.core.text import make_line, shorten
from ensemble.guard.asking_git import UNTRACKED, ask, find_own_checkout, read_status
from ensemble.guard.discarding import describe_siblings, find_victims
from ensemble.guard.findings import Findings, join_paths
from ensemble.guard.memo import GuardMemo
from ensemble.guard.reach import list_targets
from ensemble.guard.rivals import JOURNAL_PATH, resolve_targets, touches
from ensemble.guard.shell import Effects, StashUse, Wipe
from ensemble.guard.shell.effects import ALSO_INSIDE, AS_SET, HERE, ONLY_INSIDE
from ensemble.guard.stakes import Rival, Stakes, describe_work, remark_on_gone
from ensemble.guard.stashes import Stash, expect_stash, list_stashes
from ensemble.sessions.exchange import Exchange
from ensemble.store import disk
from ensemble.store.checkouts import git_files
from ensemble.store.checkouts.discovery import LEDGER_NAME
from ensemble.store.checkouts.workspace import Workspace
from ensemble.work.drop_memo import foresee_drop, name_file
from ensemble.work.owners import Uncommitted


class WipeCheck:
    def __init__(self, exchange: Exchange, stakes: Stakes, findings: Findings) -> None:
        self._exchange = exchange
        self._project = exchange.project
        self._stakes = stakes
        self._findings = findings

    def run(self, effects: Effects) -> None:
        placed = [pair for wipe in effects.wipes for pair in self._place(wipe)]
        # Claims come first, since they can be read when nothing else can.
        for wipe, checkout in placed:
            self._check_claims(wipe, checkout)
        if self._project.config.guard == "off":
            return
        if effects.stashes:
            self._check_stashes(effects)
        for wipe, checkout in placed:
            self._check_work(wipe, checkout, _is_put_back(wipe, effects))
        for top in self._list_removed_worktrees(effects):
            self._check_worktree(top, any(one.discards for one in effects.removals))
        if effects.rewrites and self._project.config.track:
            from ensemble.guard.rewriting import check_rewrites

            check_rewrites(self._exchange, self._stakes, effects.rewrites, self._findings)

    def _place(self, wipe: Wipe) -> Iterator[tuple[Wipe, git_files.Checkout]]:
        """Give each repository that it reaches, with what it does there."""
        checkout = find_own_checkout(self._project, wipe.folder or self._exchange.event.cwd)
        if checkout is None or (wipe.ambiguous and not os.path.lexists(wipe.pathspecs[0])):
            return
        marks = (os.path.join(checkout.admin, name) for name in wipe.during)
        if wipe.during and not any(map(os.path.exists, marks)):
            return
        if wipe.depth != ONLY_INSIDE:
            yield wipe, checkout
        if wipe.depth == ALSO_INSIDE and wipe.command == "clean":
            name, status = "clean -ff", read_status(checkout.top, checkout.top)
            tops = [os.path.normpath(one) for one in status if status[one] == UNTRACKED]
        else:
            name, tops = wipe.command, list(_list_submodules(wipe, checkout.top))
        specs = [os.path.realpath(one) for one in wipe.pathspecs]
        for inner in filter(None, map(git_files.read_checkout, tops)):
            if not specs or any("*" in one or _holds(one, inner.top) for one in specs):
                yield Wipe(name, inner.top, untracked=wipe.untracked, staged=wipe.staged), inner

    def _check_claims(self, wipe: Wipe, checkout: git_files.Checkout) -> None:
        project = self._project
        specs = wipe.pathspecs or [checkout.top]
        areas = [_resolve_pathspec(project.workspace, one) for one in specs]
        is_near = touches(project.workspace, areas, JOURNAL_PATH)
        if is_near and _reaches_ledger(wipe, project.root, checkout) and _applies(wipe, checkout):
            reason = f"runs `git {wipe.command}`, which would wipe the ledger in {LEDGER_NAME}/"
            self._findings.reasons.append(reason)
        held = [] if project.config.guard == "off" or wipe.staged else self._list_held(areas)
        if held and _applies(wipe, checkout):
            self._put(f"runs `git {wipe.command}`", self._stakes.describe(held))

    def _list_held(self, areas: Sequence[Area]) -> list[Rival]:
        """Work on a claim lies in the checkout from which it was taken."""
        return [
            (claim, claim.area)
            for claim, area in self._stakes.list_rivals(areas)
            if not claim.shared
            and claim.area.checkout != OUTSIDE
            and (
                area.checkout == OUTSIDE
                or (claim.area.checkout or claim.event.get("checkout")) in (None, area.checkout)
            )
        ]

    def _put(self, deed: str, stake: str) -> None:
        """One deed is named once, with all that it endangers."""
        opening, reasons = f"{deed}, which could wipe another agent's work:", self._findings.reasons
        at = next((at for at, one in enumerate(reasons) if one.startswith(opening)), len(reasons))
        lines = (reasons[at] if at < len(reasons) else opening).split("\n") + stake.split("\n")
        reasons[at : at + 1] = ["\n".join(dict.fromkeys(line.removesuffix(".") for line in lines))]

    def _check_work(self, wipe: Wipe, checkout: git_files.Checkout, is_put_back: bool) -> None:
        if not (self._project.config.track and _applies(wipe, checkout)):
            return
        real = [
            os.path.join(os.path.realpath(os.path.dirname(one)), os.path.basename(one))
            for one in wipe.pathspecs
        ]
        inside = [one for one in real if one.startswith(checkout.top + os.sep)]
        status = read_status(checkout.top, checkout.top, inside if inside == real else ())
        wiped = {path for path, letters in status.items() if _takes(wipe, letters)}
        if not wiped:
            return
        exchange, deed = self._exchange, f"runs `git {wipe.command}`"
        victims = find_victims(exchange, self._stakes, checkout.top, wiped, is_put_back=is_put_back)
        guarded, left = self._stakes.split(victims.others)
        if guarded:
            self._put(deed, describe_work(guarded))
        if victims.siblings:
            self._put(deed, describe_siblings(victims.siblings, exchange.agent))
        if left:
            self._findings.remarks.append(remark_on_gone(left, f"`git {wipe.command}` wipes"))
        self._put_to_person(deed, victims.persons)

    def _put_to_person(self, deed: str, work: Sequence[Uncommitted]) -> None:
        if paths := [one.path for one in work]:
            stake = f"the user's uncommitted work in {join_paths(paths)}"
            self._findings.reasons.append(f"{deed}, which could wipe {stake}")
            foresee_drop(self._exchange, [name_file(path) for path in paths])

    def _check_stashes(self, effects: Effects) -> None:
        folder = effects.stashes[0].folder or self._exchange.event.cwd
        checkout = find_own_checkout(self._project, folder)
        if checkout is None:
            return
        listed = list_stashes(checkout.top)
        # None stands for an entry that this very command makes.
        stack: list[Stash | None] = [*listed]
        if any(use.action == "push" for use in effects.stashes):
            expect_stash(self._exchange, listed)
        for at, use in enumerate(effects.stashes):
            if use.action == "push":
                is_last = at + 1 == len(effects.stashes)
                # With nothing to stash no entry is made, and the next `pop` takes an older one.
                if listed and not is_last and _has_changes(effects, checkout):
                    stack.insert(0, None)
                continue
            chosen = _choose(use, stack)
            for stash in filter(None, stack[chosen]):
                self._check_stash(use, stash, checkout)
            if use.action != "apply":
                del stack[chosen]

    def _check_stash(self, use: StashUse, stash: Stash, checkout: git_files.Checkout) -> None:
        stakes, deed = self._stakes, f"runs `git stash {use.action}`"
        maker = self._find_maker(stash, checkout) if use.action != "apply" else ""
        if maker and stakes.is_other(maker):
            fact = make_line(f"{maker} made {stash.name} ({shorten(stash.subject)})")
            if stakes.is_present(maker):
                self._put(deed, f"{fact}, and all worktrees share the stash")
            else:
                way_back = f"To bring it back: git stash store {stash.commit[:12]}"
                self._findings.remarks.append(f"ensemble: {fact}, and has gone. {way_back}")
        if use.action not in ("drop", "clear") and stakes.list_foreign_claims():
            listing = ("diff-tree", "-rz", "--name-only", f"{stash.commit}^", stash.commit)
            names = filter(None, ask(checkout.top, *listing).split("\0"))
            paths = [(os.path.join(checkout.top, name), False) for name in names]
            if held := self._list_held(resolve_targets(self._project.workspace, paths)):
                self._put(deed, stakes.describe(held))

    def _find_maker(self, stash: Stash, own: git_files.Checkout) -> str:
        """One that no hook saw made, as by a script, goes by the worktree that it came from."""
        sessions = self._stakes.sessions
        for session in sessions:
            if stash.commit in session.recall(GuardMemo).stashes:
                return session.agent
        for session in sessions:
            found = (
                git_files.find_checkout(session.folder)
                if session.is_live and session.folder
                else None
            )
            if found and found.top != own.top and found.read_branch() == stash.branch:
                return session.agent
        return ""

    def _list_removed_worktrees(self, effects: Effects) -> Iterator[str]:
        home = self._project.workspace.home
        removed = list_targets(one for one in effects.writes if one.recursive and not one.whole)
        trees = [os.path.realpath(path) for path, is_tree in removed if is_tree]
        for top in git_files.list_linked_tops(home.common).values() if home else ():
            is_named = any(
                top == os.path.realpath(os.path.join(one.folder or "/", one.name))
                or (one.name == "." and _holds(top, os.path.realpath(one.folder or "/")))
                or top.endswith(os.sep + os.path.normpath(one.name))
                for one in effects.removals
            )
            if is_named or any(_holds(tree, top) for tree in trees):
                yield top

    def _check_worktree(self, top: str, is_forced: bool) -> None:
        stakes, deed = self._stakes, make_line(f"removes the worktree {top}")
        for session in stakes.sessions:
            is_there = session.folder and _holds(top, os.path.realpath(session.folder))
            if is_there and session.is_live and stakes.is_other(session.agent):
                self._put(deed, f"{session.agent} works there")
        if not os.path.isdir(top):
            return
        folder = self._project.workspace.resolve(top, here=True)
        held = [
            (claim, claim.area)
            for claim in stakes.list_foreign_claims()
            if (claim.area.checkout or claim.event.get("checkout")) == folder.checkout != OUTSIDE
        ]
        if held:
            self._put(deed, stakes.describe(held))
        guarded, left = stakes.split(stakes.list_work(top))
        if guarded:
            self._put(deed, describe_work(guarded))
        if left:
            self._findings.remarks.append(remark_on_gone(left, "removes"))
        if is_forced and (wiped := read_status(top, top, may_fail=True)):
            victims = find_victims(self._exchange, stakes, top, wiped, is_put_back=False)
            self._put_to_person(deed, victims.persons)


def _holds(folder: str, path: str) -> bool:
    return (path + os.sep).startswith(folder.rstrip(os.sep) + os.sep)


def _is_put_back(wipe: Wipe, effects: Effects) -> bool:
    """Tell whether the same command line gives back what this stashes."""
    if wipe.command == "stash":
        return any(use.action in ("pop", "apply") for use in effects.stashes[1:])
    return wipe.command.endswith("--autostash")


def _takes(wipe: Wipe, letters: str) -> bool:
    """Tell whether it takes a file that has these letters of `git status`."""
    if letters == UNTRACKED:
        return wipe.untracked
    return letters[0] != " " if wipe.staged else wipe.command != "clean"


def _list_submodules(wipe: Wipe, top: str) -> Iterator[str]:
    if wipe.depth == HERE or not os.path.isfile(os.path.join(top, ".gitmodules")):
        return
    setting = ("config", "--type=bool", "submodule.recurse")
    if wipe.depth == AS_SET and ask(top, *setting, may_fail=True) != "true":
        return
    listing = ("config", "-z", "--file=.gitmodules", "--get-regexp", r"^submodule\..*\.path$")
    for entry in filter(None, ask(top, *listing, may_fail=True).split("\0")):
        inner = os.path.realpath(os.path.join(top, entry.partition("\n")[2]))
        if inner != top and _holds(top, inner):
            yield inner
            yield from _list_submodules(wipe, inner)


def _applies(wipe: Wipe, checkout: git_files.Checkout) -> bool:
    if not wipe.settings:
        return True
    wanted = r"^((merge|rebase|pull)\.autostash|pull\.rebase)$"
    listing = ask(checkout.top, "config", "--get-regexp", wanted, may_fail=True).lower()
    values = dict(line.partition(" ")[::2] for line in listing.splitlines())
    is_on = {name: value not in ("false", "no", "off", "0") for name, value in values.items()}
    settings = list(wipe.settings)
    if "merge.autostash" in settings and "rebase.autostash" in settings:
        settings.remove("merge.autostash" if is_on.get("pull.rebase") else "rebase.autostash")
    return any(is_on.get(name) for name in settings)


def _has_changes(effects: Effects, checkout: git_files.Checkout) -> bool:
    takes_untracked = any(wipe.untracked for wipe in effects.wipes if wipe.command == "stash")
    letters = read_status(checkout.top, checkout.top).values()
    return any(takes_untracked or one != UNTRACKED for one in letters)


def _choose(use: StashUse, stack: Sequence[Stash | None]) -> slice:
    """An entry that cannot be told from its name may be any."""
    number = use.entry.removeprefix("refs/").removeprefix("stash").strip("@{}") or "0"
    if use.action != "clear" and number.isascii() and number.isdigit() and len(number) < 9:
        return slice(int(number), int(number) + 1)
    return slice(len(stack))


def _resolve_pathspec(workspace: Workspace, pathspec: str) -> Area:
    area = replace(workspace.resolve(pathspec, here=True), tree=True)
    folder, _, name = area.path.rpartition("/")
    if "*" in name:
        # Git's `*` also crosses folders.
        return replace(area, path="/".join(filter(None, (folder, "**", name))))
    return area


def _reaches_ledger(wipe: Wipe, root: str, checkout: git_files.Checkout) -> bool:
    """A ledger ignores itself, but one that another program made may be untracked or tracked."""
    if wipe.ignored:
        return True
    if JOURNAL_PATH.encode() in disk.read_bytes(os.path.join(checkout.admin, "index")):
        return wipe.command != "clean"
    return wipe.untracked and not os.path.exists(os.path.join(root, LEDGER_NAME, ".gitignore"))
