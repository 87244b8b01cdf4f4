"""OpenCode, as of 2.2.5. Its plugin passes each event on, with the session's id, folder and pid."""

from __future__ import annotations

import os

from ensemble.core.frozen import replace
from ensemble.runtimes import tools, wire
from ensemble.runtimes.tools import HARMLESS, ToolUse
from ensemble.runtimes.wire import read_text
from ensemble.sessions import signals
from ensemble.sessions.signals import Origin, Traits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from ensemble.core.formats.jsontext import JsonObject
    from ensemble.install.site import Plan, Site
    from ensemble.runtimes.contract import Reply
    from ensemble.sessions.signals import Answer, HookEvent

TRAITS = Traits(
    "opencode",
    "OpenCode 2",
    lead="opencode",
    enforced=True,
    delivered=True,
    woken=True,
    verified=True,
    guarantees=("skills", "spawn", "modelRouting", "permissions"),
    lacks=("lifecycle",),
)
EVENTS = {
    "start": signals.START,
    "prompt": signals.PROMPT,
    "execute.before": signals.BEFORE_TOOL,
    "execute.after": signals.AFTER_TOOL,
    "succeeded": signals.STOP,
    "interrupted": signals.INTERRUPT,
    "failed": signals.FAILURE,
    "asked": signals.ASKING,
    "replied": signals.ANSWERED,
    "journal_changed": signals.JOURNAL_CHANGED,
    "end": signals.END,
}
_TOOLS = {
    "write": ToolUse(tools.WRITE, "path"),
    "edit": ToolUse(tools.EDIT, "path"),
    "patch": ToolUse(tools.PATCH, "patchText"),
    "read": ToolUse(tools.READ, "path"),
    "shell": ToolUse(tools.NATIVE_SHELL, "command", "workdir"),
    **dict.fromkeys(("glob", "grep", "webfetch", "websearch", "skill"), HARMLESS),
    "question": ToolUse(tools.QUESTION),
    **dict.fromkeys(("subagent", "todowrite"), HARMLESS),
}
_PLUGIN_NAME = "ensemble-hooks.js"


def read_event(payload: JsonObject, environ: Mapping[str, str]) -> HookEvent | None:
    event = wire.read_event(payload, EVENTS, "type")
    if event is None:
        return None
    # The server ends with this turn, so mail that was handed over now would be lost.
    is_last = event.kind == signals.STOP and _is_one_shot(payload)
    return replace(
        tools.read_call(event, _TOOLS, tools.expand_home),
        kind=signals.INTERRUPT if is_last else event.kind,
        from_person=True,
        has_members=payload.get("has_members") is True,
        is_failed=payload.get("is_failed") is True,
        is_backgrounded=payload.get("is_backgrounded") is True,
        is_aborted=event.kind == signals.INTERRUPT,
        reason=read_text(payload, "detail"),
    )


def _is_one_shot(payload: JsonObject) -> bool:
    """Tell whether the server is the private one of an `opencode run`."""
    from ensemble.system.processes import read_arguments

    client = payload.get("client_pid")
    return isinstance(client, int) and "run" in read_arguments(client)[1:]


def find_origin(event: HookEvent, environ: Mapping[str, str]) -> Origin:
    pid = event.payload.get("pid")
    return Origin(
        pid if isinstance(pid, int) else None,
        is_headless=_is_one_shot(event.payload),
        is_shared=True,
        is_endless=True,
        lead_id=read_text(event.payload, "lead_id") or None,
    )


def write_answer(event: HookEvent, answer: Answer) -> Reply:
    return wire.write_for_plugin(answer)


def locate_home(site: Site) -> str:
    base = site.environ.get("XDG_CONFIG_HOME") or os.path.join(site.home, ".config")
    return os.path.join(base, "opencode")


def is_present(site: Site) -> bool:
    return site.has_program("opencode") or site.has_folder(".opencode")


def plan_install(site: Site) -> Plan:
    from ensemble.install.site import Plan
    from ensemble.install.text_entries import OwnFile

    projects = [os.path.join(one, ".opencode") for one in site.checkouts]
    folders = [locate_home(site)] if site.for_user else projects
    source = site.spell_plugin("opencode_plugin.js")
    return Plan(
        [OwnFile(os.path.join(one, "plugins", _PLUGIN_NAME), source) for one in folders],
        ["Run `opencode reload`, or start OpenCode anew. Version 1 cannot load the plugin."],
    )
