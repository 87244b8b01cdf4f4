"""Hooks that are turned off or have gone, and what `install` and `uninstall` say."""

import shutil
from pathlib import Path

import pytest

from .support import list_warnings, run_fix, snapshot

OFF = [
    ("claude", ".claude/settings.json", '{"disableAllHooks": true}', "disableAllHooks is true"),
    ("codex", ".codex/config.toml", "[features]\nhooks = false\n", "features.hooks is false"),
    ("codex", ".codex/config.toml", "features.codex_hooks = false\n", "codex_hooks is false"),
    ("gemini", ".gemini/settings.json", '{"hooksConfig": {"enabled": false} // no\n}', "enabled"),
]


def list_gaps(project):
    return [one for one in project.json("resume")["needs"] if one["kind"] == "unguarded"]


@pytest.mark.parametrize(("name", "path", "text", "setting"), OFF)
def test_hooks_that_are_turned_off_are_not_called_installed(project, name, path, text, setting):
    file = project.write(Path(project.environ["HOME"], path), text)
    before = snapshot(project)
    refusal = project.run("install", name, code=1).stderr
    assert setting in refusal and str(file) in refusal and snapshot(project) == before
    file.unlink()
    project.run("install", name)
    file.write_text(text)
    warning = list_warnings(project)[f"hooks-{name}"]
    assert setting in warning and str(file) in warning and "anew" not in warning
    report = project.json("install")
    assert name not in report["runtimes"] and any(setting in step for step in report["steps"])


def test_the_setting_that_prevails_decides(project):
    project.write(Path(project.environ["HOME"], ".codex/config.toml"), "features.hooks = false\n")
    project.write(".codex/config.toml", "features.hooks = true\n")
    project.run("install", "codex")
    project.run("install", "codex", "--user", code=1)


def test_lost_hooks_are_a_need_until_they_are_back(project):
    project.commit_all()
    project.run("install", "claude", "pi", "codex")
    assert list_gaps(project) == []
    project.git("clean", "-xfd", "-e", ".pi-ensemble")
    [need] = list_gaps(project)
    assert need["says"] == "The project has lost its hooks for claude, pi, codex"
    project.run("install", "pi")
    [need] = list_gaps(project)
    assert need["command"] == "ensemble install claude codex"
    run_fix(project, need["command"])
    assert list_gaps(project) == []


def test_uninstalling_ends_the_need_and_says_what_is_left(project):
    assert "`mirror: off`" in project.run("install", "claude", "pi").stdout
    assert "`mirror: off`" not in project.run("install", "claude", "pi").stdout
    shutil.rmtree(project.root / ".claude")
    said = project.run("uninstall").stdout
    assert "Restart the agents" in said and "named pi-ensemble" in said
    assert f"The ledger stays in {project.folder}" in said and list_gaps(project) == []
