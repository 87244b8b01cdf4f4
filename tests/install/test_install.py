import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ensemble.install.json_entries import JsonItem, JsonMember, make_hook
from ensemble.install.memo import FileMemo
from ensemble.install.text_entries import TextBlock
from ensemble.runtimes.claude import EVENTS
from tests.systems import needs_posix

from .support import list_warnings, run_fix, snapshot, write_program

CLAUDE = ".claude/settings.local.json"
USERS = {
    "model": "é",
    "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "ensemble hook claude && say"}]}]},
    "permissions": {"allow": ["Bash(ensemble status *)"], "deny": []},
    "sandbox": {},
}


@pytest.mark.parametrize("scope", [[], ["--user"]])
def test_install_is_repeatable_and_uninstall_leaves_nothing(project, scope):
    project.commit_all()
    before = snapshot(project)
    names = ["claude", "pi", "codex"] + ["git"] * (not scope)
    project.run("install", *names, *scope)
    installed = snapshot(project)
    home = Path(project.environ["HOME"])
    assert {path.is_relative_to(home) for path in installed.keys() - before.keys()} == {bool(scope)}
    assert project.json("install", *names, *scope)["files"] == []
    assert snapshot(project) == installed
    project.run("uninstall", *scope)
    assert snapshot(project) == before


@needs_posix("file modes")
@pytest.mark.parametrize(
    "data",
    [
        json.dumps(USERS).encode(),
        json.dumps(USERS, indent="\t", ensure_ascii=False).encode(),
        json.dumps(USERS, indent=4).replace("\n", "\r\n").encode("utf-8-sig"),
        json.dumps(USERS, indent=2).encode("utf-16"),
        b"{ }\n",
        b"",
    ],
    ids=["compact", "tabs", "bom-crlf", "utf-16", "empty-object", "empty-file"],
)
def test_settings_come_back_byte_for_byte(project, data):
    file = project.write(CLAUDE)
    file.write_bytes(data)
    file.chmod(0o640)
    before = snapshot(project)
    project.run("install", "claude")
    settings = json.loads(file.read_bytes())
    assert settings["permissions"]["allow"].count("Bash(ensemble status *)") == 1
    assert len(settings["hooks"]["Stop"]) == (2 if len(data) > 9 else 1)
    project.run("install", "claude")
    project.run("uninstall", "claude")
    assert snapshot(project) == before


VALUES = st.recursive(
    st.none() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2)
    ),
)


@given(
    st.fixed_dictionaries(
        {},
        optional={
            "other": VALUES,
            "hooks": st.fixed_dictionaries({}, optional={"Stop": st.lists(VALUES), "x": VALUES}),
            "servers": st.fixed_dictionaries({}, optional={"x": VALUES}),
        },
    ),
    st.sampled_from([None, 0, 2, "\t"]),
)
def test_removing_entries_undoes_adding_them(settings, indent):
    entries = [
        make_hook("f", "Stop", "/a/ensemble hook pi"),
        JsonItem("f", ("hooks", "Stop"), "a plain value"),
        JsonMember("f", ("servers", "ensemble"), {"args": ["mcp"]}),
    ]
    original = text = json.dumps(settings, indent=indent)
    memo = FileMemo()
    for entry in entries:
        text = entry.add(text, memo)
    assert json.loads(text)["hooks"]["Stop"][-2:] == [entries[0].value, entries[1].value]
    memo.installed = True
    for entry in entries:
        text = entry.remove(text, memo)
    assert text == original


@pytest.mark.parametrize("text", ["", "a", "a\n", "a\r\nb", "a\r\n\r\n"])
def test_removing_a_block_undoes_adding_it(text):
    block = TextBlock("f", "ours", "<!-- {} -->")
    added = block.add(block.add(text, FileMemo()), FileMemo())
    assert (added.count("ours"), block.remove(added, FileMemo())) == (1, text)


@pytest.mark.parametrize("keeps_receipt", [True, False])
def test_what_the_user_adds_later_survives_uninstall(project, keeps_receipt):
    project.run("install", "claude")
    settings = json.loads((project.root / CLAUDE).read_text())
    own = {"type": "command", "command": "notify-send done"}
    settings["hooks"]["Stop"][0]["hooks"].append(own)
    settings["permissions"]["allow"].append("Bash(ls *)")
    file = project.write(CLAUDE, json.dumps(settings))
    project.run("install", "claude")
    if not keeps_receipt:
        shutil.rmtree(project.folder)
    project.run("uninstall")
    assert json.loads(file.read_text()) == {
        "hooks": {"Stop": [{"hooks": [own]}]},
        "permissions": {"allow": ["Bash(ls *)"]},
    }


