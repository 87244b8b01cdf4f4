"""What a commit holds of some files, as the lines that a checkout of it has."""

from __future__ import annotations

import os

from ensemble.core.errors import EnsembleError
from ensemble.work.contents import FILE_BYTES_MAX, ID_CHARS, identify
from ensemble.work.git import GitRun, make_environ
from ensemble.work.rules.lines import LINK_MODE, is_whole, join_file, split_file
from ensemble.work.scan import PATHS_NAMED_MAX, Blob, read_blobs, read_checked_out

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Sequence

    from ensemble.store.project import Project
    from ensemble.work.trees import Tree

HEAD = "HEAD"
# Past a hook's deadline for waiting.
_END_SECONDS = 0.5


class Bases:
    """Asks git about many files at once, and about each only once."""

    def __init__(self, project: Project, tree: Tree) -> None:
        self._tree, self._environ = tree, make_environ(project.environ)
        deadline = project.store.deadline
        self._until = None if deadline is None else deadline + _END_SECONDS
        self._blobs: dict[tuple[str, str], Blob | None] = {}
        self._large: set[str] = set()
        self._data: dict[tuple[str, str], bytes] = {}
        self._minds_modes: bool | None = None

    def _run(self, *words: str, stdin: bytes = b"") -> bytes | None:
        run = GitRun(self._tree.top, self._environ, words, stdin)
        output = run.finish(self._until, may_fail=True)
        return None if run.code else output

    def look_up(self, commit: str, paths: Collection[str]) -> None:
        """A commit that git no longer has says nothing. `HEAD` before the first has no files."""
        names = {
            self._tree.name_in_git(one): one for one in paths if (commit, one) not in self._blobs
        }
        if not (names and self._tree.top):
            return
        scope = [commit, "--", *names] if len(names) <= PATHS_NAMED_MAX else ["-r", commit]
        listing = (
            self._run("ls-tree", "-z", "-l", *scope) if commit.removesuffix("^").isalnum() else None
        )
        absent = Blob() if listing is not None or commit == HEAD else None
        self._blobs |= {(commit, path): absent for path in names.values()}
        for record in os.fsdecode(listing or b"").split("\0")[:-1]:
            fields, _, name = record.partition("\t")
            mode, kind, blob_id, size = fields.split()
            if kind == "blob" and name in names:
                self._blobs[commit, names[name]] = Blob(mode, blob_id)
                self._large |= (
                    {blob_id} if not size.isdigit() or int(size) > FILE_BYTES_MAX else set()
                )

    def find_blob(self, commit: str, path: str) -> Blob | None:
        self.look_up(commit, [path])
        return self._blobs.get((commit, path))

    def fetch(self, files: Collection[tuple[str, Blob]]) -> None:
        wanted = [(path, blob) for path, blob in files if blob.id and blob.id not in self._large]
        wanted = [one for one in wanted if (one[0], one[1].id) not in self._data]
        plain = [(path, blob.id) for path, blob in wanted if blob.mode != LINK_MODE]
        try:
            self._data |= read_checked_out(self._tree, self._environ, plain, self._until)
        except EnsembleError as error:
            # A filter that fails leaves the content as git stores it.
            if error.code != "git_failed":
                raise
        rest = [(path, blob.id) for path, blob in wanted if (path, blob.id) not in self._data]
        ids = [blob_id for _, blob_id in rest]
        stored = read_blobs(self._tree, self._environ, ids, self._until) if ids else {}
        self._data |= {one: stored[one[1]] for one in rest if one[1] in stored}

    def read(self, path: str, blob: Blob, like: Sequence[bytes], data: bytes | None) -> list[bytes]:
        """Give a blob's lines. `like` and `data` are those of the working file.

        Where git would take that file for the blob, it is the better spelling of it.
        """
        if not blob.id:
            return []
        mode = self._choose_mode(blob.mode, join_file(like[:1])[0])
        if data is not None and identify(data) == blob.id[:ID_CHARS]:
            return split_file(mode, blob.id[:ID_CHARS], data)
        self.fetch([(path, blob)])
        held = self._data.get((path, blob.id))
        lines = split_file(mode, blob.id[:ID_CHARS] if held is None else identify(held), held)
        if data and mode != LINK_MODE and set(lines[1:-1] or lines[1:]).isdisjoint(like[1:]):
            is_text = held and not is_whole(lines[-1])
            for spelling in (data, *([_copy_line_ends(held, data)] if held and is_text else [])):
                if spelling != held and self.name_blob(path, spelling) == blob.id:
                    return split_file(mode, identify(spelling), spelling)
        return lines

    def name_blob(self, path: str, data: bytes) -> str:
        """Give the id that git would store this content of the file under."""
        words = ("hash-object", "--stdin", f"--path={self._tree.name_in_git(path)}")
        return (self._run(*words, stdin=data) or b"").decode().strip()

    def _choose_mode(self, committed: str, working: str) -> str:
        if working in ("", committed) or LINK_MODE in (committed, working):
            return committed
        if self._minds_modes is None:
            self._minds_modes = self._run("config", "--type=bool", "core.fileMode") != b"false\n"
        return committed if self._minds_modes else working


def _copy_line_ends(data: bytes, like: bytes) -> bytes:
    plain = data.replace(b"\r\n", b"\n")
    return plain.replace(b"\n", b"\r\n") if b"\r\n" in like else plain
