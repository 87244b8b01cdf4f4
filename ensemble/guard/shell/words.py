"""Expand words, as far as the command line itself tells their value, and turn them into paths."""

from __future__ import annotations

import ntpath
import posixpath

from ensemble.guard.shell.effects import Write
from ensemble.guard.shell.limits import EXPANSION_CHARS_MAX, LOOP_CHARS_MAX, PATH_CHARS_MAX
from ensemble.guard.shell.syntax import BARE, QUOTED, QUOTED_VARIABLE, UNKNOWN, VARIABLE, is_name
from ensemble.system.paths import is_windows_path, read_windows_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.guard.shell.syntax import Parts

_MASK = "\1"
_GLOB_CHARS = "*?["
_LITERAL = {ord(char): f"[{char}]" for char in _GLOB_CHARS}
_NOT_FILES = ("/dev/", "/proc/")


class Word:
    """An expanded word. `bare` is `text` with each quoted character masked."""

    __slots__ = ("bare", "text")

    def __init__(self, text: str, bare: str | None = None) -> None:
        self.text = text
        self.bare = _MASK * len(text) if bare is None else bare

    def cut(self, start: int, end: int | None = None) -> Word:
        return Word(self.text[start:end], self.bare[start:end])

    def __add__(self, other: Word) -> Word:
        return Word(self.text + other.text, self.bare + other.bare)

    @property
    def is_glob(self) -> bool:
        return "*" in self.bare or "?" in self.bare or "]" in self.bare.partition("[")[2]


class Matches(str):
    """The value of a loop's variable that runs over a pattern. Even quoted, it stands for all."""

    bare: str

    @classmethod
    def of(cls, pattern: Word) -> Matches:
        value = cls(pattern.text)
        value.bare = pattern.bare
        return value


class Expander:
    """Expands the words of one command line within one allowance of added text."""

    __slots__ = ("chars_left", "loop_chars_left")

    def __init__(self) -> None:
        self.chars_left = EXPANSION_CHARS_MAX
        self.loop_chars_left = LOOP_CHARS_MAX

    def spend(self, chars: int) -> bool:
        self.chars_left -= chars
        return self.chars_left >= 0

    def join(self, parts: Parts, variables: dict[str, str]) -> Word:
        """Expand `parts` to one word, as in an assignment or a here-document."""
        texts, bares = [], []
        for kind, text in self._with_home(parts):
            if kind not in (BARE, QUOTED):
                text = variables.get(text, UNKNOWN)
                if not self.spend(len(text)):
                    text = UNKNOWN
            texts.append(text)
            if isinstance(text, Matches):
                bares.append(text.bare)
            else:
                bares.append(text if kind in (BARE, VARIABLE) else _MASK * len(text))
        return Word("".join(texts), "".join(bares))

    def fields(self, parts: Parts, variables: dict[str, str]) -> list[Word]:
        """Expand `parts` to the arguments they make."""
        word = self.join(parts, variables)
        if not any(kind == VARIABLE for kind, _ in parts):
            return self._without_braces(word)
        found, start = [], 0
        for field in word.bare.replace("\t", " ").replace("\n", " ").split(" "):
            if field:
                found.extend(self._without_braces(word.cut(start, start + len(field))))
            start += len(field) + 1
        return found

    @staticmethod
    def _with_home(parts: Parts) -> Parts:
        if not parts or parts[0][0] != BARE or "~" not in parts[0][1]:
            return parts
        before, _, after = parts[0][1].partition("~")
        if before and not (before.endswith("=") and is_name(before[:-1])):
            return parts
        is_own = not after or after.startswith("/")
        home = (QUOTED_VARIABLE, "HOME") if is_own else (QUOTED, UNKNOWN)
        return [(BARE, before), home, (BARE, after), *parts[1:]]

    def _without_braces(self, word: Word) -> list[Word]:
        found: dict[tuple[str, str], Word] = {}
        waiting = [word]
        while waiting:
            word = waiting.pop()
            end = word.bare.find("}")
            start = word.bare.rfind("{", 0, max(end, 0))
            choices = word.bare[start + 1 : end].split(",") if start >= 0 else [""]
            if len(choices) == 1:
                is_range = ".." in choices[0]
                found[word.text, word.bare] = Word(UNKNOWN) if is_range else word
                continue
            if not self.spend(len(choices) * len(word.text)):
                return [Word(UNKNOWN)]
            before, after = word.cut(0, start), word.cut(end + 1)
            for choice in reversed(choices):
                waiting.append(before + word.cut(end - len(choice), end) + after)
                end -= len(choice) + 1
        return list(found.values())


def absolute(text: str, folder: str | None) -> str | None:
    """Return the normal absolute form of a path, or None if it is unknown or can name no file.

    `folder` is one that this function gave, and its form tells the system.
    """
    if not text or UNKNOWN in text:
        return None
    if (
        is_windows_path(text)
        if folder is None
        else not folder.startswith("/") or folder[1:2] == "/"
    ):
        return _place_on_windows(text, folder or "")
    if not text.startswith("/"):
        if folder is None:
            return None
        text = f"{folder}/{text}"
    path = posixpath.normpath("/" + text.lstrip("/"))
    return path if len(path) <= PATH_CHARS_MAX else None


def _place_on_windows(text: str, folder: str) -> str | None:
    """Give `C:/a/b`, or `//server/share/a`. What Git Bash keeps under `/dev` is on no drive."""
    if text.startswith(_NOT_FILES):
        return text
    path = ntpath.normpath(ntpath.join(folder, read_windows_path(text)))
    is_file = is_windows_path(path) and ntpath.basename(path).lower() != "nul"
    return path.replace("\\", "/") if is_file and len(path) <= PATH_CHARS_MAX else None


def written(
    words: list[Word], folder: str | None, *, recursive: bool = False, whole: bool = False
) -> list[Write]:
    """Return a `Write` for each of `words` that names a known file."""
    found = []
    for word in words:
        glob = word.is_glob
        if glob:
            pairs = zip(word.text, word.bare, strict=True)
            pattern = "".join(c if c == bare else c.translate(_LITERAL) for c, bare in pairs)
            path = absolute(pattern.replace("[^", "[!"), folder and folder.translate(_LITERAL))
        else:
            path = absolute(word.text, folder)
        if path and (path.startswith("/dev/shm/") or not path.startswith(_NOT_FILES)):
            found.append(Write(path, recursive=recursive, glob=glob, whole=whole))
    return found
