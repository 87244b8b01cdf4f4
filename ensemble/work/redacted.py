"""Reading a version whose copy `redact` has cleaned, so that its lines keep their authors."""

import re

from ensemble.core.secrets import REDACTED
from ensemble.store import disk
from ensemble.work.contents import read_file

_MARK = REDACTED.encode()
_KEY_BLOCK = rb"-----BEGIN (?s:.*?)-----END [^\n]*?-----"


def read_redacted(copy: str, location: str) -> bytes:
    """Where the file at `location` still has a secret, its line is taken from there."""
    now = read_file(location)[1] or b""

    def fill(line: bytes) -> bytes:
        if _MARK not in line or line in now:
            return line
        start, end = line.partition(_MARK)[0], line.rpartition(_MARK)[2]
        # With nothing around it, any line would fit.
        secret = _KEY_BLOCK + rb"|[^\n]+?" * bool((start + end).strip())
        found = re.search(b"(?m)^%s(?:%s)%s" % (re.escape(start), secret, re.escape(end)), now)
        return found[0] if found else line

    return b"".join(map(fill, disk.read_bytes(copy).splitlines(keepends=True)))
