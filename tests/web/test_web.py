import json
import signal
import subprocess
import sys
import time

import pytest

from ensemble.core.limits import BODY_BYTES_MAX
from ensemble.system.hints import ADD_EXTRAS
from tests.dashboard.support import PATIENCE_SECONDS, Site, serve
from tests.systems import needs_posix


@pytest.fixture
def site(project):
    with serve(project) as site:
        yield site


def list_claims(site):
    rows = site.wait_for(lambda _: True)["claims"]
    return {claim["agent"]: claim["seq"] for row in rows for claim in row["claims"]}


def test_every_address_needs_the_token(project, site):
    before = project.journal.read_bytes()
    for path in ("", "main.js", "icon.svg", "api/stream", "api/search?text=a", "api/send"):
        for prefix in ("/", "/wrong/", "/%C3%A9/", site.prefix[:-2] + "/", site.prefix[:-1] + "x/"):
            assert site.request(prefix + path).status == 403
    mail = json.dumps({"to": "pi", "body": "x"})
    assert site.request("/api/send", "POST", mail, Origin=site.origin).status == 403
    assert project.journal.read_bytes() == before
    assert site.request().status == site.request("main.js").status == 200


def test_host_and_origin_are_checked(project, site):
    for host in ("example.invalid", f"127.0.0.1.example.invalid:{site.port}", ""):
        assert site.request(Host=host).status == 403
    assert site.request(Host=f"localhost:{site.port}").status == 200
    mail = json.dumps({"to": "pi", "body": "x"})
    for origin in ("http://example.invalid", "null", "http://127.0.0.1:1"):
        assert site.request(Origin=origin).status == 403
        assert site.request("api/send", "POST", mail, Origin=origin).status == 403
    assert site.request("api/send", "POST", mail).status == 403
    assert len(project.events()) == 1


def test_every_response_has_a_strict_policy(site):
    for path in ("", "/", "missing"):
        policy = site.request(path).headers["Content-Security-Policy"]
        assert policy.startswith("default-src 'none'")
        assert "unsafe" not in policy


def test_no_project_file_is_served(project, site):
    project.write("notes.html", "private")
    for path in ("notes.html", ".pi-ensemble/audit.jsonl", "../server.py", "..%2Fserver.py"):
        assert site.request(path).status == 404


@pytest.mark.skipif(sys.platform != "linux", reason="reads the kernel's table of sockets")
def test_it_listens_on_loopback_only(site):
    with open("/proc/net/tcp") as table:
        rows = [line.split() for line in table]
    port = f":{site.port:04X}"
    assert [row[1] for row in rows if row[1].endswith(port) and row[3] == "0A"] == [
        "0100007F" + port
    ]


def test_looking_marks_nothing_as_read(project, ledger, site):
    handoff = project.send("pi", "codex", "Review the parser")
    before = project.journal.read_bytes()
    assert site.wait_for(lambda _: True)["handoffs"][0]["state"] == "unread"
    assert "Review the parser" in site.request(f"api/thread?id={handoff}").text
    assert handoff in site.request("api/search?text=PARSER").text
    assert project.journal.read_bytes() == before
    assert "Review the parser" in ledger.inbox(agent="codex", since_last_read=True)["content"]


def test_an_ack_falls_due_without_an_event(project, ledger):
    project.write(".pi-ensemble/config.yaml", "ack_within: 2s\n")
    with serve(project) as site:
        glance = site.wait_for(lambda one: one["needs"], lambda: ledger.send("pi", "x", agent="a"))
    assert glance["needs"][0]["kind"] == "overdue"


def test_the_stream_reports_a_ledger_that_cannot_be_read_and_recovers(project, site):
    aside = project.root / "aside"
    assert site.wait_for(lambda update: "hint" in update, lambda: project.folder.rename(aside))
    assert site.wait_for(lambda update: "feed" in update, lambda: aside.rename(project.folder))


