"""Who really wrote each line, and what each agent has heard. Nothing here is of the product.

Every line that is written is unique, so a line is lost exactly when no file or commit has it.
"""

import re
from collections import defaultdict
from dataclasses import dataclass

PERSON = "person"
_LOSS = re.compile(r"removed (\w+)(?:'s)? uncommitted lines (?:from|in) ((?:[^;(]|\([^)]*\))*)")
_PATH = re.compile(r"[\w/]+\.txt")
_ADVICE = re.compile(r"ensemble (undo chg_.*)")


@dataclass
class Line:
    author: str
    path: str
    # Who else had a command running when it was written, and so may pass for its author.
    bystanders: frozenset
    # It was written by an edit whose hooks both ran to their end.
    is_vouched: bool = False
    remover: str = ""
    is_excused: bool = False
    is_told: bool = False


class Oracle:
    def __init__(self):
        self.lines = {}
        self.advice = defaultdict(list)
        # Removing a committed line is work too. By path, those who may pass for having done so.
        self.cutters = defaultdict(set)
        self._shared = {}

    def note_files(self, files, committed, actor, running, blind):
        """Take in what `actor` has just done, and give the lines that it removed.

        Nothing can tell the `blind` agents' own calls from it.
        """
        removed = []
        for path, texts in files.items():
            shared = texts & committed, bool(texts)
            if self._shared.setdefault(path, shared) != shared:
                self.cutters[path] |= {actor, *running}
            self._shared[path] = shared
        for text, line in list(self.lines.items()):
            if text in files[line.path]:
                line.remover, line.is_told = "", False
                if text in committed:
                    del self.lines[text]
            elif not line.remover:
                line.remover, line.is_excused = actor, line.author in blind
                removed.append(text)
        return removed

    def hear(self, agent, text):
        """Check each notice against the truth, as it is shown."""
        for notice in text.splitlines():
            losses = _LOSS.findall(re.split(r"\. (?:To take|It may)", notice)[0])
            for whose, places in losses:
                victim = {"your": agent, "user": PERSON}.get(whose, whose)
                for path in _PATH.findall(places):
                    gone = [
                        line
                        for line in self.lines.values()
                        if line.remover and line.path == path
                        if victim == line.author or victim in line.bystanders
                    ]
                    assert gone or victim in self.cutters[path], (
                        f"{agent} was told what is false: {notice}"
                    )
                    for line in gone if victim == agent else ():
                        line.is_told = True
            if losses and (advice := _ADVICE.search(notice)):
                self.advice[agent].append(advice[1].split())

    def list_owed(self):
        """List the lost lines of which their author must have heard, once all calls are over."""
        return {
            text: line
            for text, line in self.lines.items()
            if line.is_vouched and not line.is_excused and line.remover not in ("", line.author)
        }
