"""`plan`, from the command line."""

import json

import pytest

from ensemble.planning.rules.capabilities import Setup, assess
from ensemble.planning.rules.lineage import LEASE_SECONDS, judge_lineage

TEAMS = {"CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS": "1"}
EXAMPLE = """\
tasks:
  - {id: api, goal: Add the endpoint, writes: [src/api]}
  - {id: review, goal: Review it, role: reviewer, after: [api]}
"""


def task(name, **keys):
    return {"id": name, "goal": f"Do {name}", **keys}


def plan(project, tasks, *words, runtime="claude", **options):
    project.write("plan.json", json.dumps({"tasks": tasks}, indent="\t"))
    return project.json("plan", "plan.json", "--runtime", runtime, *words, **options)


def list_modes(answer):
    return [entry["mode"] for entry in answer["tasks"].values()]


def list_steps(answer, kind):
    return [(step["from"], step["to"]) for step in answer["fallbacks"] if step["kind"] == kind]


def test_an_installed_guard_leaves_nothing_to_step_down_from(project):
    project.run("install", "gemini")
    answer = plan(project, [task("a", writes="src")], runtime="gemini")
    entry = answer["tasks"]["a"]
    assert (entry["ownership"], entry["channel"], answer["fallbacks"]) == ("enforced", "ledger", [])


def test_unreadable_settings_guard_nothing(project):
    project.run("install", "claude")
    project.write(".claude/settings.local.json", "{")
    assert project.json("runtimes", "claude")["claude"]["ownership"] == "advisory"


@pytest.mark.parametrize(
    ("guard", "enforced"), [("block", True), ("strict", True), ("warn", False), ("off", False)]
)
def test_only_a_guard_that_denies_counts(guard, enforced):
    assert assess(Setup("pi", hooks=True, guard=guard))["ownership"].is_guaranteed is enforced


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_planning_reads_saved_files_and_changes_nothing(project, encoding):
    (project.root / "p.yaml").write_bytes(EXAMPLE.replace("\n", "\r\n").encode(encoding))
    before = project.events()
    assert project.json("plan", "p.yaml", "--runtime", "codex")["waves"] == [["api"], ["review"]]
    assert project.events() == before


@pytest.mark.parametrize(
    ("keys", "runtime", "mode", "missed"),
    [
        ({}, "claude", "fresh-capsule", []),
        ({"trivial": True}, "claude", "local", []),
        ({"depth": 1}, "claude", "fresh-capsule", []),
        ({"depth": 2, "context": "full"}, "claude", "local", []),
        ({"context": "full"}, "claude", "inherit-full", []),
        ({"context": "recent"}, "claude", "inherit-full", ["inherit-recent"]),
        ({"context": "full"}, "generic", "fresh-capsule", ["inherit-full"]),
        ({"context": "full", "sensitive": True}, "claude", "fresh-capsule", []),
        ({"role": "Code-Reviewer", "trivial": True, "depth": 2}, "claude", "fresh-capsule", []),
        ({"role": "reviewer", "context": "full"}, "claude", "fresh-capsule", []),
        ({"role": "previewer", "trivial": True}, "claude", "local", []),
    ],
)
def test_modes(bare, keys, runtime, mode, missed):
    answer = plan(bare, [task("a", **keys)], runtime=runtime)
    assert list_modes(answer) == [mode]
    assert list_steps(answer, "mode") == [(one, mode) for one in missed]


def test_only_two_writers_of_a_wave_inherit(project):
    answer = plan(project, [task(name, writes=name, context="full") for name in "abc"])
    assert list_modes(answer) == ["inherit-full", "inherit-full", "fresh-capsule"]


