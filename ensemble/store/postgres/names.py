"""Which session names other machines are using. Like all presence, it stays out of the journal."""

from __future__ import annotations

import os
from hashlib import sha256

from ensemble.core.errors import EnsembleError
from ensemble.core.formats.jsontext import format_json, parse_json
from ensemble.store import disk
from ensemble.store.postgres import limits
from ensemble.store.postgres.link import OUTAGES
from ensemble.store.presence import PRESENCE_NAME
from ensemble.system.machine import identify_installation, name_machine

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ensemble.store.postgres.channel import Channel

_CACHE_NAME = "names.json"


def share_names(channel: Channel, folder: str, names: Iterable[str], *, fresh: bool) -> set[str]:
    """See `Store.share_names`. Out of reach, the last answer stands."""
    mine, now = sorted({name.lower() for name in names}), channel.tell_time()
    path = os.path.join(folder, PRESENCE_NAME, _CACHE_NAME)
    asked_at, asked, foreign = _load(path)
    if not fresh and asked == mine and 0 <= now - asked_at < limits.NAME_RENEWAL_SECONDS:
        return set(foreign)
    try:
        foreign = channel.use(lambda remote: remote.share_names(_name_replica(folder), mine))
        disk.make_folder(os.path.dirname(path))
        disk.replace_file(path, format_json([channel.tell_time(), mine, foreign]).encode())
    except OSError:
        pass
    except EnsembleError as error:
        if error.code not in (*OUTAGES, "busy"):
            raise
    return set(foreign)


def _load(path: str) -> tuple[float, list[str], list[str]]:
    try:
        asked_at, asked, foreign = parse_json(disk.read_view(path) or "null")
        return float(asked_at), list(asked), list(map(str, foreign))
    except (OSError, ValueError, TypeError):
        return 0, [], []


def _name_replica(folder: str) -> str:
    """Nothing stored would do: a checkout may be copied, or baked into a container image."""
    place = (
        name_machine(),
        identify_installation(),
        os.path.realpath(folder),
        os.stat(folder).st_ino,
    )
    return sha256(ascii(place).encode()).hexdigest()[:32]
