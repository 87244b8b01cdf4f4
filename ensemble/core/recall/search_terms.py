"""What a search asks for, and how well a text answers it."""

from __future__ import annotations

import re
from typing import NamedTuple
from unicodedata import normalize

from ensemble.core.text import make_encodable, shorten

_PHRASE = re.compile(r'(?<!\S)["“]([^"“”]+)["”](?!\S)')
# Scripts from here on put no spaces between words, so any place in them can be a word's edge.
_LETTER = "[^\\W\u2e80-\U0010ffff]"
# Anything shorter would turn up in some id by chance.
_ID_CHARS_MIN = 6
_LEAD_IN_CHARS = 40


def fold_text(text: str) -> str:
    return " ".join(normalize("NFC", make_encodable(text)).casefold().replace("\0", " ").split())


class SearchTerm(NamedTuple):
    """A word, which may be part of a longer one, or a quoted phrase, which may not."""

    text: str
    is_phrase: bool

    @property
    def may_be_id(self) -> bool:
        return len(self.text) >= _ID_CHARS_MIN and not self.is_phrase

    def find_whole(self, folded: str) -> re.Match[str] | None:
        start = f"(?<!{_LETTER})" if re.match(_LETTER, self.text) else ""
        end = f"(?!{_LETTER})" if re.match(_LETTER, self.text[-1]) else ""
        return re.search(start + re.escape(self.text) + end, folded)


def read_terms(text: str) -> list[SearchTerm]:
    parts = _PHRASE.split(fold_text(text))
    words = [SearchTerm(word, False) for part in parts[::2] for word in part.split()]
    phrases = [SearchTerm(part.strip(), True) for part in parts[1::2] if part.strip()]
    return list(dict.fromkeys([*phrases, *words]))


def make_search_excerpt(body: str, text: str, chars_max: int) -> str:
    """Give the part of `body` around the first thing that was sought."""
    line, terms = " ".join(body.split()), read_terms(text)
    lowered = line.lower()
    whole = terms[0].find_whole(lowered) if terms else None
    place = whole.start() if whole else lowered.find(terms[0].text) if terms else 0
    start = max(place - _LEAD_IN_CHARS, 0)
    return ("…" if start else "") + shorten(line[start:], chars_max)
