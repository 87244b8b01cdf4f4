"""Checking the URL and choosing the project's name."""

from __future__ import annotations

import os
import re

from ensemble.core.errors import EnsembleError
from ensemble.store import disk
from ensemble.store.checkouts import git_files
from ensemble.store.postgres.limits import PROJECT_CHARS_MAX
from ensemble.store.postgres.link import holds_password, is_secret_key

_ORIGIN = re.compile(r'^\s*\[remote "origin"\][^\[]*?^\s*url\s*=\s*(.+)$', re.M | re.I)


def check_url(url: str) -> str:
    """Refuse a URL that holds a secret, without ever repeating it."""
    from ensemble.store.postgres.connection import parse_url

    url = url.strip()
    if not url.startswith(("postgresql://", "postgres://")) or not url.isprintable():
        raise EnsembleError(
            "bad_link",
            "The URL must start with postgresql://.",
            hint="Write it like: ensemble connect postgresql://USER@HOST:5432/DATABASE",
        )
    # libpq's own reading also finds a key that is percent-encoded.
    if holds_password(url) or any(map(is_secret_key, parse_url(url))):
        raise EnsembleError(
            "bad_link",
            "The URL is stored and shown, so it may not hold a password.",
            hint="Put the password in ~/.pgpass or PGPASSWORD, and run the command without it.",
        )
    return url


def check_project(name: str) -> str:
    name = name.strip().lower()
    if not name or len(name) > PROJECT_CHARS_MAX or not name.isprintable():
        raise EnsembleError(
            "bad_project",
            f"A project's name is 1 to {PROJECT_CHARS_MAX} printable characters.",
            hint="Choose one with: ensemble connect URL --name PROJECT",
            value=name,
        )
    return name


def suggest_project(root: str) -> str:
    """Name the project after its repository, so that clones in any folder agree."""
    checkout = git_files.find_repository(root)
    if checkout is None:
        return os.path.basename(root)
    origin = _ORIGIN.search(disk.read_view(os.path.join(checkout.common, "config")))
    folder = checkout.top if checkout.is_work_tree else checkout.common
    source = origin[1].strip().strip('"').partition("?")[0] if origin else folder
    source = source.rstrip("/\\.").removesuffix(".git").rstrip("/\\")
    return re.split(r"[/\\:@]", source)[-1] + root[len(checkout.top) :].replace(os.sep, "/")
