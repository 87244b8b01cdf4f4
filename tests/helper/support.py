"""A session whose hooks go through a client, and the helper that serves them."""

import shutil
from contextlib import contextmanager
from pathlib import Path

from tests.hooks.support import CLIENT, PROGRAM, find_helpers
from tests.support import wait_until

CLIENTS = {
    "perl": ("claude", CLIENT),
    "node": ("pi", [shutil.which("node"), str(Path(__file__).with_name("client_runner.mjs"))]),
}
# With this, Python cannot start. So a call that is answered was answered by the helper.
NO_PYTHON = {"PYTHONHOME": "/nowhere"}


class Helped:
    def __init__(self, sessions, client, **options):
        runtime, self.client = CLIENTS[client]
        self.session = sessions.make(runtime, **options)
        self.session.options = {"program": [*self.client, PROGRAM]}
        self.session.fire("SessionStart", source="startup")
        self.name = self.session.name
        self.await_helper()

    def __getattr__(self, name):
        return getattr(self.session, name)

    def list_helpers(self):
        return find_helpers(f"--stay={self.id}")

    @property
    def helper(self):
        [helper] = self.list_helpers()
        return helper

    def read(self):
        """Finish a tool call that changes nothing, after which mail is shown."""
        return self.fire("PostToolUse", tool_name="Read", toolName="read")

    @contextmanager
    def changed(self, env):
        before, self.session.env = self.env, self.env | env
        try:
            yield
        finally:
            self.session.env = before

    def by_helper(self, call):
        """Make a call that only the helper can serve. On a busy machine it may take some tries."""
        heard = []

        def attempt():
            try:
                with self.changed(NO_PYTHON):
                    heard[:] = heard or [call()]
            except AssertionError:
                return False
            return True

        wait_until(attempt)
        return heard[0]

    def await_helper(self):
        self.by_helper(lambda: self.shell("true"))

    def is_helped(self):
        try:
            with self.changed(NO_PYTHON):
                self.shell("true")
        except AssertionError:
            return False
        return True

    def close(self):
        self.socket.unlink(missing_ok=True)
