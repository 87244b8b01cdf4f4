"""A weave as of some change, kept so that the next look folds only what came since.

It is disposable: the journal, the kept contents and git's commits give the same weave again.
"""

from __future__ import annotations

import marshal
import os
import zlib

from ensemble.core.frozen import Frozen
from ensemble.core.names import Name
from ensemble.store import disk
from ensemble.work.rules.weave.model import UNTOUCHED, Casualty, Deed, Mark, Weave
from ensemble.work.trees import digest_text, locate_work

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.store.project import Project

FOLDER_NAME = "weaves"
_FORMAT = 1


class Progress(Frozen):
    """How far a weave has got."""

    # The first and the last change that it holds.
    first_seq: int = 0
    seq: int = 0
    change_id: str = ""
    # The version that its live lines are, or None before the first.
    version: str | None = None
    # The commit that it lies on, and that commit's mode and id for the file.
    head: str = ""
    blob: str | None = None


def locate_cache(project: Project, place: str, path: str) -> str:
    return locate_work(project, FOLDER_NAME, digest_text(f"{place}:{path}"))


def _list_values(record: Frozen) -> list[object]:
    return [getattr(record, name) for name in record.FIELDS]


def save_cache(location: str, weave: Weave, progress: Progress) -> None:
    """A ledger that cannot be written is read more slowly, and no differently."""
    table = {id(mark): mark for mark in (UNTOUCHED, *weave.marks)}
    numbers = {key: number for number, key in enumerate(table)}
    data = marshal.dumps(
        (
            _list_values(progress),
            weave.texts,
            [numbers[id(mark)] for mark in weave.marks],
            [mark.__dict__ for mark in table.values()],
            [{**deed.__dict__, "agents": [*map(str, deed.agents)]} for deed in weave.deeds],
            [one.__dict__ for one in weave.casualties],
            weave.withdrawn,
            weave.minds_indent,
        )
    )
    try:
        disk.make_folder(os.path.dirname(location))
        disk.replace_file(location, _seal(data) + data)
    except OSError:
        pass


def load_cache(location: str) -> tuple[Weave, Progress] | None:
    try:
        data = disk.read_bytes(location)
    except OSError:
        return None
    if not data or data[:4] != _seal(data[4:]):
        return None
    progress, texts, numbers, rows, deeds, casualties, *rest = marshal.loads(data[4:])
    weave, table = Weave(), [UNTOUCHED, *(Mark(**one) for one in rows[1:])]
    weave.texts, weave.marks = texts, [table[number] for number in numbers]
    weave.deeds = [Deed(**{**one, "agents": tuple(map(Name, one["agents"]))}) for one in deeds]
    weave.withdrawn, weave.minds_indent = rest
    weave.casualties = [Casualty(**one) for one in casualties]
    return weave, Progress(*progress)


def _seal(data: bytes) -> bytes:
    return zlib.crc32(data, _FORMAT * 100 + marshal.version).to_bytes(4, "big")
