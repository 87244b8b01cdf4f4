"""The SDK's own client, talking to a real `ensemble mcp` process."""

import os
import sys
from contextlib import ExitStack
from functools import partial

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.types import Implementation


class Connection:
    def __init__(self, portal, client):
        self.portal = portal
        self.client = client

    def list_tools(self):
        return self.portal.call(self.client.list_tools).tools

    def start(self, name, meta=None, **arguments):
        """Give a future of the result. Cancelling it cancels the call."""
        call = partial(self.client.call_tool, name, arguments, meta=meta)
        return self.portal.start_task_soon(call)

    def call(self, name, **arguments):
        return self._finish(name, arguments, is_error=False)

    def refuse(self, name, **arguments):
        return self._finish(name, arguments, is_error=True)

    def _finish(self, name, arguments, is_error):
        result = self.start(name, **arguments).result(120)
        assert result.is_error == is_error, result
        assert [part.text for part in result.content] == [result.structured_content["text"]]
        return result.structured_content


@pytest.fixture
def connect(bare):
    with start_blocking_portal() as portal, ExitStack() as stack:

        def connect(*words, env=None, name="test", mode="auto"):
            server = StdioServerParameters(
                command=sys.executable,
                args=["-m", "ensemble", "mcp", *words],
                env={**bare.environ, **(env or {})},
                cwd=os.fspath(bare.root),
            )
            client = Client(server, mode=mode, client_info=Implementation(name=name, version="1"))
            opened = stack.enter_context(portal.wrap_async_context_manager(client))
            return Connection(portal, opened)

        yield connect


@pytest.fixture
def codex(project, connect):
    return connect("--agent", "codex")
