import signal

import psutil
import pytest

from tests.helper.support import Helped


@pytest.fixture(params=["perl", "node"])
def helped(request, sessions):
    """A session whose helper is listening: Claude Code's with its client, or Pi's with its own."""
    session = Helped(sessions, request.param)
    yield session
    session.close()
    for helper in session.list_helpers():
        try:
            helper.send_signal(signal.SIGKILL)
        except psutil.NoSuchProcess:
            continue
