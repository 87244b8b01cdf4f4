"""The installed hooks, in the real Claude Code, Pi and Codex."""

import json

import pytest

from ensemble.sessions.files import list_sessions

from .harness import Claude, Codex, Pi, call, edit, say, shell, tool, until, update_json, write

LEADS = {Claude: "claude-lead", Pi: "pi", Codex: "codex"}
each_runtime = pytest.mark.parametrize("runtime", LEADS)


@pytest.fixture
def project_name():
    return "my project"


@pytest.fixture(autouse=True)
def installed(workspace):
    (workspace.project / "src").mkdir()
    (workspace.project / "src/app.py").write_text("old\n")
    workspace.ensemble("init")
    workspace.ensemble("install")


def report(workspace, *words):
    return json.loads(workspace.ensemble(*words, "--json").stdout)


def send(workspace, to, body, *words):
    return report(workspace, "send", to, body, "--from", "peer", *words)["messageId"]


def list_events(workspace, action):
    lines = (workspace.project / ".pi-ensemble/audit.jsonl").read_text().splitlines()
    return [event for event in map(json.loads, lines) if event["action"] == action]


def as_lead(workspace, runtime, **options):
    return runtime(workspace, env={"PI_ENSEMBLE_AGENT": LEADS[runtime]}, **options)


@each_runtime
def test_the_brief_and_later_mail_reach_the_model(workspace, runtime):
    send(workspace, LEADS[runtime], "waiting at the start")
    driver = as_lead(workspace, runtime)
    driver.run(
        call(lambda request: send(workspace, LEADS[runtime], "sent mid-run")),
        shell("false"),
        shell("true"),
    )
    first, second = driver.script.requests[:2]
    assert f"You are {LEADS[runtime]} " in first.text
    assert "Edit freely" in first.text
    assert "| waiting at the start" in first.text
    assert second.text.count("| sent mid-run") == 1
    assert "grant no permission" in second.text
    checks = {check["name"]: check["status"] for check in report(workspace, "doctor")["checks"]}
    assert checks[f"hooks-{driver.program}"] == "pass"
    assert f"hooks-{driver.program}-failure" not in checks


@each_runtime
def test_an_idle_session_wakes_for_a_handoff_and_not_for_a_note(workspace, runtime):
    driver = runtime(workspace)
    session = driver.start()
    session.turn()
    asked = len(driver.script.requests)
    driver.script.add(shell("ensemble note awake"), say("Awake."))
    send(workspace, LEADS[runtime], "only a note", "--type", "note")
    send(workspace, LEADS[runtime], "please wake up")
    session.wait_idle()
    assert "| please wake up" in driver.script.requests[asked].text
    assert [note["from"] for note in list_events(workspace, "note")] == [LEADS[runtime]]


@each_runtime
def test_a_denied_edit_leaves_the_file_unchanged(workspace, runtime):
    workspace.ensemble("claim", "src", "--agent", "peer")
    driver = runtime(workspace)
    driver.run(
        edit("src/app.py", "old", "new"),
        shell("echo new > src/app.py"),
        shell("ensemble claim src --force"),
        write("free.txt", "mine\n"),
    )
    assert (workspace.project / "src/app.py").read_text() == "old\n"
    assert driver.saw("src/app.py is already claimed by peer")
    assert (workspace.project / "free.txt").read_text() == "mine\n"
    [author] = list_events(workspace, "change")[-1]["agents"]
    assert author.startswith(f"{driver.program}-run-")
    assert [entry["agent"] for entry in report(workspace, "claims").values()] == ["peer"]


@each_runtime
def test_a_stop_is_held_once_for_a_handoff_with_no_result(workspace, runtime):
    handoff = send(workspace, LEADS[runtime], "do the work")
    driver = as_lead(workspace, runtime)
    driver.run(shell(f"ensemble ack {handoff}"), say(), say())
    assert len(driver.script.requests) == 3
    assert "this reminder comes once" in driver.script.requests[-1].text


