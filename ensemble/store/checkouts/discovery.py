"""Finding the project that a folder belongs to."""

from __future__ import annotations

import os

from ensemble.core.errors import EnsembleError
from ensemble.store.checkouts import git_files
from ensemble.store.checkouts.spare import LEDGER_NAME as LEDGER_NAME
from ensemble.store.checkouts.spare import SPARE_NAME, bring_back, locate_spare

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def has_ledger(folder: str) -> bool:
    return os.path.isdir(os.path.join(folder, LEDGER_NAME))


def list_homes(checkout: git_files.Checkout) -> list[str]:
    """List where a repository's ledger belongs, the best place first."""
    main = checkout.main_top
    if main and checkout.common == os.path.join(main, ".git"):
        return [main]
    homes = [*filter(None, [main]), checkout.stand_in_top]
    # Each worktree of a superproject has its own clone of a submodule, with its own git folder.
    outer = (
        git_files.find_outer(git_files.Checkout(main, checkout.common, checkout.common))
        if main
        else None
    )
    if main and outer and checkout.common.startswith(os.path.join(outer.admin, "modules", "")):
        twins = [home + main[len(outer.top) :] for home in list_homes(outer)]
        homes = [*(one for one in twins if git_files.read_checkout(one) or has_ledger(one)), *homes]
    return list(dict.fromkeys(homes))


def list_copies(checkout: git_files.Checkout, inner: str) -> list[str]:
    """List a project's folder in each checkout that has a ledger there. The first is in use.

    Among worktrees the oldest wins, so that a new one with a tracked copy changes nothing.
    """
    linked = git_files.list_linked_tops(checkout.common)
    names = sorted(linked, key=lambda name: git_files.read_creation_time(checkout.common, name))
    bare = [] if inner else [checkout.common]
    tops = [*list_homes(checkout), *bare, *(linked[name] for name in names), checkout.top]
    return [top + inner for top in dict.fromkeys(tops) if has_ledger(top + inner)]


def search_root(start: str, on_remark: Callable[[str], None] | None = None) -> str | None:
    """Find the nearest ledger upward. All checkouts of a repository find the same one."""
    return _search(os.path.realpath(start), set(), on_remark)


def _search(start: str, tried: set[str], on_remark: Callable[[str], None] | None) -> str | None:
    tried.add(start)
    folders, checkout = git_files.list_upward(start), git_files.find_repository(start)
    while checkout:
        inners = [one[len(checkout.top) :] for one in folders if len(one) >= len(checkout.top)]
        _bring_back(checkout, inners, on_remark)
        if found := _search_repository(checkout, inners):
            checkout.note_main_top()
            return found
        # The main checkout may lie in a project, as a submodule does.
        main = checkout.main_top
        if (
            main
            and main + inners[0] not in tried
            and (found := _search(main + inners[0], tried, on_remark))
        ):
            return found
        checkout = git_files.find_outer(checkout)
    return next(filter(has_ledger, folders), None)


def _bring_back(
    checkout: git_files.Checkout, inners: list[str], on_remark: Callable[[str], None] | None
) -> None:
    main = os.path.isdir(os.path.join(checkout.common, SPARE_NAME)) and checkout.main_top
    for inner in inners if main else ():
        spare = locate_spare(checkout.common, inner)
        if bring_back(f"{main}{inner}", spare) and on_remark:
            on_remark(
                f"The ledger in {main}{inner} had been deleted, as by `git clean -x`, and is back. "
                f"To delete it for good, delete {spare} too."
            )


def _search_repository(checkout: git_files.Checkout, inners: list[str]) -> str | None:
    homes = list_homes(checkout)
    for inner in inners:
        if found := next((home + inner for home in homes if has_ledger(home + inner)), None):
            return found
        if checkout.top not in homes and has_ledger(checkout.top + inner):
            return list_copies(checkout, inner)[0]
    return next((copy for inner in inners for copy in list_copies(checkout, inner)), None)


def place_project(folder: str) -> str:
    """Give the root whose ledger is, or would be, that of a project at exactly `folder`."""
    checkout = git_files.find_repository(folder)
    if checkout is None:
        return folder
    inner = folder[len(checkout.top) :]
    return next(iter(list_copies(checkout, inner)), list_homes(checkout)[0] + inner)


def find_root(start: str, on_remark: Callable[[str], None] | None = None) -> str:
    root = search_root(start, on_remark) if os.path.exists(start) else None
    if root is None:
        raise EnsembleError(
            "no_ledger",
            f"No {LEDGER_NAME}/ found in {start} or above it.",
            hint="Run `ensemble install` in the project's root, or point to it with --root.",
            value=start,
        )
    return root
