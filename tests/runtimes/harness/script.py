"""What the scripted model does, in words that hold for every runtime."""

from __future__ import annotations

import threading
import uuid
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from os import PathLike

from .request import Request

IDLE_TEXT = "Nothing more to do."
BUSY_COMMAND = "sleep 0.3"
BUSY_POLLS_MAX = 100


@dataclass(frozen=True)
class Say:
    text: str


@dataclass(frozen=True)
class Tool:
    name: str
    args: dict | str
    namespace: str | None = None
    id: str = field(default_factory=lambda: "call_" + uuid.uuid4().hex[:24])


@dataclass(frozen=True)
class Failure:
    status: int
    message: str


@dataclass(frozen=True)
class Action:
    """Work that each runtime spells with its own tools; `verb` names the `Dialect` method."""

    verb: str
    args: tuple[str, ...]


@dataclass(frozen=True)
class Callback:
    function: Callable[[Request], object]


@dataclass
class Until:
    text: str
    busy: bool
    polls: int = 0


Step = Say | Tool | Failure | Action | Callback | Until


def say(text: str = "Done.") -> Step:
    """Answer in plain text, which ends the turn."""
    return Say(text)


def tool(name: str, args: dict | str, namespace: str | None = None) -> Step:
    """Call a tool by the runtime's own name. Codex's free-form tools take a string."""
    return Tool(name, args, namespace)


def fail(status: int = 400, message: str = "The scripted service refuses.") -> Step:
    """Answer one request with an HTTP error. Claude Code tries once more, even after a 400."""
    return Failure(status, message)


def shell(command: str) -> Step:
    return Action("shell", (command,))


def read(path: str | PathLike) -> Step:
    return Action("read", (str(path),))


def write(path: str | PathLike, text: str) -> Step:
    return Action("write", (str(path), text))


def edit(path: str | PathLike, old: str, new: str) -> Step:
    """Replace `old` with `new`. Give whole lines: Codex edits by patch."""
    return Action("edit", (str(path), old, new))


def call(function: Callable[[Request], object]) -> Step:
    """Run `function(request)` while the runtime waits. Steps it returns are played next."""
    return Callback(function)


def until(text: str, *, busy: bool = False) -> Step:
    """Stay here until a request holds `text`: ending each turn, or if `busy` running `sleep`."""
    return Until(text, busy)


class Dialect:
    """How one runtime's tools do the neutral actions."""

    def shell(self, command: str) -> list[Step]:
        raise NotImplementedError

    def read(self, path: str) -> list[Step]:
        raise NotImplementedError

    def write(self, path: str, text: str) -> list[Step]:
        raise NotImplementedError

    def edit(self, path: str, old: str, new: str) -> list[Step]:
        raise NotImplementedError


class Script:
    """The steps one agent has left, and the requests it has made."""

    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self.steps: deque[Step] = deque()
        self.requests: list[Request] = []
        self.last_said = ""
        # Asked for more steps whenever they have run out.
        self.rule: Callable[[Request], object] | None = None
        self._lock = threading.Lock()

    def add(self, *steps: Step) -> None:
        self.steps.extend(steps)

    def saw(self, text: str) -> bool:
        return any(text in request.text for request in list(self.requests))

    @property
    def finished(self) -> bool:
        with self._lock:
            return not self.steps

    def answer(self, request: Request) -> Say | Tool | Failure:
        with self._lock:
            self.requests.append(request)
            if self.rule and not self.steps:
                self.steps.append(Callback(self.rule))
            while self.steps:
                step = self.steps.popleft()
                if isinstance(step, Say):
                    self.last_said = step.text
                if isinstance(step, Say | Tool | Failure):
                    return step
                self.steps.extendleft(reversed(self._expand(step, request)))
            return Say(IDLE_TEXT)

    def _expand(self, step: Action | Callback | Until, request: Request) -> list[Step]:
        if isinstance(step, Action):
            return getattr(self.dialect, step.verb)(*step.args)
        if isinstance(step, Callback):
            returned = step.function(request)
            candidates = returned if isinstance(returned, list | tuple) else [returned]
            return [candidate for candidate in candidates if isinstance(candidate, Step)]
        if step.text in request.text:
            return []
        step.polls += 1
        if step.busy and step.polls > BUSY_POLLS_MAX:
            raise AssertionError(f"{step.text!r} never reached the model")
        return [shell(BUSY_COMMAND) if step.busy else Say("Waiting."), step]
