"""One module for each runtime. `contract.Runtime` says what it holds."""

from __future__ import annotations

from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.runtimes.contract import Runtime, Target

# The one list of runtimes. Each is a module here, which is imported only when it is needed. Every
# command must know a runtime's shell without loading its adapter, so its variables stand here:
# those that hold the session id which its hooks are given, and one that only marks the shell.
_SHELLS: dict[str, tuple[tuple[str, ...], str]] = {
    "claude": (("CLAUDE_CODE_SESSION_ID",), ""),
    "pi": (("PI_SESSION_ID",), ""),
    "codex": (("CODEX_SESSION_ID", "CODEX_THREAD_ID"), ""),
    "gemini": ((), "GEMINI_CLI"),
    "opencode": (("OPENCODE_SESSION_ID",), ""),
    "cursor": (("CURSOR_CONVERSATION_ID",), "CURSOR_AGENT"),
    "antigravity": (("ANTIGRAVITY_CONVERSATION_ID",), "ANTIGRAVITY_AGENT"),
}
# Those that are one program, which `generic` is not.
RUNTIME_NAMES = tuple(_SHELLS)
RUNTIMES = (*RUNTIME_NAMES, "generic")
SESSION_VARIABLES = tuple(name for names, _ in _SHELLS.values() for name in names)
SHELL_MARKS = {mark: runtime for runtime, (_, mark) in _SHELLS.items() if mark}
# What `install` takes: the runtimes, and whatever else has entries but no sessions.
TARGETS = (*RUNTIMES, "git")


def load_target(name: str) -> Target:
    return import_module("ensemble.install.git.target") if name == "git" else load_runtime(name)


def load_runtime(name: str) -> Runtime:
    return import_module(f"{__name__}.{name}")
