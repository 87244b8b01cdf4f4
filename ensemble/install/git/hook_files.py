"""Getting a line into a hook file of git's, so that it outlasts the tool that manages the file."""

from __future__ import annotations

import os
import re

from ensemble.core.formats.yamltext import Dialect, YamlError, parse_yaml_mapping
from ensemble.install.files import read_settings
from ensemble.install.git.coverage import SCRIPTS_NAME, is_husky_folder
from ensemble.install.memo import FileMemo
from ensemble.install.site import Entry, Plan
from ensemble.install.text_entries import MARK, OwnFile, TextBlock
from ensemble.store import disk

SCRIPTS_IN_SHELL = f"$(git rev-parse --git-common-dir)/{SCRIPTS_NAME}"
LEFTHOOK_RC_NAME = "lefthook-rc"
_ASIDE_SUFFIX = ".before-ensemble"
# Where pre-commit and lefthook move a hook that is not theirs. Only pre-commit goes on running it.
_LEGACY_SUFFIX, _OLD_SUFFIX = ".legacy", ".old"
_SHELL_SCRIPT = re.compile(rb"#![^\r\n]*\b(ba|da|z|k)?sh\b[^\r\n]*\n")
_SHEBANG_BYTES_MAX = 256
_LEFTHOOK_STEMS = ("lefthook", ".lefthook", ".config/lefthook")
_LEFTHOOK_ENDINGS = (".yml", ".yaml", ".json", ".jsonc", ".toml")
_LEFTHOOK_RC = f"rc: '\"{SCRIPTS_IN_SHELL}/{LEFTHOOK_RC_NAME}\"'"
_RUN_ASIDE = """\
folder=$(dirname "$0") name=$(basename "$0")
own=$folder/{aside}
[ -x "$own" ] || exit 0
# A hook may go by its own name and by the files beside it, so it runs from a folder of links.
links=$(mktemp -d "$folder/../.ensemble-hooks.XXXXXX" 2>/dev/null) || exec "$own" "$@"
trap 'rm -rf "$links"' EXIT
trap 'exit 130' HUP INT TERM
folder=$(cd "$folder" && pwd)
find "$folder/." ! -name . -prune ! -name "$name" ! -name .gitignore -exec ln -s {{}} "$links" ";"
echo "*" >"$links/.gitignore"
ln -s "$folder/{aside}" "$links/$name"
"$links/$name" "$@"
"""


def plan_hook(hooks: str, event: str, line: str) -> list[Entry]:
    """Give the entries by which the hook in the folder `hooks` runs `line`."""
    file = os.path.join(hooks, event)
    text = read_settings(file)
    if is_husky_folder(hooks):
        # Husky writes its `_` folder anew, and runs what is beside it. A new worktree has no `_`.
        beside = TextBlock(os.path.join(os.path.dirname(hooks), event), line, at_start=True)
        return [beside] if text and MARK not in text else [beside, _join(file, event, line)]
    if "hook-impl" in text and "pre-commit.com" in text:
        return [_join(file + _LEGACY_SUFFIX, event, line)]
    return [] if LEFTHOOK_RC_NAME in text else [_join(file, event, line)]


def list_possible(hooks: str, event: str, line: str) -> list[Entry]:
    """List every entry that `plan_hook` can have written, also where a manager has moved it."""
    files = [os.path.join(hooks, event + end) for end in ("", _LEGACY_SUFFIX, _OLD_SUFFIX)]
    beside = TextBlock(os.path.join(os.path.dirname(hooks), event), line, at_start=True)
    return [*(_join(file, event, line) for file in files), *[beside] * is_husky_folder(hooks)]


def _join(file: str, event: str, line: str) -> OwnFile | TextBlock:
    """Join a shell hook, since hook managers go by its name and folder. Set any other aside."""
    block = TextBlock(file, line, at_start=True)
    text = read_settings(file)
    is_shell = _SHELL_SCRIPT.match(disk.read_bytes(file, _SHEBANG_BYTES_MAX))
    can_join = is_shell and os.access(file, os.X_OK) and not os.path.islink(file)
    if block.is_in(text) or (can_join and MARK not in text):
        return block
    aside, first = file + _ASIDE_SUFFIX, os.path.join(os.path.dirname(file), event + _ASIDE_SUFFIX)
    if MARK in text and not os.path.lexists(aside) and os.path.lexists(first):
        aside = first
    script = f"#!/bin/sh\n# {MARK}\n{line}\n"
    if os.path.lexists(aside) or (os.path.lexists(file) and MARK not in text):
        script += _RUN_ASIDE.format(aside=os.path.basename(aside))
    return OwnFile(file, script, is_program=True, aside=aside)


def _list_lefthook_files(top: str, kind: str) -> list[str]:
    names = (stem + kind + ending for stem in _LEFTHOOK_STEMS for ending in _LEFTHOOK_ENDINGS)
    return [file for name in names if os.path.isfile(file := os.path.join(top, name))]


def make_lefthook_entry(top: str) -> TextBlock:
    found = _list_lefthook_files(top, "-local")
    return TextBlock(found[0] if found else os.path.join(top, "lefthook-local.yml"), _LEFTHOOK_RC)


def plan_lefthook(top: str) -> Plan:
    """Lefthook has each hook that it writes read the `rc` file that its local settings name."""
    shared = _list_lefthook_files(top, "")
    if not shared:
        return Plan()
    block = make_lefthook_entry(top)
    has_own = re.search(r"""^[ \t{]*["']?rc["']?\s*[:=]""", read_settings(shared[0]), re.MULTILINE)
    if not has_own and block.file.endswith((".yml", ".yaml")) and _can_add(block):
        return Plan([block])
    return Plan(
        steps=[
            "Lefthook drops ensemble's hooks when it writes its own anew. To keep them, have the "
            f'`rc` file of its settings run: . "{SCRIPTS_IN_SHELL}/{LEFTHOOK_RC_NAME}"'
        ]
    )


def _can_add(block: TextBlock) -> bool:
    own = block.remove(read_settings(block.file), FileMemo())
    try:
        keys = [key for key, _, _ in parse_yaml_mapping(own, Dialect(is_strict=False))]
        parse_yaml_mapping(block.add(own, FileMemo()), Dialect(is_strict=False))
    except YamlError:
        return False
    return "rc" not in keys
