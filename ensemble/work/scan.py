"""Asking git which files differ from the last commit, and what that commit holds."""

from __future__ import annotations

import os
import time

from ensemble.core.errors import EnsembleError
from ensemble.core.frozen import Frozen
from ensemble.store import disk
from ensemble.store.checkouts.git_files import find_checkout
from ensemble.system.paths import IS_WINDOWS, join_inner
from ensemble.work.contents import (
    ID_CHARS,
    LINK,
    PLAIN_MODE,
    is_same_to_git,
    join_version,
    name_git_mode,
    read_file,
    read_version,
    split_version,
)
from ensemble.work.git import GitRun, make_environ

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Mapping, Sequence

    from ensemble.work.picture import Picture
    from ensemble.work.trees import Tree

_STATUS = (
    *("status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"),
    *("--untracked-files=all", "--ignore-submodules=all"),
)
# Beyond this, git's matching of each file with each path costs more than looking at everything.
PATHS_NAMED_MAX = 200
SUBMODULE_MODE = "160000"
_GIT_MODES = {"120000": LINK, "100755": PLAIN_MODE if IS_WINDOWS else "755"}
_POINTER_START = b"version https://git-lfs.github.com/spec/"
_OPERATIONS = {
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
}
_EMPTY_TREES = {
    40: "4b825dc642cb6eb9a060e54bf8d69288fbee4904",
    64: "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321",
}


class Blob(Frozen):
    """A file in a commit. Both fields are empty where the commit has none."""

    mode: str = ""
    id: str = ""


_NO_BLOB = Blob()


def name_blob(blob: Blob, like: str = "") -> str:
    """Give the version of a committed file. Permissions that git forgets come from `like`."""
    is_alike = like and name_git_mode(like) == blob.mode
    mode = split_version(like)[1] if is_alike else _GIT_MODES.get(blob.mode, PLAIN_MODE)
    return join_version(blob.id[:ID_CHARS], mode)


class Scan(Frozen):
    started_ns: int
    # Empty before the first commit, and on a detached HEAD.
    head: str
    branch: str
    # The files that differ from HEAD, each with what HEAD has.
    listed: Mapping[str, Blob]
    # Those of them that are as the index has them, or in conflict.
    staged: frozenset[str]
    ignored: tuple[str, ...]
    # The files and folders that git was asked about, or None for all.
    scope: tuple[str, ...] | None
    marks: str
    # A merge or the like that has stopped half-way.
    operation: str
    # The folders that are repositories of their own.
    nests: tuple[str, ...] = ()


def stamp_repository(tree: Tree) -> str:
    """Give a text that changes with every commit, switch or reset."""
    stamps = []
    for name in ("HEAD", "index", "logs/HEAD", "reftable/tables.list"):
        try:
            status = os.stat(os.path.join(tree.admin, name))
            stamps.append(f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}")
        except OSError:
            stamps.append("")
    return " ".join(stamps)


def find_operation(tree: Tree) -> str:
    """Name the merge or the like that has stopped half-way, if one has."""
    found = (how for name, how in _OPERATIONS.items() if os.path.exists(f"{tree.admin}/{name}"))
    return next(found, "")


def _make_blob(mode: str, blob_id: str) -> Blob:
    return Blob(mode, blob_id) if mode.strip("0") and mode != SUBMODULE_MODE else _NO_BLOB


