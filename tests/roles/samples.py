"""Agent files for the tests."""

FULL = """\
---
name: scout
description: Use when: a change needs "checking" first
tools: Read, Grep, Write, Bash(git log:*), Task, mcp__docs__search
disallowedTools: Write
model: sonnet
permissionMode: plan
maxTurns: 7
effort: high
background: true
skills: [style]
memory: project
isolation: worktree
color: red
initialPrompt: Begin.
hooks:
  Stop: []
mcpServers:
  - docs:
      command: docs-server
      args: [--port, 8080]
      env: {TOKEN: hunter2}
team: blue
---
Look under ${HOME} and C:\\new for \"\"\"odd\"\"\" text.
"""


def agent(extra="", body="Do the work.", name="helper", description="Helps"):
    return f"---\nname: {name}\ndescription: {description}\n{extra}\n---\n{body}\n"


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path
