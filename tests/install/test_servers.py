"""`install --mcp`, beside what the user has registered."""

import json

import pytest
import tomlkit

MINE = {"command": "ensemble", "args": ["mcp"]}


@pytest.mark.parametrize(
    ("runtime", "path", "text"),
    [
        ("claude", ".mcp.json", json.dumps({"mcpServers": {"ensemble": MINE}})),
        ("codex", ".codex/config.toml", '[mcp_servers.ensemble]\ncommand = "ensemble"\n'),
    ],
)
def test_the_users_own_registration_stays(project, runtime, path, text):
    file = project.write(path, text)
    assert "left as it is" in project.run("install", runtime, "--mcp").stdout
    assert file.read_text().startswith(text)
    project.run("uninstall")
    assert file.read_text() == text


def test_approvals_that_the_user_gave_stay(project):
    text = json.dumps({"permissions": {"allow": ["mcp__ensemble"]}})
    file = project.write(".claude/settings.local.json", text)
    project.run("install", "claude")
    project.run("uninstall")
    assert file.read_text() == text


@pytest.mark.parametrize(
    ("text", "servers"),
    [
        ('[mcp_servers.other]\ncommand = "x"\n', ["other", "ensemble"]),
        ('mcp_servers = { other = { command = "x" } }\n', ["other"]),
    ],
)
def test_codex_settings_stay_valid(project, text, servers):
    file = project.write(".codex/config.toml", text)
    project.run("install", "codex", "--mcp")
    assert list(tomlkit.parse(file.read_text())["mcp_servers"]) == servers
    project.run("uninstall")
    assert file.read_text() == text


def test_a_runtime_with_no_mcp_is_refused_before_any_write(project):
    assert "Leave out --mcp" in project.run("install", "pi", "--mcp", code=1).stderr
    assert not (project.root / ".pi").exists()


def test_doctor_notices_a_server_that_is_gone(project):
    server = {"command": str(project.root / "gone/ensemble"), "args": ["mcp"]}
    project.write(".cursor/mcp.json", json.dumps({"mcpServers": {"ensemble": server}}))
    assert "ensemble install cursor --mcp" in project.run("doctor").stdout
    project.run("install", "cursor", "--mcp")
    checks = {one["name"]: one["status"] for one in project.json("doctor")["checks"]}
    assert checks["mcp-cursor"] == "pass"
