"""`ensemble commit`, from who may to the report."""

from __future__ import annotations

import errno
import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from tempfile import TemporaryDirectory, mkdtemp

from ensemble.committing import finishing, running
from ensemble.committing.planning import CommitPlan, plan_commit
from ensemble.committing.repository import Repository
from ensemble.committing.storing import Storer
from ensemble.core.changes.steps import name_paths
from ensemble.core.errors import EnsembleError
from ensemble.core.frozen import Frozen
from ensemble.core.names import HUMAN, Name, check_name
from ensemble.core.text import check_body, quote_word, shorten
from ensemble.sessions.exchange import list_readers
from ensemble.sessions.identity import find_own_session, identify_caller
from ensemble.store import disk
from ensemble.store.lock import Lock
from ensemble.store.project import Project
from ensemble.work import wishes
from ensemble.work.looking import catch_up
from ensemble.work.owners import find_work_tree
from ensemble.work.picture import load_calls
from ensemble.work.rules.authors import is_within
from ensemble.work.scan import Blob, find_operation
from ensemble.work.sheets import Sheet
from ensemble.work.showing import format_file, load_work, name_status, place_paths, require_tree
from ensemble.work.trees import Tree, locate_work
from ensemble.work.unlisted import list_flags

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.core.changes.reports import CommitReport

# Another agent's commit may be waiting for slow hooks.
TURN_SECONDS_MAX = 900
_TRIES_MAX = 5


class CommitRequest(Frozen):
    message: str
    paths: Sequence[str] = ()
    # Who asks, and whose lines they want committed if not their own.
    agent: str | None = None
    author: str | None = None
    check: str | None = None
    is_dry_run: bool = False


def commit(project: Project, request: CommitRequest) -> CommitReport:
    return _Commit(project, request).run()