class Scanning:
    """A `git status` under way, of some files and folders or of the whole tree."""

    def __init__(
        self, tree: Tree, environ: Mapping[str, str], paths: Sequence[str] | None = None
    ) -> None:
        self._tree = tree
        is_narrow = paths is not None and len(paths) <= PATHS_NAMED_MAX
        self._scope = tuple(paths or ()) if is_narrow else None
        self._started_ns = time.time_ns()
        self._marks = stamp_repository(tree)
        if self._scope is None:
            words = ["--", "."] if tree.start != tree.top else []
        else:
            # With no path at all, git would look at everything.
            named = self._scope or [os.path.join(tree.start, ".git")]
            magic = ":(icase,literal)" * tree.ignores_case
            words = ["--ignored=matching", "--", *(magic + tree.locate(one) for one in named)]
        environ = make_environ(environ, is_literal=not tree.ignores_case)
        self._run = GitRun(tree.start, environ, [*_STATUS, *words])

    def finish(self, until: float | None) -> Scan:
        tree, headers = self._tree, {}
        listed: dict[str, Blob] = {}
        staged, ignored, nests = set(), [], []
        for record in os.fsdecode(self._run.finish(until)).split("\0"):
            kind = record[:1]
            fields = record.split(" ", {"#": 2, "1": 8, "u": 10}.get(kind, 1))
            if kind == "#":
                headers[fields[1]] = fields[-1]
            elif kind == "!":
                # An ignored folder that holds the whole project has no path within it.
                is_above = (tree.folder + os.sep).startswith(join_inner(tree.top, fields[1]))
                path = "" if is_above else tree.place(fields[1].rstrip("/"))
                ignored += [] if path is None else [path]
            elif not record or not (path := tree.place(fields[-1].removesuffix("/"))):
                continue
            elif record.endswith("/"):
                nests.append(path)
            elif kind == "?":
                listed.setdefault(path, _NO_BLOB)
            else:
                mode, blob_id = (fields[3], fields[6]) if kind == "1" else (fields[4], fields[8])
                listed[path] = _make_blob(mode, blob_id)
                if kind == "u" or fields[1][1] == ".":
                    staged.add(path)
        head, branch = headers.get("branch.oid", ""), headers.get("branch.head", "")
        return Scan(
            self._started_ns,
            "" if head == "(initial)" else head,
            "" if branch == "(detached)" else branch,
            listed,
            frozenset(staged),
            tuple(ignored),
            self._scope,
            self._marks,
            find_operation(tree),
            tuple(nests),
        )


def scan_if_clean(
    tree: Tree, environ: Mapping[str, str], picture: Picture, paths: Sequence[str], until: float
) -> Scan | None:
    """Give the scan of files that are byte for byte as HEAD has them, unless one is not.

    Unlike `git status`, this does not read git's index, which grows with the repository. HEAD must
    not have moved since the picture.
    """
    started_ns, head = time.time_ns(), picture.head
    if not (head and 0 < len(paths) <= PATHS_NAMED_MAX):
        return None
    versions = {tree.name_in_git(path): read_version(tree.locate(path)) for path in paths}
    if not all(versions.values()):
        return None
    words = ["ls-tree", "-z", "--full-tree", head, "--", *versions]
    output = GitRun(tree.top, make_environ(environ), words).finish(until, may_fail=True)
    for record in os.fsdecode(output).split("\0")[:-1]:
        facts, _, name = record.partition("\t")
        mode, _, blob_id = facts.split(" ")
        if is_same_to_git(versions.get(name, ""), name_blob(Blob(mode, blob_id))):
            del versions[name]
    if versions or find_operation(tree):
        return None
    scope = tuple(paths)
    return Scan(started_ns, head, picture.branch, {}, frozenset(), (), scope, picture.marks, "")


def compare_commits(
    tree: Tree, environ: Mapping[str, str], old: str, new: str, until: float | None
) -> dict[str, tuple[Blob, Blob]]:
    """Give the files that differ between two commits, as each has them."""
    if old == new:
        return {}
    empty = _EMPTY_TREES[len(old or new)]
    words = ["diff-tree", "-r", "-z", "--no-renames", old or empty, new or empty]
    records = os.fsdecode(GitRun(tree.top, make_environ(environ), words).finish(until)).split("\0")
    files = {}
    for record, git_path in zip(records[::2], records[1::2], strict=False):
        old_mode, new_mode, old_id, new_id, _ = record[1:].split(" ")
        if path := tree.place(git_path):
            files[path] = _make_blob(old_mode, old_id), _make_blob(new_mode, new_id)
    return files


def read_blobs(
    tree: Tree, environ: Mapping[str, str], names: Sequence[str], until: float | None
) -> dict[str, bytes]:
    """Read files from git's objects. Those that it does not have are left out."""
    names = [name for name in names if "\n" not in name]
    asked = os.fsencode("".join(f"{name}\n" for name in names))
    output = GitRun(tree.top, make_environ(environ), ["cat-file", "--batch"], asked).finish(until)
    blobs, at = {}, 0
    for name in names:
        end = output.index(b"\n", at)
        *_, kind, size = output[at:end].split(b" ")
        at = end + 1
        if size.isdigit():
            if kind == b"blob":
                blobs[name] = output[at : at + int(size)]
            at += int(size) + 1
    return blobs


