import json
import uuid

import pytest

from tests.adapters.dialects import DIALECTS
from tests.hooks.support import SILENCE, Heard, Sessions


class Chat:
    """One conversation of a runtime whose process is the test's own."""

    def __init__(self, project, runtime):
        self.project = project
        self.runtime = runtime
        self.dialect = DIALECTS[runtime]
        self.id = str(uuid.uuid4())

    def send(self, event, fields=None, hook=None):
        payload = self.dialect.frame(event, self.id, str(self.project.root)) | (fields or {})
        words = [
            "hook",
            hook or self.runtime,
            *([] if self.dialect.names_event else ["--event", event]),
        ]
        # Only the event may tell where the project is.
        elsewhere = self.project.environ["HOME"]
        return self.project.run(*words, stdin=json.dumps(payload), cwd=elsewhere, code=None)

    def fire(self, event, fields=None):
        done = self.send(event, fields)
        if done.returncode == 2 and event == self.dialect.wake:
            return Heard("wake", done.stderr)
        assert (done.returncode, done.stderr) == (0, "")
        return Heard(*self.dialect.hear(json.loads(done.stdout))) if done.stdout else SILENCE

    def edit(self, path):
        return self.fire(self.dialect.before_tool, self.dialect.edit(str(self.project.root / path)))

    def shell(self, command):
        return self.fire(self.dialect.before_tool, self.dialect.shell(command))

    def whoami(self):
        return self.project.json("whoami", env=self.dialect.shell_env(self.id))["agent"]


@pytest.fixture
def start(project):
    """Start a conversation of the named runtime."""
    sessions = Sessions(project)

    def start(runtime):
        chat = Chat(project, runtime)
        chat.brief = chat.fire(chat.dialect.start).text
        return chat

    yield start
    sessions.close()
