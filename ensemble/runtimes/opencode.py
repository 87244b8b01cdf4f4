"""OpenCode, as of 2.2.5. Its plugin passes each event on, with the session's id, folder and pid."""

from __future__ import annotations

import os

from ensemble.runtimes import wire
from ensemble.runtimes.wire import read_text
from ensemble.sessions import signals
from ensemble.sessions.signals import Origin, Traits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from ensemble.core.jsontext import JsonObject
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
    "journal_changed": signals.JOURNAL_CHANGED,
    "end": signals.END,
}
_PLUGIN_NAME = "ensemble-hooks.js"


def read_event(payload: JsonObject, environ: Mapping[str, str]) -> HookEvent | None:
    event = wire.read_event(payload, EVENTS, "type")
    if event is None:
        return None
    event.from_person = True
    event.has_members = payload.get("has_members") is True
    if event.kind == signals.STOP and _is_one_shot(payload):
        # The server ends with this turn, so mail that was handed over now would be lost.
        event.kind = signals.INTERRUPT
    if event.tool_name in ("write", "edit") and (path := read_text(event.tool_input, "path")):
        event.paths = [os.path.expanduser(path) if path.startswith("~/") else path]
    elif event.tool_name == "patch":
        from ensemble.guard.patch import patched_paths

        event.paths = patched_paths(read_text(event.tool_input, "patchText"))
    elif event.tool_name == "shell":
        wire.read_command(event, "command", "workdir")
    return event


def _is_one_shot(payload: JsonObject) -> bool:
    """Tell whether the server is the private one of an `opencode run`."""
    from ensemble.sessions.processes import read_arguments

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
