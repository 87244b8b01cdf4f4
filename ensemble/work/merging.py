"""Three-way merges of a file's content, as git would make them."""

import os
from collections.abc import Mapping
from tempfile import TemporaryDirectory

from ensemble.core.errors import EnsembleError
from ensemble.work.git import GitRun, make_environ
from ensemble.work.rules.lines import is_binary
from ensemble.work.rules.weave.merging import take_back

__all__ = ["merge_contents", "take_back"]

_GIT_MISSING_CODE = 127


def merge_contents(
    base: bytes, ours: bytes, theirs: bytes, environ: Mapping[str, str], until: float | None = None
) -> bytes | None:
    """Give content with what both sides did to `base`, or None if they conflict."""
    if theirs in (base, ours):
        return ours
    if ours == base:
        return theirs
    if any(map(is_binary, (base, ours, theirs))):
        return None
    with TemporaryDirectory(prefix="ensemble-merge-") as folder:
        sides = {"ours": ours, "base": base, "theirs": theirs}
        for name, data in sides.items():
            with open(os.path.join(folder, name), "wb") as file:
                file.write(data)
        run = GitRun(folder, make_environ(environ), ["merge-file", "--stdout", "--quiet", *sides])
        merged = run.finish(until, may_fail=True)
    if run.code == _GIT_MISSING_CODE and not merged:
        raise EnsembleError("git_failed", "A merge needs git.", hint="Install git.")
    return None if run.code else merged
