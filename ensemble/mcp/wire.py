"""The server's output. The SDK's own writer never tells whether an answer left the process."""

from __future__ import annotations

import sys

import anyio
import anyio.to_thread
from mcp.shared.message import SessionMessage
from mcp.types import JSONRPCResponse, RequestId

from ensemble.mcp.tool_call import ToolCall


class Wire(anyio.AsyncFile[str]):
    """Both the stream that the SDK's server sends to, and the file that its transport writes."""

    def __init__(self) -> None:
        super().__init__(sys.stdout)
        self._turn = anyio.Lock(fast_acquire=True)
        self.exchanges: dict[RequestId | None, ToolCall] = {}

    async def send(self, item: SessionMessage, /) -> None:
        message = item.message
        call = self.exchanges.get(message.id) if isinstance(message, JSONRPCResponse) else None
        await self.write(message.model_dump_json(by_alias=True, exclude_unset=True) + "\n")
        if call:
            call.confirm_written()

    async def write(self, line: str) -> int:
        async with self._turn:
            try:
                await anyio.to_thread.run_sync(_write_out, line.encode())
            except OSError as error:
                raise anyio.BrokenResourceError from error
        return len(line)

    async def flush(self) -> None:
        """Nothing is buffered."""

    async def aclose(self) -> None:
        """Stdout ends with the process."""


def _write_out(data: bytes) -> None:
    with open(sys.stdout.fileno(), "wb", closefd=False) as stdout:
        stdout.write(data)
