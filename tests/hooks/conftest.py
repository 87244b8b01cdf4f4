import pytest

from tests.hooks.support import Sessions


@pytest.fixture
def sessions(project):
    sessions = Sessions(project)
    yield sessions
    sessions.close()


@pytest.fixture
def claude(sessions):
    return sessions.start("claude")
