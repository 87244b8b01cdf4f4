"""Where an installation goes, and what a runtime wants written there."""

from __future__ import annotations

import os
import shlex
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from importlib.resources import files
from typing import Protocol

from ensemble.core.areas import EVERY_CHECKOUT
from ensemble.core.errors import EnsembleError
from ensemble.core.jsontext import format_json
from ensemble.install.memo import FileMemo
from ensemble.sessions.processes import find_program
from ensemble.store.discovery import LEDGER_NAME, place_project, search_root
from ensemble.store.git import find_checkout, find_repository
from ensemble.store.project import choose_start
from ensemble.store.workspace import Workspace

# For a file that git tracks, and so other machines read.
PORTABLE_PROGRAM = ("ensemble",)


class Entry(Protocol):
    """One thing of ours in one file. A file that does not exist is "" here."""

    @property
    def file(self) -> str: ...

    def is_in(self, text: str) -> bool:
        """Tell whether `text` holds this entry with our mark on it, in any version."""

    def add(self, text: str, memo: FileMemo) -> str: ...

    def remove(self, text: str, memo: FileMemo) -> str: ...


@dataclass
class Plan:
    """`steps` are left to the user. `obstacle` says why nothing can be installed.

    `withdrawn` are taken out if an earlier `install` wrote them.
    """

    entries: list[Entry] = field(default_factory=list)
    steps: list[str] = field(default_factory=list)
    obstacle: str = ""
    withdrawn: list[Entry] = field(default_factory=list)

    def extend(self, other: Plan) -> None:
        self.entries += other.entries
        self.steps += other.steps
        self.withdrawn += other.withdrawn


@dataclass(frozen=True)
class Site:
    """`root` is the project in its main checkout, and `cwd` where the command was run.

    `only_here` leaves out every checkout but that of `cwd`, and every file that git tracks.
    """

    root: str
    cwd: str
    environ: Mapping[str, str]
    for_user: bool = False
    is_removing: bool = False
    program: tuple[str, ...] = field(default_factory=lambda: tuple(find_program()))
    only_here: bool = False

    @property
    def is_portable(self) -> bool:
        return self.program == PORTABLE_PROGRAM

    @property
    def ledger(self) -> str:
        return os.path.join(self.root, LEDGER_NAME)

    @property
    def home(self) -> str:
        return self.environ.get("HOME") or os.path.expanduser("~")

    @cached_property
    def here(self) -> str:
        """The project's folder in the checkout where the command was run."""
        workspace = Workspace(self.root, self.cwd)
        return workspace.list_folders(workspace.split_path(workspace.find_cwd())[0])[0]

    @cached_property
    def checkouts(self) -> list[str]:
        """The root, then the project's folder in each other checkout."""
        folders = Workspace(self.root).list_folders(EVERY_CHECKOUT)[1:]
        wanted = [one for one in folders if one == self.here or not self.only_here]
        return [self.root, *(one for one in wanted if os.path.isdir(one) and find_checkout(one))]

    def has_program(self, name: str) -> bool:
        return shutil.which(name, path=self.environ.get("PATH", "")) is not None

    def has_folder(self, name: str) -> bool:
        return any(os.path.isdir(os.path.join(one, name)) for one in (self.root, self.home))

    def spell_hook(self, runtime: str) -> str:
        """Give the hook's shell command. It needs nothing from the runtime's PATH."""
        return shlex.join([*self.program, "hook", runtime])

    def spell_plugin(self, name: str) -> str:
        """Give a script that ships in `ensemble.runtimes`, set to run this installation."""
        source = files("ensemble.runtimes").joinpath(name).read_text("utf-8")
        return source.replace('["ensemble"]', format_json(list(self.program)), 1)


def find_site(
    named_root: str | None, *, for_user: bool, is_removing: bool, only_here: bool = False
) -> Site:
    """With no ledger yet, the project is the git checkout, or else this folder."""
    start = os.path.realpath(choose_start(named_root, os.environ))
    if not os.path.isdir(start):
        raise EnsembleError("no_ledger", f"{start} is not a folder.", hint="Correct --root.")
    checkout = find_repository(start)
    top = checkout.top if checkout else start
    root = search_root(start) or place_project(top)
    return Site(root, start, os.environ, for_user, is_removing, only_here=only_here)
