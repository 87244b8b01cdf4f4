"""The relay against the real Claude Code and Codex."""

import json
import os
import shutil
import signal
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from .harness import Claude, Codex, call, say, shell, update_json, write


class Relay:
    """A handoff from `lead` to `worker`, who is given `src`."""

    def __init__(self, workspace, driver):
        self.workspace, self.driver = workspace, driver
        self.project = workspace.project
        workspace.ensemble("init")
        self.id = self.ask("send", "worker", "Add the parser", "--from", "lead", "--give", "src")[
            "messageId"
        ]
        self.argv = ["ensemble", "relay", self.id, "--to", driver.program, "--json"]

    def ask(self, *words):
        return json.loads(self.workspace.ensemble(*words, "--json").stdout)

    def run(self, *steps, args=(), code=0):
        self.driver.script.add(*steps)
        done = self.workspace.run(*self.argv, *args, env=self.driver.env, check=False)
        assert done.returncode == code, done
        return json.loads(done.stdout)

    @property
    def message(self):
        return self.ask("show", self.id)["message"]

    @property
    def told(self):
        return self.driver.script.requests[-1].text

    def read_lead_mail(self):
        return [one["body"] for one in self.ask("inbox", "--agent", "lead")["messages"]]


@pytest.fixture(params=[Claude, Codex])
def relay(request, workspace):
    return Relay(workspace, request.param(workspace))


def list_sleepers(seconds):
    def is_sleeper(path):
        try:
            return path.read_bytes() == f"sleep\0{seconds}\0".encode()
        except OSError:
            return False

    return [path for path in Path("/proc").glob("[0-9]*/cmdline") if is_sleeper(path)]


def test_the_worker_acts_as_the_recipient_and_its_result_is_posted(relay):
    seen = []
    run = relay.run(
        call(lambda _: seen.append(relay.message["status"])),
        write("src/parser.py", "x = 1\n"),
        shell("ensemble check src && ensemble note halfway"),
        say("Added src/parser.py"),
    )
    assert seen == ["acked"]
    assert "Add the parser" in relay.told
    assert (relay.project / "src/parser.py").read_text() == "x = 1\n"
    assert (run["cwd"], run["changed"]) == (str(relay.project), ["src/parser.py"])
    journal = (relay.project / ".pi-ensemble/audit.jsonl").read_text()
    events = [json.loads(line) for line in journal.splitlines()]
    assert [one["from"] for one in events if one["action"] == "note"] == ["worker"]
    assert events[-1]["sessionId"] == run["sessionId"] is not None
    assert relay.read_lead_mail() == ["Added src/parser.py"]
    assert (relay.message["status"], relay.ask("claims")) == ("done", {})


def test_the_model_and_effort_reach_the_provider_and_a_fix_keeps_them(relay):
    model = {"claude": "claude-opus-4-6", "codex": "gpt-5.4"}[relay.driver.program]
    for args in (["--model", model, "--effort", "low"], ["--fix", "Handle tabs"]):
        run = relay.run(say("Done"), args=args)
        body = relay.driver.script.requests[-1].body
        effort = (body.get("output_config") or body["reasoning"])["effort"]
        assert (body["model"], effort) == (model, "low")
    assert run["start"] == "warm"


def install_hooks(relay):
    relay.workspace.ensemble("install", relay.driver.program)
    relay.driver.trust()


def test_the_guard_lets_the_worker_into_its_own_paths_only(relay):
    install_hooks(relay)
    relay.ask("claim", "docs", "--agent", "other")
    relay.run(write("src/a.py", "1\n"), write("docs/a.md", "1\n"), say("Half done"))
    assert (relay.project / "src/a.py").exists()
    assert not (relay.project / "docs/a.md").exists()


def test_the_worker_takes_no_other_mail_even_with_hooks(relay):
    install_hooks(relay)
    relay.ask("send", "worker", "Earlier secret errand", "--from", "lead")
    relay.run(
        call(lambda _: relay.ask("send", "worker", "Later secret errand", "--from", "lead")),
        shell("ensemble inbox; ensemble brief"),
        say("Parser added"),
    )
    assert not relay.driver.saw("secret errand")
    unread = relay.ask("inbox", "--agent", "worker", "--since-last-read")["messages"]
    assert [one["body"] for one in unread] == ["Earlier secret errand", "Later secret errand"]
    assert relay.read_lead_mail() == ["Parser added"]


def test_a_fix_resumes_the_session_even_after_its_work_is_committed(relay):
    first = relay.run(write("src/a.py", "1\n"), shell("echo mark-$((6*7))"), say("First try"))
    relay.workspace.run("git", "add", "-A")
    relay.workspace.run("git", "commit", "-m", "Keep")
    held = []
    second = relay.run(
        call(lambda _: held.extend(relay.ask("claims").values())),
        shell("echo 2 > src/b.py; echo out > ../outside"),
        say("Second try"),
        args=["--fix", "Handle tabs"],
    )
    assert (second["start"], second["sessionId"]) == ("warm", first["sessionId"])
    assert "mark-42" in relay.told and "Handle tabs" in relay.told
    assert relay.told.count("Add the parser") == 1
    assert (relay.project / "src/b.py").exists()
    assert not (relay.workspace.root / "outside").exists()
    assert [claim["agent"] for claim in held] == ["worker"]
    assert relay.read_lead_mail() == ["First try", "Second try"]
    assert relay.ask("claims") == {}


