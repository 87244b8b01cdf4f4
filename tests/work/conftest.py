from pathlib import Path

import pytest

from tests.hooks.support import configure

from .support import APP, IDENTITY, Agent


@pytest.fixture
def repo(project):
    """A committed project. The guard is off, so that what is tested is what comes after it."""
    (Path(project.environ["HOME"]) / ".gitconfig").write_text(IDENTITY)
    configure(project, "guard: off\nmirror: off")
    project.write("app.py", APP)
    project.write("lib/util.py", "def util():\n    return 1\n")
    project.write(".gitignore", "*.log\nbuild/\n")
    project.commit_all()
    return project


@pytest.fixture
def ada(repo):
    return Agent(repo, "ada")


@pytest.fixture
def bob(repo):
    return Agent(repo, "bob")


@pytest.fixture(autouse=True)
def no_hook_fails(project, request):
    yield
    failures = [path.read_text() for path in project.folder.glob("failure.*")]
    assert not failures or "failing" in request.fixturenames, failures


@pytest.fixture
def failing():
    """The test expects a hook to report a failure."""
