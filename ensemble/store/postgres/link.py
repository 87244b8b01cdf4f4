"""Which database a replica belongs to, and how the last try to reach it went."""

from __future__ import annotations

import os

from ensemble.core.errors import EnsembleError
from ensemble.core.formats.jsontext import format_json, parse_json
from ensemble.store import disk
from ensemble.store.presence import PRESENCE_NAME
from ensemble.store.snapshot import LINK_NAME

# The failures after which reads fall back on the replica.
OUTAGES = ("unreachable", "diverged", "database_refused", "missing_extra", "bad_link")
_CONTACT_NAME = "database.json"


def holds_password(url: str) -> bool:
    """Wider than libpq, which takes a password with a slash in it for a port and a path."""
    if ":" in url.partition("://")[2].rpartition("@")[0]:
        return True
    keys = [pair.partition("=")[0] for pair in url.replace("?", "&").split("&")[1:]]
    return any(map(is_secret_key, keys))


def is_secret_key(key: str) -> bool:
    return any(word in key.lower() for word in ("password", "secret", "scram_"))


class Link:
    def __init__(self, url: str, name: str) -> None:
        self.url = url
        self.name = name

    @classmethod
    def load(cls, folder: str) -> Link:
        path = os.path.join(folder, LINK_NAME)
        try:
            found = parse_json(disk.read_view(path))
            url, name = found["url"], found["name"]
            if url and name and (url + name).isprintable() and not holds_password(url):
                return cls(url, name)
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            pass
        raise EnsembleError(
            "bad_link",
            f"{path} must name a database and a project, and hold no password.",
            hint="Write it afresh with: ensemble connect URL --name PROJECT",
            value=path,
        )

    def save(self, folder: str) -> None:
        text = format_json({"url": self.url, "name": self.name}, indent=True) + "\n"
        disk.replace_file(os.path.join(folder, LINK_NAME), text.encode(), durable=True)
        disk.sync_folder(folder)


class Contact:
    """At `at` by this machine's clock, the database's was `skew` ahead, or there was an `outage`.

    It is kept on disk, so that a hook can tell without the driver whether to ask again.
    """

    def __init__(self, at: float = 0, skew: float = 0, outage: EnsembleError | None = None) -> None:
        self.at = at
        self.skew = skew
        self.outage = outage

    @classmethod
    def load(cls, folder: str) -> Contact:
        try:
            text = disk.read_view(os.path.join(folder, PRESENCE_NAME, _CONTACT_NAME))
            at, skew, failure = parse_json(text) if text else (0, 0, None)
            outage = None
            if failure and failure[0] in OUTAGES:
                outage = EnsembleError(failure[0], str(failure[1]), hint=str(failure[2]))
            return cls(float(at), float(skew), outage)
        except (OSError, ValueError, LookupError, TypeError):
            return cls()

    def save(self, folder: str) -> None:
        failure = self.outage and [self.outage.code, self.outage.message, self.outage.hint]
        try:
            disk.make_folder(os.path.join(folder, PRESENCE_NAME))
            disk.replace_file(
                os.path.join(folder, PRESENCE_NAME, _CONTACT_NAME),
                format_json([self.at, self.skew, failure]).encode(),
            )
        except OSError:
            pass

    def is_within(self, seconds: float, now: float) -> bool:
        return 0 <= now - self.at < seconds
