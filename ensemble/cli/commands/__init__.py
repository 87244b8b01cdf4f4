"""Every command, in the order of `--help`. A command parses, calls the ledger and prints."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.cli.spec import Command

# Help panel → command → the module that declares it, under the command's last word.
PANELS = {
    "Every day": {
        "status": "status",
        "inbox": "inbox",
        "send": "sending",
        "ack": "sending",
        "claim": "claims",
        "release": "claims",
        "resume": "resume",
        "changes": "changes",
        "undo": "changes",
    },
    "Setting up": {
        "install": "install",
        "doctor": "upkeep",
        "demo": "demo",
        "init": "upkeep",
        "uninstall": "install",
        "connect": "sharing",
        "disconnect": "sharing",
    },
    "Handoffs": {
        "done": "sending",
        "cancel": "steering",
        "reassign": "steering",
        "wait": "waiting",
        "note": "sending",
        "brief": "waiting",
    },
    "Claims": {"check": "claims", "renew": "claims", "claims": "claims"},
    "Watching": {"watch": "watch", "web": "web", "notify": "notify"},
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
    "Upkeep": {"stale": "upkeep", "retire": "upkeep", "redact": "redact"},
}
# A command of two words belongs to the group that its first word names: group → its help.
GROUPS = {"roles": "List, lint and convert agent definition files."}
MODULES = {name: module for panel in PANELS.values() for name, module in panel.items()}


def load_command(name: str) -> Command:
    module = f"{__name__}.{MODULES[name]}"
    __import__(module)
    found: Command = getattr(sys.modules[module], name.rpartition(" ")[2] + "_command")
    return found


def split_command(tokens: list[str]) -> tuple[str, list[str]]:
    """Find the command's name. `--root` may stand before it."""
    first = tokens[0] if tokens else ""
    start = 2 if first == "--root" else 1 if first.startswith("--root=") else 0
    end = start + (2 if tokens[start : start + 1] and tokens[start] in GROUPS else 1)
    return " ".join(tokens[start:end]), tokens[:start] + tokens[end:]
