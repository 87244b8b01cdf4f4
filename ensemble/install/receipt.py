"""What the text of a settings file cannot tell `uninstall`."""

from __future__ import annotations

import json
import os
from dataclasses import asdict

from ensemble.core.errors import EnsembleError
from ensemble.install.files import read_settings
from ensemble.install.memo import FileMemo
from ensemble.install.places import HOOK_FILES, RECEIPT_NAME
from ensemble.install.site import Site
from ensemble.store import disk


class Receipt:
    """It holds none of the user's settings, and follows a project that is moved.

    memos: for each file that was written to and is still there, or held the root's hooks.
    written: those files, and those that are gone.
    folders: those that were made.
    moved_from: where the project was when it was last installed in, if that is elsewhere.
    """

    def __init__(self, site: Site) -> None:
        state = site.environ.get("XDG_STATE_HOME") or os.path.join(site.home, ".local", "state")
        folder = os.path.join(state, "ensemble") if site.for_user else site.ledger
        self.path = os.path.join(folder, RECEIPT_NAME)
        self._root = "" if site.for_user else site.root
        self.memos: dict[str, FileMemo] = {}
        self.folders: list[str] = []
        self.moved_from = ""
        self.written: list[str] = []
        if not os.path.exists(self.path):
            return
        try:
            saved = json.loads(read_settings(self.path))
            former = str(saved.get("root") or self._root)
            memos = {
                self._follow(one, former): FileMemo(**memo) for one, memo in saved["files"].items()
            }
            folders = [self._follow(str(one), former) for one in saved["folders"]]
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise EnsembleError(
                "bad_settings",
                f"{self.path} is damaged. It tells your own settings from ours. "
                "Nothing was changed.",
                hint="Correct or delete it, then run the command again. Without it, `uninstall` "
                "also takes out values that you had before `install`.",
                value=self.path,
            ) from None
        self.written = list(memos)
        # Worktrees come and go.
        self.memos = {path: memo for path, memo in memos.items() if os.path.lexists(path)}
        # Lost hooks are remembered until they are put back or uninstalled.
        hooks = (
            os.path.normpath(os.path.join(site.root, one.in_project)) for one in HOOK_FILES.values()
        )
        self.memos = {one: FileMemo() for one in hooks if one in memos} | self.memos
        self.folders = list(filter(os.path.lexists, folders))
        self.moved_from = "" if former == self._root else former

    def save(self) -> None:
        if self.memos:
            disk.make_folder(os.path.dirname(self.path))
            files = {
                path: {key: value for key, value in asdict(memo).items() if value}
                for path, memo in self.memos.items()
            }
            saved = {"root": self._root, "files": files, "folders": self.folders}
            disk.replace_file(self.path, json.dumps(saved, indent=2).encode())
        else:
            disk.remove_file(self.path)

    def _follow(self, path: str, former: str) -> str:
        is_inside = former and path.startswith(former + os.sep)
        return self._root + path[len(former) :] if is_inside else path
