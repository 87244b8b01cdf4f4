"""One module for each runtime. `contract.Runtime` says what it holds."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.runtimes.contract import Runtime, Target

# Each is the name of a module here, which is imported only when it is needed.
RUNTIMES = ("claude", "pi", "codex", "gemini", "opencode", "cursor", "antigravity", "generic")
# What `install` takes: the runtimes, and whatever else has entries but no sessions.
TARGETS = (*RUNTIMES, "git")


def load_target(name: str) -> Target:
    __import__(f"{__name__}.{name}")
    return sys.modules[f"{__name__}.{name}"]


def load_runtime(name: str) -> Runtime:
    __import__(f"{__name__}.{name}")
    return sys.modules[f"{__name__}.{name}"]
