"""`roles list`, `roles lint` and `roles convert`. None needs a ledger."""

from __future__ import annotations

import os

from ensemble.cli.call import EXIT_REFUSED, Call, remark
from ensemble.cli.spec import JSON, argument, command, flag, option, words
from ensemble.cli.values import require
from ensemble.roles import (
    convert_file,
    lint_paths,
    list_roles,
    render_conversion,
    render_lint,
    render_roles,
)
from ensemble.roles.files import locate_project, locate_start

_CONVERT_USAGE = "ensemble roles convert FILE --to RUNTIME"


@command(option("agents", "--agents", "JSON", "What you would give Claude Code's --agents."), JSON)
def list_command(call: Call, agents: str | None) -> None:
    """List Claude Code's agents in every scope, and show which are shadowed."""
    found = list_roles(
        locate_start(call.root),
        os.path.expanduser("~"),
        agents_json=agents,
        config_dir=os.environ.get("CLAUDE_CONFIG_DIR"),
    )
    call.report(found, [render_roles(found)])


@command(
    words("paths", "PATH...", "Files and folders of agents, skills and prompts."),
    flag("plugin", "--plugin", "Treat every agent as a plugin's."),
    JSON,
)
def lint_command(call: Call, paths: list[str], plugin: bool) -> int:
    """Find mistakes in agents, skills and prompts. Exits 1 on errors."""
    require(paths[0] if paths else None, "A path", "ensemble roles lint PATH...")
    found = lint_paths(paths, plugin)
    call.report(found, [render_lint(found)])
    return EXIT_REFUSED if found["errors"] else 0


@command(
    argument("file", "FILE", "A Claude Code agent file."),
    option("to", "--to", "RUNTIME", "codex, gemini, opencode, cursor, pi, antigravity or generic."),
    flag("write", "--write", "Install the result in this project."),
    flag("force", "--force", "With --write, replace a file that differs."),
    JSON,
)
def convert_command(call: Call, file: str | None, to: str | None, write: bool, force: bool) -> None:
    """Print an agent in another runtime's format, and report what became of each field."""
    converted = convert_file(
        require(file, "An agent file", _CONVERT_USAGE),
        require(to, "--to", _CONVERT_USAGE),
        locate_project(call.root),
        write,
        force=force,
    )
    (call.confirm if write else call.report)(converted, [converted["text"].removesuffix("\n")])
    if not call.json:
        remark(render_conversion(converted))
