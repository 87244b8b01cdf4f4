"""Lint rules on what a body tells the model to do. They match English wording."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from ensemble.roles.rules.findings import Finding, Setting, Severity
from ensemble.roles.rules.lint_fields import TEAM_TOOL_FIX
from ensemble.roles.rules.sentences import Prose

CALL_CHARS_MAX = 2000

_NEAR = r"[^;|]{0,60}?"
_TEAM = r"\b(?:agent teams?|team mode|teammates?)\b"
_START = r"\b(?:spawn|create|start|form|launch)s?"
_REVIEWER = r"\b(?:reviewer|auditor)s?\b"
_BUILDER = r"\b(?:builder|implementer|author|coder)"


class _Phrase(NamedTuple):
    """A rule that one sentence breaks. `unless` excuses the file wherever it stands."""

    rule: str
    severity: Severity
    pattern: str
    message: str
    fix: str
    unless: str = ""


_PHRASES = (
    _Phrase(
        "removed-tool",
        "error",
        r"(?-i:\bTeamCreate\b)",
        "The text relies on TeamCreate, which Claude Code no longer has.",
        TEAM_TOOL_FIX,
    ),
    _Phrase(
        "removed-tool",
        "error",
        r"(?-i:\bTeamDelete\b)",
        "The text relies on TeamDelete, which Claude Code no longer has.",
        TEAM_TOOL_FIX,
    ),
    _Phrase(
        "removed-resume",
        "error",
        rf"(?-i:\b(?:Agent|Task))(?: tool\b|['’]s){_NEAR}\bresume\s{{0,4}}(?:[=:]|parameter|input)",
        "The Agent tool no longer has a `resume` input.",
        "Continue the agent with SendMessage to its id.",
    ),
    _Phrase(
        "team-by-default",
        "warning",
        rf"\b(?:always (?:use|spawn|create|start)|defaults? to|by default,? use) (?:an? )?{_TEAM}"
        rf"|{_TEAM}(?: \w{{1,12}}){{0,2}} (?:by default|(?:is|are|as) the default)\b",
        "A team is the default here, but teams are opt-in and each teammate is a full context.",
        "Default to one lead with subagents; form a team only for peers that must talk.",
    ),
    _Phrase(
        "team-unapproved",
        "warning",
        rf"{_START} (?!and\b)(?:\w{{1,12}} ){{0,2}}{_TEAM}",
        "A team is formed, and nothing asks for the user's approval.",
        "Form it only when the user asks for or approves a team in this run.",
        unless=r"(?<!without )(?<!without user )\b(?:approv|confirm|consent|opt[- ]in)"
        r"|\bask the user|\buser (?:explicitly )?(?:asks|asked|request)|AskUserQuestion",
    ),
    _Phrase(
        "team-nested",
        "error",
        rf"\bteammates? (?:\w{{1,12}} ){{0,2}}{_START} (?:its|their|an?|more|another) "
        r"(?:own |new )?(?:agent )?(?:sub-?)?team(?:mate)?s?\b"
        rf"|{_START} (?:an? )?nested (?:agent )?teams?\b",
        "A teammate cannot form a team.",
        "Let the lead start every teammate.",
    ),
    _Phrase(
        "team-broadcast",
        "warning",
        rf"\bbroadcast\b{_NEAR}\b(?:teammates|(?:the|whole|entire) team)\b"
        rf"|\bSendMessage\b{_NEAR}\bbroadcast\b",
        "A broadcast costs a turn in every teammate's context.",
        "Send one message to each teammate who needs it.",
    ),
    _Phrase(
        "fork-inherits-chat",
        "error",
        rf"\bcontext:\s{{0,4}}fork\b{_NEAR}\b(?:inherit|see|keep|share|receive|get)s?\b{_NEAR}"
        r"\b(?:chat|conversation|history|parent(?:['’]s)? context)",
        "A skill with `context: fork` starts without the chat.",
        "Put what it needs in the skill's body or arguments.",
    ),
    _Phrase(
        "reviewer-not-independent",
        "error",
        rf"{_REVIEWER}{_NEAR}\b(?:fork|resume)(?:e?d)? (?:from|of)\b{_NEAR}{_BUILDER}"
        rf"|\b(?:fork|resume) (?:the|a) {_REVIEWER} from\b{_NEAR}{_BUILDER}"
        rf"|\b(?:fork|resume) (?:the|a) {_BUILDER}{_NEAR}\b(?:as|to|for) (?:the |a )?review",
        "A reviewer that shares the builder's context is not independent.",
        "Start the reviewer fresh, with a brief.",
    ),
    _Phrase(
        "subagent-team-tools",
        "warning",
        r"\bsub-?agents? (?:(?:should|must|can|may|will) )?(?:use|call|check|claim|read|poll)s?\b"
        rf"{_NEAR}\b(?:mailbox|(?:team|shared) task|Task(?:Create|Update|List|Get)\b)",
        "A subagent has no team task list or mailbox.",
        "Have it return its result to the caller.",
    ),
    _Phrase(
        "uncapped-nesting",
        "warning",
        r"\brecursively (?:spawn|launch) (?:\w{1,12} )?(?:sub-?)?agents"
        rf"|\b(?:spawn|nest)\w{{0,3}}\b{_NEAR}\b(?:sub-?)?agents?\b{_NEAR}"
        r"\b(?:recursively|(?:any|unlimited|arbitrary) depth|as deep as)",
        "Agents start agents with no limit on depth.",
        "State a maximum depth of 2; past that, the lead chains the work.",
        unless=r"\bmax(?:imum)? (?:nesting )?depth|\bdepth (?:limit|cap|of \d)|\blevels deep",
    ),
)
_CALL = re.compile(r"\b(?:Agent|Task)\(")
_CALL_TOKEN = re.compile(r'"(?:[^"\\\n]|\\.){0,2000}"(?!\s?:)|[()]|\b(\w{1,20})["\']?\s?[=:]')
_AGENT_TYPE = re.compile(r"\bsubagent_type[\"' ]{0,3}[=:][\"' ]{0,4}([\w:-]{1,200})")
_FALLBACK = re.compile(r"\bcapsule|\bfalls? ?back|\botherwise\b|\b(?:un|not )available", re.I)
_FORK_INPUTS = ("subagent_type", "description", "prompt")
_FORK_CLAIM = (
    r"\b(?:you|this skill) (?:\w{1,12} )?(?:inherits?|sees?|ha(?:ve|s) access to) "
    r"(?:\S{1,12} ){0,3}(?:chat|conversation)"
)


def check_prose(prose: Prose, setting: Setting, *, forked_skill: bool) -> Iterator[Finding]:
    for phrase in _PHRASES:
        if phrase.unless and re.search(phrase.unless, prose.text, re.I):
            continue
        pattern = phrase.pattern
        if forked_skill and phrase.rule == "fork-inherits-chat":
            pattern += "|" + _FORK_CLAIM
        for offset, _ in prose.find(_compile_phrase(pattern)):
            line = prose.line_at(offset)
            yield Finding(line, phrase.rule, phrase.severity, phrase.message, phrase.fix)
            if phrase.unless:
                break
    yield from _check_calls(prose)
    yield from _check_agent_types(prose, setting)


def _compile_phrase(pattern: str) -> re.Pattern[str]:
    # Markup was blanked, so one space in a pattern stands for a few in the text.
    return re.compile(pattern.replace(" ", " {1,8}"), re.I)


def _read_call(text: str, start: int, end: int) -> tuple[dict[str, int], int | None]:
    """Find the inputs of the call opened at `start`, and where it closes."""
    inputs: dict[str, int] = {}
    depth = 0
    for token in _CALL_TOKEN.finditer(text, start, min(end, start + CALL_CHARS_MAX)):
        depth += (token[0] == "(") - (token[0] == ")")
        if depth == 0:
            return inputs, token.end()
        if token[1]:
            inputs.setdefault(token[1], token.start())
    return inputs, None


def _check_calls(prose: Prose) -> Iterator[Finding]:
    starts = [offset for offset, _ in prose.find(_CALL)]
    for start, limit in zip(starts, [*starts[1:], len(prose.text)], strict=False):
        inputs, end = _read_call(prose.text, start, limit)
        if end is None:
            continue
        if "resume" in inputs:
            phrase = next(phrase for phrase in _PHRASES if phrase.rule == "removed-resume")
            line = prose.line_at(inputs["resume"])
            yield Finding(line, phrase.rule, phrase.severity, phrase.message, phrase.fix)
        call = prose.text[start:end]
        kind = _AGENT_TYPE.search(call)
        missing = [name for name in _FORK_INPUTS if name not in inputs]
        elided = "..." in call or "…" in call
        if missing and not elided and (kind[1] == "fork" if kind else "fork" in inputs):
            yield Finding(
                prose.line_at(start),
                "fork-incomplete",
                "error",
                f"This fork has no {' and no '.join(missing)}.",
                'Pass subagent_type="fork", description and prompt.',
            )


def _check_agent_types(prose: Prose, setting: Setting) -> Iterator[Finding]:
    has_fallback = bool(_FALLBACK.search(prose.text))
    for offset, match in prose.find(_AGENT_TYPE):
        called, line = match[1], prose.line_at(offset)
        prefix, _, bare = called.rpartition(":")
        proper = setting.agents.get(bare, called)
        if called == "fork" and not has_fallback:
            yield Finding(
                line,
                "fork-without-fallback",
                "warning",
                "Forks are not always available, and this one has no fallback.",
                "Say that without a fork, a new agent starts from a capsule.",
            )
        elif called == proper or called in ("fork", "general-purpose", "Explore", "Plan"):
            continue
        elif setting.plugin is None:
            yield Finding(
                line,
                "local-call-prefixed",
                "warning",
                f"`{called}` names a plugin's agent, not the local `{bare}`.",
                f"Call it `{proper}`.",
            )
        elif prefix.rstrip(":") in ("", setting.plugin):
            yield Finding(
                line,
                "plugin-call-unprefixed",
                "error",
                f"`{called}` is not the name under which Claude Code loads this plugin's agent.",
                f"Call it `{proper}`.",
            )
