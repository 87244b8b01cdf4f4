"""Running the programs of a commit: the check, and git with the user's hooks."""

import os
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from tempfile import TemporaryFile

from ensemble.committing.copying import copy_checkout
from ensemble.committing.repository import Repository
from ensemble.core.errors import EnsembleError
from ensemble.core.frozen import replace
from ensemble.core.names import ROOT_VARIABLE
from ensemble.core.secrets import redact
from ensemble.core.text import shorten
from ensemble.store import disk
from ensemble.system.launching import resolve_command
from ensemble.work.git import make_environ

OUTPUT_CHARS_MAX = 6000
_EVENTS = ("pre-commit", "prepare-commit-msg", "commit-msg", "post-commit")
_OWN_MARK = b"/ensemble-hooks/"
# What `make_environ` adds for a git that only looks would change how the user's hooks behave.
_LOOKING = ("GIT_OPTIONAL_LOCKS", "GIT_LITERAL_PATHSPECS", "GIT_NO_LAZY_FETCH")


def _run(
    words: str | Sequence[str], folder: str, environ: Mapping[str, str], held: Sequence[int] = ()
) -> tuple[int, str]:
    """Give the exit code and the end of the output. A daemon that it leaves holds nobody up."""
    with TemporaryFile() as output:
        code = subprocess.call(
            words,
            shell=isinstance(words, str),
            cwd=folder,
            env=environ,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            pass_fds=held,
        )
        output.seek(max(output.seek(0, os.SEEK_END) - OUTPUT_CHARS_MAX, 0))
        text = output.read().decode(errors="replace").strip()
    return code, redact(text) if text else ""


def _make_own_environ(repository: Repository) -> dict[str, str]:
    kept = make_environ(repository.environ).keys() - set(_LOOKING)
    return {name: value for name, value in repository.environ.items() if name in kept}


def run_check(repository: Repository, index: str, command: str, inner: str) -> None:
    """`inner` is the folder of the checkout in which the caller is."""
    with copy_checkout(repository, index) as top:
        environ = _make_own_environ(repository)
        # A package that is installed as editable would otherwise be imported from the checkout.
        sources = [top, os.path.join(top, "src"), *filter(None, [environ.get("PYTHONPATH")])]
        environ["PYTHONPATH"] = os.pathsep.join(sources)
        folder = os.path.join(top, inner)
        code, output = _run(command, folder if os.path.isdir(folder) else top, environ)
    if code:
        raise EnsembleError(
            "check_failed",
            f"{output}\nNothing was committed: `{shorten(command)}` ended with {code} on a copy "
            "that holds only the committed files and these lines.".lstrip(),
            hint="If it needs another agent's lines, wait until those are committed. "
            "To see what the copy holds, run this with --dry-run in place of --check.",
            value=code,
        )


def find_users_hooks(repository: Repository) -> str | None:
    """Give the folder of hooks, if a commit runs any besides ensemble's own check."""
    folder = os.path.join(repository.top, repository.run("rev-parse", "--git-path", "hooks")[:-1])
    for event in _EVENTS:
        file = os.path.join(folder, event)
        lines = disk.read_bytes(file).splitlines() if os.access(file, os.X_OK) else []
        if any(line.strip()[:1] not in b"#" and _OWN_MARK not in line for line in lines):
            return folder
    settings = repository.run("config", "--get-regexp", r"^hook\..*\.event$", may_fail=True)
    pairs = (line.rpartition(" ") for line in settings.splitlines())
    is_set = any(
        event in _EVENTS and not key.startswith("hook.ensemble-") for key, _, event in pairs
    )
    return folder if is_set else None


def run_commit(
    repository: Repository,
    folder: str,
    head: str,
    root: str,
    hooks: str | None,
    held: Sequence[int],
) -> str | None:
    """Commit the index and the message in `folder`. Give the output, or None if HEAD has moved."""
    index = os.path.join(folder, "index")
    environ = _make_own_environ(repository) | {"GIT_INDEX_FILE": index}
    words = ["commit", "--quiet", f"--file={os.path.join(folder, 'message')}"]
    with ExitStack() as stack:
        top = stack.enter_context(copy_checkout(repository, index)) if hooks else repository.top
        if hooks:
            disk.replace_file(
                os.path.join(top, ".git"), os.fsencode(f"gitdir: {repository.admin}\n")
            )
            # Ensemble's own check has nothing to add.
            environ |= {"PI_ENSEMBLE_COMMIT_ALL": "1", ROOT_VARIABLE: root}
            words = ["-c", f"core.hooksPath={hooks}", *words]
            if repository.run("config", "core.worktree", may_fail=True):
                words.insert(0, f"--work-tree={top}")
        else:
            words.append("--no-verify")
        if repository.read_head() != head:
            return None
        code, output = _run(resolve_command(["git", *words], environ), top, environ, held)
        if code and repository.read_head() != head and "cannot lock ref" in output:
            return None
        if code:
            raise _explain_failure(replace(repository, top=top) if hooks else None, index, output)
    return output


def confirm_commit(repository: Repository, index: str, head: str) -> str | None:
    """Give the new commit's id.

    Git reads its parent a moment after HEAD was last looked at here. If a plain commit came in
    between, this one would take that one's lines out again, so it is withdrawn.
    """
    made, tree, *parents = repository.run(
        "log", "-1", "--no-show-signature", "--format=%H %T %P"
    ).split()
    if parents[:1] in ([head], []) or tree != repository.run("write-tree", index=index).strip():
        return made
    repository.run("update-ref", "-m", "reset: a commit came first", "HEAD", parents[0], made)
    return None


def _explain_failure(copy: Repository | None, index: str, output: str) -> EnsembleError:
    hint = "Put that right, then run the command again."
    if copy and (
        diff := copy.run(f"--work-tree={copy.top}", "diff-files", "-p", index=index, may_fail=True)
    ):
        hint = (
            "Hooks run on a copy, so your files do not have what they changed. Make that change "
            f"yourself, then run the command again:\n{redact(diff[:OUTPUT_CHARS_MAX]).rstrip()}"
        )
    return EnsembleError("commit_failed", f"{output}\nGit made no commit.".lstrip(), hint=hint)
