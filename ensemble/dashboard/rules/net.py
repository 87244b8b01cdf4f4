"""What a run of changes comes to in each file, and how one file's difference reads."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypedDict

from ensemble.core.changes.events import ChangedFile, ChangeEvent
from ensemble.core.changes.steps import FileStep, join_steps, list_files, list_steps
from ensemble.work.rules.diffs import format_hunks
from ensemble.work.rules.lines import is_binary
from ensemble.work.rules.weave.merging import take_back

DIFF_CHARS_MAX = 200_000


class FileDiff(TypedDict):
    # What the hunks cannot show, such as a change of line ends.
    remarks: list[str]
    hunks: str
    added: int
    removed: int
    isCut: bool


@dataclass(frozen=True)
class NetFile:
    """`runs` are the stretches of the work between which nobody else changed the file."""

    file: ChangedFile
    runs: list[FileStep]
    # `undone`, `partly undone` or nothing. Only a file that is wholly undone shows undone work.
    fate: str


def net_files(changes: Sequence[ChangeEvent], undone: Mapping[str, Iterable[str]]) -> list[NetFile]:
    """`undone` gives the undone paths of each change. An undo among `changes` is no work itself."""
    ids = {change["changeId"] for change in changes}
    standing: list[FileStep] = []
    gone: list[FileStep] = []
    for change in changes:
        if ids.isdisjoint(change.get("undoes") or ()):
            paths = {*undone.get(change["changeId"], ())}
            for step in list_steps(change):
                (gone if step.path in paths else standing).append(step)
    kept, hit = {step.path for step in standing}, {step.path for step in gone}
    runs: dict[str, list[FileStep]] = {}
    for step in (*standing, *(step for step in gone if step.path not in kept)):
        own = runs.setdefault(step.path, [])
        start = own.pop() if own and own[-1].after == step.before else step
        own.append(FileStep(step.path, start.before, step.after))
    files = list_files(join_steps(step for own in runs.values() for step in own))

    def report(file: ChangedFile) -> NetFile:
        path = file["path"]
        fate = "" if path not in hit else "partly undone" if path in kept else "undone"
        whole = [FileStep(path, file.get("before") or "", file.get("after") or "")]
        return NetFile(file, whole if "from" in file else runs[path], fate)

    return [*map(report, files)]


def compare_runs(runs: Sequence[tuple[bytes, bytes]]) -> FileDiff:
    """Give one difference that has the lines of these runs, and none of those in between."""
    start: bytes | None = runs[-1][1]
    for before, after in reversed(runs):
        start = None if start is None else take_back(before, after, start)
    if start is not None:
        return _compare([(start, runs[-1][1])], [])
    remark = f"Others changed these lines in between, so this is shown in {len(runs)} steps."
    return _compare(runs, [remark])


def _name_line_ends(data: bytes) -> str:
    crlf, total = data.count(b"\r\n"), data.count(b"\n")
    return "" if not total else "CRLF" if crlf == total else "mixed" if crlf else "LF"


def _compare(pairs: Sequence[tuple[bytes, bytes]], remarks: list[str]) -> FileDiff:
    lines: list[str] = []
    for before, after in pairs:
        if before != after and (is_binary(before) or is_binary(after)):
            remarks.append(f"It is binary: {len(before):,} bytes before, {len(after):,} after.")
            continue
        old, new = _name_line_ends(before), _name_line_ends(after)
        plain = before.replace(b"\r\n", b"\n"), after.replace(b"\r\n", b"\n")
        if old and new and old != new:
            remarks.append(f"Its line ends changed from {old} to {new}.")
        elif before != after and plain[0] == plain[1]:
            remarks.append("Only line ends changed.")
        lines += format_hunks(*plain)
    return report_hunks(lines, remarks)


def read_git_diff(text: str) -> FileDiff:
    """Take apart one file's diff in git's form. The status of its file is known already."""
    lines = [f"{line}\n" for line in text.split("\n")[:-1]]
    start = next((at for at, line in enumerate(lines) if line.startswith("@@")), len(lines))
    head = (line.strip() for line in lines[:start])
    remarks = [line for line in head if line.startswith(("old mode", "new mode", "Binary"))]
    sides = ("".join(one for one in lines[start:] if one[0] == sign) for sign in "-+")
    old, new = (_name_line_ends(side.encode(errors="replace")) for side in sides)
    if old and new and old != new:
        remarks.append(f"Its line ends changed from {old} to {new}.")
    return report_hunks(lines[start:], remarks)


def report_hunks(lines: Sequence[str], remarks: Iterable[str]) -> FileDiff:
    text, signs = "".join(lines), [line[:1] for line in lines]
    return {
        "remarks": [*dict.fromkeys(remarks)],
        "hunks": text[:DIFF_CHARS_MAX],
        "added": signs.count("+"),
        "removed": signs.count("-"),
        "isCut": len(text) > DIFF_CHARS_MAX,
    }
