"""How a tool is declared."""

from __future__ import annotations

from abc import abstractmethod
from typing import ClassVar

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from ensemble.ledger import Ledger
from ensemble.mcp.tool_call import ToolCall


class Tool(BaseModel):
    """One call. A subclass's fields are the arguments, and its docstring is what models read."""

    model_config = ConfigDict(extra="forbid", alias_generator=to_camel, coerce_numbers_to_str=True)
    is_read_only: ClassVar[bool] = False
    takes_mail: ClassVar[bool] = False

    @abstractmethod
    def run(self, ledger: Ledger, agent: str, call: ToolCall) -> None:
        """Act as `agent`, and answer through `call` or raise `EnsembleError`."""
