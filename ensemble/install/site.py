"""Where an installation goes, and what a runtime wants written there."""

from __future__ import annotations

import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib.resources import files
from typing import Protocol

from ensemble.core.claims.areas import EVERY_CHECKOUT
from ensemble.core.errors import EnsembleError
from ensemble.core.formats.jsontext import format_json
from ensemble.install.memo import FileMemo
from ensemble.store.checkouts.discovery import LEDGER_NAME, place_project, search_root
from ensemble.store.checkouts.git_files import find_checkout, find_repository
from ensemble.store.checkouts.workspace import Workspace
from ensemble.store.project import choose_start
from ensemble.system import quoting
from ensemble.system.paths import IS_WINDOWS
from ensemble.system.program import find_program, shorten_path
from ensemble.system.users import read_home

# For a file that git tracks, and so other machines read.
PORTABLE_PROGRAM = ("ensemble",)
PERL = "/usr/bin/perl"
# These come before the client's path and the plain hook's words. A client that has been moved away
# is skipped. The variables keep Perl from loading the user's modules, and from loading the locale,
# which takes time and may print a warning.
_PERL_SETTINGS = ("PERL5OPT=", "PERL_SKIP_LOCALE_INIT=1")
CLIENT_WORDS = (*_PERL_SETTINGS, "exec", PERL, "-e", "do shift; exec @ARGV or exit 127")
_CLIENT_IMPORT = 'import { callHook } from "../helper/client.js";\n'
# The shells in which a runtime may start a hook on Windows. The others use PowerShell or cmd.exe.
_WINDOWS_SHELLS = {
    "claude": (quoting.POSIX, quoting.POWERSHELL),
    "cursor": (quoting.POSIX, quoting.POWERSHELL),
    "gemini": (quoting.POWERSHELL,),
}


class Entry(Protocol):
    """One thing of ours in one file. A file that does not exist is "" here."""

    @property
    def file(self) -> str: ...

    def is_in(self, text: str) -> bool:
        """Tell whether `text` holds an entry with our mark in this one's place."""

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
        return read_home(self.environ) or os.path.expanduser("~")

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

    def spell_hook(self, runtime: str, *, is_helped: bool = False) -> str:
        """Give the hook's shell command. It needs nothing from the runtime's PATH.

        With `is_helped`, it tries the session's helper first, where this machine has the means.
        """
        words = [*self.program, "hook", runtime]
        if IS_WINDOWS and not self.is_portable:
            return spell_windows_hook(words)
        if is_helped and not self.is_portable and os.access(PERL, os.X_OK):
            words = [*CLIENT_WORDS, str(files("ensemble.helper") / "client.pl"), *words]
        return quoting.spell_command(words, [quoting.POSIX])

    def spell_plugin(self, name: str) -> str:
        """Give a script that ships in `ensemble.runtimes`, set to run this installation."""
        source = (files("ensemble.runtimes") / name).read_text("utf-8")
        client = (files("ensemble.helper") / "client.js").read_text("utf-8")
        client = client[client.index("\nimport ") :].replace("export ", "")
        source = source.replace(_CLIENT_IMPORT, client)
        return source.replace('["ensemble"]', format_json(list(self.program)), 1)


def spell_windows_hook(words: Sequence[str]) -> str:
    """`words` end with the runtime's name."""
    program, *rest = words
    shells = _WINDOWS_SHELLS.get(rest[-1], (quoting.POWERSHELL, quoting.CMD))
    if quoting.CMD in shells and not quoting.is_plain(program.replace("\\", "/")):
        # Some versions of these runtimes mangle any quotes on their way to cmd.exe.
        program = shorten_path(program)
    line = quoting.spell_command([program, *rest], shells)
    # Only exit code 2 wakes Claude Code.
    return quoting.keep_exit_code(line) if rest[-1] == "claude" else line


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