class _Commit:
    def __init__(self, project: Project, request: CommitRequest) -> None:
        self._project, self._request = project, request
        self._callers = _list_names(project, request.agent)
        self._names = self._callers
        if request.author and (author := check_name(request.author)) not in self._callers:
            is_person = project.store.read(lambda snapshot: snapshot.is_person(author))
            self._names = [HUMAN if is_person else author]
        self._tree: Tree = require_tree(project)
        self._places = place_paths(project, self._tree, request.paths)
        self._message = check_body(request.message, required=False).strip()
        if not self._message and (wish := wishes.find_wish(project, self._names[0])):
            self._message, self._places = wish.message, self._places or wish.paths
            self._tree = find_work_tree(project, wish.folder) or self._tree
        self._repository = Repository(self._tree.top, self._tree.admin, project.environ)
        self._storer = Storer(project, self._repository)
        # What the check has passed: the commit that it lay on, and the files.
        self._checked: tuple[str, dict[str, Blob]] | None = None

    def run(self) -> CommitReport:
        self._refuse_early()
        if self._request.is_dry_run:
            return self._report(self._rehearse() if self._request.check else self._plan(), None)
        folder = self._make_folder()
        try:
            for tries_left in reversed(range(_TRIES_MAX)):
                if report := self._try(folder, is_last=not tries_left):
                    wishes.drop_wish(self._project, self._names[0])
                    return report
        finally:
            shutil.rmtree(folder, ignore_errors=True)
        raise EnsembleError(
            "busy", "Nothing was committed: the branch kept moving.", hint="Run the command again."
        )

    def _rehearse(self) -> CommitPlan:
        with TemporaryDirectory(prefix=finishing.FOLDER_PREFIX) as folder:
            plan, head, blobs, _ = self._prepare(folder)
            self._check(folder, head, blobs)
        return plan

    def _refuse_early(self) -> None:
        # Hints have dots in the place of a message, and get run as they stand.
        if not (self._message.strip(".…") or self._request.is_dry_run):
            raise EnsembleError(
                "missing_argument",
                "A commit needs a message that says what it does.",
                hint="Usage: ensemble commit -m 'What it does' [PATH...]",
            )
        if operation := find_operation(self._tree):
            raise EnsembleError(
                "mid_operation",
                f"Nothing was committed: a {operation} is under way in this checkout.",
                hint="If it is yours, use git to finish it; `git status` says how. If it is "
                "another's, leave it alone, and commit once it is over.",
                value=operation,
            )

    def _make_folder(self) -> str:
        try:
            return mkdtemp(prefix=finishing.FOLDER_PREFIX, dir=self._tree.admin)
        except OSError as error:
            if (
                error.errno not in (errno.EROFS, errno.EACCES, errno.EPERM)
                or HUMAN in self._callers
            ):
                raise
        self._plan()
        project, author = self._project, self._names[0]
        facts = project.stamp_now(), self._message, self._tree.folder, self._places
        wishes.keep_wish(project, wishes.Wish(author, *facts))
        raise EnsembleError(
            "git_read_only",
            "Nothing was committed: your sandbox does not let you write to git's folder.",
            hint="Ask for approval to run this same command outside the sandbox, as you would for "
            "`git commit`. If you cannot, do not work round it: your message is kept, and the user "
            "is shown how to commit your lines.",
        )

    def _plan(self) -> CommitPlan:
        project, names = self._project, self._names
        catch_up(project, self._tree)
        found = load_work(project, self._tree, self._places, with_person=HUMAN in names)
        if self._request.paths:
            self._refuse_unknown(found)
        sheets = [sheet for sheet in found if sheet.tree == self._tree]
        start = "ensemble commit" + f" --for {names[0]}" * (names is not self._callers)
        plan = plan_commit(sheets, names, is_named=bool(self._places), start=start)
        if self._places and not all(part.old for part in plan.parts):
            # A moved file waits for others' lines even if only its new name is given.
            everything = load_work(project, self._tree, (), with_person=False)
            left = [one for one in everything if any(p.may_come_from(one) for p in plan.parts)]
            plan_commit(left, names, is_named=True, start=start)
        if not plan.parts:
            nested = [
                one.tree.top
                for one in found
                if one not in sheets and any(title.is_among(names) for title in one.titles)
            ]
            raise _explain_nothing(names[0], plan, nested, start, is_named=bool(self._places))
        if not self._request.is_dry_run:
            self._check_right(plan)
        return plan

    def _refuse_unknown(self, sheets: Sequence[Sheet]) -> None:
        """A misspelt path would leave a file out of the commit in silence."""
        for word, place in zip(self._request.paths, self._places, strict=True):
            is_there = os.path.lexists(self._tree.locate(place))
            if not (is_there or any(is_within(sheet.path, [place]) for sheet in sheets)):
                raise EnsembleError(
                    "bad_path",
                    f"Nothing was committed: there is no {shorten(os.fspath(word))!r}.",
                    hint="Name files or folders that `ensemble diff` lists, or none for all yours.",
                    value=os.fspath(word),
                )

    def _check_right(self, plan: CommitPlan) -> None:
        """The guard puts any other commit to the user. If that call runs, they have agreed."""
        callers, author = self._callers, self._names[0]
        titles = (
            part.sheet.titles[at]
            for part in plan.parts
            for at in part.deeds.intersection(part.sheet.weave.list_working())
            if part.sheet.titles[at].is_among([author])
        )
        if (
            author in callers
            or HUMAN in callers
            or all(one.is_handed_to(callers) for one in titles)
        ):
            return
        for call in load_calls(self._project):
            if callers[0] == call.names[0] and "commit" in call.asked and "--for" in call.asked:
                return
        raise EnsembleError(
            "not_yours",
            f"Nothing was committed: these lines of {author}'s were not handed to {callers[0]}, so "
            "only the user may decide that.",
            hint=f"In their own terminal, they can run: ensemble commit --for {author} -m '...'",
            value=author,
        )

    def _try(self, folder: str, *, is_last: bool) -> CommitReport | None:
        """Give nothing if the commit has to be worked out again, because others were quicker."""
        # A check can take minutes, in which others must be able to commit.
        if self._request.check and not is_last and not self._checked:
            self._check(folder, *self._prepare(folder)[1:3])
        disk.make_folder(locate_work(self._project))
        with Lock(locate_work(self._project, f"commit.{self._tree.key}.lock"), TURN_SECONDS_MAX):
            finishing.finish_abandoned(self._repository, folder)
            plan, head, blobs, staged = self._prepare(folder)
            if self._request.check and self._checked != (head, blobs):
                self._checked = None
                if not is_last:
                    return None
                self._check(folder, head, blobs)
            try:
                return self._commit(folder, plan, head, blobs, staged)
            except BaseException:
                with suppress(EnsembleError):
                    finishing.finish(folder, self._project.environ)
                raise
            finally:
                finishing.drop_intent(folder)

    def _prepare(self, folder: str) -> tuple[CommitPlan, str, dict[str, Blob], dict[str, Blob]]:
        """Fill the private index. Give the plan, HEAD, its files, and what the real one stages."""
        repository, index = self._repository, os.path.join(folder, "index")
        head, plan = repository.read_head(), self._plan()
        blobs = self._storer.store_all(plan.parts)
        plan.parts = [part for part in plan.parts if blobs[part.name] != part.sheet.blob]
        if not plan.parts:
            raise _explain_nothing(self._names[0], plan, [], "ensemble commit", is_named=False)
        disk.remove_file(index)
        with suppress(FileNotFoundError):
            # Its times spare git the reading of every file.
            shutil.copy2(os.path.join(repository.admin, "index"), index)
        staged = repository.list_staged(head, index)
        # Git lists a file with a conflict as if it were missing from the index.
        missing = {name for name in blobs.keys() & staged.keys() if not staged[name][1].id}
        if missing and (unmerged := sorted(missing & repository.list_unmerged(index))):
            raise EnsembleError(
                "mid_operation",
                f"Nothing was committed: git has an open conflict in {name_paths(unmerged)}.",
                hint="Resolve it, mark that with `git add`, and run the command again.",
                value="conflict",
            )
        unstaged = {name: committed for name, (committed, _) in staged.items()}
        repository.set_entries(
            unstaged | blobs, head or max(one.id for one in blobs.values()), index
        )
        return plan, head, blobs, {name: indexed for name, (_, indexed) in staged.items()}

    def _check(self, folder: str, head: str, blobs: dict[str, Blob]) -> None:
        inner = os.path.relpath(
            os.path.realpath(self._project.workspace.find_cwd()), self._tree.top
        )
        command, index = self._request.check or "", os.path.join(folder, "index")
        running.run_check(self._repository, index, command, "" if ".." in inner else inner)
        self._checked = head, blobs

    def _commit(
        self,
        folder: str,
        plan: CommitPlan,
        head: str,
        blobs: dict[str, Blob],
        staged: dict[str, Blob],
    ) -> CommitReport | None:
        repository, hooks = self._repository, running.find_users_hooks(self._repository)
        restaged = {
            one.name: (
                staged[one.name],
                self._storer.restage(one, staged[one.name], blobs[one.name]),
            )
            for one in plan.parts
            if one.name in staged
        }
        disk.replace_file(os.path.join(folder, "message"), f"{self._message}\n".encode())
        flags = list_flags(self._project, self._tree, (one.sheet.path for one in plan.parts))
        finishing.note_intent(folder, repository.top, head, restaged, flags)
        with finishing.stand_by(folder, repository.environ) as held:
            output = running.run_commit(repository, folder, head, self._project.root, hooks, held)
            if output is None:
                return None
            made = running.confirm_commit(repository, os.path.join(folder, "index"), head)
            if made is None:
                return None
            changed = finishing.finish(folder, repository.environ)
        report = self._report(plan, made)
        report["output"] = output
        report["changedByHooks"] = [
            self._tree.place(name) or name
            for name, blob in sorted(changed.items())
            if hooks and blob != blobs.get(name)
        ]
        return report

    def _report(self, plan: CommitPlan, made: str | None) -> CommitReport:
        shown = [] if made else plan.parts
        return {
            "commit": made,
            "author": self._names[0],
            "files": [
                {"path": part.sheet.path, "status": name_status(part.old, part.new)}
                for part in plan.parts
            ],
            "probable": plan.probable,
            "shared": plan.shared,
            "waiting": plan.waiting,
            "changedByHooks": [],
            "output": "",
            "diff": "".join(
                line for one in shown for line in format_file(one.sheet.path, one.old, one.new)
            ),
            "dryRun": not made,
        }


