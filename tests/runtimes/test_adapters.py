"""The installed hooks, in the real Gemini CLI and OpenCode."""

import json

import pytest

from ensemble import Ledger
from ensemble.sessions.files import list_sessions

from .harness import call, edit, read, say, shell, tool, write
from .harness.gemini import Gemini
from .harness.opencode import OpenCode

each_runtime = pytest.mark.parametrize("runtime", [Gemini, OpenCode])


@pytest.fixture
def project_name():
    return "my project"


@pytest.fixture
def ledger(workspace):
    (workspace.project / "src").mkdir()
    (workspace.project / "src/app.py").write_text("old\n")
    workspace.ensemble("install", "gemini", "opencode")
    return Ledger(workspace.project, environ=workspace.env)


def as_lead(workspace, runtime, **options):
    return runtime(workspace, env={"PI_ENSEMBLE_AGENT": runtime.program}, **options)


def list_events(workspace, action):
    lines = (workspace.project / ".pi-ensemble/audit.jsonl").read_text().splitlines()
    return [event for event in map(json.loads, lines) if event["action"] == action]


def send(ledger, to, body, **options):
    return call(lambda request: ledger.send(to, body, agent="peer", **options))


@each_runtime
@pytest.mark.parametrize("also_for_user", [False, True])
def test_the_brief_and_later_mail_reach_the_model_once(workspace, ledger, runtime, also_for_user):
    name = runtime.program
    if also_for_user:
        workspace.ensemble("install", name, "--user")
    ledger.send(name, "waiting at the start", agent="peer")
    driver = as_lead(workspace, runtime)
    driver.run(send(ledger, name, "sent mid-run"), shell("false"), read("missing.txt"))
    first, second, last = driver.script.requests
    assert f"You are {name} " in first.text
    assert "| waiting at the start" in first.text
    assert "| sent mid-run" in second.text
    for text in ("Edit freely", "| waiting at the start", "| sent mid-run"):
        assert last.text.count(text) == 1
    report = json.loads(workspace.ensemble("doctor", "--json").stdout)
    checks = {check["name"]: check["status"] for check in report["checks"]}
    assert checks[f"hooks-{name}"] == "pass"
    assert f"hooks-{name}-failure" not in checks


@pytest.mark.parametrize(
    ("runtime", "shell_tool", "folder_key"),
    [(Gemini, "run_shell_command", "dir_path"), (OpenCode, "shell", "workdir")],
)
def test_a_denied_edit_leaves_the_file_unchanged(
    workspace, ledger, runtime, shell_tool, folder_key
):
    ledger.claim("src", agent="peer")
    driver = runtime(workspace)
    driver.run(
        edit("src/app.py", "old", "new"),
        write("src/app.py", "new\n"),
        shell("echo new > src/app.py"),
        tool(shell_tool, {"command": "echo new > app.py", folder_key: "src"}),
        shell("ensemble claim src --force"),
        write("free.txt", "mine\n"),
    )
    assert (workspace.project / "src/app.py").read_text() == "old\n"
    assert driver.script.requests[-1].text.count("src/app.py is already claimed by peer") >= 4
    assert (workspace.project / "free.txt").read_text() == "mine\n"
    [author] = list_events(workspace, "change")[-1]["agents"]
    assert author.startswith(f"{runtime.program}-run-")
    assert len(ledger.claims(agent="peer")) == 1


@each_runtime
def test_the_shell_acts_as_the_session_and_not_as_the_person(workspace, ledger, runtime):
    ledger.send("human", "for the person alone", agent="peer")
    driver = runtime(workspace)
    driver.run(shell("ensemble inbox; ensemble note here"))
    [note] = list_events(workspace, "note")
    assert note["from"].startswith(f"{runtime.program}-run-")
    assert driver.saw(f"You are {note['from']} ")
    assert "for the person alone" in workspace.ensemble("inbox").stdout


def test_gemini_without_hooks_is_not_the_person_either(workspace):
    workspace.ensemble("init")
    Gemini(workspace).run(shell("ensemble note here"))
    assert [note["from"] for note in list_events(workspace, "note")] == ["gemini-shell"]


def test_gemini_goes_on_for_mail_that_comes_with_its_last_answer(workspace, ledger):
    gemini = as_lead(workspace, Gemini)
    gemini.run(send(ledger, "gemini", "one more thing"), say(), say("Seen."))
    assert "| one more thing" in gemini.script.requests[-1].text


