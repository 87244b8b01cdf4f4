"""Codex CLI, as of 0.177.3."""

from __future__ import annotations

import os

from ensemble.core.errors import EnsembleError
from ensemble.core.formats.jsontext import format_json
from ensemble.core.frozen import replace
from ensemble.core.text import quote_word
from ensemble.runtimes import tools, transcripts, wire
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
    from ensemble.sessions.session import Session
    from ensemble.sessions.signals import Answer, HookEvent

_QUEUE_SECONDS_MAX = 30
_SANDBOX_TABLE = "sandbox_workspace_write"


def _queue_nudge(session: Session) -> None:
    import shutil
    import subprocess

    # npm installs `codex.cmd` on Windows, which is not found by the bare name.
    words = [
        shutil.which("codex") or "codex",
        "queue",
        "--thread",
        session.session_id,
        "--message",
        signals.NUDGE,
    ]
    done = subprocess.run(words, capture_output=True, timeout=_QUEUE_SECONDS_MAX, check=False)
    if done.returncode:
        problem = done.stderr.decode(errors="replace")
        raise EnsembleError(
            "wake_failed", f"`codex queue` could not wake {session.agent}: {problem}"
        )


def _list_windows(session: Session) -> set[str] | None:
    from ensemble.runtimes.codex_windows import list_windows

    return list_windows(session)


TRAITS = Traits(
    "codex",
    "Codex",
    lead="codex",
    enforced=True,
    delivered=True,
    woken=True,
    verified=True,
    # Codex cuts a hook's context at about 2,500 tokens.
    context_chars_max=6000,
    nudge=_queue_nudge,
    list_windows=_list_windows,
    find_failure=transcripts.find_codex_failure,
    guarantees=("skills", "spawn", "modelRouting", "permissions", "lifecycle"),
    # Codex 0.177's `fork_turns` is only `all` or `none`.
    forks=("inherit-full",),
    messages_workers=True,
)
EVENTS = {
    "SessionStart": signals.START,
    "UserPromptSubmit": signals.PROMPT,
    "PreToolUse": signals.BEFORE_TOOL,
    "PostToolUse": signals.AFTER_TOOL,
    "Stop": signals.STOP,
    "Interrupt": signals.INTERRUPT,
    "PermissionRequest": signals.ASKING,
    "SubagentStart": signals.MEMBER_START,
    "SubagentStop": signals.MEMBER_STOP,
    "SessionEnd": signals.END,
}
_TOOLS = {
    "apply_patch": ToolUse(tools.PATCH, "command"),
    "Bash": ToolUse(tools.NATIVE_SHELL, "command"),
    **dict.fromkeys(("update_plan", "view_image", "tool_search"), HARMLESS),
    "request_user_input": ToolUse(tools.QUESTION),
    # A subagent's own calls reach the hooks one by one.
    **dict.fromkeys(("spawn_agent", "wait_agent", "close_agent", "list_agents"), HARMLESS),
    **dict.fromkeys(("send_input", "send_message", "followup_task", "resume_agent"), HARMLESS),
}


def read_event(payload: JsonObject, environ: Mapping[str, str]) -> HookEvent | None:
    event = wire.read_event(payload, EVENTS)
    if event is None:
        return None
    response = read_text(payload, "tool_response")
    # Only a patch's response gives its exit code. A shell's is the bare output.
    is_failed = event.tool_name == "apply_patch" and response.startswith("Exit code: ")
    event = replace(
        tools.read_call(event, _TOOLS),
        project_folder=wire.keep_folder(read_text(payload, "workspace_cwd")),
        from_person=not read_text(payload, "prompt").startswith(signals.NUDGE),
        parent_call_id=read_text(payload, "parent_tool_use_id"),
        is_failed=is_failed and not response.startswith("Exit code: 0"),
        is_aborted=event.kind == signals.INTERRUPT,
        source=event.call_id or read_text(payload, "turn_id"),
    )
    transcript = read_text(payload, "transcript_path")
    if event.command and transcript:
        folder = transcripts.find_codex_workdir(transcript, event.call_id, event.command)
        return tools.move_call(event, folder)
    return event


