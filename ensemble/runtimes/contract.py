"""What a module in this package provides. Only type checkers import this."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Protocol, TypeAlias

from ensemble.install.site import Plan, Site
from ensemble.sessions.signals import Answer, HookEvent, Origin, Traits

# Standard output, standard error and the exit code.
Reply: TypeAlias = tuple[str, str, int]


class Target(Protocol):
    """Something that `ensemble install` can set up."""

    @property
    def EVENTS(self) -> Mapping[str, str]:
        """Each event that is installed, by the runtime's name for it, with its kind."""

    def is_present(self, site: Site) -> bool:
        """Tell whether a bare `ensemble install` should include it."""

    def plan_install(self, site: Site) -> Plan:
        """Say which entries to write, and what is left to the user. It changes nothing."""


class Runtime(Target, Protocol):
    """An adapter: it translates, and leaves every decision to `ensemble.hooks`."""

    @property
    def TRAITS(self) -> Traits: ...

    def read_event(self, payload: dict[str, Any], environ: Mapping[str, str]) -> HookEvent | None:
        """Translate the JSON object on stdin. `None` is an event that is none of our business."""

    def find_origin(self, event: HookEvent, environ: Mapping[str, str]) -> Origin:
        """Describe the session's process. This is asked only when a session gets its name."""

    def write_answer(self, event: HookEvent, answer: Answer) -> Reply: ...