def test_uninstall_with_nothing_installed_changes_nothing(project):
    project.write(CLAUDE, json.dumps(USERS))
    project.write(".codex/config.toml")
    before = snapshot(project)
    assert project.run("uninstall").stdout == "nothing to remove\n"
    assert snapshot(project) == before


@pytest.mark.parametrize(
    ("path", "text"),
    [
        *((CLAUDE, text) for text in ('{"a": 1,}', "null", "[]", '{"hooks": []}', '{"a":1,"a":2}')),
        (".codex/hooks.json", '{"hooks": {"Stop": {}}}'),
        (".codex/config.toml", "model = "),
        (".pi/extensions/ensemble-hooks.js", "// the user's own"),
        (".claude", "a file where a folder belongs"),
    ],
)
def test_malformed_settings_are_refused_and_nothing_is_written(project, path, text):
    project.write(path, text)
    before = snapshot(project)
    assert path in project.run("install", "pi", "codex", "claude", code=1).stderr
    assert snapshot(project) == before


@needs_posix("symbolic links")
def test_a_linked_settings_file_stays_a_link(project):
    target = project.write("dotfiles/claude.json", "{}\n")
    (project.root / ".claude").mkdir()
    (project.root / CLAUDE).symlink_to(target)
    project.run("install", "claude")
    assert (project.root / CLAUDE).is_symlink() and "hook claude" in target.read_text()


def test_a_dry_run_shows_the_diff_and_writes_nothing(bare):
    shown = bare.run("install", "claude", "--dry-run").stdout
    assert f"+++ {bare.root / CLAUDE}" in shown and "hook claude" in shown
    assert list(bare.root.iterdir()) == []


def test_install_grants_only_everyday_commands_and_no_teams(project):
    project.run("install", "claude")
    text = (project.root / CLAUDE).read_text()
    allowed = {rule.split()[1] for rule in json.loads(text)["permissions"]["allow"]}
    assert {"inbox", "send", "claim", "diff", "reply"} <= allowed
    assert not allowed & {"*)", "commit", "relay", "undo"}
    assert not allowed & {"install", "uninstall", "init", "retire", "doctor", "hook", "name"}
    assert "TEAMS" not in text


@needs_posix("scripts as programs")
def test_a_bare_install_takes_what_it_finds_and_starts_a_ledger(bare):
    (bare.root.parent / ".git").mkdir()
    bare.environ["PATH"] = str(bare.write("bin/codex").parent)
    assert "No runtime was found" in bare.run("install", code=1).stderr
    (bare.root / "bin/codex").chmod(0o755)
    assert bare.json("install")["runtimes"] == ["codex"]
    assert bare.journal.exists()


def test_install_from_a_subfolder_of_a_worktree_serves_both_checkouts(project):
    project.write("src/a.py")
    project.commit_all()
    side = project.add_worktree("../side tree", "side")
    before = snapshot(project)
    project.run("install", "claude", "codex", "pi", cwd=side / "src")
    for path in (project.root / CLAUDE, side / ".codex", side / ".pi/extensions"):
        assert path.exists()
    project.run("uninstall")
    assert snapshot(project) == before


def test_the_users_own_sandbox_table_is_left_to_them(project):
    file = project.write(".codex/config.toml", "[sandbox_workspace_write]\nnetwork_access = true\n")
    assert f"--add-dir {project.folder}" in project.run("install", "codex").stdout
    assert "ensemble" not in file.read_text()


def test_the_node_tools_extension_is_named_for_removal(project):
    project.write(".pi/settings.json", '{"packages": ["npm:pi-ensemble"]}')
    assert "pi remove npm:pi-ensemble" in project.run("install", "pi").stdout


