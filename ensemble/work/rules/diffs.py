"""The hunks of a unified diff."""

from collections.abc import Iterator
from difflib import unified_diff
from io import StringIO
from itertools import islice


def _split(data: bytes) -> list[str]:
    # `splitlines` would also break at a form feed or a lone carriage return.
    return StringIO(data.decode("utf-8", "backslashreplace"), newline="\n").readlines()


def format_hunks(before: bytes, after: bytes) -> Iterator[str]:
    for line in islice(unified_diff(_split(before), _split(after)), 2, None):
        yield line if line.endswith("\n") else line + "\n\\ No newline at end of file\n"
