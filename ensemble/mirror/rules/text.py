"""Text on its way into the filter and out of it."""

from __future__ import annotations

MIRRORED_CHARS_MAX = 4000
CUT_MARK = " … [cut]"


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


def is_code_block(text: str) -> bool:
    """Say whether `text` holds fenced code and nothing else."""
    if not _fence(text.lstrip().partition("\n")[0]):
        return False
    inside = False
    for line in text.split("\n"):
        if _fence(line):
            inside = not inside
        elif not inside and line.strip():
            return False
    return True


def prepare(text: str) -> str:
    """Make text fit to be written: secrets redacted, at most `MIRRORED_CHARS_MAX` characters."""
    from ensemble.core.secrets import redact  # Loads `re`, which most hook calls never need.

    # Cutting first could leave half a key, which no pattern would recognise.
    text = redact(text).strip()
    if len(text) <= MIRRORED_CHARS_MAX:
        return text
    return text[: MIRRORED_CHARS_MAX - len(CUT_MARK)] + CUT_MARK
