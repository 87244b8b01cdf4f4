"""The ledger words its advice for a terminal. The page gives its own way on."""

from __future__ import annotations

import re
from typing import TypedDict

from ensemble.core.errors import EnsembleError
from ensemble.core.names import Name

_SENTENCE_END = re.compile(r"(?<=[.?!]) +(?=[A-Z])|\n")
_COMMAND = re.compile(r"(?:: +|`)ensemble ([a-z]+)(?: (\S+))?")
_FLAG = re.compile(r"(?<!\S)--[a-z]")
_HINTS = {
    "likely_typo": "Correct the name, or tick the box below.",
    "empty_body": "Write something first.",
    "body_too_large": "Save it as a file in the project, and send the file’s path instead.",
    "bad_encoding": "Take out the broken character, or type the text again.",
    "bad_recipient": "To offer it to the idle agents, name “anyone”.",
    "same_worker": "Name another agent.",
    "nobody_live": "Start an agent first, or write to one by name: that mail waits for it.",
    "message_done": "Its thread shows how it ended.",
    "unknown_message": "Search for its words instead.",
    "ambiguous_message": "Search for its words instead.",
    "unknown_change": "Filter the feed by Changes to find it.",
    "ambiguous_change": "Filter the feed by Changes to find it.",
    "unknown_agent": "It may have been removed already.",
    "not_held": "Claims shows who holds what now.",
    "claimed": "Release that under Claims, or wait for its holder, and try again.",
    "already_undone": "To bring it back, undo that undo in the file’s history.",
    "out_of_order": "Commit those first: another agent’s under Uncommitted, or your own with git.",
    "nothing_to_commit": "Lines that several agents may have written are for git to commit.",
    "missing_argument": "Commit the lines under Uncommitted, with a message of your own.",
    "mid_operation": "Finish that with git, and try again.",
    "no_repository": "Review under Finished shows what each task changed.",
    "nothing_to_redact": "It may have been removed already.",
}
# What the page offers in place of a command.
_WAYS = {
    "release": "You can release that under Claims.",
    "reassign": "You can reassign it in its thread.",
    "cancel": "You can cancel it in its thread.",
    "changes": "The file’s history shows each change.",
    "diff": "Uncommitted shows whose lines they are.",
    "commit": "You can commit an agent’s lines under Uncommitted.",
    "send": "",
    "show": "",
    "redact": "",
}
# The programs whose sessions take their own name.
_PROGRAMS = {name: name for name in ("claude", "pi", "codex", "gemini", "opencode")}
_PROGRAMS["claude-lead"] = "claude"


class Remark(TypedDict):
    text: str
    # The message from which the page can take a secret out again.
    redact: str | None


def _reword(text: str) -> list[str]:
    """Put the page's way in place of each sentence that gives a command, where it has one."""
    sentences = []
    for sentence in _SENTENCE_END.split(text.replace("run the command again", "try again")):
        if command := _COMMAND.search(sentence):
            sentences.append(_WAYS.get(command[1], f"In a terminal: {sentence}"))
        elif not _FLAG.search(sentence):
            sentences.append(sentence)
    return [*filter(None, dict.fromkeys(sentences))]


def word_hint(error: EnsembleError) -> str:
    if error.code == "commit_failed":
        # It may quote a hook's diff, which must stay whole.
        return error.hint.replace("run the command again", "try again")
    return _HINTS.get(error.code) or "\n".join(_reword(error.hint))


def word_remark(text: str) -> Remark:
    subjects = (found[2] for found in _COMMAND.finditer(text) if found[1] == "redact")
    return {"text": " ".join(_reword(text)), "redact": next(subjects, None)}


def explain_start(agent: str) -> str:
    """Say, in Markdown, how to start an agent that has never shown up."""
    program = _PROGRAMS.get(Name(agent).key)
    how = f"run `{program}`" if program else f"start your agent with `PI_ENSEMBLE_AGENT={agent}`"
    return (
        f"To start {agent}, {how} in this project, and give it any prompt. "
        "If you have not run `ensemble install` here yet, do that first."
    )
