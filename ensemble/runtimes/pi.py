"""Pi, as of 1.10.0. Its extension passes each event on, with the session's id, folder and pid."""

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
    from collections.abc import Iterator, Mapping

    from ensemble.core.formats.jsontext import JsonObject
    from ensemble.install.site import Plan, Site
    from ensemble.runtimes.contract import Reply
    from ensemble.sessions.signals import Answer, HookEvent

TRAITS = Traits(
    "pi",
    "Pi",
    lead="pi",
    enforced=True,
    delivered=True,
    woken=True,
    asks=True,
    verified=True,
    guarantees=("skills", "modelRouting"),
    lacks=("lifecycle",),
)
EVENTS = {
    "session_start": signals.START,
    "session_compact": signals.START,
    "before_agent_start": signals.PROMPT,
    "tool_call": signals.BEFORE_TOOL,
    "tool_result": signals.AFTER_TOOL,
    "agent_before_settle": signals.STOP,
    "agent_settled": signals.INTERRUPT,
    "ui_prompt_start": signals.ASKING,
    "ui_prompt_end": signals.ANSWERED,
    "journal_changed": signals.JOURNAL_CHANGED,
    "session_shutdown": signals.END,
}
_TOOLS = {
    "write": ToolUse(tools.WRITE, "path"),
    "edit": ToolUse(tools.EDIT, "path"),
    "read": ToolUse(tools.READ, "path"),
    "bash": ToolUse(tools.SHELL, "command"),
    "powershell": ToolUse(tools.POWERSHELL, "command"),
    **dict.fromkeys(("grep", "find", "ls", "ensemble"), HARMLESS),
    # A script's own calls reach the hooks one by one.
    **dict.fromkeys(("codemode", "tool_search"), HARMLESS),
}
_EXTENSION_NAME = "ensemble-hooks.js"
_PLAIN_SPACES = dict.fromkeys((0xA0, *range(0x2000, 0x200B), 0x202F, 0x205F, 0x3000), " ")


def read_event(payload: JsonObject, environ: Mapping[str, str]) -> HookEvent | None:
    event = wire.read_event(payload, EVENTS, "type")
    if event is None:
        return None
    if "session_id" not in payload:
        # Pi's own event names no session, and one process has one at a time.
        own = environ.get("PI_SESSION_ID") or f"process-{_find_pid(payload)}"
        event = replace(event, session_id=own)
    arguments, error = payload.get("arguments"), read_text(payload, "error")
    event = replace(
        event,
        kind=signals.FAILURE if error and event.kind == signals.INTERRUPT else event.kind,
        is_handover=event.kind == signals.END and payload.get("reason") not in ("quit", None),
        from_person=payload.get("messageType") != "custom",
        tool_name=read_text(payload, "toolName"),
        tool_input=payload.get("input"),
        call_id=read_text(payload, "toolCallId"),
        is_unheard=bool(read_text(payload, "parentToolCallId")),
        ledger_arguments=tuple(map(str, arguments)) if isinstance(arguments, list) else (),
        is_failed=payload.get("isError") is True,
        is_aborted=payload.get("aborted") is True,
        reason=error or read_text(payload, "title"),
    )
    return tools.read_call(event, _TOOLS, _read_path)


def _read_path(path: str) -> str:
    """Pi resolves these spellings only after its extensions have seen the call."""
    path = path.translate(_PLAIN_SPACES).removeprefix("@")
    if path.startswith("file://"):
        from urllib.parse import unquote, urlsplit

        try:
            return unquote(urlsplit(path).path)
        except ValueError:
            return path
    return tools.expand_home(path)


def _find_pid(payload: JsonObject) -> int | None:
    from ensemble.system.processes import find_caller

    pid = payload.get("pid")
    return pid if isinstance(pid, int) else find_caller()


def find_origin(event: HookEvent, environ: Mapping[str, str]) -> Origin:
    is_headless = event.payload.get("mode") in ("print", "json")
    # A named session with no pid was not passed on by the extension, so its process is unknown.
    is_known = "pid" in event.payload or "session_id" not in event.payload
    return Origin(_find_pid(event.payload) if is_known else None, is_headless=is_headless)


def write_answer(event: HookEvent, answer: Answer) -> Reply:
    return wire.write_for_plugin(answer)


def is_present(site: Site) -> bool:
    return site.has_program("pi") or site.has_folder(".pi")


def plan_install(site: Site) -> Plan:
    from ensemble.install.site import Plan
    from ensemble.install.text_entries import OwnFile

    home = site.environ.get("PI_CODING_AGENT_DIR") or os.path.join(site.home, ".pi", "agent")
    folders = [home] if site.for_user else [os.path.join(one, ".pi") for one in site.checkouts]
    source = site.spell_plugin("pi_extension.js")
    plan = Plan(
        [OwnFile(os.path.join(one, "extensions", _EXTENSION_NAME), source) for one in folders]
    )
    plan.steps += _list_originals(dict.fromkeys([*folders, home]))
    if site.for_user:
        plan.steps.append("Start Pi anew, or run /reload.")
    else:
        plan.steps += [
            "Start Pi anew and trust the project (/trust; headless: --approve).",
            "Pi reads project extensions only in the folder where it starts. To start it in "
            "subfolders too, run: ensemble install pi --user",
        ]
    return plan


def _list_originals(folders: Mapping[str, None]) -> Iterator[str]:
    """Find the Node pi-ensemble's extension, whose `ensemble` tool would stand in for ours."""
    import re

    from ensemble.install.files import read_settings

    advice = "Remove the Node pi-ensemble's extension, which has the same tool and command:"
    for folder in folders:
        settings = os.path.join(folder, "settings.json")
        for source in re.findall(r'"([^"]*pi-ensemble[^"]*)"', read_settings(settings)):
            yield f"{advice} `pi remove {source}` (it is listed in {settings})."
        extensions = os.path.join(folder, "extensions")
        for name in sorted(os.listdir(extensions)) if os.path.isdir(extensions) else ():
            if "ensemble" in name.lower() and name != _EXTENSION_NAME:
                yield f"{advice} {os.path.join(extensions, name)}"
