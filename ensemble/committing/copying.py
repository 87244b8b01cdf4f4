"""A private checkout of what would be committed, for checks and hooks to run in.

There, a hook that stashes or reformats cannot touch anyone's working files.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from tempfile import TemporaryDirectory

from ensemble.committing.repository import Repository
from ensemble.store.checkouts.discovery import LEDGER_NAME

# Ignored folders are shared with the copy, for what is installed in them. These hold what a build
# makes, which the copy's build must neither use nor overwrite.
_OUTPUTS = {"build", "_build", "dist", "target", "out", "obj", "coverage", "htmlcov", ".next"}
_OUTPUT_ENDS = ("cache", "__pycache__", ".o", ".pyc", ".class", ".tsbuildinfo")
_COPIED_BYTES_MAX = 1024 * 1024


@contextmanager
def copy_checkout(repository: Repository, index: str) -> Iterator[str]:
    with TemporaryDirectory(prefix="ensemble-commit-", ignore_cleanup_errors=True) as folder:
        top = os.path.join(os.path.realpath(folder), os.path.basename(repository.top))
        os.mkdir(top)
        repository.run(f"--work-tree={top}", "checkout-index", "-a", "-u", "-f", index=index)
        for name in _list_borrowed(repository):
            with suppress(OSError):
                _borrow(os.path.join(repository.top, name), os.path.join(top, name))
        yield top


def _list_borrowed(repository: Repository) -> list[str]:
    """List what git ignores, and the submodules."""
    words = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    ignored = [name.rstrip("/") for name in repository.run(*words).split("\0") if name]
    words = ("config", "-z", "--file", ".gitmodules", "--get-regexp", r"\.path$")
    has_modules = os.path.exists(os.path.join(repository.top, ".gitmodules"))
    settings = repository.run(*words, may_fail=True).split("\0") if has_modules else []
    modules = [one.partition("\n")[2] for one in settings if one and ".." not in one]
    return [*(name for name in ignored if not any(map(_is_output, name.split("/")))), *modules]


def _is_output(name: str) -> bool:
    return name == LEDGER_NAME or name in _OUTPUTS or name.endswith(_OUTPUT_ENDS)


def _borrow(source: str, target: str) -> None:
    """A folder is made anew and its entries are linked, since `name/` ignores no link."""
    if os.path.isdir(source) and not os.path.islink(source):
        os.makedirs(target, exist_ok=True)
        for name in os.listdir(source):
            if (
                name != ".git"
                and not name.endswith("cache")
                and not os.path.lexists(os.path.join(target, name))
            ):
                _link(os.path.join(source, name), os.path.join(target, name))
    elif not os.path.lexists(target):
        os.makedirs(os.path.dirname(target), exist_ok=True)
        _link(source, target)


def _link(source: str, target: str) -> None:
    """A small file is copied: git reads no linked `.gitignore`, and a log stays the copy's own."""
    is_small = os.path.isfile(source) and os.path.getsize(source) <= _COPIED_BYTES_MAX
    if is_small and not os.path.islink(source):
        shutil.copy2(source, target)
    else:
        os.symlink(source, target, target_is_directory=os.path.isdir(source))