@pytest.mark.parametrize(
    ("second", "runtime", "env", "words", "is_team"),
    [
        ({}, "claude", TEAMS, ["--approve-team"], True),
        ({}, "claude", TEAMS, [], False),
        ({}, "claude", {}, ["--approve-team"], False),
        ({}, "codex", TEAMS, ["--approve-team"], False),
        ({"writes": "a/x.py"}, "claude", TEAMS, ["--approve-team"], False),
        ({"after": "a"}, "claude", TEAMS, ["--approve-team"], False),
        ({"role": "reviewer"}, "claude", TEAMS, ["--approve-team"], False),
    ],
)
def test_a_team_needs_every_condition(project, second, runtime, env, words, is_team):
    tasks = [task("a", writes="a", peers=["b"]), task("b", **second)]
    answer = plan(project, tasks, *words, runtime=runtime, env=env)
    assert list_modes(answer) == ["coordinated-team" if is_team else "fresh-capsule"] * 2
    assert bool(list_steps(answer, "mode")) is not is_team


def test_settings_can_opt_in_to_teams_but_not_approve_one(project):
    project.write(".claude/settings.json", json.dumps({"env": TEAMS}))
    tasks = [task("a", peers="b"), task("b")]
    assert list_modes(plan(project, tasks)) == ["fresh-capsule"] * 2
    assert list_modes(plan(project, tasks, "--approve-team")) == ["coordinated-team"] * 2


def test_writers_that_overlap_never_share_a_wave(project):
    tasks = [
        task("a", writes=["./src/"]),
        task("b", writes=["**/*.py"]),
        task("c", writes=["docs/x.md"], reads=["src"]),
        task("d", writes=["docs/../src/x.py"]),
    ]
    answer = plan(project, tasks, runtime="generic")
    assert answer["waves"] == [["a", "c"], ["b"], ["d"]]
    assert [answer["tasks"][name]["ownership"] for name in "ac"] == ["serial", "declared"]


def test_each_step_down_is_reported(project):
    answer = plan(project, [task("a", writes="x", needs=["isolation"])], runtime="generic")
    assert list_steps(answer, "ownership") == [("enforced", "worktree"), ("worktree", "declared")]
    assert [used for _, used in list_steps(answer, "channel")] == ["native", "parent", "file"]
    assert list_steps(answer, "isolation") == [("worktree", "declared")]
    project.commit_all()
    entry = plan(project, [task("a", writes="x", needs=["model_routing"])])["tasks"]["a"]
    assert (entry["ownership"], entry["channel"]) == ("worktree", "native")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("tasks: [{id: a, goal: g, after: b}, {id: b, goal: g, after: a}]", "cycle"),
        ("tasks: [{id: a, goal: g, after: a}]", "cycle"),
        ("tasks: [{id: a, goal: g, peers: [z]}]", "unknown task 'z'"),
        ("tasks: [{id: a, goal: g, write: [x]}]", "Write `writes`"),
        ("tasks: [{id: a, goal: g}]\nextra: 1", "unknown key 'extra'"),
        ("tasks: [{id: a, goal: g}, {id: A, goal: g}]", "Two tasks"),
        ("tasks: [{id: a}]", "no goal"),
        ("tasks: [{id: a b, goal: g}]", "`id` takes"),
        ("tasks: [{id: a, goal: g, needs: [permissions]}]", "needs permissions"),
        ("tasks: [{id: a, goal: g, needs: [luck]}]", "no capability"),
        ("tasks: [{id: a, goal: g, depth: -1}]", "whole number"),
        ("tasks: [{id: a, goal: g, trivial: maybe}]", "true or false"),
        ("tasks: [{id: a, goal: g, context: some}]", "none, recent or full"),
        ("tasks: [{id: a, goal: g, writes: [../x]}]", "outside the project"),
        ("tasks: [{id: a, goal: g, resume: msg_nothing}]", "No message"),
        (f"tasks: [{{id: a, goal: use ghp_{'a1B2' * 9}}}]", "a secret"),
        (f"tasks: [{{id: a, goal: g}}, {{id: b, goal: {'word ' * 3000}}}]", "Nothing was sent"),
        ('{"tasks": [], "tasks": []}', "twice"),
        ("tasks: [{id: a", "line 1"),
        ("[1]", "needs `tasks`"),
        ("", "needs `tasks`"),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_plan_stops_and_sends_nothing(project, text, complaint):
    project.write("p.yaml", text)
    before = project.events()
    assert complaint in project.run("plan", "p.yaml", "--runtime", "pi", "--send", code=1).stderr
    assert project.events() == before


