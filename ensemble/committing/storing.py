"""Turning a weave's lines into git's objects, with the filters and line ends that git would use."""

import os
from collections.abc import Sequence

from ensemble.committing.planning import Part
from ensemble.committing.repository import Repository
from ensemble.core.changes.steps import name_paths
from ensemble.core.errors import EnsembleError
from ensemble.store.project import Project
from ensemble.work.contents import ID_CHARS, Contents, identify, read_version, split_version
from ensemble.work.rules.lines import LINK_MODE, join_file
from ensemble.work.scan import Blob

# With more files than this, those that are whole on the disk are stored by one git.
_STORED_SINGLY_MAX = 4


class Storer:
    def __init__(self, project: Project, repository: Repository) -> None:
        self._project, self._repository, self._kept = project, repository, Contents(project)

    def store_all(self, parts: Sequence[Part]) -> dict[str, Blob]:
        is_many = len(parts) > _STORED_SINGLY_MAX
        whole = [part for part in parts if is_many and self._is_on_disk(part)]
        names = os.fsencode("".join(f"{part.name}\n" for part in whole))
        ids = (
            self._repository.run("hash-object", "-w", "--stdin-paths", stdin=names).split()
            if whole
            else []
        )
        # Another agent may have written to one meanwhile.
        blobs = {
            part.name: Blob(_choose_mode(part, part.new), blob_id)
            for part, blob_id in zip(whole, ids, strict=True)
            if self._is_on_disk(part)
        }
        return {one.name: blobs.get(one.name) or self.store(one, one.new) for one in parts}

    def restage(self, part: Part, staged: Blob, committed: Blob) -> Blob:
        """Give what someone has staged of a file, with this commit's lines added to it."""
        lines = part.sheet.lay_on_blob(self._project, staged)[0].project(part.deeds)
        return committed if lines == part.new else self.store(part, lines)

    def store(self, part: Part, lines: Sequence[bytes]) -> Blob:
        mode, whole, text = join_file(lines)
        if not mode:
            return Blob()
        mode = _choose_mode(part, lines)
        if whole and whole == join_file(part.old)[1]:
            return Blob(mode, part.sheet.blob.id)
        data = self._kept.read(whole) if whole else text
        if data is not None:
            is_raw = mode == LINK_MODE or _keeps_crlf(part)
            words = ("--stdin", "--no-filters" if is_raw else f"--path={part.name}")
            return Blob(mode, self._repository.run("hash-object", "-w", *words, stdin=data).strip())
        if split_version(read_version(part.sheet.location))[0] != whole:
            raise EnsembleError(
                "not_kept",
                f"Nothing was committed: of {name_paths([part.sheet.path])}, no copy of this "
                "author's version was kept, and the file has changed since.",
                hint="Commit the other files by name, and that one with git.",
                value=part.sheet.path,
            )
        if mode == LINK_MODE:
            target = os.fsencode(os.readlink(part.sheet.location))
            return Blob(
                mode, self._repository.run("hash-object", "-w", "--stdin", stdin=target).strip()
            )
        return Blob(mode, self._repository.run("hash-object", "-w", "--", part.name).strip())

    def _is_on_disk(self, part: Part) -> bool:
        mode, whole, text = join_file(part.new)
        is_plain = part.name.isprintable() and part.name[0] != '"' and not _keeps_crlf(part)
        content = split_version(read_version(part.sheet.location))[0]
        return mode not in ("", LINK_MODE) and is_plain and content == (whole or identify(text))


def _choose_mode(part: Part, lines: Sequence[bytes]) -> str:
    """A mode that the author left alone stays git's, which the disk may not be able to show."""
    mode = join_file(lines[:9])[0]
    return part.sheet.blob.mode if mode == join_file(part.old[:9])[0] else mode


def _keeps_crlf(part: Part) -> bool:
    """Git leaves the line ends of a file that it already stores with CRLF."""
    text = join_file(part.old)[2]
    return b"\r\n" in text and identify(text) == part.sheet.blob.id[:ID_CHARS]
