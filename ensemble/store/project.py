"""What every feature works on: a project's paths, settings and store."""

from __future__ import annotations

import os

from ensemble.core.claims.areas import Area
from ensemble.core.errors import EnsembleError
from ensemble.core.formats.times import format_time
from ensemble.core.limits import KEY_CHARS_MAX, PATHS_PER_COMMAND_MAX
from ensemble.core.names import ROOT_VARIABLE
from ensemble.core.text import check_text
from ensemble.store import disk, presence
from ensemble.store.checkouts.discovery import find_root
from ensemble.store.checkouts.workspace import Workspace
from ensemble.store.config import load_config
from ensemble.store.snapshot import LINK_NAME
from ensemble.store.transaction import Store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Any

    from ensemble.core.settings import Settings


def choose_start(root: str | os.PathLike[str] | None, environ: Mapping[str, str]) -> str:
    """Give the folder at which the search for a ledger begins."""
    named = os.fspath(root) if root else environ.get(ROOT_VARIABLE)
    cwd = find_cwd()
    if cwd is None and not (named and os.path.isabs(named)):
        raise EnsembleError(
            "no_ledger",
            "The current folder no longer exists.",
            hint="Change to the project's folder, or name it with --root.",
        )
    return os.path.abspath(named or ".")


def find_cwd() -> str | None:
    try:
        return os.getcwd()
    except OSError:
        return None


def check_limit(limit: int) -> int:
    """SQLite takes 64-bit numbers, and v1 takes anything below one for all."""
    return limit if 0 < limit < 2**62 else 0


class Project:
    """A project with its ledger opened. `folder` is the ledger's own, `.pi-ensemble`.

    With `is_found`, `root` has just come from a search, and is not searched for again.
    """

    def __init__(
        self,
        root: str | os.PathLike[str] | None = None,
        *,
        cwd: str | os.PathLike[str] | None = None,
        environ: Mapping[str, str] | None = None,
        on_remark: Callable[[str], None] | None = None,
        on_progress: Callable[[int, int], None] | None = None,
        clock: Callable[[], float] | None = None,
        make_token: Callable[[], str] | None = None,
        deadline: float | None = None,
        is_found: bool = False,
    ) -> None:
        self.environ = os.environ if environ is None else environ
        start = choose_start(root, self.environ)
        self.root = start if is_found else find_root(start, on_remark)
        self.workspace = Workspace(self.root, os.fspath(cwd) if cwd else find_cwd())
        self.folder = self.workspace.ledger
        self._store_options: dict[str, Any] = {
            "clock": clock,
            "make_token": make_token,
            "on_remark": on_remark,
            "on_progress": on_progress,
            "deadline": deadline,
        }
        self._link_path = os.path.join(self.folder, LINK_NAME)
        self._chosen: tuple[str, Store] | None = None
        self._config: Settings | None = None

    def remark(self, text: str) -> None:
        """Say what the command line would print on stderr."""
        self.unchecked_store.remark(text)

    @property
    def unchecked_store(self) -> Store:
        """Local or shared, as the ledger is now: a server may outlive `connect` or `disconnect`."""
        try:
            stamp = disk.stamp_file(self._link_path)
        except OSError:
            stamp = disk.NO_FILE_STAMP
        if self._chosen is None or self._chosen[0] != stamp:
            kind = Store
            if stamp != disk.NO_FILE_STAMP:
                from ensemble.store.postgres.store import SharedStore

                kind = SharedStore
            self._chosen = stamp, kind(self.workspace, **self._store_options)
        return self._chosen[1]

    @property
    def config(self) -> Settings:
        """The settings of `config.yaml`, read once."""
        if self._config is None:
            self._config = load_config(self.folder)
        return self._config

    def assume_settings(self, settings: Settings) -> None:
        """Go on with these, in place of a `config.yaml` that cannot be read."""
        self._config = settings

    @property
    def store(self) -> Store:
        """The store, once the config is known to be sound. Only `doctor` goes around this."""
        _ = self.config
        return self.unchecked_store

    def open_local_store(self) -> Store:
        """Give a store that leaves the database out, even where the ledger is shared."""
        return Store(self.workspace, **self._store_options)

    def stamp_now(self) -> str:
        return format_time(self.unchecked_store.clock())

    def mark_seen(self, agent: str) -> None:
        presence.mark_seen(self.folder, agent, self.stamp_now())

    def enrol(self, name: str) -> None:
        """Make an agent that has only read so far show in `status`, without an event."""
        from ensemble.store.views.mailboxes import Mailbox

        self.mark_seen(name)
        mailbox = Mailbox(self.folder, name)
        try:
            if not os.path.isdir(mailbox.folder):
                with self.store.lock(0.1):
                    mailbox.create(self.stamp_now())
        except (OSError, EnsembleError):
            pass

    def require_areas(
        self, paths: Sequence[str], resources: Sequence[str], here: bool = False
    ) -> list[Area]:
        if not paths and not resources:
            raise EnsembleError(
                "bad_path",
                "A path is required.",
                hint="Name a file, a folder, a quoted pattern, or --resource NAME.",
            )
        return self.resolve_areas(paths, resources, here=here)

    def resolve_areas(
        self, paths: Sequence[str], resources: Sequence[str] = (), *, here: bool = False
    ) -> list[Area]:
        """Turn paths and resource names into areas, each once. One string counts as one item."""
        paths, resources = ([one] if isinstance(one, str) else one for one in (paths, resources))
        if len(paths) + len(resources) > PATHS_PER_COMMAND_MAX:
            raise EnsembleError(
                "too_many_paths",
                f"One command takes at most {PATHS_PER_COMMAND_MAX:,} paths.",
                hint="Name their folder, or a quoted pattern such as 'src/**/*.py'.",
            )
        areas = [self.workspace.resolve(os.fspath(path), here=here) for path in paths]
        areas += [Area.for_resource(_check_resource(name)) for name in resources]
        return list(
            {one.key.casefold() if one.ignore_case else one.key: one for one in areas}.values()
        )


def _check_resource(name: str) -> str:
    if not name.strip() or not check_text(name, "resource name", KEY_CHARS_MAX).isprintable():
        raise EnsembleError(
            "bad_resource",
            f"Not a resource name: {name!r}.",
            hint="Use a short name, such as --resource port:8080.",
            value=name,
        )
    return name.strip()
