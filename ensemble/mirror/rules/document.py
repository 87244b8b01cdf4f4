"""Reading a message as a Markdown document: paragraphs, and the sections that they form."""

from __future__ import annotations

import re

LIST_MARK = re.compile(r"[ \t]*(?:[-*+•]|\d{1,3}[.)])[ \t]")
_RULER = re.compile(r"[-*_=─━ \t]{3,}")
_TITLE = re.compile(r"#{1,6}[ \t].*|\*\*[^*]{1,80}(?<![.!?])\*\*:?")


def _fence(line: str) -> str:
    """Return the run of backticks or tildes with which `line` opens or closes a code block."""
    line = line.strip()
    if not line.startswith(("```", "~~~")):
        return ""
    rest = line.lstrip(line[0])
    return "" if "`" in rest else line[: len(line) - len(rest)]


def split_paragraphs(text: str) -> list[str]:
    """Split at blank lines. A fenced code block stays whole; an unclosed one runs to the end."""
    paragraphs: list[list[str]] = [[]]
    opened = ""
    for line in text.replace("\r\n", "\n").split("\n"):
        if not opened and not line.strip():
            paragraphs.append([])
            continue
        paragraphs[-1].append(line)
        fence = _fence(line)
        if not opened:
            opened = fence
        elif fence.startswith(opened) and fence == line.strip():
            opened = ""
    return ["\n".join(lines).rstrip() for lines in paragraphs if lines]


def split_sections(text: str) -> list[str]:
    """Group the paragraphs that are read together, and leave out the rulers between them.

    A heading or a lead-in goes with what follows it. A list, a table or code goes with what is
    before it.
    """
    sections: list[list[str]] = []
    is_open = awaits_more = False
    for paragraph in split_paragraphs(text):
        if _RULER.fullmatch(paragraph):
            is_open = awaits_more
            continue
        if not (awaits_more or (is_open and _is_detail(paragraph))):
            sections.append([])
        sections[-1].append(paragraph)
        last = paragraph.rpartition("\n")[2].strip()
        is_open, awaits_more = True, is_title(last) or last.rstrip("*_").endswith((":", "："))
    return ["\n\n".join(section) for section in sections]


def _is_detail(paragraph: str) -> bool:
    return bool(paragraph.startswith(("|", " ", "\t", "```", "~~~")) or LIST_MARK.match(paragraph))


def is_title(text: str) -> bool:
    """Say whether `text` is one heading, or one bold phrase that serves as a heading."""
    return bool(_TITLE.fullmatch(text))


def strip_code(text: str) -> str:
    """Give the lines that are outside fenced code."""
    if "```" not in text and "~~~" not in text:
        return text
    inside, lines = False, []
    for line in text.split("\n"):
        if _fence(line):
            inside = not inside
        elif not inside:
            lines.append(line)
    return "\n".join(lines).strip()