def test_doctor_tells_installed_from_fired_and_from_broken(project, sessions):
    def diagnose():
        [check] = [one for one in project.json("doctor")["checks"] if one["name"] == "hooks-claude"]
        return f"{check['status']}: {check['message']}"

    project.run("install", "claude")
    assert diagnose().startswith("warn: installed, but has never fired")
    sessions.start("claude")
    assert diagnose().startswith("pass") and "not yet fired: UserPromptSubmit" in diagnose()
    file = project.root / CLAUDE
    file.write_text(file.read_text().replace(sys.executable, f"/moved{sys.executable}"))
    assert "which is gone" in diagnose()
    project.run("install", "claude")
    assert diagnose().startswith("pass") and file.read_text().count("hook claude") == len(EVENTS)


@pytest.mark.parametrize("is_repeated", [False, True])
def test_a_moved_project_is_still_given_back_as_it_was(project, is_repeated):
    project.write(".mcp.json", '{"mcpServers":{}}')
    project.run("install", "claude", "codex", "--mcp")
    moved = project.root.with_name("elsewhere")
    project.root.rename(moved)
    assert "was moved" in project.run("doctor", cwd=moved).stdout
    if is_repeated:
        project.run("install", "claude", "codex", cwd=moved)
        settings = json.loads((moved / ".claude/settings.local.json").read_text())
        assert settings["sandbox"]["filesystem"]["allowWrite"] == [str(moved / ".pi-ensemble")]
        assert "was moved" not in project.run("doctor", cwd=moved).stdout
    project.run("uninstall", cwd=moved)
    assert sorted(one.name for one in moved.iterdir()) == [".mcp.json", ".pi-ensemble"]
    assert (moved / ".mcp.json").read_text() == '{"mcpServers":{}}'


def test_a_repository_that_git_refuses_holds_up_nothing_else(project):
    subprocess.run(["git", "init", "-q"], cwd=project.root, env=project.environ, check=True)
    project.run("install", "git")
    project.write(".git/config", "[broken")
    project.write(".claude/mine.md")
    assert "git status" in project.run("install", "git", code=1).stderr
    assert "claude" in project.json("install")["runtimes"]
    project.run("uninstall")
    assert not (project.root / ".git/hooks/pre-commit").exists()
    assert not (project.root / ".claude/settings.local.json").exists()


@needs_posix("scripts as programs")
def test_doctor_notices_that_the_program_has_moved(project):
    project.commit_all()
    source = f"#!{sys.executable}\nfrom ensemble.cli.main import main\nmain()\n"
    program = write_program(project, "../it's here/ensemble", source).resolve()
    names = ["pi", "opencode", "git"]
    subprocess.run([program, "install", *names], cwd=project.root, env=project.environ, check=True)
    assert list_warnings(project) == {}
    program.unlink()
    assert list_warnings(project) == {
        f"hooks-{name}": f"they run {program}, which is gone: ensemble install {name}"
        for name in names
    }


@pytest.mark.parametrize("scope", [[], ["--user"]])
def test_doctor_asks_for_a_new_install_where_hooks_differ_from_what_it_would_write(project, scope):
    files = project.json("install", "claude", "codex", "pi", *scope)["files"]
    claude, codex, pi = (
        Path(next(one["path"] for one in files if f"hook {name}" in one["diff"]))
        for name in ("claude", "codex", "pi")
    )
    hooks = {file: json.loads(file.read_text()) for file in (claude, codex)}
    del hooks[claude]["hooks"]["Stop"]
    [group] = hooks[codex]["hooks"]["PreToolUse"]
    own = {"type": "command", "command": "mine"}
    group.update(matcher="Edit", hooks=[*group["hooks"], own])
    for file, settings in hooks.items():
        file.write_text(json.dumps(settings))
    pi.write_text(pi.read_text().replace("tool_result", "earlier"))
    warnings = list_warnings(project)
    assert sorted(warnings) == ["hooks-claude", "hooks-codex", "hooks-pi"]
    for message in warnings.values():
        run_fix(project, message)
    assert list_warnings(project) == {}
    assert {"matcher": "Edit", "hooks": [own]} in json.loads(codex.read_text())["hooks"][
        "PreToolUse"
    ]


def test_strict_doctor_exits_1_on_a_warning(project):
    project.run("doctor", "--strict")
    project.run("install", "claude")
    assert project.json("doctor", "--strict", code=1)["ok"]


def test_with_no_login_the_person_is_not_listed_as_an_agent(bare):
    del bare.environ["USER"]
    bare.run("install", "claude")
    assert [one["agent"] for one in bare.json("status")["agents"]] == ["human"]
