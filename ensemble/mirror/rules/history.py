"""What a lead has on record already, so that the mirror says nothing twice."""

from __future__ import annotations

from ensemble.core.names import HUMAN, Name
from ensemble.core.recall.pointers import find_pointers, find_text_pointers
from ensemble.mirror.rules.document import split_paragraphs
from ensemble.mirror.rules.kinds import ANSWERED, ASKING_KINDS, DEED_KINDS, LAST_WORD

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.core.event_types import Deed, Mention
    from ensemble.core.reports import Message
    from ensemble.mirror.rules.entries import Milestone

# The lead's own last entries, which are also compared by meaning and not only by wording.
OWN_ENTRIES_MAX = 20
# A lead that has sent its result tends to sum it up again as it ends the turn.
RESTATED_SECONDS_MAX = 600

# A longer text has more to say than what it repeats.
_REPEATING_WORDS_MAX = 40

_MARKUP = bytes.maketrans(b"*`\"'()[],;:!", b" " * 12)
_FILLER_WORDS = """
    a an the i we ve ll s it its is are was were be been has have had and that this to in at of on
    for with now just so also redacted result note sent told recorded noted
"""
_FILLER = frozenset(_FILLER_WORDS.encode().split())
_NEGATIONS = frozenset((b"not", b"no", b"never", b"cannot", b"t", b"without"))


def _split(text: str) -> list[bytes]:
    data = text.casefold().encode("utf-8", "replace").translate(_MARKUP)
    return (data + b"\n").replace(b". ", b" ").replace(b".\n", b" ").split()


def fingerprint(text: str) -> int:
    """Texts that differ only in case, spacing and punctuation share one, within a process."""
    return hash(b" ".join(_split(text)))


def _name_recipient(event: Mention) -> str:
    return Name(event["to"]) if event["action"] == "send" else ""


class _OwnEntry:
    def __init__(self, seq: int, event: Mention) -> None:
        self.seq = seq
        self.event = event
        self.recipient = _name_recipient(event)
        self.words = set(_split(event["body"] or "")) - _FILLER
        self.is_result = event["action"] == "done" or event.get("type") == "result"


def _repeats_request(entry: Milestone, words: set[bytes], sent: _OwnEntry) -> bool:
    """Tell whether `entry` puts a blocker or a question that was just sent into other words."""
    kind = sent.event.get("type")
    if kind not in ASKING_KINDS or entry.kind not in (*ASKING_KINDS, LAST_WORD):
        return False
    if entry.kind == kind == "blocker":
        return True
    shared = len(words & sent.words - _NEGATIONS)
    return len(words) <= _REPEATING_WORDS_MAX and shared > min(len(words), len(sent.words)) / 3


class History:
    """Fed with one agent's events in journal order. It keeps no text but the last few entries."""

    def __init__(self) -> None:
        self._said: dict[tuple[str, int], int] = {}
        self._sources: set[tuple[str, int]] = set()
        self._own: list[_OwnEntry] = []
        self._claimed: dict[str, int] = {}
        self._last_words: dict[str, int] = {}
        self._asked: set[tuple[str, int]] = set()

    def learn(self, seq: int, event: Deed) -> None:
        match event["action"]:
            case "send" | "note" | "ack" | "done":
                self._learn_words(seq, event)
            case "claim" | "claim_update" | "release" if not event.get("auto"):
                self._claimed[(event.get("area") or event).get("path") or ""] = seq

    def _learn_words(self, seq: int, event: Mention) -> None:
        body = event.get("body")
        if not body or event.get("notice"):
            return
        marks, kind = [fingerprint(body)], event.get("kind")
        if kind == ANSWERED:
            # What has lapsed may be asked again.
            for key in self._asked:
                self._said.pop(key, None)
            self._asked.clear()
        elif kind == LAST_WORD:
            self._last_words[str(event.get("about") or "")] = marks[0]
        elif event.get("mirrored"):
            self._sources.add((str(event.get("source")), marks[0]))
            if kind in ASKING_KINDS and _name_recipient(event) in ("", HUMAN):
                self._asked.update([("", marks[0]), (HUMAN, marks[0])])
        else:
            marks += map(fingerprint, split_paragraphs(body))
            self._own = [*self._own[1 - OWN_ENTRIES_MAX :], _OwnEntry(seq, event)]
        for mark in marks:
            self._said["", mark] = self._said[_name_recipient(event), mark] = seq

    def holds(self, entry: Milestone, mark: int, about: str, since_seq: int) -> bool:
        """Tell whether `entry` is a replay, or was said in the same words after `since_seq`.

        Mail counts as said only if that same recipient got it.
        """
        if entry.kind == LAST_WORD:
            return self._last_words.get(about) == mark
        if (entry.source, mark) in self._sources:
            return True
        recipient = Name(entry.recipient or "")
        return entry.is_worded and self._said.get((recipient, mark), 0) > since_seq

    def covers(
        self, entry: Milestone, handoff: Message | None, since_seq: int, since_ts: str
    ) -> bool:
        """Tell whether `entry` restates what the lead did with a command of its own."""
        if not entry.is_worded or entry.kind in DEED_KINDS:
            return False
        if not entry.recipient and self._restates_deed(entry, handoff, since_seq):
            return True
        recipient = Name(entry.recipient or "")
        own = [one for one in self._own if one.seq > since_seq and recipient in ("", one.recipient)]
        if not own:
            return False
        words = set(_split(entry.text)) - _FILLER
        if any(words <= one.words and not (one.words - words) & _NEGATIONS for one in own):
            return True
        recent = [one for one in own if one.event["ts"] > since_ts]
        if not entry.recipient and any(_repeats_request(entry, words, one) for one in recent):
            return True
        results = [one for one in recent if one.is_result]
        if handoff or not results or entry.kind not in ("result", "finish", LAST_WORD):
            return False
        pointers = set(find_text_pointers(entry.text))
        return bool(pointers) and any(pointers <= set(find_pointers(one.event)) for one in results)

    def _restates_deed(self, entry: Milestone, handoff: Message | None, since_seq: int) -> bool:
        if entry.kind == "accept" and handoff and handoff["ackedBy"]:
            return set(find_text_pointers(entry.text)) <= set(find_pointers(handoff))
        if entry.kind != "claim" or not self._claimed:
            return False
        paths = [path.rstrip("/") for path in find_text_pointers(entry.text)]
        return bool(paths) and all(self._claimed.get(path, 0) > since_seq for path in paths)