def test_a_live_claim_keeps_a_task_back_until_it_is_released(project, ledger):
    ledger.claim("src/x.py", agent="other")
    tasks = [task("a", writes="src", to="codex"), task("b", writes="docs")]
    answer = plan(project, tasks, "--send")
    assert (answer["waves"], answer["sent"]) == ([["b"], ["a"]], ["b"])
    assert answer["tasks"]["a"]["mode"] == "local"
    assert answer["tasks"]["a"]["waitsFor"] == ["a claim of other"]
    ledger.release("src/x.py", agent="other")
    assert plan(project, tasks, "--send")["sent"] == ["a"]
    assert ledger.check("src", agent="other")[0]["agent"] == "codex"


def test_sending_goes_on_as_tasks_end(project, ledger):
    ledger.claim("src/x.py", agent="dev")
    tasks = [
        task("a", writes="src"),
        task("b", writes="src/x.py", trivial=True),
        task("r", role="reviewer", after=["a", "b"]),
    ]
    first = plan(project, tasks, "--send")["tasks"]["a"]["messageId"]
    assert ledger.inbox(agent="claude-a")["messages"][0]["body"] == (
        "Do a\n\nOwned files:\n- src\nConstraints:\n- Change only the owned files."
    )
    assert ledger.show(first)["message"]["person"]
    assert plan(project, tasks, "--send", "--agent", "someone")["sent"] == []
    ledger.send("dev", "Wrote src/x.py", agent="claude-a", type="result", reply_to=first)
    answer = plan(project, tasks, "--send")
    assert (answer["sent"], answer["tasks"]["b"]["to"]) == (["b"], "dev")
    ledger.done(answer["tasks"]["b"]["messageId"], failed=True)
    assert plan(project, tasks, "--send")["tasks"]["r"]["waitsFor"] == ["b (failed)"]
    ledger.done(answer["tasks"]["b"]["messageId"])
    capsule = project.json("capsule", plan(project, tasks, "--send")["tasks"]["r"]["messageId"])
    assert capsule["readFiles"] == ["src", "src/x.py"]
    assert [one["text"] for one in capsule["evidence"]] == ["Wrote src/x.py"]


def test_racing_senders_send_each_task_once(project):
    project.write("p.yaml", EXAMPLE)
    words = ("plan", "p.yaml", "--runtime", "codex", "--send", "--json", "--agent")
    racers = [project.start(*words, f"lead{number}") for number in range(4)]
    sent = [name for racer in racers for name in json.loads(racer.communicate()[0])["sent"]]
    assert sent == ["api"]
    assert [event["action"] for event in project.events()] == ["init", "send", "claim"]


def test_resume_needs_the_same_worker_scope_and_runtime(project, ledger):
    first = plan(project, [task("a", writes="src")], "--send")["tasks"]["a"]["messageId"]
    ledger.done(first, agent="claude-a")
    again = task("b", writes="src", resume=first)
    entry = plan(project, [again])["tasks"]["b"]
    assert (entry["mode"], entry["to"]) == ("resume", "claude-a")
    for change in ({"writes": "docs"}, {"to": "other"}, {"role": "reviewer"}):
        assert list_modes(plan(project, [again | change])) == ["fresh-capsule"]
    assert list_modes(plan(project, [again], runtime="codex")) == ["fresh-capsule"]


@pytest.mark.parametrize(
    ("then", "idle_seconds", "state"),
    [
        ({"role": "a", "capsule": 1}, LEASE_SECONDS, "HOT"),
        ({"role": "a", "capsule": 1}, LEASE_SECONDS + 1, "COLD_VALID"),
        ({"role": "a", "capsule": 1}, None, "COLD_VALID"),
        ({"role": "a", "capsule": 2}, 0, "RECONCILE_REQUIRED"),
        ({"role": "b", "capsule": 2}, 0, "INVALID"),
        ({"capsule": 1}, 0, "INVALID"),
    ],
)
def test_lineage(then, idle_seconds, state):
    assert judge_lineage(then, {"capsule": 1, "role": "a"}, idle_seconds).state == state
