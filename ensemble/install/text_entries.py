"""Entries that are a whole file, or a marked block of one."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from ensemble.core.errors import EnsembleError
from ensemble.install.files import read_settings, refuse_file
from ensemble.install.memo import FileMemo

MARK = "Written by `ensemble install`; `ensemble uninstall` removes it."
_BEGIN, _END = "ensemble:begin", "ensemble:end"


@dataclass(frozen=True)
class OwnFile:
    """A file that is all ours, with `MARK` in it.

    Another's file in its place is moved to `aside` and later back; with no `aside` it is refused.
    """

    file: str
    text: str
    is_program: bool = False
    aside: str = ""

    def is_in(self, text: str) -> bool:
        return MARK in text

    def add(self, text: str, memo: FileMemo) -> str:
        if text and not self.is_in(text):
            raise EnsembleError(
                "not_ours",
                f"{self.file} exists, and ensemble did not write it. Nothing was changed.",
                hint="Move it away, then run the command again.",
                value=self.file,
            )
        return self.text

    def remove(self, text: str, memo: FileMemo) -> str:
        return "" if self.is_in(text) else text


@dataclass(frozen=True)
class TextBlock:
    """Lines between two marks, at the end of a file or at its start but after any `#!` line.

    `comment` makes a mark a comment in that file's syntax, such as `<!-- {} -->`.
    """

    file: str
    text: str
    comment: str = "# {}"
    at_start: bool = False

    def is_in(self, text: str) -> bool:
        return self._find(text) is not None

    def read_lines(self, text: str) -> list[str]:
        found = self._find(text)
        return found.group().splitlines()[1:-1] if found else []

    def add(self, text: str, memo: FileMemo) -> str:
        newline = "\r\n" if "\r\n" in text else "\n"
        lines = [self.comment.format(_BEGIN), *self.text.splitlines(), self.comment.format(_END)]
        block = "".join(line + newline for line in lines)
        if found := self._find(text):
            return text[: found.start()] + block + text[found.end() :]
        if self.at_start:
            first, end, rest = text.partition("\n")
            return first + end + block + rest if text.startswith("#!") and end else block + text
        return text + newline + block if text else block

    def remove(self, text: str, memo: FileMemo) -> str:
        found = self._find(text)
        if found is None:
            return text
        before, after = text[: found.start()], text[found.end() :]
        if not self.at_start and (not after or before.endswith(("\n\n", "\n\r\n"))):
            before = before.removesuffix("\r\n" if "\r\n" in found.group() else "\n")
        return before + after

    def _find(self, text: str) -> re.Match[str] | None:
        begin, end = (re.escape(self.comment.format(mark)) for mark in (_BEGIN, _END))
        found = re.search(rf"^{begin}\r?\n.*?^{end}(\r?\n|\Z)", text, re.MULTILINE | re.DOTALL)
        if found is None and re.search(rf"^({begin}|{end})\r?$", text, re.MULTILINE):
            raise EnsembleError(
                "bad_settings",
                f"{self.file} has only one of the marks {_BEGIN} and {_END}. Nothing was changed.",
                hint="Delete what is left of that block, then run the command again.",
                value=self.file,
            )
        return found


@dataclass(frozen=True)
class GitSection:
    """A section of a git config file, known by its header. Git's own edits can drop a comment."""

    file: str
    header: str
    values: tuple[tuple[str, str], ...]

    def is_in(self, text: str) -> bool:
        return self._find(text) is not None

    def add(self, text: str, memo: FileMemo) -> str:
        escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n"})
        rows = "".join(f'\t{key} = "{value.translate(escapes)}"\n' for key, value in self.values)
        if found := self._find(text):
            keys = tuple(key for key, _ in self.values)
            own = [one for one in found[1].splitlines(True) if not one.strip().startswith(keys)]
            return text[: found.start(1)] + rows + "".join(own) + text[found.end() :]
        return text + "\n" * (text[-1:] not in ("", "\n")) + f"[{self.header}]\n{rows}"

    def remove(self, text: str, memo: FileMemo) -> str:
        found = self._find(text)
        return text[: found.start()] + text[found.end() :] if found else text

    def _find(self, text: str) -> re.Match[str] | None:
        rows = r"((?:[ \t]*[A-Za-z].*(?:\n|\Z))*)"
        return re.search(rf"^\[{re.escape(self.header)}\]\r?\n{rows}", text, re.MULTILINE)


def read_toml(file: str, without: TextBlock | None = None) -> dict[str, Any]:
    """Read the user's part of a TOML file. One that is missing is empty."""
    text = read_settings(file)
    try:
        return tomlkit.parse(without.remove(text, FileMemo()) if without else text).unwrap()
    except TOMLKitError as error:
        raise refuse_file(file, f"it is not valid TOML ({error})") from None
