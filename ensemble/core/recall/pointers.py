"""Paths and URLs that a text points to."""

from __future__ import annotations

import re

from ensemble.core.limits import PATH_CHARS_MAX

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from ensemble.core.event_types import Mention
    from ensemble.core.reports import Message

_WIDE_MARKS = "。、，；：！？（）「」『』【】《》・…“”‘’"
_WIDE_LETTERS = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
# Scripts without spaces run on straight after an address, whose own letters follow a slash.
_URL = (
    r"(?<![A-Za-z0-9+])[A-Za-z][A-Za-z0-9+]{0,30}://"
    rf'(?:(?<![A-Za-z0-9])[{_WIDE_LETTERS}]|[^\s<>"`|{_WIDE_MARKS}{_WIDE_LETTERS}])+'
)
_TAG = r"</?[A-Za-z][\w-]{0,30} ?/?>"
_TOKEN = re.compile(rf'(?P<url>{_URL})|{_TAG}|(?P<word>[^\s`"<>,;|—→{_WIDE_MARKS}]+)')
_RUN_ON = re.compile(
    rf"^[{_WIDE_LETTERS}]+(?=[A-Za-z0-9.])|(?<=[A-Za-z0-9])[{_WIDE_LETTERS}][^/.]{{0,100}}$"
)
_CLOSERS = {")": "(", "]": "[", "}": "{"}
_EXTENSION = re.compile(r"[^/]*\.[A-Za-z][A-Za-z0-9]{0,9}")
_BARE_EXTENSIONS = frozenset(
    [
        "c",
        "cc",
        "cfg",
        "cpp",
        "cs",
        "css",
        "csv",
        "diff",
        "go",
        "h",
        "html",
        "ini",
        "ipynb",
        "java",
        "jpg",
        "js",
        "json",
        "jsonl",
        "jsx",
        "kt",
        "lock",
        "log",
        "md",
        "mjs",
        "patch",
        "pdf",
        "php",
        "png",
        "py",
        "rb",
        "rs",
        "rst",
        "sh",
        "sql",
        "svg",
        "swift",
        "toml",
        "ts",
        "tsv",
        "tsx",
        "txt",
        "xml",
        "yaml",
        "yml",
    ]
)
_PRODUCTS = frozenset({"node.js", "next.js", "vue.js", "nuxt.js", "three.js", "d3.js"})
# `src/api` is a folder and `client/server` is prose. Only the first word tells them apart.
_FOLDERS = frozenset(
    [
        "api",
        "app",
        "apps",
        "assets",
        "benchmarks",
        "bin",
        "cmd",
        "components",
        "config",
        "crates",
        "dist",
        "doc",
        "docs",
        "e2e",
        "examples",
        "internal",
        "lib",
        "libs",
        "migrations",
        "modules",
        "node_modules",
        "packages",
        "pages",
        "pkg",
        "public",
        "reports",
        "scripts",
        "services",
        "spec",
        "specs",
        "src",
        "static",
        "templates",
        "tests",
        "tmp",
        "tools",
        "utils",
        "vendor",
    ]
)


def is_url(text: str) -> bool:
    scheme, mark, rest = text.partition("://")
    return bool(mark and rest) and scheme.replace("+", "").isalnum()


def find_pointers(entry: Mention | Message) -> list[str]:
    """List an entry's `refs`, then whatever in its body looks like a path or a URL."""
    found = find_text_pointers(entry.get("body") or "")
    refs = entry.get("refs")
    return list(dict.fromkeys([*(refs if isinstance(refs, list) else ()), *found]))


def find_text_pointers(text: str) -> list[str]:
    return list(
        dict.fromkeys(_scan(re.sub(r"\]\(|(?<=[^\sA-Za-z0-9+])(?=https?://)", _part, text)))
    )


def _part(match: re.Match[str]) -> str:
    """Set a link's address apart from its title, but not one address from another that holds it."""
    before = match.string[max(match.start() - 200, 0) : match.start()].rpartition(" ")[2]
    return "] (" if match[0] else "" if "://" in before else " "


def _scan(text: str) -> Iterator[str]:
    for match in _TOKEN.finditer(text):
        if match["url"]:
            url = _cut_at_stray_closer(match["url"]).rstrip(".,;:!?*'")
            if is_url(url):
                yield url
        elif (
            (word := match["word"]) and len(word) <= PATH_CHARS_MAX and ("/" in word or "." in word)
        ):
            is_code = text[match.start() - 1 : match.start()] == "`"
            if _is_path(path := _trim(_RUN_ON.sub("", word)), is_code):
                yield path


def _cut_at_stray_closer(text: str) -> str:
    depths = dict.fromkeys(_CLOSERS.values(), 0)
    for at, char in enumerate(text):
        if char in depths:
            depths[char] += 1
        elif char in _CLOSERS:
            depths[_CLOSERS[char]] -= 1
            if depths[_CLOSERS[char]] < 0:
                return text[:at]
    return text


def _trim(word: str) -> str:
    """Take off the prose around a path. Brackets that close before a slash are part of it."""
    start = 0
    while start < len(word) and word[start] in "([{'*":
        first = word[start : start + 100].partition("/")
        opener = word[start]
        is_folder = first[1] and first[0].count(opener) == sum(
            first[0].count(closer) for closer, one in _CLOSERS.items() if one == opener
        )
        if is_folder:
            break
        start += 1
    return _cut_at_stray_closer(word[start:]).rstrip(".:!?'*").removesuffix("'s")


def _is_path(word: str, is_code: bool) -> bool:
    path = word.partition("#")[0].partition(":")[0]
    first, *rest = parts = path.split("/")
    if not any(char.isalpha() for char in path) or "=" in first or parts[-1].lower() in _PRODUCTS:
        return False
    if not rest:
        stem, _, extension = path.rpartition(".")
        return bool(stem) and extension.lower() in _BARE_EXTENSIONS
    if _EXTENSION.fullmatch(parts[-1]):
        return True
    if not first:
        # `/clear` is a command.
        return len(rest) > 1
    if first in _FOLDERS or first.startswith((".", "~")) or not parts[-1]:
        return True
    # Not a unit or an abbreviation, even where it is set as code: 40/s, tok/s, CI/CD.
    is_unit = first[0].isdigit() or path.isupper() or len(parts[-1]) < 3
    return not is_unit and (is_code or "_" in path or "*" in path)
