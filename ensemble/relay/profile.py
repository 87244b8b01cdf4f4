"""What the relay asks of a runtime, and what it learns from the run."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol


class Launch(NamedTuple):
    """An empty `model` or `effort` leaves the choice to the user's settings."""

    cwd: str
    ledger: str
    environ: Mapping[str, str]
    audit: bool
    keep_session: bool
    budget_usd: float | None
    model: str
    effort: str


@dataclass
class Transcript:
    """What a runtime's events have said so far. `outcome` is set by the one that ends the turn."""

    session_id: str | None = None
    outcome: str | None = None
    text: str = ""
    model: str | None = None
    version: str | None = None
    cost_usd: float | None = None


class Profile(Protocol):
    """A module that drives one runtime."""

    PROMPT_ON_STDIN: bool
    HAS_BUDGET: bool
    EFFORTS: tuple[str, ...]
    LOGIN_COMMAND: str

    def build_argv(self, launch: Launch, session_id: str | None) -> list[str]:
        """Give the command line without its prompt. `session_id` is the session to resume."""

    def read_event(self, event: dict[str, Any], transcript: Transcript) -> None: ...


def pick_text(event: Mapping[str, Any], key: str) -> str:
    value = event.get(key)
    return value if isinstance(value, str) else ""
