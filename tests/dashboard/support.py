"""A running `ensemble web`, and sessions as the hooks would leave them."""

import http.client
import json
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

from ensemble.core.formats.times import format_time
from ensemble.sessions.files import save_session
from ensemble.sessions.session import Session
from ensemble.system.processes import stamp_process
from tests.hooks.support import Sessions

PATIENCE_SECONDS = 60


class Site:
    def __init__(self, process):
        self.process = process
        self.url = process.stdout.readline().strip()
        assert self.url, process.stderr.read()
        self.port, self.prefix = urlsplit(self.url).port, urlsplit(self.url).path
        self.origin = f"http://127.0.0.1:{self.port}"

    def connect(self):
        return closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_SECONDS))

    def request(self, path="", method="GET", body=None, **headers):
        """A path that starts with a slash goes without the token."""
        with self.connect() as connection:
            connection.request(
                method, path if path[:1] == "/" else self.prefix + path, body, headers
            )
            response = connection.getresponse()
            response.text = response.read().decode()
            return response

    def post(self, action, status=200, **fields):
        response = self.request(f"api/{action}", "POST", json.dumps(fields), Origin=self.origin)
        assert response.status == status, response.text
        answer = json.loads(response.text)
        return answer["result"] if status == 200 else answer

    def wait_for(self, is_wanted, action=None):
        """Open the stream, run `action` after its first update, and return the wanted update."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        with self.connect() as connection:
            connection.request("GET", self.prefix + "api/stream")
            for line in connection.getresponse():
                assert time.monotonic() < deadline
                if line.startswith(b"data: ") and (update := json.loads(line[6:])):
                    if action:
                        action()
                        action = None
                    elif is_wanted(update):
                        return update
        raise AssertionError("the stream ended")


@contextmanager
def serve(project, *words):
    with project.start("web", "--no-open", *words) as process:
        try:
            yield Site(process)
        finally:
            process.terminate()
        assert "Traceback" not in process.stderr.read()


@contextmanager
def run_session(project, agent, runtime="claude", state="working"):
    """Register a session whose process is real, so that killing it makes the agent gone."""
    argv = [sys.executable, "-c", "input()"]
    with subprocess.Popen(argv, stdin=subprocess.PIPE) as process:
        try:
            stamp, now = stamp_process(process.pid), format_time(time.time())
            session = Session(agent, runtime, f"id-{process.pid}", state, now, stamp)
            save_session(str(project.folder), session)
            yield process
        finally:
            process.kill()


def overwrite(project):
    """One agent writes a file, and another's script replaces it."""
    project.write("a.py", "base\n")
    project.commit_all()
    sessions = Sessions(project)
    try:
        for number, text in enumerate(("base\nprecious\n", "generated\n")):
            session = sessions.start("claude")
            call = {"tool_name": "Bash", "tool_input": {"command": "./make.sh"}}
            session.fire("PreToolUse", tool_use_id=f"call{number}", **call)
            project.write("a.py", text)
            session.fire("PostToolUse", tool_use_id=f"call{number}", **call)
            session.fire("Stop")
    finally:
        sessions.close()