def find_origin(event: HookEvent, environ: Mapping[str, str]) -> Origin:
    from ensemble.system.processes import find_caller, read_arguments

    pid = find_caller()
    arguments = read_arguments(pid)[1:] if pid else []
    is_shared = "app-server" in arguments
    is_headless = not is_shared and bool({"exec", "e", "review"} & {*arguments})
    transcript = read_text(event.payload, "transcript_path")
    return Origin(pid, is_headless=is_headless, is_shared=is_shared, transcript=transcript)


def write_answer(event: HookEvent, answer: Answer) -> Reply:
    if event.kind == signals.PROMPT and answer.kind == signals.DENY:
        # A prompt is turned back in the same form as a stop.
        answer = replace(answer, kind=signals.CONTINUE)
    # One key that Codex does not know voids the whole answer.
    return wire.write_answer(event, answer)


def locate_home(site: Site) -> str:
    return site.environ.get("CODEX_HOME") or os.path.join(site.home, ".codex")


def is_present(site: Site) -> bool:
    return site.has_program("codex") or site.has_folder(".codex")


def plan_install(site: Site) -> Plan:
    from ensemble.install.json_entries import make_hook
    from ensemble.install.site import Plan

    home = locate_home(site)
    file = os.path.join(home if site.for_user else os.path.join(site.root, ".codex"), "hooks.json")
    plan = Plan()
    for name in EVENTS:
        # Codex allows these two no more than three seconds.
        more: JsonObject = {"timeout": 3} if name in ("Interrupt", "SessionEnd") else {}
        if site.is_portable:
            # cmd.exe looks in the project first, and would take its `ensemble.py`.
            more["commandWindows"] = "ensemble.exe hook codex"
        plan.entries.append(
            make_hook(file, name, site.spell_hook("codex", is_helped=True), "", **more)
        )
    plan.steps.append(
        "Start Codex, trust the folder, and approve the hooks in /hooks. Until then it skips them."
    )
    if site.for_user:
        plan.steps.append(
            "From a subfolder or worktree, Codex's sandbox cannot write to the ledger. Start it "
            "there with: codex --add-dir PROJECT/.pi-ensemble"
        )
    else:
        _open_sandbox(plan, site, os.path.join(home, "config.toml"))
    return plan


def _open_sandbox(plan: Plan, site: Site, user_file: str) -> None:
    """Let the shell write to the ledger from a subfolder or a worktree."""
    from ensemble.install.text_entries import TextBlock, read_toml

    text = f"[{_SANDBOX_TABLE}]\nwritable_roots = [{format_json(site.ledger)}]"
    # A worktree gets the main checkout's hooks only if it has a `.codex` folder of its own.
    for folder in site.checkouts:
        block = TextBlock(os.path.join(folder, ".codex", "config.toml"), text)
        if site.is_removing:
            plan.entries.append(block)
            continue
        # A table cannot be declared twice, and the project's list would hide the user's.
        own = read_toml(block.file, without=block).get(_SANDBOX_TABLE)
        inherited = read_toml(user_file).get(_SANDBOX_TABLE)
        if own is None and "writable_roots" not in str(inherited):
            plan.entries.append(block)
        elif site.ledger not in str(inherited if own is None else own):
            plan.steps.append(
                f"To work from a subfolder or worktree, add {site.ledger} to writable_roots under "
                f"[{_SANDBOX_TABLE}] in {user_file if own is None else block.file}, or start "
                f"with: codex --add-dir {quote_word(site.ledger)}"
            )
        if block not in plan.entries and folder != site.root:
            plan.entries.append(TextBlock(os.path.join(folder, ".codex", ".gitkeep"), ""))
    if site.is_removing:
        marks = (os.path.join(folder, ".codex", ".gitkeep") for folder in site.checkouts)
        plan.entries += [TextBlock(mark, "") for mark in marks]