def test_a_one_shot_opencode_leaves_late_mail_unread(workspace, ledger):
    as_lead(workspace, OpenCode).run(send(ledger, "opencode", "too late"), say())
    assert "too late" in workspace.ensemble("inbox", "--agent", "opencode").stdout


def test_opencode_finds_the_plugin_from_a_subfolder(workspace, ledger):
    ledger.claim("src", agent="peer")
    opencode = OpenCode(workspace, cwd=workspace.project / "src")
    opencode.run(write("app.py", "new\n"))
    assert opencode.saw("src/app.py is already claimed by peer")


def test_an_opencode_subagent_acts_for_its_lead_and_leaves_its_mail(workspace, ledger):
    opencode = as_lead(workspace, OpenCode)
    opencode.run(
        tool("subagent", {"agent": "general", "description": "part", "prompt": "Do your part."}),
        send(ledger, "opencode", "for the lead"),
        shell("ensemble note below"),
        shell("ensemble inbox"),
        say("Part done."),
        say(),
    )
    *_, member, lead = opencode.script.requests
    assert "tell your lead" in member.text
    assert "for the lead" not in member.text
    assert "| for the lead" in lead.text
    assert [note["from"] for note in list_events(workspace, "note")] == ["opencode"]


def test_an_idle_opencode_wakes_for_a_handoff_and_not_for_a_note(workspace, ledger):
    opencode = OpenCode(workspace)
    session = opencode.start()
    session.turn()
    asked = len(opencode.script.requests)
    opencode.script.add(shell("ensemble note awake"), say("Awake."))
    ledger.send("opencode", "only a note", agent="peer", type="note")
    ledger.send("opencode", "please wake up", agent="peer")
    session.wait_idle()
    assert "| please wake up" in opencode.script.requests[asked].text
    assert [note["from"] for note in list_events(workspace, "note")] == ["opencode"]
    session.turn(send(ledger, "opencode", "at the stop", type="note"), say(), say("Seen."))
    assert "| at the stop" in opencode.script.requests[-1].text


@pytest.mark.parametrize(("runtime", "command"), [(Gemini, "/clear"), (OpenCode, "/new")])
def test_a_fresh_conversation_keeps_the_name_and_is_briefed(workspace, ledger, runtime, command):
    driver = runtime(workspace)
    session = driver.start()
    session.turn(shell("ensemble note one"), write("mine.txt", "mine\n"))
    # The screen is idle before the stop's hook has looked for mail. The turn ends after that.
    session.wait_for(lambda: list_sessions(ledger.project.folder)[-1].turn_ended_at, "its end")
    ledger.send(runtime.program, "sent in between", agent="peer", type="note")
    session.type(command)
    session.wait_for(lambda: driver.script.last_said not in session.screen(), "a blank screen", 30)
    session.turn(shell("ensemble note two"), prompt="Begin something else.")
    assert [note["from"] for note in list_events(workspace, "note")] == [runtime.program] * 2
    assert driver.script.requests[-1].text.count(f"You are {runtime.program} ") == 1
    assert "| sent in between" in driver.script.requests[-1].text


def test_gemini_runs_hooks_that_were_installed_among_comments(workspace):
    settings = workspace.project / ".gemini/settings.json"
    settings.parent.mkdir()
    settings.write_text('{\n  /* mine */\n  "ui": {} // also mine\n}\n')
    workspace.ensemble("install", "gemini")
    Ledger(workspace.project, environ=workspace.env).claim(
        str(workspace.project / "held.py"), agent="peer"
    )
    as_lead(workspace, Gemini).run(write("free.py", "new\n"), write("held.py", "new\n"))
    assert (workspace.project / "free.py").exists()
    assert not (workspace.project / "held.py").exists()


def test_gemini_puts_a_forced_claim_to_the_user_and_with_none_refuses_it(workspace, ledger):
    ledger.claim("src/app.py", agent="peer")
    force = shell("ensemble claim src/app.py --force")
    headless = as_lead(workspace, Gemini)
    headless.run(force)
    assert headless.saw("Only the user may decide that")
    gemini = as_lead(workspace, Gemini)
    session = gemini.start()
    gemini.script.add(force)
    session.type("Go")
    session.wait_for(lambda: "Allow once" in session.screen())
    assert "ensemble: this" in session.screen()
    session.press("Enter")
    session.wait_for(lambda: not ledger.claims(agent="peer"))
