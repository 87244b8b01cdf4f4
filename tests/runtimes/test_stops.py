"""What the real runtimes send when a session stops, and what the hooks make of it."""

import json
import time
from pathlib import Path

import pytest

from ensemble import Ledger
from ensemble.runtimes import load_runtime
from ensemble.sessions import signals
from ensemble.sessions.files import list_sessions

from .harness import Claude, Codex, Pi, call, edit, fail, read, say, shell, tool, write
from .harness.gemini import Gemini
from .harness.opencode import OpenCode

RECORDER = """\
if sys.argv[1:2] == ["hook"]:
    import os, tempfile
    data = sys.stdin.buffer.read()
    with open({log!r}, "ab") as log:
        log.write(data.strip() + b"\\n")
    copy = tempfile.TemporaryFile()
    copy.write(data)
    copy.seek(0)
    os.dup2(copy.fileno(), 0)
"""
# It goes on until the test ends it, so that the state can be looked at while it runs.
LONG_COMMAND = "touch started; node -e 0; until test -e go; do sleep 0.2; done"
CHOICES = {Claude: "1. Yes", Codex: "1. Yes", Gemini: "Allow once", OpenCode: "Allow once"}


@pytest.fixture
def ledger(workspace, runtime):
    (workspace.project / "src").mkdir()
    (workspace.project / "a.py").write_text("old\n")
    workspace.ensemble("install", runtime.program)
    return Ledger(workspace.project, environ=workspace.env)


@pytest.fixture
def recorded(workspace, ledger):
    """Give the payloads that the hooks have had so far."""
    log, launcher = workspace.root / "events.jsonl", workspace.bin / "ensemble"
    # Only a hook that starts a process passes the recorder.
    (workspace.project / ".pi-ensemble/config.yaml").write_text("helper: off\n")
    head, start, rest = launcher.read_text().partition("from ensemble")
    launcher.write_text(head + RECORDER.format(log=str(log)) + start + rest)
    return lambda: [json.loads(line) for line in log.read_text().splitlines() if line]


def find(workspace):
    [session] = list_sessions(str(workspace.project / ".pi-ensemble"))
    return session


def wait_state(session, state):
    workspace = session.driver.workspace
    folder = str(workspace.project / ".pi-ensemble")
    session.wait_for(lambda: [one.state for one in list_sessions(folder)] == [state], state, 40)
    return find(workspace)


@pytest.mark.parametrize("runtime", [Claude, Codex, Pi, Gemini, OpenCode])
def test_calls_are_told_alike_before_and_after(workspace, ledger, recorded, runtime):
    steps = [read("a.py"), edit("a.py", "old", "new"), write("b.py", "b\n"), shell("exit 3")]
    runtime(workspace).run(*steps, say("Which port?"))
    events = [load_runtime(runtime.program).read_event(one, {}) for one in recorded()]

    def tell(kind):
        return [
            (one.call_id, name(one.paths), name(one.whole_paths), one.command)
            for one in events
            if one.kind == kind and one.may_write and not one.command.startswith("cat ")
        ]

    def name(paths):
        return [Path(path).name for path in paths]

    before = tell(signals.BEFORE_TOOL)
    assert before == tell(signals.AFTER_TOOL)
    assert [one[1:] for one in before] == [
        (["a.py"], [], ""),
        (["b.py"], ["b.py"], ""),
        ([], [], "exit 3"),
    ]
    assert len({one[0] for one in before} - {""}) == len(before)
    after = [one for one in events if one.kind == signals.AFTER_TOOL]
    # Codex reads through its shell, and does not say how a command ended.
    if runtime is not Codex:
        assert name(after[0].read_paths) == ["a.py"]
        assert [one.command for one in after if one.is_failed] == ["exit 3"]
    assert [one.closing_words.strip() for one in events if one.closing_words] == ["Which port?"]


@pytest.mark.parametrize("runtime", [Claude, Codex, Pi, Gemini, OpenCode])
def test_an_api_error_ends_the_turn_until_the_next(workspace, ledger, runtime):
    driver = runtime(workspace)
    session = driver.start()
    driver.script.add(write("b.py", "b\n"))
    driver.script.rule = lambda request: fail(400, "The scripted quota is spent.")
    session.type("Go on.")
    failed = wait_state(session, "failed")
    assert "The scripted quota is spent." in failed.reason
    driver.script.rule = None
    driver.script.add(say("Which port?"))
    ledger.send(failed.agent, "serve it", agent="peer")
    if not load_runtime(runtime.program).TRAITS.woken:
        session.type("Try again.")
    session.wait_saw("| serve it")
    session.wait_for(lambda: "Which port?" in find(workspace).last_words, "its last words")
    assert (find(workspace).state, find(workspace).reason) == ("idle", "")


def start_asking(workspace, runtime):
    """Start a session whose runtime asks before the given step."""
    driver = runtime(workspace)
    if runtime is Claude:
        driver.allowed_tools = ()
        return driver.start(), shell(LONG_COMMAND)
    if runtime is Codex:
        request = {"sandbox_permissions": "require_escalated", "justification": "To go on."}
        step = tool("exec_command", {"cmd": LONG_COMMAND, "yield_time_ms": 30_000, **request})
        driver.settings.write_text(driver.settings.read_text().replace('"never"', '"on-request"'))
        return driver.start(), step
    return driver.start(asks=True), shell(LONG_COMMAND)


