"""Paths and URLs that a text points to."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.core.event_types import Mention
    from ensemble.core.records import Message

_SEPARATORS = str.maketrans(dict.fromkeys('`"<>,;|', " "))
_BARE_EXTENSIONS = (
    " c cc cfg cpp cs css csv diff go h html ini ipynb java jpg js json jsonl jsx kt lock log md "
    "mjs patch pdf php png py rb rs rst sh sql svg swift toml ts tsv tsx txt xml yaml yml "
)
_PROSE = ("and/or", "either/or", "read/write", "pass/fail", "yes/no", "input/output", "node.js")


def is_url(text: str) -> bool:
    scheme, mark, rest = text.partition("://")
    return bool(mark and rest) and scheme.replace("+", "").isalnum()


def find_pointers(entry: Mention | Message) -> list[str]:
    """List an entry's `refs`, then whatever in its body looks like a path or a URL."""
    found = find_text_pointers(entry.get("body") or "")
    refs = entry.get("refs")
    return list(dict.fromkeys([*(refs if isinstance(refs, list) else ()), *found]))


def find_text_pointers(text: str) -> list[str]:
    words = map(_trim, text.replace("](", " ").translate(_SEPARATORS).split())
    return list(dict.fromkeys(filter(_is_pointer, words)))


def _trim(word: str) -> str:
    return word.lstrip("([{'*“‘").rstrip(".:!?)]}'*”’。、")


def _is_pointer(word: str) -> bool:
    if is_url(word):
        return True
    path = word.partition("#")[0].partition(":")[0]
    if path.lower() in _PROSE or not any(char.isalpha() for char in path):
        return False
    folder, slash, name = path.rpartition("/")
    stem, dot, extension = name.rpartition(".")
    if not slash:
        return bool(stem and dot) and f" {extension.lower()} " in _BARE_EXTENSIONS
    # Not a unit or an abbreviation: 40/s, I/O, CI/CD.
    return bool(dot) or not (folder[:1].isdigit() or path.isupper() or len(path) < 5)
