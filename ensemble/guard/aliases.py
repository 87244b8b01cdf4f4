"""What the user's own names for git commands stand for."""

from __future__ import annotations

import os

from ensemble.store.checkouts.git_files import find_checkout
from ensemble.work.git import ask_git, make_environ


def find_alias(folder: str, name: str) -> tuple[str, str]:
    """Give the alias's text, if there is one, and the folder in which git starts its shell."""
    if "\0" in folder + name or not os.path.isdir(folder):
        return "", folder
    words = ("config", "--get", f"alias.{name}")
    checkout = find_checkout(folder)
    text = ask_git(folder, make_environ(os.environ), *words, may_fail=True)
    return text, checkout.top if checkout else folder
