"""What the guard reads in a line, against what the real PowerShell then does."""

import glob
import json
import os
from pathlib import Path

from ensemble.guard.shell import read_effects
from tests.guard.powershell_cases import CHANGES, FILES, HARMLESS, LOOKS
from tests.windows.support import run_powershell

RUN_ALL = """
foreach ($case in Get-Content cases.json -Raw | ConvertFrom-Json) {
    Set-Location $case[0]
    $null = & ([scriptblock]::Create($case[1]))
}
"""


def read_files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_reader_names_exactly_what_powershell_changes(bare):
    cases = {bare.root / str(at): line for at, line in enumerate(CHANGES + LOOKS + HARMLESS)}
    before, named = {}, {}
    for folder, line in cases.items():
        for name in FILES:
            bare.write(folder / name, f"a file named {name}\n")
        before[folder] = read_files(folder)
        writes = read_effects(line, str(folder), None, is_powershell=True).writes
        targets = (path for write in writes for path in write.targets(os.path.isdir, glob.glob))
        named[folder] = set(map(Path, targets))
    bare.write("cases.json", json.dumps([[str(folder), line] for folder, line in cases.items()]))
    assert run_powershell(RUN_ALL, bare.root, bare.environ).stderr == ""
    wrong = {}
    for folder, line in cases.items():
        changed = {path for path, _ in before[folder].items() ^ read_files(folder).items()}
        missed = {path for path in changed if not named[folder] & {path, *path.parents}}
        spared = named[folder] - {one for path in changed for one in (path, *path.parents)}
        if missed or spared or bool(changed) != (line in CHANGES):
            wrong[line] = (missed, spared)
    assert wrong == {}
