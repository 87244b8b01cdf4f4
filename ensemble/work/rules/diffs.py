"""The hunks of a unified diff. Every diff of a project's files is made here."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from io import StringIO

from ensemble.work.rules.masking import mask_lines


def _split(data: bytes) -> list[str]:
    # `splitlines` would also break at a form feed or a lone carriage return.
    return StringIO(data.decode("utf-8", "backslashreplace"), newline="\n").readlines()


def _format_range(start: int, end: int) -> str:
    return str(end) if end - start == 1 else f"{start + (end > start)},{end - start}"


def format_hunks(before: bytes, after: bytes) -> Iterator[str]:
    """Recognised secrets are masked. A line on which only a secret changed still shows."""
    old, new = _split(before), _split(after)
    groups = SequenceMatcher(None, old, new).get_grouped_opcodes()
    old_shown, new_shown = mask_lines(old), mask_lines(new)
    for group in groups:
        (_, i1, _, j1, _), (_, _, i2, _, j2) = group[0], group[-1]
        yield f"@@ -{_format_range(i1, i2)} +{_format_range(j1, j2)} @@\n"
        for tag, i1, i2, j1, j2 in group:
            pairs = old_shown[i1:i2], new_shown[j1:j2]
            if tag == "equal":
                # One side may have lost the line that makes this one part of a key.
                lines = [
                    f" {one if one != plain else other}"
                    for plain, one, other in zip(old[i1:i2], *pairs, strict=True)
                ]
            else:
                lines = [sign + one for sign, side in zip("-+", pairs, strict=True) for one in side]
            for line in lines:
                yield line if line.endswith("\n") else line + "\n\\ No newline at end of file\n"