def test_a_lost_session_starts_cold_from_the_stored_prompt(relay):
    first = relay.run(shell("echo mark-$((6*7))"), say("First try"))
    for folder in (".claude/projects", ".codex/sessions"):
        shutil.rmtree(relay.workspace.home / folder, ignore_errors=True)
    second = relay.run(say("Second try"), args=["--fix", "Handle tabs"])
    assert (second["start"], second["reason"]) == ("cold", "the session could not be resumed")
    assert second["sessionId"] != first["sessionId"]
    assert "Add the parser" in relay.told and "Handle tabs" in relay.told
    assert "mark-42" not in relay.told
    third = relay.run(say("Third try"), args=["--fix", "And spaces"])
    assert (third["start"], third["sessionId"]) == ("warm", second["sessionId"])


@pytest.mark.parametrize(("status", "outcome"), [(400, "failed"), (401, "auth")])
def test_a_refusal_by_the_model_is_posted(relay, status, outcome):
    class Refusing(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            self.send_error(status)

    with ThreadingHTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        if relay.driver.program == "claude":
            relay.driver.env |= {"ANTHROPIC_BASE_URL": url, "CLAUDE_CODE_MAX_RETRIES": "0"}
        else:
            settings = relay.driver.settings
            quick = f'{url}/v1"\nrequest_max_retries = 0\nstream_max_retries = 0'
            settings.write_text(settings.read_text().replace(f'{relay.driver.url}/v1"', quick))
        try:
            run = relay.run(code=1)
        finally:
            server.shutdown()
    assert run["outcome"] == outcome
    assert len(relay.read_lead_mail()) == 1
    is_paused = outcome == "auth"
    assert relay.message["status"] == ("blocked" if is_paused else "done")
    assert relay.message.get("failed", False) is not is_paused
    assert bool(relay.ask("claims")) is is_paused


def test_an_audit_writes_and_records_nothing(relay):
    journal = relay.project / ".pi-ensemble/audit.jsonl"
    before = journal.read_bytes()
    run = relay.run(write("a.txt", "x\n"), shell("touch b.txt"), say("Fine"), args=["--audit"])
    assert (run["result"], run["changed"]) == ("Fine", [])
    assert journal.read_bytes() == before
    assert not (relay.project / ".pi-ensemble/relay").exists()
    assert not list(relay.workspace.home.rglob(f"*{run['sessionId']}*.jsonl"))
    relay.run(say("Still fine"), args=["--audit", "--record"])
    assert relay.read_lead_mail() == ["Still fine"]


def test_ambient_mcp_servers_stay_off(relay):
    marker = relay.workspace.root / "started"
    server = {"command": "touch", "args": [str(marker)]}
    update_json(relay.project / ".mcp.json", {"mcpServers": {"near": server}})
    update_json(relay.workspace.home / ".claude.json", {"mcpServers": {"far": server}})
    for folder, name in ((relay.project, "near"), (relay.workspace.home, "far")):
        (folder / ".codex").mkdir(exist_ok=True)
        with (folder / ".codex/config.toml").open("a") as file:
            file.write(f'\n[mcp_servers.{name}]\ncommand = "touch"\nargs = ["{marker}"]\n')
    relay.run(shell("sleep 1"), say("Done"))
    assert not marker.exists()
    relay.driver.run(shell("sleep 1"))
    assert marker.exists()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_no_process_behind(relay, number):
    seconds = f"600.{os.getpid()}"
    relay.driver.script.add(shell(f"setsid sleep {seconds} & sleep {seconds}"))
    process = subprocess.Popen(
        relay.argv,
        cwd=relay.project,
        env={**relay.workspace.env, **relay.driver.env},
        stdout=subprocess.PIPE,
    )
    relay.workspace.wait_for(lambda: len(list_sleepers(seconds)) == 2)
    process.send_signal(number)
    run = json.loads(process.communicate(timeout=60)[0])
    assert (process.returncode, run["outcome"]) == (130, "interrupted")
    assert list_sleepers(seconds) == []
    assert relay.message["failed"]


def test_a_spent_budget_is_its_own_outcome(workspace):
    relay = Relay(workspace, Claude(workspace))
    run = relay.run(shell("true"), args=["--max-budget-usd", "0.0000001"], code=1)
    assert run["outcome"] == "budget"


def test_a_missing_login_pauses_the_handoff(workspace):
    relay = Relay(workspace, Claude(workspace))
    key = relay.driver.env.pop("ANTHROPIC_API_KEY")
    assert relay.run(code=1)["outcome"] == "auth"
    assert relay.message["status"] == "blocked"
    assert len(relay.ask("claims")) == 1
    relay.driver.env["ANTHROPIC_API_KEY"] = key
    relay.run(say("Done"))
    assert relay.ask("messages", "--open") == []


def test_a_fix_returns_to_the_worktree_where_the_work_began(relay):
    tree = relay.workspace.root / "a tree"
    relay.workspace.run("git", "worktree", "add", "-b", "work", tree)
    relay.driver.script.add(shell("echo 1 > a.txt && ensemble note halfway"), say("First"))
    relay.workspace.run(*relay.argv, cwd=tree, env=relay.driver.env)
    assert "halfway" in relay.workspace.ensemble("board").stdout
    second = relay.run(shell("echo 2 > b.txt"), say("Second"), args=["--fix", "More"])
    assert (second["start"], second["cwd"]) == ("warm", str(tree))
    assert second["changed"] == ["a.txt", "b.txt"]
