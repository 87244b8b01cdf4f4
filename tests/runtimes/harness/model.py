"""The scripted model: one HTTP server on the loopback address for every runtime in a test."""

from __future__ import annotations

import json
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from . import wire
from .request import Request
from .script import Dialect, Failure, Say, Script, Tool

# Claude Code sends `NAME@TEAM` here for a teammate and a bare id for a subagent.
AGENT_HEADER = "x-claude-code-agent-id"
SUBAGENT = "subagent"


class Model:
    def __init__(self) -> None:
        self.requests: list[Request] = []
        self.refused: list[str] = []
        self.errors: list[BaseException] = []
        self.scripts: dict[str, Script] = {}
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def script(self, agent: str, dialect: Dialect) -> Script:
        """The script served at `url/AGENT`; `AGENT/NAME` is a teammate's."""
        return self.scripts.setdefault(agent, Script(dialect))

    def saw(self, text: str) -> bool:
        """Whether any agent's model was told `text`."""
        return any(text in request.text for request in list(self.requests))

    def check(self) -> None:
        """Raise, in the test's thread, what a script step raised in the server's."""
        if self.errors:
            raise self.errors.pop(0)

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    def answer(self, request: Request) -> Say | Tool | Failure:
        if request.is_aside:
            return Say("A scripted session.")
        self.requests.append(request)
        try:
            lead = self.scripts[request.agent.partition("/")[0]]
            return self.script(request.agent, lead.dialect).answer(request)
        except BaseException as error:  # pytest.fail does not raise an Exception
            self.errors.append(error)
            return Say("The script failed.")


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        encoders = [
            encode for ending, encode in wire.BY_PATH_ENDING.items() if url.path.endswith(ending)
        ]
        if url.netloc or not encoders:
            self.refuse()
            return
        agent = url.path.split("/")[1]
        if member := self.headers.get(AGENT_HEADER):
            agent += "/" + (member.partition("@")[0] if "@" in member else SUBAGENT)
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(agent, url.path, headers, json.loads(body))
        answer = self.server.model.answer(request)
        if isinstance(answer, Failure):
            status, kind, stream = answer.status, "application/json", wire.error(answer).encode()
        else:
            status, kind = HTTPStatus.OK, "text/event-stream"
            stream = encoders[0](answer, request).encode()
        try:
            self.send_response(status)
            self.send_header("content-type", kind)
            # Anthropic's client would otherwise go on trying for minutes.
            self.send_header("x-should-retry", "false")
            self.send_header("content-length", str(len(stream)))
            self.end_headers()
            self.wfile.write(stream)
        except ConnectionError:
            pass  # the test ended the runtime while it waited

    def refuse(self) -> None:
        """The server is also the runtimes' proxy, and forwards nothing."""
        self.server.model.refused.append(f"{self.command} {self.path}")
        self.send_response(HTTPStatus.NOT_FOUND)
        self.send_header("content-length", "0")
        self.end_headers()

    do_GET = do_HEAD = do_CONNECT = refuse

    def log_message(self, format: str, *args: object) -> None:
        pass
