"""A file larger than memory is refused or passed over, whoever it belongs to."""

import json
import os

import pytest

from ensemble.mirror.message_lines import LINE_CHARS_MAX
from ensemble.sessions import failures
from tests.fuzz.test_limits import HUGE_BYTES, MEMORY_BYTES_MAX, cap, refuse
from tests.systems import needs_linux

pytestmark = needs_linux("a limit on memory")

SETTINGS = {
    "claude": ".claude/settings.local.json",
    "codex": ".codex/config.toml",
    "gemini": ".gemini/settings.json",
    "opencode": "opencode.json",
    "cursor": ".cursor/hooks.json",
    "antigravity": ".agents/hooks.json",
    "pi": ".pi/settings.json",
    "generic": "AGENTS.md",
}


def swell(project, name, size=HUGE_BYTES):
    path = project.write(name, "some text ")
    os.truncate(path, size)
    return path


def test_a_hook_lets_go_of_a_huge_payload_and_logs_it(project):
    with swell(project, "event.json").open("rb") as stdin:
        process = project.start("hook", "claude", stdin=stdin, preexec_fn=cap)
        assert (*process.communicate(), process.returncode) == ("", "", 0)
    assert "MemoryError" not in failures.list_failures(str(project.folder))[-1].reason


def test_a_huge_mirror_line_is_reported_and_the_next_is_judged(project):
    good = json.dumps({"from": "tester", "to": "team-lead", "text": "Done."})
    with swell(project, "team.jsonl", MEMORY_BYTES_MAX).open("a") as file:
        file.write(f"\n{good}\n")
    done = project.run("mirror", "team.jsonl", "--json", code=1, preexec_fn=cap)
    rules = [json.loads(line)["rule"] for line in done.stdout.splitlines()]
    assert rules == ["input:bad-line", "structure:from-teammate"]
    assert f"{LINE_CHARS_MAX:,}" in done.stderr


def test_a_huge_plan_is_refused(project):
    assert "larger than" in refuse(project, "plan", swell(project, "plan.yaml"), "--runtime", "pi")


def test_a_huge_role_is_refused(project):
    role = swell(project, ".claude/agents/a.md")
    assert "larger than" in refuse(project, "roles", "convert", role, "--to", "codex")
    assert "larger than" in project.run("roles", "lint", role, code=1, preexec_fn=cap).stdout


@pytest.mark.parametrize("runtime", SETTINGS)
def test_a_huge_settings_file_is_refused_and_left_alone(project, runtime):
    path = swell(project, SETTINGS[runtime])
    flags = [] if runtime in ("pi", "generic") else ["--mcp"]
    done = project.run("install", runtime, *flags, code=1, preexec_fn=cap)
    assert path.name in done.stderr and "at most" in done.stderr
    assert path.stat().st_size == HUGE_BYTES


@pytest.mark.parametrize("words", ["doctor", "runtimes", "roles list"])
def test_huge_settings_stop_no_command_that_only_looks_at_them(project, words):
    for name in SETTINGS.values():
        swell(project, name)
    project.run(*words.split(), preexec_fn=cap)


@pytest.mark.parametrize("size", [10, HUGE_BYTES])
def test_a_damaged_receipt_costs_no_rule_that_the_user_had(project, size):
    own = '{"permissions": {"allow": ["Bash(ensemble status *)"]}}'
    settings = project.write(SETTINGS["claude"], own)
    project.run("install", "claude")
    installed = settings.read_bytes()
    receipt = swell(project, ".pi-ensemble/installed.json", size)
    assert "installed.json" in refuse(project, "uninstall", "claude")
    assert settings.read_bytes() == installed
    assert "installed.json" in project.run("doctor", preexec_fn=cap).stdout
    receipt.unlink()
    project.run("uninstall", "claude")
