import signal

import pytest
from hypothesis import settings

from ensemble import Ledger
from tests.hooks.support import Sessions
from tests.support import Project

settings.register_profile("untimed", deadline=None, database=None, derandomize=True)
settings.load_profile("untimed")
# A shell starts a background job with SIGINT ignored, which the tested commands would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        # The drill's sessions skip the event that starts a helper.
        if "sessions" in item.fixturenames and item.path.name != "test_drill.py":
            item.add_marker(pytest.mark.hooked)


@pytest.fixture
def bare(tmp_path):
    """A project with no ledger yet."""
    for name in ("project", "home"):
        (tmp_path / name).mkdir()
    return Project((tmp_path / "project").resolve(), tmp_path / "home")


@pytest.fixture
def project(bare):
    """A project whose ledger the agent `pi` has started."""
    Ledger.init(bare.root, agent="pi", environ=bare.environ)
    return bare


@pytest.fixture
def ledger(project):
    return project.open()


@pytest.fixture
def sessions(project):
    sessions = Sessions(project)
    yield sessions
    sessions.close()


@pytest.fixture
def claude(sessions):
    return sessions.start("claude")
