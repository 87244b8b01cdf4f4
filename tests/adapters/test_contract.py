"""What every adapter must do. A new one is held to it by its line in `RUNTIMES`."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from ensemble.runtimes import RUNTIMES, load_runtime
from ensemble.runtimes.servers import PLANNERS
from scripts import generate
from tests.adapters.dialects import DIALECTS
from tests.hooks.support import SILENCE, configure, list_holders

TRAITS = {name: load_runtime(name).TRAITS for name in RUNTIMES}
HOOKED = [name for name in RUNTIMES if load_runtime(name).EVENTS]


def each(names):
    return pytest.mark.parametrize("runtime", names)


def each_that_is(trait):
    return each([name for name in RUNTIMES if getattr(TRAITS[name], trait)])


def list_files(project):
    folders = (project.root, Path(project.environ["HOME"]))
    paths = [path for folder in folders for path in folder.rglob("*")]
    return {
        path: path.is_file() and path.read_bytes()
        for path in paths
        if ".pi-ensemble" not in path.parts
    }


def list_checks(project):
    return {one["name"]: one for one in project.json("doctor")["checks"]}


def test_the_table_in_the_docs_is_current():
    page = generate.RUNTIMES_PAGE.read_text("utf-8")
    assert page == generate.render_runtimes(page), "run `make docs`"
    assert [name for name in RUNTIMES if f"(`{name}`)" not in page] == []


@each(RUNTIMES)
def test_it_claims_no_more_than_its_events_allow(runtime):
    traits, kinds = TRAITS[runtime], set(load_runtime(runtime).EVENTS.values())
    assert traits.name == runtime
    assert traits.enforced == ("before_tool" in kinds)
    assert traits.delivered == bool({"after_tool", "prompt"} & kinds)
    assert traits.woken == ("journal_changed" in kinds or traits.nudge is not None)
    assert (runtime in DIALECTS) == bool(kinds)
    has_driver = (generate.REPOSITORY / f"tests/runtimes/harness/{runtime}.py").exists()
    assert traits.verified == has_driver


@each(RUNTIMES)
@pytest.mark.parametrize("scope", [(), ("--user",)])
def test_install_is_repeatable_and_uninstall_undoes_it(project, runtime, scope):
    before = list_files(project)
    words = ["install", runtime, *scope, *(["--mcp"] if runtime in PLANNERS else [])]
    if scope and runtime not in HOOKED:
        assert "belongs to a project" in project.run(*words, code=1).stderr
        return
    assert project.json(*words, "--dry-run")["files"]
    assert list_files(project) == before
    assert project.json(*words)["files"]
    assert project.json(*words)["files"] == []
    checks = list_checks(project)
    assert checks[f"hooks-{runtime}"]["message"].startswith("installed")
    assert (f"mcp-{runtime}" in checks) == (runtime in PLANNERS)
    project.run("uninstall", runtime, *scope)
    assert list_files(project) == before
    assert not {f"hooks-{runtime}", f"mcp-{runtime}"} & set(list_checks(project))


@each(RUNTIMES)
def test_bad_input_never_stops_the_runtime(project, runtime):
    for stdin in ("", "[1]", '{"hook_event_name": 7, "type": [], "toolCall": 1}'):
        done = project.run("hook", runtime, stdin=stdin)
        assert (done.stdout, done.stderr) == ("", "")
    assert "no JSON object" in list_checks(project)[f"hooks-{runtime}-failure"]["message"]


@each(HOOKED)
def test_a_session_is_named_briefed_and_known_by_its_shell(project, ledger, start, runtime):
    lead = TRAITS[runtime].lead
    project.run("install", runtime)
    ledger.send(lead, "early mail", agent="peer")
    chat = start(runtime)
    assert f"You are {lead} " in chat.brief
    assert "| early mail" in chat.brief
    assert chat.whoami() == lead
    assert list_checks(project)[f"hooks-{runtime}"]["status"] == "pass"


@each_that_is("delivered")
def test_mail_is_delivered_once_and_holds_a_stop(ledger, start, runtime):
    chat, lead = start(runtime), TRAITS[runtime].lead
    ledger.send(lead, "mid-turn", agent="peer")
    kind, text = chat.fire(chat.dialect.step)
    assert (kind, "| mid-turn" in text) == ("context", True)
    assert chat.fire(chat.dialect.step) == SILENCE
    ledger.send(lead, "late", agent="peer")
    kind, text = chat.fire(chat.dialect.stop)
    # Gemini CLI continues by denying the stop.
    assert (kind, "| late" in text) == ("deny" if runtime == "gemini" else "continue", True)
    assert chat.fire(chat.dialect.stop) == SILENCE


@each_that_is("enforced")
def test_a_held_file_is_denied_and_a_free_one_is_not(ledger, start, runtime):
    ledger.claim("held.py", agent="peer")
    chat = start(runtime)
    for kind, text in (chat.edit("held.py"), chat.shell("echo x > held.py")):
        assert (kind, "claimed by peer" in text) == ("deny", True)
    forced = chat.shell("ensemble claim held.py --force")
    assert forced.kind == ("ask" if TRAITS[runtime].asks else "deny")
    assert chat.edit("free.py") == SILENCE
    assert list_holders(ledger) == {"held.py": "peer"}


@each_that_is("enforced")
def test_a_warning_decides_nothing(project, ledger, start, runtime):
    configure(project, "guard: warn")
    ledger.claim("held.py", agent="peer")
    chat = start(runtime)
    done = chat.send(chat.dialect.before_tool, chat.dialect.shell("echo x > held.py"))
    assert done.returncode == 0
    assert [word for word in ('"deny"', '"allow"', "{}") if word in done.stdout] == []
    assert f"hooks-{runtime}-failure" not in list_checks(project)


@each([name for name in RUNTIMES if TRAITS[name].woken and not TRAITS[name].nudge])
def test_an_idle_session_wakes_for_a_handoff_only(ledger, start, runtime):
    chat, lead = start(runtime), TRAITS[runtime].lead
    ledger.send(lead, "a note", agent="peer", type="note")
    assert chat.fire(chat.dialect.wake) == SILENCE
    ledger.send(lead, "a handoff", agent="peer")
    kind, text = chat.fire(chat.dialect.wake)
    assert (kind, "| a handoff" in text) == ("wake", True)


@each(HOOKED)
def test_a_tool_call_imports_nothing_heavy(project, start, runtime):
    chat, event = start(runtime), DIALECTS[runtime].before_tool
    payload = chat.dialect.frame(event, chat.id, str(project.root)) | chat.dialect.edit("a.py")
    script = (
        "import sys; before = set(sys.modules); import ensemble.cli.main as m; "
        f"m.run(['hook', {runtime!r}, '--event', {event!r}]); print(*set(sys.modules) - before)"
    )
    options = {"env": project.environ, "text": True, "input": json.dumps(payload)}
    loaded = set(subprocess.check_output([sys.executable, "-c", script], **options).split())
    assert "ensemble.guard.check" in loaded
    assert not loaded & {"re", "json", "typing", "pathlib", "dataclasses", "typer"}
