import os

import pytest

from ensemble.core.errors import EnsembleError
from ensemble.roles import lint_paths, render_lint
from ensemble.roles.rules.limits import ROLE_FILE_BYTES_MAX
from tests.roles.samples import agent, put
from tests.systems import needs_posix


def found(path, **options):
    return [(f["line"], f["rule"]) for f in lint_paths([path], **options)["findings"]]


@pytest.mark.parametrize(
    ("text", "line", "rule", "severity"),
    [
        ("---\nname: a\n---\n", 1, "missing-field", "error"),
        ("---\nname: a\n", 1, "unreadable", "error"),
        (agent(description='"a" and b'), 3, "frontmatter", "error"),
        (agent(name="a:b"), 2, "bad-name", "error"),
        (agent(name="My_Agent"), 2, "bad-name", "warning"),
        (agent("permissionMode: readonly"), 4, "bad-value", "error"),
        (agent("maxTurns: 0"), 4, "bad-value", "error"),
        (agent("background: yes"), 4, "bad-value", "error"),
        (agent("tools: {read: true}"), 4, "bad-value", "error"),
        (agent("allowed-tools: Read"), 4, "unknown-field", "error"),
        (agent("disallowed_tools: Bash"), 4, "unknown-field", "error"),
        (agent("temperature: 0.2"), 4, "unknown-field", "warning"),
        (agent("tools: Read, TeamCreate"), 4, "removed-tool", "error"),
        (agent("tools: Read, mcp__a__b"), 4, "mcp-without-toolsearch", "warning"),
        (agent("tools: Task"), 4, "uncapped-nesting", "warning"),
        (agent("tools: TaskList"), 4, "subagent-team-tools", "warning"),
        (agent(name="code-reviewer"), 2, "auditor-writes", "warning"),
        (agent("tools: Edit", description="Read-only auditor"), 4, "auditor-writes", "error"),
    ],
)
def test_each_field_mistake_is_one_finding(tmp_path, text, line, rule, severity):
    path = put(tmp_path / "agents/a.md", text)
    [finding] = lint_paths([path])["findings"]
    assert (finding["line"], finding["rule"], finding["severity"]) == (line, rule, severity)
    assert finding["file"] == str(path)
    assert finding["fix"]


@pytest.mark.parametrize(
    "text",
    [
        agent("effort: max\nmaxTurns: '5'\nbackground: false\nversion: 2\npermissionMode: plan"),
        agent("tools: mcp__a__b, ToolSearch"),
        agent("tools: Agent", "Nesting stops at depth 2."),
        agent("tools: TaskList", name="team-worker"),
        agent("disallowedTools: Write, Edit, TeamCreate", name="auditor"),
        agent("tools: Write", name="review-fixer"),
    ],
)
def test_sound_agents_pass(tmp_path, text):
    assert found(put(tmp_path / "agents/a.md", text)) == []


@pytest.mark.parametrize(
    ("body", "line", "rule"),
    [
        ("Call `TeamCreate` first.", 1, "removed-tool"),
        ("If no team exists, call TeamCreate.", 1, "removed-tool"),
        ("Do not wait. Call\nTeamDelete, and do not ask.", 2, "removed-tool"),
        ("Don't forget to call TeamDelete.", 1, "removed-tool"),
        ("Never:\n- guess\n\nCall TeamCreate.", 4, "removed-tool"),
        ("## Avoid\n- haste\n## Steps\n- TeamCreate", 4, "removed-tool"),
        ('```\nAgent(\n  prompt="a (b",\n  resume="id")\n```', 4, "removed-resume"),
        ('Agent({"resume": "id"})', 1, "removed-resume"),
        ("Use the `Agent` tool with `resume: id`.", 1, "removed-resume"),
        ("Use Agent Teams by default.", 1, "team-by-default"),
        ("Spawn three teammates.", 1, "team-unapproved"),
        ("Once approved, each teammate may create its own team.", 1, "team-nested"),
        ("Broadcast progress to all teammates.", 1, "team-broadcast"),
        ("With `context: fork` the skill inherits the conversation.", 1, "fork-inherits-chat"),
        ('Agent(subagent_type="fork", description="d", prompt="p")', 1, "fork-without-fallback"),
        ('Agent(subagent_type="fork", prompt="p")\n\nElse use a capsule.', 1, "fork-incomplete"),
        ("The reviewer is forked from the builder.", 1, "reviewer-not-independent"),
        ("Resume the builder as the reviewer.", 1, "reviewer-not-independent"),
        ("Subagents should check the mailbox.", 1, "subagent-team-tools"),
        ("Recursively spawn subagents.", 1, "uncapped-nesting"),
    ],
)
def test_each_bad_instruction_is_one_finding(tmp_path, body, line, rule):
    assert found(put(tmp_path / "prompt.md", body)) == [(line, rule)]


