"""File contents kept on this machine, each once, under the start of git's id for them."""

from __future__ import annotations

import os
import stat
from hashlib import sha1

from ensemble.store import disk
from ensemble.store.checkouts.spare import spare_copy
from ensemble.system.files import read_permissions
from ensemble.work.trees import PRUNED_NAME, locate_work

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.store.project import Project

FILE_BYTES_MAX = 5 * 1024 * 1024
ID_CHARS = 16
LINK = "link"
PLAIN_MODE = "644"
_UNREAD_MARK = "~"
# A copy from which `redact` took a secret. It can be read, but is no longer that version.
REDACTED_SUFFIX = ".redacted"
# Lists the files that git has come to ignore, until pruning has dropped their copies.
IGNORED_NAME = "ignored"


def identify(data: bytes) -> str:
    digest = sha1(b"blob %d\0" % len(data), usedforsecurity=False)
    digest.update(data)
    return digest.hexdigest()[:ID_CHARS]


def split_version(version: str) -> tuple[str, str]:
    """Give a version's content id, and `link` or its permissions."""
    content, _, mode = version.partition(":")
    return content, mode or PLAIN_MODE


def join_version(content: str, mode: str) -> str:
    return content if mode == PLAIN_MODE or not content else f"{content}:{mode}"


def name_git_mode(version: str) -> str:
    """Of a file's permissions, git keeps only whether its owner may run it."""
    mode = split_version(version)[1]
    return "120000" if mode == LINK else "100755" if mode[0] in "1357" else "100644"


def is_same_to_git(one: str, other: str) -> bool:
    is_same_content = split_version(one)[0] == split_version(other)[0]
    return is_same_content and name_git_mode(one) == name_git_mode(other)


def is_unread(version: str) -> bool:
    return version.startswith(_UNREAD_MARK)


def stat_file(location: str) -> os.stat_result | None:
    """Give the status of a file or link. A folder, a pipe or a socket counts as nothing."""
    try:
        status = os.lstat(location)
    except (OSError, ValueError):
        return None
    return status if stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode) else None


def _name_mode(status: os.stat_result) -> str:
    return LINK if stat.S_ISLNK(status.st_mode) else f"{read_permissions(status):03o}"


def name_unread(status: os.stat_result) -> str:
    return join_version(
        f"{_UNREAD_MARK}{status.st_size}-{status.st_mtime_ns:x}", _name_mode(status)
    )


def read_unread_ns(version: str) -> int:
    """Give the time at which a file that was not read had last been written."""
    return int(split_version(version)[0].partition("-")[2], 16)


def read_file(location: str) -> tuple[str, bytes | None]:
    """Give a file's version, and its bytes unless it is missing, too large or unreadable."""
    status = stat_file(location)
    if status is None:
        return "", None
    try:
        if stat.S_ISLNK(status.st_mode):
            data = os.fsencode(os.readlink(location))
        elif status.st_size <= FILE_BYTES_MAX:
            with open(location, "rb", buffering=0) as file:
                data = file.readall()
        else:
            return name_unread(status), None
    except FileNotFoundError:
        return "", None
    except OSError:
        return name_unread(status), None
    return join_version(identify(data), _name_mode(status)), data


def read_version(location: str) -> str:
    """Give a text that changes whenever the file's content or mode does; "" if it is missing."""
    return read_file(location)[0]


class Contents:
    """A kept file's time is when it was last of use, which is what pruning goes by."""

    def __init__(self, project: Project) -> None:
        self.folder = locate_work(project, "contents")
        self._root = project.root
        self.added_bytes = 0

    def locate(self, version: str) -> str | None:
        content = split_version(version)[0]
        # A version comes from the journal, so it never appears in a path unchecked.
        if len(content) != ID_CHARS or content.strip("0123456789abcdef"):
            return None
        return os.path.join(self.folder, content[:2], content[2:])

    def locate_large(self, version: str) -> str:
        """Where an undo keeps a file that it replaces, and that is too large for a look to read."""
        return os.path.join(self.folder, "large", identify(version.encode(errors="replace")))

    def keep_large(self, version: str, source: str) -> None:
        location = self.locate_large(version)
        disk.make_folder(os.path.dirname(location))
        with open(source, "rb") as file:
            disk.replace_file(location, iter(lambda: file.read(FILE_BYTES_MAX), b""), durable=True)
        spare_copy(self._root, location)

    def touch(self, version: str, size: int | None = None) -> bool:
        """Tell whether a version is kept, and keep it for longer."""
        try:
            location = self.locate(version) or ""
            # Nothing here is synced, so a power cut can leave a file short.
            if size is not None and os.stat(location).st_size != size:
                return False
            os.utime(location)
        except OSError:
            return False
        return True

    def keep(self, version: str, data: bytes) -> None:
        location = self.locate(version)
        is_kept = not location or self.touch(version, len(data)) or self.find_redacted(version)
        if location and not is_kept:
            disk.make_folder(os.path.dirname(location))
            disk.replace_file(location, data)
            spare_copy(self._root, location)
            self.added_bytes += len(data)

    def find_redacted(self, version: str) -> str | None:
        location = (self.locate(version) or self.locate_large(version)) + REDACTED_SUFFIX
        return location if os.path.exists(location) else None

    def give_up(self, path: str, version: str) -> None:
        """Have the next pruning drop every copy of a file that git now ignores."""
        work = os.path.dirname(self.folder)
        disk.append_file(os.path.join(work, IGNORED_NAME), os.fsencode(f"{version} {path}\0"))
        disk.remove_file(os.path.join(work, PRUNED_NAME))

    def read(self, version: str) -> bytes | None:
        """Give a version's bytes, unless they were never kept, are pruned or are damaged."""
        location = self.locate(version)
        data = disk.read_bytes(location) if location else b""
        return data if not version or identify(data) == split_version(version)[0] else None
