"""Telling whether a folder is on a file system that several machines may share."""

from __future__ import annotations

import re

from ensemble.store import disk

_NETWORK_TYPES = {
    *("nfs", "nfs4", "cifs", "smb3", "smbfs", "afs", "ceph", "lustre", "gpfs", "beegfs", "davfs"),
    *("glusterfs", "sshfs", "rclone", "s3fs", "gcsfuse", "juicefs"),
    # A virtual machine's view of its host's folders.
    *("9p", "virtiofs", "vboxsf", "vmhgfs-fuse", "grpcfuse", "fakeowner"),
}


def read_mounts() -> str:
    """Give Linux's table of mounts. Elsewhere it is empty."""
    try:
        return disk.read_view("/proc/self/mounts")
    except OSError:
        return ""


def find_network_type(real_path: str, mounts: str) -> str | None:
    """Name the file system that holds the path, if it is a network one."""
    kind, deepest = "", -1
    for fields in (line.split(" ") for line in mounts.split("\n")):
        if len(fields) >= 3:
            point = re.sub(r"\\([0-7]{3})", lambda octal: chr(int(octal[1], 8)), fields[1])
            point = point.rstrip("/") + "/"
            if (real_path + "/").startswith(point) and len(point) >= deepest:
                kind, deepest = fields[2], len(point)
    return kind if kind.removeprefix("fuse.") in _NETWORK_TYPES else None
