"""Telling from a finished tool call what it pushed, and which pull request it opened."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from ensemble.core.frozen import Frozen

# A push that printed nothing is known only by being this recent.
QUIET_PUSH_SECONDS_MAX = 120

# The start of a command, with the assignments and wrappers that may stand before its program.
_START = (
    r"(?:^|[;&|({\n]|\b(?:if|then|else|do) |-l?c ['\"])[ \t]{0,80}"
    r"(?:(?:\w{1,80}=\S{0,400}|env|command|time|nohup|sudo|timeout|\d{1,6}[smh]?) +){0,8}"
    r"(?:[\w./~-]{0,200}/)?"
)
_OPTIONS = r"(?: +-\S{1,400}(?: +(?:\"[^\"]{0,400}\"|'[^']{0,400}'|[^\s-]\S{0,400}))?){0,6}"
_PUSH = rf"{_START}git{_OPTIONS} +push\b"
_CREATE = rf"{_START}(?:gh{_OPTIONS} +pr|glab{_OPTIONS} +mr) +(?:create|new)\b"
_ADDRESS = r"https?://[\w.:-]{1,100}/[\w./~-]{1,200}/(?:pull|merge_requests)/\d+"
_REFUSAL = r"(?i)already exists|create failed|would have created"
_UPDATE = r"(?m)^[ +*]{0,4}(?:\w+\.\.\.?(\w+)|\[new branch\]) +\S+ +-> (\S+)"
_NO_UPDATE = r"(?m)Everything up-to-date|^ ?! |^(?:error|fatal): "


class Push(Frozen):
    """An entry that git made in the reflog of a remote-tracking branch."""

    # As in `origin/main`.
    ref: str
    commit: str
    at: int


def iterate_texts(value: object) -> Iterator[str]:
    """Give every text in a tool's response, whose shape differs from runtime to runtime."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, (Mapping, list)):
        for part in value.values() if isinstance(value, Mapping) else value:
            yield from iterate_texts(part)


def may_push(command: str) -> bool:
    return "push" in command and bool(re.search(_PUSH, command))


def parse_pushes(reflog: str) -> list[Push]:
    """Read lines of `refs/remotes/origin/main@{SECONDS} COMMIT`. Keep each branch's newest."""
    found = re.findall(r"(?m)^(?:refs/remotes/)?(\S+)@\{(\d+)\} (\w+)$", reflog)
    newest = {ref: Push(ref, commit, int(at)) for ref, at, commit in reversed(found)}
    return list(newest.values())


def find_reported(pushes: list[Push], output: str) -> list[Push]:
    """Find the pushes that the call's output reports. A dry run reports some that never were."""
    return [
        push
        for commit, branch in re.findall(_UPDATE, output)
        for push in pushes
        if push.ref.partition("/")[2] == branch and push.commit.startswith(commit)
    ]


def is_quiet(command: str, output: str) -> bool:
    """Tell whether a real push may have succeeded without a word, as with `-q` or a pipe."""
    is_dry = re.search(r"\bpush\b[^;&|\n]{0,400} (?:--dry-run|-n)\b", command)
    return not (is_dry or re.search(_NO_UPDATE, output) or re.search(_UPDATE, output))


def find_opened(tool: str, command: str, output: str, *, is_failed: bool) -> list[str]:
    """Give the addresses that the forge answered with when it was asked to open a pull request."""
    if tool.endswith("create_pull_request") and not is_failed:
        found = re.findall(_ADDRESS, output)
        own = re.findall(rf'"(?:html_)?url": ?"({_ADDRESS})"', output)
        return [] if not own and re.search(_REFUSAL, output) else (own or found)[:1]
    if not re.search(_CREATE, command) or re.search(_REFUSAL, output):
        return []
    return list(dict.fromkeys(re.findall(rf"(?m)^ ?({_ADDRESS})\r?$", output)))
