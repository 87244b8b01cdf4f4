"""The git commands of a commit, and the entries of an index that they deal in."""

import os
from collections.abc import Iterable, Mapping

from ensemble.core.frozen import Frozen
from ensemble.work.git import GitRun, make_environ
from ensemble.work.scan import Blob

_ID_CHARS = 40


class Repository(Frozen):
    """`admin` is git's folder for the checkout at `top`."""

    top: str
    admin: str
    environ: Mapping[str, str]

    def run(self, *words: str, stdin: bytes = b"", index: str = "", may_fail: bool = False) -> str:
        environ = make_environ(self.environ) | ({"GIT_INDEX_FILE": index} if index else {})
        return os.fsdecode(GitRun(self.top, environ, words, stdin).finish(may_fail=may_fail))

    def read_head(self) -> str:
        """Give HEAD's id, or "" before the first commit."""
        return self.run("rev-parse", "-q", "--verify", "HEAD", may_fail=True).strip()

    def name_tree(self, commit: str) -> str:
        return commit or self.run("hash-object", "-t", "tree", "--stdin").strip()

    def compare(self, *words: str, index: str = "") -> dict[str, tuple[Blob, Blob]]:
        """Run one of git's `diff-` commands. Give each file as the two sides have it."""
        options = ("-r", "-z", "--no-renames", "--ignore-submodules=none")
        records = self.run(words[0], *options, *words[1:], index=index).split("\0")
        files = {}
        for record, name in zip(records[::2], records[1::2], strict=False):
            old_mode, new_mode, old_id, new_id, _ = record[1:].split(" ")
            files[name] = _make_blob(old_mode, old_id), _make_blob(new_mode, new_id)
        return files

    def list_changed(self, old: str, new: str) -> dict[str, tuple[Blob, Blob]]:
        # Git would read the whole index, and two commits differ in the same way without it.
        absent = os.path.join(self.admin, "ensemble-no-index")
        return self.compare("diff-tree", self.name_tree(old), new, index=absent)

    def list_staged(self, commit: str, index: str = "") -> dict[str, tuple[Blob, Blob]]:
        return self.compare("diff-index", "--cached", self.name_tree(commit), index=index)

    def list_unmerged(self, index: str = "") -> set[str]:
        records = self.run("ls-files", "-z", "--unmerged", index=index).split("\0")
        return {record.partition("\t")[2] for record in records[:-1]}

    def set_entries(self, entries: Mapping[str, Blob], like: str, index: str = "") -> None:
        """`like` is any id of this repository, for its length. Removals go first."""
        none = "0" * (len(like) or _ID_CHARS)
        ordered = sorted(entries.items(), key=lambda one: bool(one[1].id))
        text = "".join(f"{blob.mode or 0} {blob.id or none}\t{name}\0" for name, blob in ordered)
        self.run("update-index", "-z", "--index-info", stdin=os.fsencode(text), index=index)

    def flag_entries(self, option: str, names: Iterable[str]) -> None:
        text = "".join(f"{name}\0" for name in names)
        self.run("update-index", option, "-z", "--stdin", stdin=os.fsencode(text))


def _make_blob(mode: str, blob_id: str) -> Blob:
    return Blob(mode, blob_id) if mode.strip("0") else Blob()
