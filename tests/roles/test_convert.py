import json
import os
from pathlib import Path

import pytest
import tomlkit
import yaml

from ensemble.core.errors import EnsembleError
from ensemble.roles import convert_file, render_conversion
from ensemble.roles.rules.frontmatter import parse_document
from ensemble.roles.rules.targets import TARGETS
from tests.roles.samples import FULL, agent, put

DESCRIPTION = 'Use when: a change needs "checking" first'
SERVERS = {
    "docs": {"command": "docs-server", "args": ["--port", "8080"], "env": {"TOKEN": "hunter2"}}
}


@pytest.fixture
def convert(tmp_path):
    def run(text, runtime, **options):
        return convert_file(put(tmp_path / "source.md", text), runtime, tmp_path, **options)

    return run


def head(result):
    return yaml.safe_load(result["text"].split("---\n")[1])


def statuses(result):
    return {row["field"]: row["status"] for row in result["fields"]}


@pytest.mark.parametrize("runtime", TARGETS)
def test_nothing_is_dropped_silently(convert, runtime, tmp_path):
    result = convert(FULL, runtime)
    assert list(statuses(result)) == [*parse_document(FULL).fields, "body"]
    for row in result["fields"]:
        restricts = row["field"] in ("tools", "disallowedTools", "permissionMode", "maxTurns")
        if row["status"] == "not_portable" or (row["status"] == "prose" and restricts):
            assert any(f"`{row['field']}`" in warning for warning in result["warnings"])
        if row["status"] == "prose":
            assert row["detail"] in result["text"]
    assert "hunter2" not in render_conversion(result)
    assert json.loads(json.dumps(result)) == result
    assert [path.name for path in tmp_path.iterdir()] == ["source.md"]


def test_codex_gets_top_level_toml(convert):
    result = convert(FULL, "codex")
    keys = tomlkit.parse(result["text"]).unwrap()
    assert keys.pop("developer_instructions").startswith(parse_document(FULL).body)
    assert keys == {
        "name": "scout",
        "description": DESCRIPTION,
        "model_reasoning_effort": "high",
        "sandbox_mode": "read-only",
        "mcp_servers": SERVERS,
    }
    assert result["target"].endswith(os.path.normpath(".codex/agents/scout.toml"))
    assert statuses(convert(agent("effort: max"), "codex"))["effort"] == "translated"


def test_gemini_gets_its_tool_names_and_no_placeholder(convert):
    result = convert(FULL, "gemini")
    assert head(result) == {
        "name": "scout",
        "description": DESCRIPTION,
        "tools": ["read_file", "grep_search", "run_shell_command", "mcp_docs_search"],
        "max_turns": 7,
        "mcp_servers": SERVERS,
    }
    assert "${HOME}" not in result["text"]
    assert statuses(result)["tools"] == "prose"


@pytest.mark.parametrize(
    ("extra", "permission"),
    [
        ("tools: []", {"*": "deny"}),
        ("tools: Read, Bash(ls:*)", {"*": "deny", "read": "allow", "bash": {"ls *": "allow"}}),
        ("tools: Edit(docs/**)", {"*": "deny", "edit": "ask"}),
        ("tools: Edit\ndisallowedTools: Write", {"*": "deny", "edit": "deny"}),
        ("disallowedTools: Bash, mcp__db", {"bash": "deny", "db_*": "deny"}),
        (
            "tools: Bash\ndisallowedTools: Bash(rm:*)",
            {"*": "deny", "bash": {"*": "allow", "rm *": "deny"}},
        ),
    ],
)
def test_opencode_denies_the_rest_and_puts_denials_last(convert, extra, permission):
    expected = {"description": "Helps", "mode": "subagent", "permission": permission}
    assert json.dumps(head(convert(agent(extra), "opencode"))) == json.dumps(expected)


def test_cursor_gets_its_flags(convert):
    keys = head(convert(FULL, "cursor"))
    assert (keys["readonly"], keys["is_background"]) == (True, True)


@pytest.mark.parametrize(
    ("runtime", "model", "written"),
    [
        ("gemini", "gemini-2.5-pro", "gemini-2.5-pro"),
        ("gemini", "opus", None),
        ("gemini", "inherit", None),
        ("opencode", "claude-opus-4-1", "anthropic/claude-opus-4-1"),
    ],
)
def test_a_model_is_written_only_as_the_targets_id(convert, runtime, model, written):
    assert head(convert(agent(f"model: {model}"), runtime)).get("model") == written


def test_write_keeps_a_different_file(convert):
    first = convert(agent(), "pi", write=True)
    target = Path(first["target"])
    assert (first["action"], target.read_text()) == ("created", first["text"])
    assert convert(agent(), "pi", write=True)["action"] == "unchanged"
    target.write_text("mine")
    with pytest.raises(EnsembleError, match="--force"):
        convert(agent(), "pi", write=True)
    assert target.read_text() == "mine"
    assert convert(agent(), "pi", write=True, force=True)["action"] == "replaced"
    assert [path.read_text() for path in target.parent.iterdir()] == [first["text"]]


def test_not_even_force_replaces_the_source(tmp_path):
    source = put(tmp_path / ".gemini/agents/scout.md", FULL)
    with pytest.raises(EnsembleError, match="being converted"):
        convert_file(source, "gemini", tmp_path, write=True, force=True)
    assert source.read_text() == FULL


def test_a_name_cannot_leave_the_folder(convert, tmp_path):
    result = convert(agent(name="../../Up There"), "cursor")
    assert result["target"] == str(tmp_path / ".cursor/agents/up-there.md")


def test_a_file_in_the_folders_place_is_a_clear_error(convert, tmp_path):
    put(tmp_path / ".codex", "")
    with pytest.raises(EnsembleError, match="Cannot write"):
        convert(agent(), "codex", write=True)


@pytest.mark.parametrize(
    ("text", "runtime", "words"),
    [(agent(), "vim", "one of: codex"), ("Hi", "pi", "no `name`"), (agent(name="é"), "pi", "file")],
)
def test_refusals_name_the_cause(convert, text, runtime, words):
    with pytest.raises(EnsembleError, match=words):
        convert(text, runtime)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_windows_files_convert_alike(convert, tmp_path, encoding):
    path = tmp_path / "windows.md"
    path.write_bytes(FULL.replace("\n", "\r\n").encode(encoding))
    assert convert_file(path, "Codex", tmp_path)["text"] == convert(FULL, "codex")["text"]
