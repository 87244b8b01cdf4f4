"""Agents write Markdown. It goes to the page as a tree, so that no text is ever read as HTML."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import TypeAlias, cast

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

# Text, or an element as its tag, its attributes and its content.
Node: TypeAlias = "str | list[str | dict[str, str] | list[Node]]"

# A longer text is data, which would take seconds to parse.
PROSE_CHARS_MAX = 50_000
_WEB_ADDRESS = re.compile(r"https?://[^/\s]", re.IGNORECASE)
_INLINE_TAGS = ("a", "code", "em", "strong", "s")
_BEFORE_EMPHASIS = " \t\n(\"'“‘"


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """Any other link stays as it was typed."""
        return bool(_WEB_ADDRESS.match(url))

    def normalizeLink(self, url: str) -> str:
        return url


# Besides HTML and images, these rules would swallow what a programmer means literally: the
# backslash of a path, `&lt;`, a line such as `[warn]: x`, and the indentation of unfenced code.
_PARSER = _Parser("commonmark", {"html": False})
_PARSER.enable(["table", "strikethrough"])
_PARSER.disable(["image", "escape", "entity", "reference", "lheading", "newline"])


def parse_prose(text: str) -> list[Node]:
    """Give the text's tree. Where Markdown would drop any of its letters, it stays plain."""
    tree = _parse(text) if len(text) <= PROSE_CHARS_MAX else None
    return tree or [["p", {}, [text]]]


def flatten_prose(text: str) -> str:
    """Give a text without its marks, for a row that has room for a line or two."""

    def spell(node: Node) -> str:
        if isinstance(node, str):
            return node
        tag, _, content = node
        words = "".join(map(spell, cast("list[Node]", content)))
        return words if tag in _INLINE_TAGS else f"{'• ' * (tag == 'li')}{words.strip()} "

    return "".join(map(spell, parse_prose(text))).strip()


@lru_cache(maxsize=1024)
def _parse(text: str) -> list[Node] | None:
    root = SyntaxTreeNode(_PARSER.parse(text))
    # A table drops the cells of a row that is too long, and deep nesting is cut off.
    is_whole = not _count_letters(text) - _count_letters("".join(_list_texts(root)))
    return _convert_children(root) if is_whole else None


def _count_letters(text: str) -> Counter[str]:
    return Counter(filter(str.isalpha, text))


def _list_texts(root: SyntaxTreeNode) -> Iterator[str]:
    for node in root.walk(include_self=False):
        if node.type == "link":
            yield str(node.attrs["href"])
        elif not node.children:
            yield node.content + node.info


def _convert_children(parent: SyntaxTreeNode) -> list[Node]:
    converted: list[Node] = []
    for node in parent.children:
        converted += _convert(node, converted[-1] if converted else "")
    return converted


def _convert(node: SyntaxTreeNode, previous: Node) -> list[Node]:
    content = _convert_children(node)
    match node.type:
        case "text":
            return [node.content] if node.content else []
        case "inline":
            return content
        case "code_inline":
            return [["code", {}, [node.content]]]
        case "fence":
            return [["pre", {"title": node.info}, [node.content]]]
        case "code_block":
            return [["pre", {"class": "indented"}, [node.content]]]
        case "link":
            return [["a", {"href": str(node.attrs["href"])}, content]]
        case "heading":
            return [["h4", {}, content]]
        case "em" | "strong" | "s" if _is_literal(node.markup, previous):
            return [node.markup, *content, node.markup]
        case "ordered_list":
            return [["ol", {"start": str(node.attrs.get("start", 1))}, content]]
        case "th" | "td" if style := node.attrs.get("style"):
            return [[node.tag, {"class": str(style).removeprefix("text-align:")}, content]]
    return [[node.tag, {}, content]]


def _is_literal(markup: str, previous: Node) -> bool:
    """`__init__.py`, `a*b*c` and `src/**/*.py` are no emphasis."""
    is_in_word = isinstance(previous, str) and previous[-1:] not in _BEFORE_EMPHASIS
    return markup.startswith("_") or is_in_word
