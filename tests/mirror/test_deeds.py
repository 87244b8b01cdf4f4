"""Commits, pushes and pull requests, with real git and a bare repository for a remote."""

import subprocess
import uuid

import pytest

from ensemble.mirror.rules.publishing import find_opened, may_push
from tests.hooks.support import configure
from tests.mirror.support import CODER, list_mirrored, spawn, use
from tests.systems import needs_posix

ADDRESS = "https://git.example.com/team/shop/pull/12"
COMMIT = "git commit -q --allow-empty -m 'Escape the sort column'"


@pytest.fixture(autouse=True)
def remote(project, tmp_path):
    project.commit_all()
    project.git("checkout", "-qb", "fix/sort")
    project.git("config", "user.name", "test")
    project.git("config", "user.email", "test@example.com")
    project.git("init", "-q", "--bare", str(tmp_path / "remote.git"))
    project.git("remote", "add", "origin", str(tmp_path / "remote.git"))
    return tmp_path / "remote.git"


def run(session, command, **fields):
    project, given = session.project, {"command": command}
    fields["tool_use_id"] = uuid.uuid4().hex
    use(session, "PreToolUse", "Bash", given, **fields)
    options = {"cwd": project.root, "env": project.environ, "capture_output": True, "text": True}
    done = subprocess.run(command, shell=True, **options)
    if done.returncode:
        use(session, "PostToolUseFailure", "Bash", given, error=done.stderr, **fields)
    else:
        response = {"stdout": done.stdout, "stderr": done.stderr}
        use(session, "PostToolUse", "Bash", given, response, **fields)
    return done.stdout.strip()


@pytest.mark.parametrize("push", ["git push origin HEAD", "git -C . push -q origin HEAD"])
def test_a_commit_and_its_push_are_recorded_once(project, claude, handoff, push):
    commit = run(claude, f"{COMMIT} && {push} && git rev-parse HEAD")[:7]
    run(claude, push)
    assert list_mirrored(project, "kind", "about", "body") == [
        ("commit", handoff, f"Committed {commit} on fix/sort: Escape the sort column"),
        ("push", handoff, f"Pushed fix/sort to origin at {commit}"),
    ]


@needs_posix("shell redirects")
def test_a_push_that_did_not_happen_is_not_recorded(project, claude, handoff, remote):
    project.git("push", "origin", "HEAD")
    run(claude, "echo 'git push origin HEAD'")
    run(claude, "git push origin HEAD")
    project.git("commit", "--allow-empty", "-m", "By the person")
    run(claude, "git push --dry-run origin HEAD")
    (remote / "hooks").mkdir(exist_ok=True)
    (remote / "hooks/pre-receive").write_text("#!/bin/sh\nexit 1\n")
    (remote / "hooks/pre-receive").chmod(0o755)
    run(claude, "git push origin HEAD")
    run(claude, "git push origin HEAD 2>/dev/null || true")
    assert list_mirrored(project, "body") == []


def test_deeds_count_only_within_a_handoff_or_a_team(project, claude):
    run(claude, f"{COMMIT} && git push origin HEAD")
    spawn(claude, "coder")
    run(claude, COMMIT, **CODER)
    response = {"stdout": f"{ADDRESS}\n"}
    use(claude, "PostToolUse", "Bash", {"command": "gh pr create --fill"}, response)
    configure(project, "mirror_rules: [{action: drop, kind: push}]")
    run(claude, "git push origin HEAD")
    assert list_mirrored(project, "kind", "refs") == [
        ("run", None),
        ("commit", None),
        ("pull_request", [ADDRESS]),
    ]


@pytest.mark.parametrize(
    ("command", "output", "is_opened"),
    [
        ("gh pr create --body \"$(cat <<'EOF'\nIt's fixed\nEOF\n)\"", f"Warning\n{ADDRESS}", True),
        ("git push && GH_HOST=x gh -R team/shop pr create -f", f"{ADDRESS}\r\n", True),
        ("gh pr create -f", f'a pull request for branch "x" already exists:\n{ADDRESS}', False),
        ("gh pr create --dry-run", f"Would have created a Pull Request with:\n{ADDRESS}", False),
        ("gh pr create -f", "https://git.example.com/team/shop/pull/new/fix", False),
        ("gh pr view 12", ADDRESS, False),
        ("echo gh pr create", ADDRESS, False),
    ],
)
def test_a_pull_request_counts_when_the_forge_gave_its_address(command, output, is_opened):
    assert find_opened("Bash", command, output, is_failed=False) == [ADDRESS] * is_opened


@pytest.mark.parametrize("is_failed", [False, True])
def test_a_tool_can_open_a_pull_request(is_failed):
    output = f'{{"body": "Follows {ADDRESS}0", "html_url": "{ADDRESS}"}}'
    opened = find_opened("mcp__github__create_pull_request", "", output, is_failed=is_failed)
    assert opened == [ADDRESS] * (not is_failed)


@pytest.mark.parametrize("command", ["git stash push", "grep 'git push' notes", "git log push"])
def test_other_uses_of_the_word_are_no_push(command):
    assert not may_push(command)
