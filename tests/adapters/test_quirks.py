"""What sets one runtime apart from the contract."""

import json
import subprocess

import pytest

from ensemble.install.json_source import blank_comments
from ensemble.sessions.files import list_sessions, save_session
from ensemble.sessions.session import WORKING, Session
from tests.hooks.support import SILENCE

ENDLESS = ["opencode", "cursor", "antigravity"]


def test_cursor_running_claudes_hooks_is_no_claude_lead_and_is_served_once(project, ledger, start):
    ledger.send("claude-lead", "for claude", agent="peer")
    ledger.claim("held.py", agent="peer")
    chat = start("cursor")
    ledger.send("cursor", "for cursor", agent="peer")
    fields = {"session_id": chat.id, "cwd": str(project.root), **chat.dialect.edit("held.py")}
    for event in ("SessionStart", "sessionStart", "PreToolUse", "PostToolUse", "Stop"):
        done = chat.send(event, fields, hook="claude")
        assert (done.returncode, done.stdout) == (0, "")
    assert [one.agent for one in list_sessions(str(project.folder))] == ["cursor"]
    assert "| for cursor" in chat.fire("postToolUse").text
    assert "for claude" in project.run("inbox", "--agent", "claude-lead").stdout


def test_mail_waits_out_a_cursor_event_that_cannot_carry_it(project, ledger, start):
    chat = start("cursor")
    ledger.send("cursor", "keep me", agent="peer")
    assert chat.fire("beforeSubmitPrompt", {"prompt": "go on"}) == SILENCE
    assert chat.fire("postToolUseFailure", chat.dialect.shell("make")) == SILENCE
    assert chat.fire("stop", {"status": "aborted"}) == SILENCE
    text = chat.fire("stop", {"status": "completed"}).text
    assert "| keep me" in text
    assert "not from the user" in text.splitlines()[0]
    assert "failure" not in project.run("doctor").stdout


def test_a_cancelled_antigravity_turn_is_not_prolonged(ledger, start):
    chat = start("antigravity")
    ledger.send("antigravity", "keep me", agent="peer")
    assert chat.fire("Stop", {"terminationReason": "user_cancelled"}) == SILENCE
    assert "| keep me" in chat.fire("Stop", {"terminationReason": "NO_TOOL_CALL"}).text


def test_the_ledger_may_be_in_any_open_folder(project, ledger, start, tmp_path):
    ledger.claim("held.py", agent="peer")
    chat = start("cursor")
    fields = {"workspace_roots": [str(tmp_path / "home"), str(project.root)]}
    assert chat.fire("preToolUse", fields | chat.dialect.edit("held.py")).kind == "deny"


@pytest.mark.parametrize("runtime", ENDLESS)
def test_a_new_chat_takes_the_name_of_an_idle_one_that_has_no_work(ledger, start, runtime):
    first = start(runtime)
    first.fire(first.dialect.stop)
    second = start(runtime)
    assert second.whoami() == runtime
    assert f"You are {runtime}-2 " in first.fire(first.dialect.start).text


@pytest.mark.parametrize("work", ["turn", "claim", "question", "handoff"])
def test_a_chat_with_work_keeps_its_name(project, ledger, start, work):
    first = start("opencode")
    if work == "turn":
        first.fire("prompt")
    elif work == "claim":
        ledger.claim("mine.py", agent="opencode")
    elif work == "question":
        ledger.send("pi", "which one?", agent="opencode", type="question")
    else:
        project.run("ack", project.send("pi", "opencode", "do it"), "--agent", "opencode")
    assert start("opencode").whoami() == "opencode-2"
    assert first.whoami() == "opencode"


def test_a_gemini_shell_with_no_session_is_not_the_person(project, ledger):
    ledger.send("human", "private", agent="pi")
    env = {"GEMINI_CLI": "1"}
    assert project.json("whoami", env=env)["agent"] == "gemini-shell"
    assert "private" not in project.run("inbox", env=env).stdout
    assert "private" in project.run("inbox").stdout


def test_a_sandboxed_gemini_shell_is_the_only_session_at_work(project, ledger):
    def add(agent):
        session = Session(
            agent, "gemini", agent, WORKING, ledger.project.stamp_now(), "1/1/elsewhere"
        )
        save_session(str(project.folder), session)
        return project.json("whoami", env={"GEMINI_CLI": "1"})["agent"]

    assert add("gemini") == "gemini"
    assert add("gemini-2") == "gemini-shell"


