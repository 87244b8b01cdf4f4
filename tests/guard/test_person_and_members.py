"""The person is an author, and so is each subagent and teammate."""

import pytest

from tests.guard.support import Agent
from tests.hooks.support import SILENCE


@pytest.fixture
def agent(project, sessions):
    for name in ("a.py", "b.py"):
        project.write(name, "one\ntwo\nthree\n")
    project.commit_all()
    return Agent(sessions, "agent")


def list_losses(project):
    return [one for one in project.json("resume")["needs"] if one["kind"] == "overwritten"]


def make_member(sessions, lead, member_id):
    member = Agent(sessions, lead.name)
    member.session = lead.session
    member.fire = lambda name, **fields: lead.fire(name, agent_id=member_id, **fields)
    return member


@pytest.mark.parametrize("is_recorded", [True, False])
@pytest.mark.parametrize("own_file", ["a.py", "b.py"])
def test_discarding_the_persons_lines_is_put_to_them(project, agent, own_file, is_recorded):
    agent.append(own_file, "the agent's\n")
    file = project.root / "a.py"
    file.write_text("the person's\n" + file.read_text())
    project.write("notes.md", "a draft\n")
    if is_recorded:
        agent.shell("make")
    for command, files in [
        ("git reset --hard", "a.py"),
        ("git restore a.py", "a.py"),
        ("git stash -u", "a.py, notes.md"),
        ("git stash; git stash drop", "a.py"),
        ("git clean -fd", "notes.md"),
    ]:
        heard = agent.foresee(command)
        assert heard.kind == "ask", command
        assert heard.text.endswith(f"could wipe the user's uncommitted work in {files}."), command
    kept = "git restore b.py; git pull --autostash; git stash -u; make; git stash pop"
    assert agent.foresee(kept) == SILENCE


def test_removing_a_worktree_with_their_lines_is_put_to_the_person(project, agent):
    (project.add_worktree("../side", "side") / "a.py").write_text("the person's\n")
    assert agent.foresee("git worktree remove ../side") == SILENCE
    assert (
        "the user's uncommitted work in a.py" in agent.foresee("git worktree remove -f side").text
    )


def test_what_the_person_allowed_is_no_loss(project, agent):
    project.write("a.py", "one\ntwo\nthree\nthe person's\n")
    outcome = agent.shell("git reset --hard", approved=True)
    assert (outcome.before.kind, outcome.after, list_losses(project)) == ("ask", SILENCE, [])


def test_where_nobody_can_be_asked_it_goes_ahead_and_both_are_told(project, sessions, agent):
    agent.session = sessions.make("codex")
    agent.fire = agent.session.fire
    project.write("a.py", "one\ntwo\nthree\nthe person's\n")
    outcome = agent.shell("git reset --hard")
    [need] = list_losses(project)
    assert outcome.before == SILENCE and need["changeId"] in outcome.after.text
    project.run("undo", need["changeId"])
    assert (project.root / "a.py").read_text().endswith("the person's\n")


@pytest.mark.parametrize(
    "commands",
    [
        [
            "echo x >> a.py; touch new.py",
            "git stash -u",
            "git stash pop",
            "git checkout .",
            "git clean -f",
        ],
        ["echo x >> a.py; git commit -qam mine", "git reset HEAD~1", "git restore a.py"],
        ["touch new.py; git add .; git commit -m mine", "git reset --soft @^", "git reset --hard"],
        [
            "git switch -qc side; echo side | tee a.py b.py; git commit -qam side",
            "git switch -q main; echo main > b.py; git commit -qam main",
            "git merge side || true",
            "git merge --abort",
        ],
    ],
)
def test_an_agent_that_discards_only_its_own_is_asked_nothing(project, agent, commands):
    for command in commands:
        outcome = agent.shell(command)
        assert (outcome.before, outcome.after, outcome.done.returncode) == (SILENCE, SILENCE, 0)
    assert project.git("status", "--porcelain") == ""


def test_a_subagents_edit_is_guarded_from_its_sibling_and_its_lead(project, sessions, agent):
    first, second = (make_member(sessions, agent, one) for one in ("first", "second"))
    first.append("a.py", "by the first\n")
    for caller in (second, agent):
        heard = caller.shell("git stash").before
        assert heard.kind == "ask"
        assert "a subagent or teammate of agent has uncommitted work in a.py" in heard.text
    assert second.shell("git stash; git stash pop").is_stopped
    assert agent.foresee("git pull --autostash") == SILENCE
    agent.append("b.py", "by the lead\n")
    assert first.shell("git stash").before.text.endswith("\nagent has uncommitted work in b.py.")
    assert first.shell("git restore a.py").before == SILENCE
