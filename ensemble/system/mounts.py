"""Telling whether a folder is on a file system that several machines may share."""

from __future__ import annotations

import os
import re

from ensemble.system.paths import IS_WINDOWS

_NETWORK_TYPES = {
    *("nfs", "nfs4", "cifs", "smb3", "smbfs", "afs", "ceph", "lustre", "gpfs", "beegfs", "davfs"),
    *("glusterfs", "sshfs", "rclone", "s3fs", "gcsfuse", "juicefs", "afpfs", "webdav"),
    # A virtual machine's view of its host's folders.
    *("9p", "virtiofs", "vboxsf", "vmhgfs-fuse", "grpcfuse", "fakeowner"),
}


def read_mounts() -> str:
    """Give the table of mounts in the form of Linux's."""
    try:
        with open("/proc/self/mounts", "rb") as file:
            return os.fsdecode(file.read())
    except OSError:
        pass
    import psutil

    try:
        mounts = [] if IS_WINDOWS else psutil.disk_partitions(all=True)
    except OSError:
        return ""
    points = (one.mountpoint.replace("\\", r"\134").replace(" ", r"\040") for one in mounts)
    return "".join(f"- {point} {one.fstype}\n" for point, one in zip(points, mounts, strict=True))


def find_network_type(real_path: str, mounts: str) -> str | None:
    """Name the file system that holds the path, if it is a network one."""
    if real_path.startswith("\\\\"):
        # Windows resolves a mapped drive to its share.
        return "share"
    kind, deepest = "", -1
    for fields in (line.split(" ") for line in mounts.split("\n")):
        if len(fields) >= 3:
            point = re.sub(r"\\([0-7]{3})", lambda octal: chr(int(octal[1], 8)), fields[1])
            point = point.rstrip("/") + "/"
            if (real_path + "/").startswith(point) and len(point) >= deepest:
                kind, deepest = fields[2], len(point)
    return kind if kind.removeprefix("fuse.") in _NETWORK_TYPES else None