@pytest.mark.parametrize("runtime", [Claude, Codex, Gemini, OpenCode])
def test_a_permission_prompt_is_waited_at_until_it_is_answered(workspace, ledger, runtime):
    session, step = start_asking(workspace, runtime)
    session.driver.script.add(step, say("It ran."))
    session.type("Go on.")
    assert "touch started" in wait_state(session, "waiting").reason
    session.wait_for(lambda: CHOICES[runtime] in session.screen(), "the prompt to be shown", 40)
    # Claude Code ignores a key that comes with the prompt.
    time.sleep(1.5)
    assert find(workspace).state == "waiting"
    session.press("Enter")
    session.wait_for((workspace.project / "started").exists, "the command to start", 40)
    wait_state(session, "working")
    (workspace.project / "go").touch()
    wait_state(session, "idle")


@pytest.mark.parametrize("runtime", [Pi])
def test_a_question_of_the_guards_is_waited_at(workspace, ledger, runtime):
    ledger.claim("a.py", agent="peer")
    session = runtime(workspace).start()
    session.driver.script.add(shell("ensemble claim a.py --force"), say("Refused."))
    session.type("Go on.")
    assert "--force" in wait_state(session, "waiting").reason
    asked = session.wait_for(
        lambda: next((one for one in session.rpc.messages if one.get("method") == "confirm"), None)
    )
    session.rpc.send({"type": "extension_ui_response", "id": asked["id"], "confirmed": False})
    wait_state(session, "idle")


@pytest.mark.parametrize("runtime", [Claude])
def test_claude_is_woken_after_a_cd_a_question_and_esc(workspace, ledger, runtime):
    driver = runtime(workspace)
    session = driver.start()
    options = [{"label": port, "description": "A port."} for port in ("80", "8080")]
    question = {"question": "Which?", "header": "Port", "options": options, "multiSelect": False}
    driver.script.add(
        write("b.py", "b\n"), shell("cd src"), tool("AskUserQuestion", {"questions": [question]})
    )
    session.type("Go on.")
    assert wait_state(session, "waiting").reason == "a question in its chat"
    session.wait_for(lambda: "8080" in session.screen(), "the question to be shown")
    session.press("Escape")
    assert wait_state(session, "idle").is_interrupted
    ledger.send("claude-lead", "serve it", agent="peer")
    session.wait_saw("| serve it", 40)


@pytest.mark.parametrize("runtime", [Gemini])
def test_gemini_with_piped_input_takes_no_leads_name(workspace, ledger, runtime):
    driver = runtime(workspace)
    line = " ".join(driver.headless("", ())[:-2])
    workspace.run("sh", "-c", f"echo 'Go on.' | {line}", env=driver.env)
    assert driver.saw("You are gemini-run-")


@pytest.mark.parametrize("runtime", [Pi])
def test_a_run_inside_a_named_session_leaves_its_mail_and_claims(workspace, ledger, runtime):
    outer, inner = runtime(workspace, env={"PI_ENSEMBLE_AGENT": "planner"}), runtime(workspace)
    line = " ".join(inner.headless("Look.", ()))
    holders = []
    outer.run(
        shell("ensemble claim b.py"),
        shell(f"ensemble send planner 'for the outer' --from peer; {line} </dev/null"),
        call(lambda request: holders.extend(one["agent"] for one in ledger.claims().values())),
    )
    assert inner.saw("You are pi-run-") and not inner.saw("| for the outer")
    assert outer.saw("| for the outer") and holders == ["planner"]


@pytest.mark.parametrize("runtime", [Codex])
@pytest.mark.parametrize("model_name", ["gpt-5.5", "gpt-6-sol"])
def test_a_codex_command_is_guarded_in_its_own_folder(workspace, ledger, runtime, model_name):
    (workspace.project / "src/held.py").write_text("old\n")
    ledger.claim("src/held.py", agent="peer")

    def run(**more):
        args = {"cmd": 'echo "new" > held.py', **more}
        if model_name == "gpt-5.5":
            return tool("exec_command", args)
        return tool("exec", f"text(await tools.exec_command({json.dumps(args)}));")

    driver = runtime(workspace)
    driver.run(run(workdir=str(workspace.project / "src")), run(), args=["-m", model_name])
    assert driver.saw("claimed by peer")
    assert (workspace.project / "src/held.py").read_text() == "old\n"
    assert (workspace.project / "held.py").read_text() == "new\n"


@pytest.mark.parametrize("runtime", [Codex, Pi, Gemini, OpenCode])
def test_esc_ends_the_turn(workspace, ledger, runtime):
    session = runtime(workspace).start()
    session.driver.script.add(write("b.py", "b\n"), shell(LONG_COMMAND))
    session.type("Go on.")
    session.wait_for((workspace.project / "started").exists, "the command to start", 40)
    if runtime is Pi:
        session.rpc.ask({"type": "abort"})
    else:
        # OpenCode takes the first for a slip.
        for _ in range(2 if runtime is OpenCode else 1):
            time.sleep(0.3)
            session.press("Escape")
    assert wait_state(session, "idle").is_interrupted