def read_checked_out(
    tree: Tree, environ: Mapping[str, str], files: Sequence[tuple[str, str]], until: float | None
) -> dict[tuple[str, str], bytes]:
    """Read files, each a path and a blob's id, as a checkout would write them.

    That is with `core.autocrlf`, `eol` and filters applied. What git does not have, or a filter
    fails on, is left out. Nothing is downloaded: a Git LFS file that is not here is its pointer.
    """
    if not files:
        return {}
    try:
        blobs = _convert(tree, environ, files, until)
    except EnsembleError as error:
        if error.code != "git_failed" or not os.path.isdir(tree.admin):
            raise
        if len(files) == 1:
            return {}
        halves = files[: len(files) // 2], files[len(files) // 2 :]
        found = (read_checked_out(tree, environ, half, until) for half in halves)
        return {file: data for part in found for file, data in part.items()}
    return {file: _follow_pointer(tree, data) for file, data in blobs.items()}


def _follow_pointer(tree: Tree, data: bytes) -> bytes:
    """Give what a Git LFS pointer stands for, if that is on this disk and small enough to keep."""
    if not data.startswith(_POINTER_START):
        return data
    name = data.partition(b"\noid sha256:")[2][:64].decode(errors="replace")
    checkout = find_checkout(tree.top)
    if not (checkout and len(name) == 64 and name.isalnum()):
        return data
    location = os.path.join(checkout.common, "lfs", "objects", name[:2], name[2:4], name)
    content = read_file(location)[1]
    return data if content is None else content


def _convert(
    tree: Tree, environ: Mapping[str, str], files: Sequence[tuple[str, str]], until: float | None
) -> dict[tuple[str, str], bytes]:
    mark = os.urandom(16).hex()
    # Git would end a path at a line break. Only the path's attributes matter.
    names = (tree.name_in_git(path).replace("\n", "?").strip() or "?" for path, _ in files)
    asked = "".join(f"{blob_id} {name}\n" for (_, blob_id), name in zip(files, names, strict=True))
    # The size that git can print is that before the conversion, so a mark parts the files.
    words = ["cat-file", f"--batch={mark} %(objecttype)", "--filters"]
    environ = make_environ(environ) | {"GIT_LFS_SKIP_SMUDGE": "1"}
    output = GitRun(tree.top, environ, words, os.fsencode(asked)).finish(until)
    blobs: dict[tuple[str, str], bytes] = {}
    end, header = len(output), f"{mark} ".encode()
    for file in reversed(files):
        absences = (f"{file[1]} {word}\n".encode() for word in ("missing", "ambiguous"))
        if absence := next((one for one in absences if output.endswith(one, 0, end)), None):
            end -= len(absence)
        else:
            start = output.rindex(header, 0, end)
            kind, _, data = output[start + len(header) : end - 1].partition(b"\n")
            blobs |= {file: data} if kind == b"blob" else {}
            end = start
    return blobs


def read_indexed_sizes(tree: Tree, blob_ids: Collection[str]) -> dict[str, set[int]]:
    """Give the sizes that the files with these blobs had on the disk when git last saw them.

    In every version of the index's format, an entry's size is the four bytes before its blob's id.
    """
    names = [name for name in os.listdir(tree.admin) if name.startswith("sharedindex.")]
    data = b"".join(disk.read_bytes(os.path.join(tree.admin, one)) for one in ("index", *names))
    sizes: dict[str, set[int]] = {one: set() for one in blob_ids}
    at = 0
    for blob_id, found in sizes.items():
        mark = bytes.fromhex(blob_id)
        if len(sizes) > PATHS_NAMED_MAX:
            # They come in the index's order, so many are found in one pass.
            places = [at := data.find(mark, max(at, 0))]
        else:
            places = [data.find(mark)]
            while places[-1] >= 0:
                places.append(data.find(mark, places[-1] + 1))
        found.update(int.from_bytes(data[one - 4 : one], "big") for one in places if one >= 4)
    return sizes
