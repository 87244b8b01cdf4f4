import pytest

from tests.hooks.support import configure
from tests.work.conftest import no_hook_fails, repo  # noqa: F401
from tests.work.support import Agent


class Worker(Agent):
    def hear(self, prompt):
        return self.fire("UserPromptSubmit", prompt=prompt)

    def say(self, words, **fields):
        return self.fire("Stop", last_assistant_message=words, **fields)

    def do(self, prompt, path, words):
        """One whole turn, in which it writes a new file. Give all that it was told."""
        return self.hear(prompt) + self.edit(path, "", f"{path}\n") + self.say(words)

    def run(self, *words, **options):
        """Run a command in its shell, between the hooks of that call."""
        call = self.begin("Bash", command=f"ensemble {words[0]}")
        env = {"CLAUDE_CODE_SESSION_ID": self.session_id}
        done = self.project.run(*words, env=env, cwd=self.cwd, **options)
        self.end(call)
        return done.stdout


@pytest.fixture
def start(repo):  # noqa: F811
    configure(repo, "")
    return lambda name, cwd=None: Worker(repo, name, cwd)


@pytest.fixture
def ada(start):
    return start("ada")


@pytest.fixture
def bob(start):
    return start("bob")