@pytest.mark.parametrize(
    "body",
    [
        "Never call `TeamCreate` or `TeamDelete`.",
        "Do **not** call\nTeamCreate.",
        "Don’t use TeamCreate, TeamDelete, or broadcast to all teammates.",
        "TeamCreate and TeamDelete were removed.",
        "`TeamCreate` no longer exists.",
        "TeamCreate does not exist.",
        "TeamCreate must not be used.",
        "TeamCreate is not available.",
        "You may remember TeamCreate. It was removed.",
        "Never use these:\n\n- TeamCreate\n- TeamDelete",
        "Do not write this:\n```\nTeamCreate()\n```",
        "## Removed tools\n\n- TeamCreate",
        "| TeamCreate | removed |",
        "A skill with `context: fork` does not inherit the conversation.",
        "The reviewer is never forked from the builder.",
        "Teammates cannot create their own team.",
        "Ask the user first. Spawn two teammates.",
        "Broadcast the event over the WebSocket. Create a team page. Task(s) resume later.",
        'Agent(prompt="set resume: true in the form")',
        'Agent(subagent_type="fork", description="d", prompt="p")\n\nFall back to a capsule.',
    ],
)
def test_warnings_and_innocent_text_are_no_finding(tmp_path, body):
    assert found(put(tmp_path / "prompt.md", body)) == []


def test_a_forked_skill_is_not_told_it_sees_the_chat(tmp_path):
    body = "You inherit the whole conversation."
    assert found(put(tmp_path / "a/SKILL.md", agent("context: fork", body))) == [
        (6, "fork-inherits-chat")
    ]
    assert found(put(tmp_path / "b/SKILL.md", agent("", body))) == []


def test_a_plugin_is_known_by_its_folder_manifest_or_flag(tmp_path):
    text, ignored = agent("permissionMode: plan"), [(4, "plugin-ignored-field")]
    path = put(tmp_path / "agents/a.md", text)
    assert found(path) == []
    assert found(path, plugin=True) == ignored
    (tmp_path / ".claude-plugin").mkdir()
    assert found(path) == ignored
    assert found(put(tmp_path / ".claude/agents/a.md", text)) == []
    put(tmp_path / ".claude-plugin/plugin.json", '{"agents": ["./top.md"]}')
    assert found(put(tmp_path / "top.md", text)) == ignored


def test_calls_need_the_prefix_only_in_a_plugin(tmp_path):
    calls = "\n\n".join(f'subagent_type: "{n}"' for n in ("helper", "kit:helper", "Explore"))
    for root in ("plug", ".claude"):
        put(tmp_path / root / "agents/a.md", agent())
        put(tmp_path / root / "commands/go.md", calls)
    put(tmp_path / "plug/.claude-plugin/plugin.json", '{"name": "kit"}')
    assert found(tmp_path / "plug") == [(1, "plugin-call-unprefixed")]
    assert found(tmp_path / ".claude") == [(3, "local-call-prefixed")]


@needs_posix("a named pipe")
def test_a_folder_is_linted_past_its_bad_files(tmp_path):
    put(tmp_path / "agents/README.md", "TeamCreate")
    put(tmp_path / "node_modules/a.md", "TeamCreate")
    put(tmp_path / ".gemini/agents/a.md", agent("temperature: 1"))
    put(tmp_path / "fits.md", "x" * ROLE_FILE_BYTES_MAX)
    put(tmp_path / "huge.md", "x" * (ROLE_FILE_BYTES_MAX + 1))
    (tmp_path / "latin.md").write_bytes(b"caf\xe9")
    (tmp_path / "loop").symlink_to(tmp_path)
    (tmp_path / "gone.md").symlink_to("nowhere")
    os.mkfifo(tmp_path / "pipe.md")
    result = lint_paths([tmp_path, tmp_path / "huge.md"])
    names = [os.path.basename(finding["file"]) for finding in result["findings"]]
    assert names == ["gone.md", "huge.md", "latin.md", "pipe.md"]
    assert render_lint(result).endswith("6 files, 4 errors, 0 warnings")


def test_a_missing_path_is_refused(tmp_path):
    with pytest.raises(EnsembleError, match=r"nothing\.md"):
        lint_paths([tmp_path / "nothing.md"])


@needs_posix("a line break in a file's name")
def test_a_file_cannot_drive_the_terminal_or_forge_a_line(tmp_path):
    put(tmp_path / "a\n0 errors.md", agent('memory: "\\e[2J"'))
    text = render_lint(lint_paths([tmp_path]))
    assert "\\x1b[2J" in text
    assert len(text.splitlines()) == 3
