"""`ensemble roles`, in a project with no ledger."""

import json
import os

from tests.roles.samples import FULL, agent


def test_list_shows_what_is_shadowed(bare):
    bare.write(".claude/agents/a.md", agent())
    config = bare.write("config/agents/a.md", agent()).parent.parent
    given = json.dumps({"helper": {"description": "d", "prompt": "p"}})
    found = bare.json("roles", "list", "--agents", given, env={"CLAUDE_CONFIG_DIR": str(config)})
    assert [(role["scope"], role["shadowed"]) for role in found["roles"]] == [
        ("cli", False),
        ("project", True),
        ("user", True),
    ]
    assert os.path.normpath(".claude/agents/a.md") in bare.run("roles", "list").stdout
    assert "--agents" in bare.run("roles", "list", "--agents", "{", code=1).stderr


def test_lint_exits_1_on_errors(bare):
    bare.write("agents/a.md", agent("permissionMode: plan"))
    assert bare.json("roles", "lint", "agents")["errors"] == 0
    place = os.path.normpath("agents/a.md")
    assert f"{place}:4: error" in bare.run("roles", "lint", "agents", "--plugin", code=1).stdout
    assert "A path is required" in bare.run("roles", "lint", code=1).stderr


def test_convert_prints_the_file_and_reports_beside_it(bare):
    source = bare.write("deep/scout.md", FULL)
    bare.commit_all()
    words = ("roles", "convert", source, "--to", "codex")
    target = bare.root / ".codex/agents/scout.toml"
    printed = bare.run(*words)
    assert "not portable" in printed.stderr and not target.exists()
    assert bare.json(*words, "--write", cwd=source.parent)["action"] == "created"
    assert target.read_text() == printed.stdout
    target.write_text("mine")
    assert "--force" in bare.run(*words, "--write", code=1).stderr
    assert target.read_text() == "mine"
    assert bare.json(*words, "--write", "--force")["action"] == "replaced"