def test_gemini_inside_another_runtime_acts_as_itself(project, start):
    outer = start("claude")
    start("gemini")
    env = {**outer.dialect.shell_env(outer.id), "GEMINI_CLI": "1"}
    assert project.json("whoami", env=env)["agent"] == "gemini"


@pytest.mark.parametrize(
    "text", [b"# Rules\r\n\r\nBe kind.\r\n", b"\xef\xbb\xbfno newline", b"old\rmac\r"]
)
def test_the_generic_section_joins_the_projects_own_text(project, text):
    file = project.root / "AGENTS.md"
    file.write_bytes(text)
    project.run("install", "generic")
    assert file.read_bytes().startswith(text)
    assert b"Claim before editing" in file.read_bytes().partition(b"<!-- ensemble:begin -->")[2]
    project.run("uninstall")
    assert file.read_bytes() == text


def test_cursors_version_stays_while_the_user_has_hooks(project):
    project.run("install", "cursor")
    file = project.root / ".cursor/hooks.json"
    settings = json.loads(file.read_text())
    settings["hooks"]["stop"].append({"command": "./mine.sh"})
    file.write_text(json.dumps(settings))
    project.run("uninstall", "cursor")
    assert json.loads(file.read_text()) == {
        "version": 1,
        "hooks": {"stop": [{"command": "./mine.sh"}]},
    }


@pytest.mark.parametrize(
    "text",
    [
        '{\n  // mine\n  "ui": {}\n}\n',
        '// top\n{"url": "http://x/*", "ui": {} // "hooks": {},\n}\n/* end */',
        '{\r\n\t"hooks": {\r\n\t\t"AfterTool": [ // none, yet ]\r\n\t\t] /* a */\r\n\t}\r\n}',
        "{/* empty */}",
        '{"hooks": {"BeforeTool": [{"hooks": []} /* , */]}, "mcpServers": {\n// later\n}}',
    ],
)
def test_geminis_settings_keep_their_comments(project, text):
    file = project.write(".gemini/settings.json")
    file.write_bytes(text.encode())
    project.run("install", "gemini", "--mcp")
    settings = json.loads(blank_comments(file.read_text()))
    assert len(settings["hooks"]) == 7 and "ensemble" in settings["mcpServers"]
    assert project.json("install", "gemini", "--mcp")["files"] == []
    project.run("uninstall")
    assert file.read_bytes() == text.encode()


def test_what_is_written_beside_our_entries_survives_uninstall(project):
    file = project.write(".gemini/settings.json", '{\n  "ui": 1 // mine\n}\n')
    project.run("install", "gemini")
    text = file.read_text().replace('"AfterTool"', '// why\n"AfterTool"')
    file.write_text(text.removesuffix("\n}\n") + ', "later": 2\n}\n')
    project.run("uninstall")
    left = file.read_text()
    assert json.loads(blank_comments(left)) == {"ui": 1, "hooks": {}, "later": 2}
    assert "// mine" in left and "// why" in left


def test_comments_are_refused_where_the_runtime_takes_none(project):
    file = project.write(".claude/settings.local.json", "{} // mine")
    assert "not valid JSON" in project.run("install", "claude", code=1).stderr
    assert file.read_text() == "{} // mine"


def test_antigravitys_installed_command_names_its_event(project):
    project.run("install", "antigravity")
    hooks = json.loads((project.root / ".agents/hooks.json").read_text())["ensemble"]
    payload = json.dumps({"conversationId": "one", "workspacePaths": [str(project.root)]})
    command = hooks["PreInvocation"][0]["command"]
    output = subprocess.check_output(
        command, shell=True, env=project.environ, input=payload, text=True
    )
    assert "You are antigravity " in json.loads(output)["injectSteps"][0]["ephemeralMessage"]


@pytest.mark.parametrize(
    ("runtime", "after", "ending"),
    [("pi", {"toolName": "edit"}, "agent_settled"), ("opencode", {}, "interrupted")],
)
def test_the_plugins_of_the_released_version_keep_working(start, ledger, runtime, after, ending):
    """They give a call no id, and say nothing about it afterwards."""
    chat = start(runtime)
    ledger.claim("held.py", agent="peer")
    ledger.send(runtime, "the task", agent="peer")
    assert (chat.edit("held.py").kind, chat.edit("free.py").kind) == ("deny", "")
    assert "| the task" in chat.fire(chat.dialect.step, after).text
    chat.fire(ending)
    assert [one["agent"] for one in ledger.claims().values()] == ["peer"]