def _list_names(project: Project, named: str | None) -> list[Name]:
    """Give the caller's name, and those that its session stands in for."""
    actor = identify_caller(project, named)
    if actor.is_person:
        return [HUMAN]
    session = find_own_session(project.environ, project.folder)
    is_own = session and session.agent == actor.name
    return list_readers(project, session, is_local=True) if session and is_own else [actor.name]


def _explain_nothing(
    author: Name, plan: CommitPlan, nested: Sequence[str], start: str, *, is_named: bool
) -> EnsembleError:
    if plan.shared:
        hint = (
            f"Several calls could have written {name_paths(plan.shared)}. Look with `ensemble diff`"
            f", and name what is yours: {start} -m '...' PATH..."
        )
    elif plan.untracked:
        hint = f"To add {name_paths(plan.untracked)} to git, name them: {start} -m '...' PATH..."
    elif nested:
        hint = f"Some are in a repository of their own. Run this again in {quote_word(nested[0])}"
    else:
        hint = (
            "See whose lines are uncommitted with `ensemble diff`. A change that no hook saw made "
            "counts as the user's. If you made one, commit just that with git."
        )
    who = "The user has" if author == HUMAN else f"{author} has"
    where = " in those paths" if is_named else " in tracked files" * bool(plan.untracked)
    return EnsembleError("nothing_to_commit", f"{who} no uncommitted lines{where}.", hint=hint)
