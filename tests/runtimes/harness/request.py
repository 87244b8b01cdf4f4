"""One request from a runtime to the model."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

# Parts that the model wrote itself: finding a text there proves nothing.
OWN_ROLES = ("assistant", "model")
OWN_ITEMS = ("function_call", "custom_tool_call")
PROMPT_FIELDS = ("system", "instructions", "systemInstruction", "messages", "input", "contents")


@dataclass
class Request:
    agent: str
    path: str
    headers: dict[str, str]
    body: dict

    @cached_property
    def text(self) -> str:
        """Everything the model was told: prompts, context and tool results, JSON unescaped."""
        return "\n".join(_strings([self.body.get(name) for name in PROMPT_FIELDS]))

    @cached_property
    def tools(self) -> list[str]:
        """The names of the tools on offer."""
        names = []
        # A Codex model that calls its tools from scripts is offered them within its input.
        items = [
            one for one in self.body.get("input") or [] if one.get("type") == "additional_tools"
        ]
        spaces = [space for item in items for space in item["tools"]]
        inner = [offer for space in spaces for offer in space.get("tools", [space])]
        for offer in [*(self.body.get("tools") or []), *inner]:
            for declaration in offer.get("functionDeclarations") or [offer.get("function", offer)]:
                names.append(declaration.get("name") or declaration.get("type"))
        return names

    @property
    def is_aside(self) -> bool:
        """It asks for a title or a summary. Only Codex offers a tool even then."""
        return not self.tools or '"thread_title"' in self.headers.get("x-codex-turn-metadata", "")


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item)
    elif isinstance(value, dict) and not _is_own(value):
        yield from _strings(list(value.values()))


def _is_own(part: dict) -> bool:
    return part.get("role") in OWN_ROLES or part.get("type") in OWN_ITEMS
