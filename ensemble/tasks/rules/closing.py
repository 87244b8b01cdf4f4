"""Whether an agent's closing message leaves its task finished, or waiting for the person.

Most closing questions offer more work, and can be ignored at no cost. Only one that the work
cannot go on without is a need.
"""

from __future__ import annotations

import re

from ensemble.core.mail.tasks import ASKED, BLOCKED, DONE

_READ_CHARS_MAX = 8000
_SENTENCE_CHARS_MAX = 600
# A report may tell of troubles that it overcame. How things stand is said first, or last.
_OPENING_SENTENCES = 2
_CLOSING_PARAGRAPHS = 2

_CODE = re.compile(r"(?s)```.*?(?:```|\Z)")
_QUOTED = re.compile(r"`[^`\n]{0,300}`|\"[^\"\n]{0,300}\"|“[^”\n]{0,300}”|https?://\S+")
_ASIDE = re.compile(r"(?m)^ {0,8}[>|].*$")
_ITEM = re.compile(r"\s*(?:[-*•]|\(?\d{1,2}[.)]|\(?[a-d][.)]|option \w\b)")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。\uff1f])|\n")

_CANNOT = (
    r"(?:could ?n[o']t|can ?not|can't|(?:was|were|am|are|have|'m|'ve)(?: not|n't)(?: been)? able to"
    r"|(?:(?:was|were|am|are|'m|'re) )?unable to|failed to|did ?n[o']t manage to)"
)
_BLOCKER = re.compile(
    rf"(?:\bi ?|^)(?:still )?{_CANNOT} (?!(?:\w+ly )?(?:verify|test|check|confirm|reproduce"
    r"|find any|see|tell|say|guarantee|rule|run (?:it|them|the \w* ?(?:tests?|suite|linter)))\b)"
    rf"|{_CANNOT} (?:be )?(?:finish|complete|proceed|continue|go (?:on|further))(?:e?d)?"
    r"(?: (?:this|the) (?:task|work)| without| until|[.:,]|$)"
    r"|\b(?:i|we)(?:'m|'re| am| are)(?: still| now| currently)? (?:blocked|stuck|giving up)"
    r"|^(?:blocked|blocker|stuck)(?::| on | by |\.|$)"
    r"|\bi(?:'ve| have)? (?:had to stop|given up|gave up)"
    r"|\b(?:this|the) (?:task|work|team|deploy|release|migration) is (?:still )?"
    r"(?:blocked (?:on|until)|unfinished)"
    r"|\b(?:this|the) (?:task|work) is(?: not|n't) (?:done|finished|complete)"
    r"|\bi (?:did|have)(?: not|n't) (?:finish|complete)|\bi (?:hit|ran into) a blocker"
    r"|\bi (?:don't|do not) have (?:the )?(?:access|permission|credentials)|\bapi error:"
)
_OVERCOME = re.compile(
    r"\binstead\b|\bso i (?!(?:have |'ve )?(?:stop|left|can|could|did|have ?n|need|am))"
    r"|\bat first\b|\binitially\b|\bworked around\b|\bnow (?:works|passes|fixed)"
)
_REQUEST = re.compile(
    r"\bi(?:'ll| will| still)? need (?:your|you to|a decision|(?:[\w'-]+ ){1,6}from you|to know)"
    r"|\b(?:needs?|waiting (?:for|on)|awaiting) your (?:decision|input|answer|approval|confirmation"
    r"|go-ahead|call|choice|sign-off)|^(?:decision|input) (?:needed|required)"
    r"|\bplease (?:confirm|choose|pick|decide|advise|clarify|provide|specify|approve|tell me)"
    r"|\b(?:let me know|tell me) (?:which|whether|how you(?:'d| would| want))"
    r"|\blet me know\b.{1,80}\b(?:and|so) (?:i|we)(?:'ll| will| can) (?:continue|proceed|retry)"
    r"|\bbefore i (?:can )?(?:continue|proceed|go on|go further|finish|start|implement)"
    r"|\b(?:once|when|after) you\b.{1,120}\bi(?:'ll| will| can) (?:continue|proceed|finish|resume)"
)
_OFFER = re.compile(
    r"\b(?:want|like|need) me to\b|\bwould you (?:also )?like\b|\b(?:do you )?want to\b|^want\b"
    r"|\bready (?:to|for)\b|\bwould (?:it|that) (?:help|be (?:helpful|useful))"
    r"|\b(?:shall|should|can|may) (?:i|we) (?:also|now|commit|push|open|create a (?:pr|pull)"
    r"|add (?:\w+ )?tests|run|move on|go ahead and (?:commit|push))"
    r"|\b(?:shall|should) (?:i|we)\b.*\b(?:too|as well|also|next|while (?:i'm|we're)[\w ]*)\?"
    r"|\bsoll ich (?:auch|noch)|\bmöchte(?:st du|n sie)|\b(?:veux-tu|voulez-vous) que|quieres que"
    r"|需要我|要不要|ましょうか"
)
_PLEASANTRY = re.compile(
    r"\b(?:any|some)thing else\b|^any\b|\bany (?:other|more|further|questions|changes)\b"
    r"|\bnext\?|^(?:is it )?worth\b|\bon your mind\b"
    r"|\bwhat(?:'s| is)? next\b|\bwhat else\b|\b(?:work on|tackle|do) next\b|\bto work on\b"
    r"|\b(?:looks?|sounds?) (?:good|right|ok|okay|better)\b|\bmakes? sense\b|\bhow(?:'s| does) "
    r"|\bwhat do you think\b|\bthoughts\b|\bdoes (?:that|this|it) (?:help|work|match)"
    r"|\bwhat would you like to do\b|\bgood for now\b|\b(?:can|could) you (?:try|test|reload)"
)
# An offer by its form, which yet leaves no way on without an answer.
_CHOICE = re.compile(
    r"^(?:so |and )?(?:which|how (?:do|would|should))\b|[:—] ?which\b"
    r"|\b(?:use|keep|go with|prefer|target)\b[^,?]{1,60} or\b"
)
_OF_THE_READER = re.compile(r"\b(?:you|your|i|we|me|which|or)\b|[^\x00-\u2000]")