@pytest.mark.parametrize("runtime", [Claude, Codex])
def test_a_name_survives_clearing(workspace, runtime):
    driver = runtime(workspace)
    session = driver.start()
    session.turn(shell("ensemble name scout"), say("Renamed."))
    session.type("/clear")
    session.wait_for(lambda: "Renamed." not in session.screen(), "the screen to be cleared")
    session.turn(shell("ensemble note cleared"), prompt="Begin again.")
    assert [note["from"] for note in list_events(workspace, "note")] == ["scout"]


@pytest.mark.parametrize("runtime", [Claude, Codex])
@pytest.mark.parametrize("place", ["subfolder", "worktree"])
def test_the_sandbox_lets_the_shell_write_to_the_ledger(workspace, runtime, place):
    cwd = workspace.project / "src"
    if place == "worktree":
        cwd = workspace.root / "side tree"
        workspace.run("git", "worktree", "add", "--quiet", "-b", "side", cwd)
        workspace.ensemble("install", "codex", cwd=cwd)
    sandbox = {"enabled": True, "failIfUnavailable": True}
    update_json(workspace.home / ".claude/settings.json", {"sandbox": sandbox})
    driver = runtime(workspace, cwd=cwd)
    driver.run(shell("ensemble note sandboxed"))
    notes = list_events(workspace, "note")
    assert notes, driver.script.requests[-1].text[-1500:]
    assert notes[0]["from"].startswith(f"{driver.program}-run-")


@each_runtime
def test_the_hooks_need_no_ensemble_on_the_path(workspace, runtime):
    elsewhere = workspace.root / "other bin"
    elsewhere.mkdir()
    program = (workspace.bin / "ensemble").rename(elsewhere / "ensemble")
    workspace.run(program, "install")
    driver = runtime(workspace)
    driver.run()
    assert driver.saw(f"Run it as: '{program}'")


def test_claude_runs_only_the_everyday_commands_unasked(workspace):
    claude = Claude(workspace)
    claude.allowed_tools = ()
    claude.run(shell("ensemble note allowed"), shell("ensemble uninstall"))
    assert len(list_events(workspace, "note")) == 1
    assert (workspace.project / ".claude/settings.local.json").exists()


def test_a_teammate_edits_as_its_lead_and_leaves_the_mail(workspace):
    claude = Claude(workspace)
    told = tool("SendMessage", {"to": "team-lead", "message": "part is in", "summary": "done"})
    claude.start(teams=True).turn(
        claude.spawn(
            "coder",
            call(lambda request: send(workspace, "claude-lead", "for the lead alone")),
            write("part.txt", "by coder\n"),
            shell("ensemble inbox"),
            told,
        ),
        until("part is in"),
        until("for the lead alone"),
    )
    assert not claude.teammate("coder").saw("for the lead alone")
    assert claude.teammate("coder").saw("tell your lead")
    assert [change["agents"] for change in report(workspace, "changes")] == [["claude-lead"]]


def test_a_teammate_in_a_pane_is_no_second_lead(workspace):
    claude = Claude(workspace)
    claude.env["CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS"] = "1"
    session = claude.start("--teammate-mode", "tmux")
    claude.script.add(claude.spawn("coder"))
    session.type("Use a teammate.")
    session.wait_for(lambda: workspace.model.saw("Your edits count as claude-lead's"))
    records = list_sessions(str(workspace.project / ".pi-ensemble"))
    assert sorted((one.agent, one.member) for one in records) == [
        ("claude-lead", False),
        ("claude-lead", True),
    ]


@each_runtime
def test_the_brief_comes_again_after_compaction(workspace, runtime):
    update_json(workspace.home / ".pi/agent/settings.json", {"compaction": {"keepRecentTokens": 1}})
    driver = runtime(workspace)
    session = driver.start()
    session.turn(shell("ensemble claim src"))
    session.turn()
    if runtime is Pi:
        assert session.rpc.ask({"type": "compact"})["success"]
    else:
        session.type("/compact")
        session.wait_for(lambda: "ompacted" in session.screen(), "the compaction")
    session.turn(prompt="Go on from there.")
    assert "You hold:\n- src" in driver.script.requests[-1].text


