"""The person, a subagent and a commit are authors too, on the real programs."""

import json

import pytest

from .harness import Claude, Pi, call, edit, say, shell, tool, until


@pytest.fixture(autouse=True)
def installed(workspace):
    (workspace.project / "a.py").write_text("old\n")
    workspace.run("git", "add", "-A")
    workspace.run("git", "commit", "-qm", "Add a file")
    workspace.ensemble("install", "claude", "pi")


def test_an_open_claude_code_asks_before_it_discards_the_persons_line(workspace):
    file, claude = workspace.project / "a.py", Claude(workspace)
    session = claude.start()
    file.write_text("old\nthe person's\n")
    claude.script.add(shell("git reset --hard"))
    session.type("Clean up.")
    session.wait_for(lambda: "uncommitted work in a.py" in " ".join(session.screen().split()))
    assert file.read_text() == "old\nthe person's\n"


def test_a_headless_one_goes_ahead_and_both_are_told(workspace):
    claude = Claude(workspace)
    (workspace.project / "a.py").write_text("old\nthe person's\n")
    claude.run(shell("git reset --hard"))
    [need] = json.loads(workspace.ensemble("resume", "--json").stdout)["needs"]
    assert need["kind"] == "overwritten" and claude.saw(need["changeId"])


def test_a_subagent_cannot_stash_its_leads_edit(workspace):
    claude = Claude(workspace)
    claude.teammate("subagent").add(shell("git stash"), say("The part is in."))
    task = {"description": "Part", "prompt": "Do your part.", "subagent_type": "general-purpose"}
    claude.run(edit("a.py", "old", "by the lead"), tool("Agent", task), until("part is in"))
    assert claude.teammate("subagent").saw("has uncommitted work in a.py")
    assert (workspace.project / "a.py").read_text() == "by the lead\n"


def test_claude_code_cannot_discard_a_worktree_with_pis_commit(workspace):
    tree, claude = workspace.project / ".claude/worktrees/side", Claude(workspace)

    def commit(request):
        workspace.ensemble("install", "pi")
        pi = Pi(workspace, cwd=tree).start()
        pi.turn(shell("echo more >> a.py && git commit -qam 'By Pi'"))

    claude.run(
        tool("EnterWorktree", {"name": "side"}),
        call(commit),
        tool("ExitWorktree", {"action": "remove", "discard_changes": True}),
    )
    assert claude.saw("(By Pi)") and (tree / "a.py").read_text() == "old\nmore\n"
