"""The commands that `install` writes, started as the runtimes start them."""

import json
import os
import subprocess

import pytest

from ensemble.install.site import spell_windows_hook
from ensemble.system.quoting import quote_hint
from tests.hooks.support import read_reply
from tests.windows.support import run_powershell

NAMESAKE = "raise SystemExit('the wrong ensemble')\n"


def read_handler(project, file=".codex/hooks.json"):
    hooks = json.loads((project.root / file).read_text("utf-8"))["hooks"]
    [[handler]] = [group["hooks"] for group in hooks["PreToolUse"]]
    return handler


def spell_edit(project):
    project.run("claim", "a.py", "--agent", "pi")
    patch = {"command": "*** Begin Patch\n*** Delete File: a.py\n*** End Patch"}
    session = project.start_session("codex")
    return session.spell_event("PreToolUse", tool_name="apply_patch", tool_input=patch)


@pytest.mark.parametrize("is_module", [False, True])
def test_an_installed_hook_starts_in_cmd_and_is_never_the_projects_own(windows, is_module):
    if is_module:
        windows.run_python("-m", "ensemble", "install", "codex")
    else:
        windows.run("install", "codex")
    windows.write("ensemble.py", NAMESAKE)
    done = windows.run_in_cmd(read_handler(windows)["command"], stdin=spell_edit(windows))
    assert read_reply(done).kind == "deny"


def test_a_hook_starts_in_cmd_from_a_disk_without_short_names(windows):
    words = [windows.wine.ensemble, "hook", "codex"]
    # Outside Windows no short name is found.
    line = spell_windows_hook(words)
    assert windows.wine.ensemble in line
    assert read_reply(windows.run_in_cmd(line, stdin=spell_edit(windows))).kind == "deny"


def test_every_runtime_is_installed_once_and_removed_whole(windows):
    def list_files():
        paths = (path for path in windows.root.rglob("*") if ".pi-ensemble" not in path.parts)
        return {path: path.read_bytes() for path in paths if path.is_file()}

    names = ("claude", "codex", "gemini", "cursor", "antigravity", "pi", "opencode")
    windows.run("install", *names)
    installed = list_files()
    windows.run("install", *names)
    assert list_files() == installed
    command = read_handler(windows, ".claude/settings.local.json")["command"]
    assert command == spell_windows_hook([windows.wine.ensemble, "hook", "claude"])
    checks = {one["name"]: one["message"] for one in windows.json("doctor")["checks"]}
    assert [name for name in names if "never fired" not in checks[f"hooks-{name}"]] == [], checks
    windows.run("uninstall")
    assert list_files() == {}


@pytest.mark.parametrize("folder", ["plain", "Zoë O'Brien & Söhne (x86)", "$HOME `a “b” O’Neil; #"])
def test_the_spellings_for_windows_start_in_powershell_and_bash(project, folder):
    """PowerShell for Linux runs them from a drive C: of its own, and bash through a link `C:`."""
    program = project.write(
        f"drive/{folder}/ensemble.exe", '#!/bin/sh\necho "$@" "$(cat)"\nexit 2\n'
    )
    program.chmod(0o755)
    (project.root / "C:").symlink_to("drive")
    drive = "$null = New-PSDrive -Name C -PSProvider FileSystem -Root ($PWD.Path + '/drive'); "
    for runtime in ("claude", "cursor", "gemini"):
        line = spell_windows_hook([rf"C:\{folder}\ensemble.exe", "hook", runtime])
        runs = [run_powershell(drive + line, project.root, project.environ, "event")]
        if runtime != "gemini":
            options = {"cwd": project.root, "input": "event", "capture_output": True, "text": True}
            runs.append(subprocess.run(["bash", "-c", line], **options))
        for done in runs:
            assert done.stdout == f"hook {runtime} event\n", done
            assert done.returncode == 2 or runtime != "claude"


def test_powershell_passes_the_spelling_for_cmd_on_whole(project):
    project.write("bin/cmd.exe", '#!/bin/sh\nprintf "%s\\n" "$@"\n').chmod(0o755)
    environ = project.environ | {"PATH": f"{project.root}/bin{os.pathsep}{os.environ['PATH']}"}
    words = [r"C:\Program Files (x86)\O'Brien\ensemble.exe", "hook", "codex"]
    done = run_powershell(spell_windows_hook(words), project.root, environ)
    assert done.stdout.splitlines() == ["/d", "/c", "call", *words]


def test_a_hint_keeps_its_words_in_powershell(project):
    words = ["a b", "it's", "$HOME", "a,b", "@a", "a`b", r"C:\a b\c", "a\\", "‘a’ “b”", "(a);#"]
    line = " ".join(quote_hint(word, for_windows=True) for word in words)
    done = run_powershell(f"printf '%s\\n' {line}", project.root, project.environ)
    assert done.stdout.splitlines() == words
