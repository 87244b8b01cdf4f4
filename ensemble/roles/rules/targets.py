"""Each runtime's agent file: where it goes, and which fields it has keys for."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from ensemble.roles.rules.definition import positive_integer
from ensemble.roles.rules.draft import RoleDraft
from ensemble.roles.rules.limits import SKILL_DESCRIPTION_CHARS_MAX
from ensemble.roles.rules.target_servers import translate_servers
from ensemble.roles.rules.target_tools import translate_gemini_tools, translate_opencode_tools

_SERVER_KEYS = {key: key for key in ("command", "args", "env", "cwd", "url")}
_GEMINI_PLACEHOLDER = re.compile(r"\$\{(\w+)\}", re.ASCII)


class RoleFormat(NamedTuple):
    title: str
    path: str
    translate: Callable[[RoleDraft], None]


def _translate_model(draft: RoleDraft, own_ids: str) -> None:
    if not (model := draft.pending("model")):
        return
    if re.match(own_ids, model):
        draft.translate("model", "model", model)
    else:
        draft.drop("model", f"`{model}` is no {draft.runtime} model id, so the session's is used")


def _translate_turns(draft: RoleDraft, key: str) -> None:
    if turns := positive_integer(draft.pending("maxTurns")):
        draft.translate("maxTurns", key, turns)


def _translate_codex(draft: RoleDraft) -> None:
    _translate_model(draft, r"gpt-|o\d|codex-")
    if (effort := draft.pending("effort")) in ("low", "medium", "high", "xhigh", "max"):
        draft.translate("effort", "model_reasoning_effort", effort)
    # Codex documents both keys below, but 0.177 gives a subagent its parent's sandbox and servers.
    if draft.pending("permissionMode") == "plan":
        draft.keys["sandbox_mode"] = "read-only"
        draft.narrate("permissionMode")
        draft.warnings.append(
            "`sandbox_mode` is written, but Codex 0.177 keeps the parent's sandbox; "
            "start Codex with `-s read-only`."
        )
    translate_servers(draft, _SERVER_KEYS | {"headers": "http_headers"}, ("stdio", "http"))
    if "mcp_servers" in draft.keys:
        draft.warnings.append(
            "`mcp_servers` is written, but Codex 0.177 starts only the parent's servers; "
            "add them to .codex/config.toml."
        )


def _translate_gemini(draft: RoleDraft) -> None:
    _translate_model(draft, "gemini-")
    translate_gemini_tools(draft)
    _translate_turns(draft, "max_turns")
    keys = _SERVER_KEYS | {"headers": "headers", "type": "type"}
    translate_servers(draft, keys, ("stdio", "http", "sse"))
    # Gemini CLI 0.72 treats the body as a template, and fails the run on a name it lacks.
    draft.body, count = _GEMINI_PLACEHOLDER.subn(r"${ \1 }", draft.body)
    if count:
        draft.prose.append("Where this text has spaces just inside `${ }`, leave them out.")
        draft.warnings.append(
            f"Gemini CLI fails on ${{NAME}} in a body, so {count} became ${{ NAME }}."
        )


def _translate_opencode(draft: RoleDraft) -> None:
    del draft.keys["name"]
    draft.record("name", "translated", "the file name")
    draft.keys["mode"] = "subagent"
    if (model := draft.pending("model")) and re.fullmatch(r"claude-[\w.-]+", model):
        draft.translate("model", "model", f"anthropic/{model}")
    _translate_model(draft, r"[\w.-]+/\S+$")
    _translate_turns(draft, "steps")
    translate_opencode_tools(draft)


def _translate_cursor(draft: RoleDraft) -> None:
    _translate_model(draft, r"fast$|claude-|gpt-|gemini-|composer-")
    if draft.pending("permissionMode") == "plan":
        draft.translate("permissionMode", "readonly", True)
    if (background := draft.pending("background")) is not None:
        draft.translate("background", "is_background", str(background).lower() == "true")


def _translate_skill(draft: RoleDraft) -> None:
    draft.warnings.append("This becomes a skill: it runs in the caller's context, not its own.")
    if len(draft.keys["description"]) > SKILL_DESCRIPTION_CHARS_MAX:
        draft.warnings.append(
            f"A skill's description should hold at most {SKILL_DESCRIPTION_CHARS_MAX:,} "
            "characters; shorten it."
        )


TARGETS = {
    "codex": RoleFormat("Codex", ".codex/agents/{}.toml", _translate_codex),
    "gemini": RoleFormat("Gemini CLI", ".gemini/agents/{}.md", _translate_gemini),
    "opencode": RoleFormat("OpenCode", ".opencode/agents/{}.md", _translate_opencode),
    "cursor": RoleFormat("Cursor", ".cursor/agents/{}.md", _translate_cursor),
    "pi": RoleFormat("Pi", ".pi/skills/{}/SKILL.md", _translate_skill),
    "antigravity": RoleFormat("Antigravity", ".agents/skills/{}/SKILL.md", _translate_skill),
    "generic": RoleFormat("a generic runtime", ".agents/skills/{}/SKILL.md", _translate_skill),
}
