"""Entries that are a whole file, or a marked block of one."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from ensemble.core.errors import EnsembleError
from ensemble.install.files import read_settings, refuse_file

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

    def add(self, text: str, memo: dict[str, Any]) -> str:
        if text and not self.is_in(text):
            raise EnsembleError(
                "not_ours",
                f"{self.file} exists, and ensemble did not write it. Nothing was changed.",
                hint="Move it away, then run the command again.",
                value=self.file,
            )
        return self.text

    def remove(self, text: str, memo: dict[str, Any]) -> str:
        return "" if self.is_in(text) else text


@dataclass(frozen=True)
class TextBlock:
    """Lines between two marks, at the end of a file or after its `#!` line.

    `comment` makes a mark a comment in that file's syntax, such as `<!-- {} -->`.
    """

    file: str
    text: str
    comment: str = "# {}"
    after_first_line: bool = False

    def is_in(self, text: str) -> bool:
        return self._find(text) is not None

    def add(self, text: str, memo: dict[str, Any]) -> str:
        newline = "\r\n" if "\r\n" in text else "\n"
        lines = [self.comment.format(_BEGIN), *self.text.splitlines(), self.comment.format(_END)]
        block = "".join(line + newline for line in lines)
        if found := self._find(text):
            return text[: found.start()] + block + text[found.end() :]
        if self.after_first_line:
            first, end, rest = text.partition("\n")
            return first + end + block + rest
        return text + newline + block if text else block

    def remove(self, text: str, memo: dict[str, Any]) -> str:
        found = self._find(text)
        if found is None:
            return text
        before, after = text[: found.start()], text[found.end() :]
        if not self.after_first_line and (not after or before.endswith(("\n\n", "\n\r\n"))):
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


def read_toml(file: str, without: TextBlock | None = None) -> dict[str, Any]:
    """Read the user's part of a TOML file. One that is missing is empty."""
    text = read_settings(file)
    try:
        return tomlkit.parse(without.remove(text, {}) if without else text).unwrap()
    except TOMLKitError as error:
        raise refuse_file(file, f"it is not valid TOML ({error})") from None