def test_pi_keeps_the_tool_and_the_command_with_two_copies_installed(workspace):
    workspace.ensemble("install", "pi", "--user")
    pi = Pi(workspace)
    session = pi.start()
    session.turn(
        tool("ensemble", {"action": "send", "to": "codex", "body": "--force is broken"}),
        tool("ensemble", {"action": "claim", "path": "src"}),
        tool("ensemble", {"action": "ack", "messageId": "msg_unknown"}),
    )
    assert pi.script.requests[0].text.count("You are pi ") == 1
    [sent] = list_events(workspace, "send")
    assert (sent["from"], sent["body"]) == ("pi", "--force is broken")
    session.type('/ensemble note "two words"')
    session.wait_for(lambda: list_events(workspace, "note"))
    session.rpc.ask({"type": "new_session"})
    session.turn(tool("ensemble", {"action": "release", "path": "src"}))
    assert [note["body"] for note in list_events(workspace, "note")] == ["two words"]
    assert [one["agent"] for one in list_events(workspace, "release")] == ["pi"]


def test_pi_starts_beside_another_extensions_ensemble_tool(workspace):
    (workspace.project / ".pi/extensions/other.js").write_text(
        'export default (pi) => pi.registerTool({name: "ensemble", label: "e", description: "e",'
        'parameters: {type: "object", properties: {}}, execute: async () => ({content: []})});'
    )
    pi = Pi(workspace)
    pi.run()
    assert pi.saw("Edit freely")


@pytest.mark.parametrize("is_allowed", [True, False])
def test_pi_puts_a_forced_claim_to_the_user(workspace, is_allowed):
    workspace.ensemble("claim", "src", "--agent", "peer")
    pi = Pi(workspace)
    session = pi.start()
    pi.script.add(tool("ensemble", {"action": "claim", "path": "src", "force": True}), say())
    session.type("Take it.")
    [asked] = session.wait_for(
        lambda: [one for one in session.rpc.messages if one.get("method") == "confirm"]
    )
    session.rpc.send({"type": "extension_ui_response", "id": asked["id"], "confirmed": is_allowed})
    session.wait_idle()
    [entry] = report(workspace, "claims").values()
    assert entry["agent"] == ("pi" if is_allowed else "peer")


def test_pi_hands_work_to_claude_while_codex_is_kept_out(workspace):
    pi, claude, codex = Pi(workspace), Claude(workspace), Codex(workspace)
    asker, lead = pi.start(), claude.start()
    lead.turn()

    def intrude(request):
        [handoff] = list_events(workspace, "send")
        codex.run(edit("src/app.py", "old", "by codex"))
        assert (workspace.project / "src/app.py").read_text() == "old\n"
        asker.wait_idle()
        pi.script.add(shell("ensemble note 'result received'"), say("Thanks."))
        return [
            shell(f"ensemble ack {handoff['messageId']}"),
            edit("src/app.py", "old", "by claude"),
            shell("ensemble send pi 'Changed src/app.py' --type result"),
            say("Finished."),
        ]

    claude.script.add(call(intrude))
    pi.script.add(shell("ensemble send claude-lead 'Rework the app' --give src"), say("Sent."))
    asker.type("Hand it over.")
    asker.wait_saw("| Changed src/app.py")
    asker.wait_idle()
    assert claude.saw("| Rework the app")
    assert codex.saw("already claimed by claude-lead")
    assert (workspace.project / "src/app.py").read_text() == "by claude\n"
    notes = {note["from"]: note.get("kind") for note in list_events(workspace, "note")}
    assert notes == {"pi": None, "claude-lead": "last_word"}
    assert report(workspace, "claims") == {}
    assert report(workspace, "messages", "--open") == []
