"""Every command, in the order of `--help`. A command parses, calls the ledger and prints."""

from __future__ import annotations

from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.cli.spec import Command

# Help panel → command → the module that declares it, under the command's last word.
PANELS = {
    "Setting up": {"install": "install", "doctor": "upkeep", "demo": "demo"},
    "What is going on": {"status": "status", "resume": "resume", "watch": "watch", "web": "web"},
    "Lines and files": {
        "commit": "lines",
        "diff": "lines",
        "changes": "changes",
        "undo": "changes",
        "claim": "claims",
        "release": "claims",
    },
    "Mail": {
        "send": "sending",
        "reply": "sending",
        "inbox": "inbox",
        "ack": "sending",
        "note": "sending",
        "wait": "waiting",
        "reassign": "steering",
    },
}
# `--help` only names these.
MORE_PANELS = {
    "More on mail": {
        "done": "sending",
        "cancel": "steering",
        "brief": "waiting",
        "notify": "notify",
    },
    "More on claims": {"check": "claims", "renew": "claims", "claims": "claims"},
    "Looking back": {
        "show": "recall",
        "search": "recall",
        "overview": "history",
        "messages": "history",
        "board": "history",
        "timeline": "history",
        "audit": "history",
    },
    "Planning": {
        "runtimes": "planning",
        "plan": "planning",
        "capsule": "planning",
        "relay": "relay",
        "roles list": "roles",
        "roles lint": "roles",
        "roles convert": "roles",
    },
    "For runtimes": {
        "whoami": "session",
        "name": "session",
        "prompt": "session",
        "mirror": "mirror",
        "mcp": "mcp",
        "hook": "hook",
    },
    "Upkeep": {
        "init": "upkeep",
        "uninstall": "install",
        "connect": "sharing",
        "disconnect": "sharing",
        "stale": "upkeep",
        "retire": "upkeep",
        "redact": "redact",
    },
}
ALL_PANELS = PANELS | MORE_PANELS
# A command of two words belongs to the group that its first word names: group → its help.
GROUPS = {"roles": "List, lint and convert agent definition files."}
MODULES = {name: module for panel in ALL_PANELS.values() for name, module in panel.items()}


def load_command(name: str) -> Command:
    module = import_module(f"{__name__}.{MODULES[name]}")
    found: Command = getattr(module, name.rpartition(" ")[2] + "_command")
    return found


def split_command(tokens: list[str]) -> tuple[str, list[str]]:
    """Find the command's name. `--root` may stand before it."""
    first = tokens[0] if tokens else ""
    start = 2 if first == "--root" else 1 if first.startswith("--root=") else 0
    end = start + (2 if tokens[start : start + 1] and tokens[start] in GROUPS else 1)
    return " ".join(tokens[start:end]), tokens[:start] + tokens[end:]
