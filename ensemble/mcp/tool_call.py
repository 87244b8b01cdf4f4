"""One tool call, between the event loop that speaks MCP and the thread that uses the ledger."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Mapping
from contextlib import suppress

from mcp.types import CallToolResult, TextContent

from ensemble.core.errors import EnsembleError
from ensemble.core.text import make_harmless


class UndeliveredError(Exception):
    """The answer never reached the client, so its mail must stay unread."""


class ToolCall:
    """Create it on the event loop. `settled` is set once no answer can be written any more."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._is_written = False
        self.result: asyncio.Future[CallToolResult] = self._loop.create_future()
        self.settled = threading.Event()
        self.remarks: list[str] = []

    def answer(self, text: str, data: Mapping[str, object], *, is_error: bool = False) -> None:
        """Hand the result to the SDK. Only the first one counts.

        Some clients show a model the structured result in place of the text, so that holds the
        text too, and `data` must hold no sender's words.
        """
        text = make_harmless("\n".join([text, *self.remarks]))
        result = CallToolResult(
            content=[TextContent(type="text", text=text)],
            structured_content={**data, "text": text},
            is_error=is_error,
        )
        # The loop is closed if the client has left.
        with suppress(RuntimeError):
            self._loop.call_soon_threadsafe(self._resolve, result)

    def refuse(self, error: EnsembleError) -> None:
        self.answer(str(error), {"code": error.code}, is_error=True)

    def deliver(self, text: str, data: Mapping[str, object]) -> None:
        """Answer, and return only once the answer is written out."""
        self.answer(text, data)
        self.settled.wait()
        if not self._is_written:
            raise UndeliveredError

    def confirm_written(self) -> None:
        self._is_written = True
        self.settled.set()

    def _resolve(self, result: CallToolResult) -> None:
        if not self.result.done():
            self.result.set_result(result)