def test_a_repeated_send_arrives_once(project, site):
    first, second = (site.post("send", to="pi", body="Go", key="k") for _ in range(2))
    assert first["messageId"] == second["messageId"]
    assert [event["from"] for event in project.events()[1:]] == ["human"]


def test_bad_requests_are_refused_and_change_nothing(project, site):
    for action, fields, code in [
        ("send", {"to": "pi"}, "bad_request"),
        ("send", {"to": ["pi"], "body": "x"}, "bad_request"),
        ("send", {"to": "../x", "body": "x"}, "bad_name"),
        ("send", {"to": "pi", "body": " "}, "empty_body"),
        ("send", {"to": "pi", "body": "\ud800"}, "bad_encoding"),
        ("send", {"to": "pi", "body": "x" * (BODY_BYTES_MAX + 1)}, "body_too_large"),
        ("done", {"messageId": "msg_unknown", "seenTo": "a", "seenState": ""}, "unknown_message"),
        ("release", {"agent": "pi", "claims": [[]]}, "bad_request"),
        ("release", {"agent": "pi", "claims": [9]}, "not_held"),
    ]:
        assert site.post(action, 400, **fields)["code"] == code
    for body in (b"[]", b"{", b"\xff"):
        assert site.request("api/send", "POST", body, Origin=site.origin).status == 400
    assert site.request("api/search?text=").status == 400
    assert len(project.events()) == 1


def test_release_spares_those_who_share_the_path_and_tells_the_holder(project, ledger, site):
    for agent in ("pi", "codex"):
        ledger.claim("src/*.py", agent=agent, shared=True)
    [event] = site.post("release", agent="codex", claims=[list_claims(site)["codex"]])
    assert (event["action"], event["agent"]) == ("release", "human")
    assert list(list_claims(site)) == ["pi"]
    assert "released your claim on src/*.py" in ledger.inbox(agent="codex")["content"]


def test_release_spares_a_claim_taken_since(ledger, site):
    ledger.claim("a.py", agent="codex")
    seen = list_claims(site)["codex"]
    ledger.claim("a.py", agent="pi", force=True)
    assert site.post("release", 400, agent="codex", claims=[seen])["code"] == "not_held"
    assert list(list_claims(site)) == ["pi"]


@needs_posix("signals")
def test_an_interrupt_ends_it_cleanly_with_a_stream_open(site):
    with site.connect() as connection:
        connection.request("GET", site.prefix + "api/stream")
        response = connection.getresponse()
        assert response.readline() == b"event: glance\n"
        site.process.send_signal(signal.SIGINT)
        assert site.process.wait(PATIENCE_SECONDS) == 130
    assert site.process.stderr.read() == ""


def test_a_bad_or_busy_port_is_refused(project, site):
    for port in ("http", "65536", "-1", site.port):
        assert "ensemble web --port 0" in project.run("web", "--port", port, code=1).stderr


@needs_posix("scripts as programs")
def test_it_opens_the_browser_at_its_address(project):
    browser = project.write("browser", '#!/bin/sh\nprintf %s "$1" > url && mv url opened\n')
    browser.chmod(0o755)
    with project.start("web", env={"BROWSER": str(browser)}) as process:
        try:
            url, deadline = Site(process).url, time.monotonic() + PATIENCE_SECONDS
            while not (project.root / "opened").exists() and time.monotonic() < deadline:
                time.sleep(0.05)
        finally:
            process.terminate()
    assert (project.root / "opened").read_text() == url


def test_without_the_extra_one_line_says_how_to_install_it(project):
    code = "import sys; sys.modules['uvicorn'] = None; from ensemble.cli.main import main; main()"
    argv = [sys.executable, "-c", code, "web"]
    done = subprocess.run(argv, cwd=project.root, env=project.environ, capture_output=True)
    assert done.returncode == 1
    assert done.stderr.decode() == f"ensemble web needs its extra. {ADD_EXTRAS}\n"
