"""`doctor` says that hooks are off exactly when the real runtime runs none."""

import pytest

from .harness import Claude, Codex, say, update_json


def is_called_off(workspace):
    return "so no hook runs" in workspace.ensemble("doctor", check=False).stdout


def has_fired(workspace):
    return any((workspace.project / ".pi-ensemble/sessions").glob("*.json"))


@pytest.mark.parametrize(
    ("shared", "local", "is_off"), [(False, {}, True), (True, {"disableAllHooks": False}, False)]
)
def test_only_local_settings_turn_claude_codes_hooks_on_again(workspace, shared, local, is_off):
    workspace.ensemble("install", "claude")
    claude = Claude(workspace)
    update_json(workspace.home / ".claude/settings.json", {"disableAllHooks": True})
    update_json(workspace.project / ".claude/settings.json", {"disableAllHooks": shared})
    update_json(workspace.project / ".claude/settings.local.json", local)
    claude.run(say("Done."))
    assert is_called_off(workspace) == (not has_fired(workspace)) == is_off


def test_codex_with_hooks_turned_off_in_the_project(workspace):
    workspace.ensemble("install", "codex")
    with open(workspace.project / ".codex/config.toml", "a") as file:
        file.write("[features]\nhooks = false\n")
    Codex(workspace).run(say("Done."))
    assert is_called_off(workspace) and not has_fired(workspace)
