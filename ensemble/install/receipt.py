"""What the text of a settings file cannot tell `uninstall`."""

from __future__ import annotations

import json
import os
from typing import Any

from ensemble.core.errors import EnsembleError
from ensemble.install.files import read_settings
from ensemble.install.site import Site
from ensemble.store import disk

RECEIPT_NAME = "installed.json"


class Receipt:
    """It holds none of the user's settings, and follows a project that is moved.

    memos: by file, whether it existed and which of our values the user already had.
    folders: those that were made.
    moved_from: where the project was when it was last installed in, if that is elsewhere.
    """

    def __init__(self, site: Site) -> None:
        state = site.environ.get("XDG_STATE_HOME") or os.path.join(site.home, ".local", "state")
        folder = os.path.join(state, "ensemble") if site.for_user else site.ledger
        self.path = os.path.join(folder, RECEIPT_NAME)
        self._root = "" if site.for_user else site.root
        self.memos: dict[str, dict[str, Any]] = {}
        self.folders: list[str] = []
        self.moved_from = ""
        if not os.path.exists(self.path):
            return
        try:
            saved = json.loads(read_settings(self.path))
            former = str(saved.get("root") or self._root)
            memos = {self._follow(one, former): dict(memo) for one, memo in saved["files"].items()}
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
        self.memos, self.folders = memos, folders
        self.moved_from = "" if former == self._root else former

    def save(self) -> None:
        if self.memos:
            disk.make_folder(os.path.dirname(self.path))
            saved = {"root": self._root, "files": self.memos, "folders": self.folders}
            disk.replace_file(self.path, json.dumps(saved, indent=2).encode())
        else:
            disk.remove_file(self.path)

    def _follow(self, path: str, former: str) -> str:
        is_inside = former and path.startswith(former + os.sep)
        return self._root + path[len(former) :] if is_inside else path
