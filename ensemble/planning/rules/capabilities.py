"""What each runtime can guarantee, as it is set up in one project."""

from __future__ import annotations

from typing import NamedTuple

from ensemble.core.errors import EnsembleError
from ensemble.core.text import shorten

SUPPORTED = "supported"
EXTENDED = "supported_with_extension"
ADVISORY = "advisory"
UNSUPPORTED = "unsupported"


class Capability(NamedTuple):
    status: str
    reason: str

    @property
    def is_guaranteed(self) -> bool:
        return self.status in (SUPPORTED, EXTENDED)


class Setup(NamedTuple):
    """One runtime in one project. `guard` is the project's setting; `hooks` are installed ones."""

    runtime: str
    hooks: bool = False
    guard: str = "block"
    in_git: bool = False
    teams_on: bool = False
    forks_off: bool = False


RUNTIMES = ("claude", "pi", "codex", "gemini", "opencode", "cursor", "antigravity", "generic")
# How much of its chat a lead can give a fork. Codex 0.177's `fork_turns` is only `all` or `none`.
FORKS = {"claude": ("inherit-full",), "codex": ("inherit-full",)}
# Runtimes whose lead can send a running worker a message.
MESSAGING = ("claude", "codex")
TEAMING = ("claude",)
# Their adapters rest on documentation alone.
_UNVERIFIED = ("cursor", "antigravity")

_STATUSES = {"S": SUPPORTED, "A": ADVISORY, "U": UNSUPPORTED}
# A letter for each runtime, in the order of RUNTIMES, before any hooks are installed.
_BARE = {
    "skills": "SSSSSSSA",
    "spawn": "SASSSAAU",
    "isolation": "SAAAAAAU",
    "ownership": "AAAAAAAA",
    "communication": "AAAAAAAU",
    "durability": "AAAAAAAU",
    "modelRouting": "SSSSSSAU",
    "permissions": "SASSSAAA",
    "lifecycle": "SUSUUUUU",
}
CAPABILITIES = tuple(_BARE)
_REASONS = {
    "skills": {"S": "it finds skills by itself", "A": "a skill must be pasted into the prompt"},
    "spawn": {
        "S": "it has a tool that starts a worker",
        "A": "no tool that starts a worker is known to be enabled",
        "U": "it cannot start a worker",
    },
    "isolation": {
        "S": "it can give a worker a git worktree",
        "A": "a worker shares the lead's folder unless you start it elsewhere",
        "U": "it knows nothing of workspaces",
    },
    "ownership": {"A": "the guard is not installed, so nothing enforces claims"},
    "communication": {
        "A": "no hooks are installed, so mail is seen only if the model asks for it",
        "U": "nothing brings it mail",
    },
    "durability": {
        "A": "no hooks are installed, so a new session must ask for its brief",
        "U": "nothing restores its state",
    },
    "modelRouting": {
        "S": "each worker can be given a model",
        "A": "a choice of model is only a request",
        "U": "a worker inherits the lead's model",
    },
    "permissions": {
        "S": "it enforces limits on a session's tools",
        "A": "limits on tools are only words in the prompt",
    },
    "lifecycle": {
        "S": "a worker can be watched, stopped and resumed",
        "U": "no way to watch, stop and resume a worker is known",
    },
}


def check_runtime(name: str) -> str:
    word = name.strip().lower().replace(" ", "-")
    word = {"claude-code": "claude", "gemini-cli": "gemini"}.get(word, word)
    if word not in RUNTIMES:
        raise EnsembleError(
            "unknown_runtime",
            f"Unknown runtime: {shorten(name)!r}.",
            hint=f"Use one of: {', '.join(RUNTIMES)}.",
            value=name,
        )
    return word


def find_capability(typed: str) -> str | None:
    """Read `modelRouting`, `model_routing` and `model routing` alike."""
    letters = "".join(filter(str.isalpha, typed)).lower()
    return next((name for name in CAPABILITIES if name.lower() == letters), None)


def assess(setup: Setup) -> dict[str, Capability]:
    column = RUNTIMES.index(setup.runtime)
    found = {
        name: Capability(_STATUSES[row[column]], _REASONS[name][row[column]])
        for name, row in _BARE.items()
    }
    if found["isolation"].is_guaranteed and not setup.in_git:
        found["isolation"] = Capability(ADVISORY, "a worktree needs a git repository")
    if setup.hooks:
        doubt = " (this adapter is unverified)" if setup.runtime in _UNVERIFIED else ""
        found["communication"] = Capability(EXTENDED, f"the hooks deliver the ledger's mail{doubt}")
        found["durability"] = Capability(EXTENDED, f"the hooks brief each new session{doubt}")
        found["ownership"] = (
            Capability(EXTENDED, f"the guard denies edits of another agent's paths{doubt}")
            if setup.guard in ("block", "strict")
            else Capability(ADVISORY, f"config.yaml sets guard: {setup.guard}")
        )
    return found
