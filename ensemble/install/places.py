"""Where hooks and the receipt are. `status` reads this, so it imports little."""

from __future__ import annotations

import os

from ensemble.core.frozen import Frozen
from ensemble.system.users import read_home

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

FILE_BYTES_MAX = 16 * 1024 * 1024
RECEIPT_NAME = "installed.json"
_PLUGIN = "ensemble-hooks.js"


class HookFile(Frozen):
    """Where a runtime reads hooks: in a project, and for the user below `$variable` or `~/home`."""

    in_project: str
    variable: str
    home: str
    for_user: str

    def locate_home(self, environ: Mapping[str, str]) -> str:
        home = read_home(environ) or os.path.expanduser("~")
        return environ.get(self.variable) or os.path.join(home, self.home)


HOOK_FILES = {
    "claude": HookFile(
        ".claude/settings.local.json", "CLAUDE_CONFIG_DIR", ".claude", "settings.json"
    ),
    "pi": HookFile(
        f".pi/extensions/{_PLUGIN}", "PI_CODING_AGENT_DIR", ".pi/agent", f"extensions/{_PLUGIN}"
    ),
    "codex": HookFile(".codex/hooks.json", "CODEX_HOME", ".codex", "hooks.json"),
    "gemini": HookFile(".gemini/settings.json", "GEMINI_CLI_HOME", "", ".gemini/settings.json"),
    "opencode": HookFile(
        f".opencode/plugins/{_PLUGIN}", "XDG_CONFIG_HOME", ".config", f"opencode/plugins/{_PLUGIN}"
    ),
    "cursor": HookFile(".cursor/hooks.json", "", ".cursor", "hooks.json"),
    "antigravity": HookFile(".agents/hooks.json", "", ".gemini/config", "hooks.json"),
}
