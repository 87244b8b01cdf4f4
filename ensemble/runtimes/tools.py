"""What a tool call does to files, read from a table of the runtime's tools."""

from __future__ import annotations

import os

from ensemble.core.frozen import Frozen, replace
from ensemble.core.text import make_encodable
from ensemble.runtimes.wire import keep_folder, read_text
from ensemble.system.paths import IS_WINDOWS, make_native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    from ensemble.sessions.signals import HookEvent

EDIT = "edit"
WRITE = "write"  # replaces the whole file
READ = "read"
PATCH = "patch"  # in the syntax of Codex's `apply_patch`
SHELL = "shell"
POWERSHELL = "powershell"
NATIVE_SHELL = POWERSHELL if IS_WINDOWS else SHELL
QUESTION = "question"  # lasts until the user has answered
QUESTION_REASON = "a question in its chat"
_ADDED = "*** Add File:"
_OWN_PREFIXES = ("mcp__ensemble__", "mcp_ensemble_")


class ToolUse(Frozen):
    # One of the kinds above, or empty for a tool that changes no file.
    kind: str = ""
    # The field of its input that holds the path, the patch or the command.
    key: str = ""
    # The field that names a folder for the command to run in.
    folder_key: str = ""


HARMLESS = ToolUse()


def read_call(
    event: HookEvent, tools: Mapping[str, ToolUse], spell: Callable[[str], str] = str
) -> HookEvent:
    """Add what the call touches. `spell` turns a path as the model gave it into a plain one."""
    if not event.tool_name or event.tool_name.startswith(_OWN_PREFIXES):
        return event
    tool = tools.get(event.tool_name)
    if tool is None:
        return replace(event, is_opaque=True)
    if tool.kind == QUESTION:
        # The answer may be added to its input, which then would not tell the call.
        return replace(event, reason=QUESTION_REASON, tool_input=None)
    text = make_encodable(read_text(event.tool_input, tool.key))
    if tool.kind in (SHELL, POWERSHELL):
        event = replace(event, command=text, is_powershell=tool.kind == POWERSHELL)
        return move_call(event, read_text(event.tool_input, tool.folder_key))
    if not (tool.kind and text):
        return event
    if tool.kind == PATCH:
        return _read_patch(event, text)
    paths = (make_native(spell(text)),)
    if tool.kind == READ:
        return replace(event, read_paths=paths)
    return replace(event, paths=paths, whole_paths=paths if tool.kind == WRITE else ())


def list_unguarded(tools: Mapping[str, ToolUse]) -> list[str]:
    """Name the tools that need no hook before they run."""
    return [name for name, tool in tools.items() if tool.kind in ("", READ)]


def match_all_but(names: list[str]) -> str:
    """Give a JavaScript pattern for every other tool, those of MCP servers included."""
    return f"^(?!(?:{'|'.join(names)})$)"


def expand_home(path: str) -> str:
    return os.path.expanduser(path) if path.startswith(("~/", "~" + os.sep)) else path


def move_call(event: HookEvent, folder: str) -> HookEvent:
    """Place a command in the folder that the model named for it, if it named one."""
    if not keep_folder(folder):
        return event
    cwd = os.path.normpath(os.path.join(event.cwd, make_native(folder)))
    return replace(event, cwd=cwd, project_folder=event.project_folder or event.cwd)


def _read_patch(event: HookEvent, text: str) -> HookEvent:
    from ensemble.guard.patch import patched_paths

    paths = tuple(patched_paths(text))
    lines = (line.strip() for line in text.split("\n"))
    added = {line.removeprefix(_ADDED).strip() for line in lines if line.startswith(_ADDED)}
    return replace(event, paths=paths, whole_paths=tuple(one for one in paths if one in added))
