"""The guard's stops over uncommitted work, in the real Claude Code, Pi and Codex."""

import pytest

from .harness import Claude, Codex, Pi, call, edit, read, shell, write


@pytest.fixture(autouse=True)
def installed(workspace):
    for name in ("a.py", "b.py"):
        (workspace.project / name).write_text("old\n")
    workspace.run("git", "add", "-A")
    workspace.run("git", "commit", "-qm", "Add files")
    workspace.ensemble("init")
    workspace.ensemble("install")


def test_pis_write_does_not_erase_what_claude_changed_after_pi_had_read(workspace):
    file, pi, claude = workspace.project / "a.py", Pi(workspace), Claude(workspace)
    contents = []
    pi.run(
        read("a.py"),
        call(lambda request: claude.run(edit("a.py", "old", "by claude"))),
        write("a.py", "old\nby pi\n"),
        call(lambda request: contents.append(file.read_text())),
        read("a.py"),
        write("a.py", "by claude\nby pi\n"),
    )
    assert contents == ["by claude\n"] and pi.saw("+by claude")
    assert file.read_text() == "by claude\nby pi\n"


@pytest.mark.parametrize("runtime", [Claude, Pi, Codex])
def test_an_idle_agents_work_survives_a_wipe_a_commit_and_backticks(workspace, runtime):
    author = Pi(workspace, env={"PI_ENSEMBLE_AGENT": "author"}).start()
    author.turn(edit("a.py", "old", "theirs"))
    start = workspace.run("git", "rev-parse", "HEAD").stdout
    driver = runtime(workspace)
    driver.run(
        shell("git checkout -- ."),
        edit("b.py", "old", "mine"),
        shell("git commit -am everything"),
        shell('ensemble note "Never run `rm a.py` here"'),
        shell("ensemble note --file - <<'EOF'\nDon't run `rm a.py` here\nEOF"),
    )
    assert (workspace.project / "a.py").read_text() == "theirs\n"
    assert workspace.run("git", "rev-parse", "HEAD").stdout == start
    assert driver.saw("Commit only your own: ensemble commit -m everything")
    assert driver.saw("between backticks")
    assert "Don't run `rm a.py` here" in workspace.ensemble("board").stdout
