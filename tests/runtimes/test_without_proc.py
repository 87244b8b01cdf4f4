"""Identity, liveness and waking in the real runtimes, where ensemble finds no `/proc`.

So it asks psutil, as on macOS. Most tests are those of other files, run once more.
"""

import json

import pytest

from ensemble.system import processes
from tests.systems import WITHOUT_PROC

from . import test_hooks, test_mcp_installed, test_stops
from .harness import Claude, Codex, Pi, shell
from .harness.gemini import Gemini


def read_sessions(workspace):
    paths = (workspace.project / ".pi-ensemble").glob("sessions/*.json")
    return [json.loads(path.read_text()) for path in paths]


@pytest.fixture(autouse=True)
def hide_proc(workspace, monkeypatch):
    monkeypatch.setattr(processes, "_read_namespace", lambda: "")
    # A runtime may drop the variable, and a helper may be started without the launcher.
    workspace.env["PYTHONPATH"] = str(WITHOUT_PROC)
    launcher = workspace.bin / "ensemble"
    head, start, rest = launcher.read_text().partition("from ensemble")
    hiding = f"sys.path.append({str(WITHOUT_PROC)!r})\nimport sitecustomize\n"
    launcher.write_text(head + hiding + start + rest)
    workspace.ensemble("init")
    yield
    stamps = [session["process"].split("/") for session in read_sessions(workspace)]
    assert stamps and all(start and space == "linux" for _, start, space in stamps), stamps


@pytest.mark.parametrize("runtime", [Claude, Codex, Gemini])
def test_a_one_shot_run_takes_neither_the_leads_name_nor_its_mail(workspace, runtime):
    driver, lead = runtime(workspace), test_hooks.LEADS.get(runtime, runtime.program)
    workspace.ensemble("install", runtime.program)
    test_hooks.send(workspace, lead, "for the lead")
    driver.run(shell("ensemble note mine"))
    [note] = test_hooks.list_events(workspace, "note")
    assert note["from"].startswith(f"{runtime.program}-run-")
    assert not driver.saw("for the lead")


def test_geminis_server_acts_as_the_agent_that_the_hooks_named(workspace):
    test_mcp_installed.test_the_server_acts_as_the_agent_that_the_hooks_named(workspace, Gemini, ())


def test_a_teammate_in_a_pane_is_no_second_lead(workspace):
    workspace.ensemble("install", "claude")
    test_hooks.test_a_teammate_in_a_pane_is_no_second_lead(workspace)


@pytest.mark.parametrize("runtime", [Claude, Codex, Pi])
def test_a_long_idle_session_is_woken_and_a_killed_one_is_missed(workspace, runtime):
    workspace.ensemble("install", runtime.program)
    driver, name = runtime(workspace), test_hooks.LEADS[runtime]
    session = driver.start()
    session.turn()
    workspace.wait_for(lambda: [one["state"] for one in read_sessions(workspace)] == ["idle"])
    # A session whose process is unknown would be gone after so long a silence.
    for path in (workspace.project / ".pi-ensemble").glob("sessions/*.json"):
        aged = json.loads(path.read_text()) | {"seen_at": "2020-01-01T00:00:00.000Z"}
        path.with_suffix(".tmp").write_text(json.dumps(aged))
        path.with_suffix(".tmp").replace(path)
    handoff = test_hooks.send(workspace, name, "please wake up")
    session.wait_saw("| please wake up")
    session.wait_idle()
    session.kill()
    told = workspace.ensemble("wait", handoff, "--agent", "peer", "--timeout", "60s", check=False)
    assert f"ensemble reassign {handoff}" in told.stdout


@pytest.mark.parametrize("runtime", [Claude, Gemini])
def test_an_allowed_command_is_seen_to_start(workspace, runtime):
    workspace.ensemble("install", runtime.program)
    test_stops.test_a_permission_prompt_is_waited_at_until_it_is_answered(workspace, None, runtime)
