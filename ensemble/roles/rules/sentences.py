"""Markdown cut into sentences, and whether a sentence tells the reader to do a thing.

Every pattern here and in the rules has bounded gaps, so the cost is linear in the text.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

CONTEXT_CHARS = 240

_ITEM = re.compile(r"(?:[-*+]|\d{1,3}[.)])\s")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+")
_CLAUSE_START = re.compile(
    r";|\b(?:but|then|otherwise)\b|(?:,|—| -) (?:and |so |just )?(?=call|use|run|spawn|create)",
    re.I,
)
_NEGATION = re.compile(
    r"\b(?:never|not(?! forget)|no|nor|neither|cannot|avoid|without|instead of|rather than|stop"
    r"|skip|verify that|remove|replace|drop|reject|flag|forbid|unlike|legacy(?= +Team))\b"
    r"|n['’]t\b(?! forget)|❌",
    re.I,
)
_RETIRED = re.compile(
    r"(?<![\w-])(?:removed|deprecated|obsolete|retired|forbidden|prohibited|banned|unsupported"
    r"|no longer|(?:is|are) (?:gone|not available)|anti-?patterns?"
    r"|wrong|mistakes?|older (?:versions?|releases?))\b"
    r"|(?:\bnot|n['’]t|\bnever) (?:exist|be (?:used|called)|needed|supported|allowed)",
    re.I,
)
_WARNING_LEAD = re.compile(
    r"^\W{0,8}(?:never|avoid|bad|don['’]?ts?|do not)\b|\bnot to (?:do|use)\b"
    r"|\b(?:never|not|avoid)(?: \w{1,12}){0,4}:$",
    re.I,
)
_REFERS_BACK = re.compile(r"(?:it|they|both|this|these|that|those)\b", re.I)


class Sentence(NamedTuple):
    """`warned` is true under a heading or lead-in such as "Never:", or before "It is gone"."""

    text: str
    offset: int
    warned: bool

    def affirms(self, match: re.Match[str]) -> bool:
        """Whether the matched words are meant, rather than denied or warned against."""
        start = max(0, match.start() - CONTEXT_CHARS)
        if self.warned or _RETIRED.search(self.text, start, match.end() + CONTEXT_CHARS):
            return False
        for clause in _CLAUSE_START.finditer(self.text, start, match.end()):
            if clause.end() <= match.start():
                start = clause.end()
        return not _NEGATION.search(self.text, start, match.end())


class Prose:
    """A body's sentences. Markup becomes spaces, so an offset still finds its line."""

    def __init__(self, body: str, first_line: int) -> None:
        self.text = body
        self.sentences = list(_split_sentences(body))
        self._first_line = first_line
        self._line_starts = [match.end() for match in re.finditer("\n", body)]

    def line_at(self, offset: int) -> int:
        return self._first_line + bisect_right(self._line_starts, offset)

    def find(self, pattern: re.Pattern[str]) -> Iterator[tuple[int, re.Match[str]]]:
        """Yield the offset and match of each affirmed use of `pattern`."""
        for sentence in self.sentences:
            for match in pattern.finditer(sentence.text):
                if sentence.affirms(match):
                    yield sentence.offset + match.start(), match


def _split_sentences(body: str) -> Iterator[Sentence]:
    for start, end, warned in _split_blocks(body):
        block = body[start:end].replace("\n", " ").replace("`", " ").replace("*", " ")
        cuts = [0, *(match.end() for match in _SENTENCE_END.finditer(block)), len(block)]
        texts = [block[left:right] for left, right in pairwise(cuts)]
        for cut, text, after in zip(cuts, texts, [*texts[1:], ""], strict=False):
            disowned = bool(_REFERS_BACK.match(after) and _RETIRED.search(after))
            yield Sentence(text, start + cut, warned or disowned)


def _is_warning(lead: str) -> bool:
    lead = lead.strip(" *_\n")
    return bool(_WARNING_LEAD.search(lead) or _RETIRED.search(lead))


def _split_blocks(body: str) -> Iterator[tuple[int, int, bool]]:
    """Yield the span of each paragraph, item, heading, table row and line of code."""
    start = offset = 0
    fenced = alone = under_heading = under_lead = False
    for line in body.split("\n"):
        text = line.strip()
        fence = text.startswith(("```", "~~~"))
        heading = text.startswith("#") and not fenced
        single = fenced or fence or heading or text.startswith("|") or not text
        item = bool(_ITEM.match(text))
        if single or item or alone:
            block = body[start:offset]
            if block.strip():
                yield start, offset, under_heading or under_lead
                if not fenced and not under_lead and block.rstrip(" *_\n").endswith(":"):
                    # A lead-in that is itself an item governs its own children, not its siblings.
                    sibling = _ITEM.match(block) and not line.startswith((" ", "\t"))
                    under_lead = not sibling and _is_warning(_SENTENCE_END.split(block.strip())[-1])
            start = offset
        if heading:
            under_heading, under_lead = _is_warning(text), False
        elif (fence and fenced) or (alone and not single and not item):
            under_lead = False
        fenced ^= fence
        alone = single
        offset += len(line) + 1
    yield start, len(body), under_heading or under_lead