def judge_ending(words: str) -> str:
    """Give the state in which these words leave a task: `ASKED`, `BLOCKED` or `DONE`."""
    paragraphs = _split_paragraphs(words)
    opening = _split_sentences(paragraphs[:1])[:_OPENING_SENTENCES]
    closing = _split_sentences(_pick_closing(paragraphs))
    if any(_BLOCKER.search(one) and not _OVERCOME.search(one) for one in (*opening, *closing)):
        return BLOCKED
    if any(_REQUEST.search(one) and not one.startswith("if ") for one in (*opening, *closing)):
        return ASKED
    is_optional = False
    for at, sentence in enumerate(closing):
        if not sentence.rstrip(")").endswith(("?", "\uff1f")):
            continue
        if _PLEASANTRY.search(sentence) or (
            _OFFER.search(sentence) and not _CHOICE.search(sentence)
        ):
            is_optional = True
        # What follows an offer only spells it out. A question in passing is answered at once.
        elif not is_optional and (
            at == len(closing) - 1 or _OF_THE_READER.search(sentence) or "i'll" in closing[at + 1]
        ):
            return ASKED
    return DONE


def _split_paragraphs(words: str) -> list[str]:
    text = _CODE.sub("", words).lower().replace("\u2019", "'")
    if len(text) > _READ_CHARS_MAX:
        text = text[: _READ_CHARS_MAX // 2] + "\n\n" + text[-_READ_CHARS_MAX // 2 :]
    text = _QUOTED.sub("it", _ASIDE.sub("", text)).replace("**", "")
    parts = re.split(r"\n\s*\n", text)
    return [one.strip("\n") for one in parts if any(map(str.isalnum, one))]


def _pick_closing(paragraphs: list[str]) -> list[str]:
    """A list of options does not part a question from the end."""
    prose = [at for at, one in enumerate(paragraphs) if not _ITEM.match(one)]
    return paragraphs[min(prose[-_CLOSING_PARAGRAPHS:], default=0) :]


def _split_sentences(paragraphs: list[str]) -> list[str]:
    parts = (one.strip(" \t#*_-•") for text in paragraphs for one in _SENTENCE_END.split(text))
    return [one[-_SENTENCE_CHARS_MAX:] for one in parts if one]
