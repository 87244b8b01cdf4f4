"""What each runtime can guarantee, as it is set up in one project."""

from __future__ import annotations

from typing import NamedTuple

from ensemble.core.errors import EnsembleError
from ensemble.core.text import shorten
from ensemble.runtimes import RUNTIMES, load_runtime
from ensemble.sessions.signals import Traits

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

    @property
    def traits(self) -> Traits:
        return load_runtime(self.runtime).TRAITS


# Why a capability has its status, before any hooks are installed.
_REASONS = {
    "skills": {
        SUPPORTED: "it finds skills by itself",
        ADVISORY: "a skill must be pasted into the prompt",
    },
    "spawn": {
        SUPPORTED: "it has a tool that starts a worker",
        ADVISORY: "no tool that starts a worker is known to be enabled",
        UNSUPPORTED: "it cannot start a worker",
    },
    "isolation": {
        SUPPORTED: "it can give a worker a git worktree",
        ADVISORY: "a worker shares the lead's folder unless you start it elsewhere",
        UNSUPPORTED: "it knows nothing of workspaces",
    },
    "ownership": {ADVISORY: "the guard is not installed, so nothing enforces claims"},
    "communication": {
        ADVISORY: "no hooks are installed, so mail is seen only if the model asks for it",
        UNSUPPORTED: "nothing brings it mail",
    },
    "durability": {
        ADVISORY: "no hooks are installed, so a new session must ask for its brief",
        UNSUPPORTED: "nothing restores its state",
    },
    "modelRouting": {
        SUPPORTED: "each worker can be given a model",
        ADVISORY: "a choice of model is only a request",
        UNSUPPORTED: "a worker inherits the lead's model",
    },
    "permissions": {
        SUPPORTED: "it enforces limits on a session's tools",
        ADVISORY: "limits on tools are only words in the prompt",
    },
    "lifecycle": {
        SUPPORTED: "a worker can be watched, stopped and resumed",
        UNSUPPORTED: "no way to watch, stop and resume a worker is known",
    },
}
CAPABILITIES = tuple(_REASONS)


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
    traits = setup.traits
    lacks = traits.lacks + (() if traits.delivered else ("communication", "durability"))
    statuses = dict.fromkeys(CAPABILITIES, ADVISORY)
    statuses |= dict.fromkeys(traits.guarantees, SUPPORTED) | dict.fromkeys(lacks, UNSUPPORTED)
    found = {name: Capability(status, _REASONS[name][status]) for name, status in statuses.items()}
    if found["isolation"].is_guaranteed and not setup.in_git:
        found["isolation"] = Capability(ADVISORY, "a worktree needs a git repository")
    if setup.hooks:
        doubt = "" if traits.verified else " (this adapter is unverified)"
        found["communication"] = Capability(EXTENDED, f"the hooks deliver the ledger's mail{doubt}")
        found["durability"] = Capability(EXTENDED, f"the hooks brief each new session{doubt}")
        found["ownership"] = (
            Capability(EXTENDED, f"the guard denies edits of another agent's paths{doubt}")
            if setup.guard in ("block", "strict")
            else Capability(ADVISORY, f"config.yaml sets guard: {setup.guard}")
        )
    return found
