"""Run a command while MOUNT shows FOLDER as a disk that keeps case and ignores it.

    /usr/bin/python3 caseless_disk.py FOLDER MOUNT COMMAND...

It needs a mount namespace of its own. Unlike Wine, it serves Linux's git too.
"""

import os
import subprocess
import sys
import threading
import time

from fusepy import FUSE, Operations

_STATUS = ("st_ino", "st_mode", "st_nlink", "st_uid", "st_gid", "st_size")
_TIMES = ("st_atime", "st_mtime", "st_ctime")


class Disk(Operations):
    use_ns = True

    def __init__(self, folder):
        self.folder = folder

    def find(self, path):
        real = self.folder
        for part in filter(None, path.split("/")):
            if not os.path.lexists(f"{real}/{part}"):
                part = next((one for one in os.listdir(real) if one.lower() == part.lower()), part)
            real = f"{real}/{part}"
        return real

    def getattr(self, path, handle=None):
        status = os.fstat(handle) if handle else os.lstat(self.find(path))
        times = {name: getattr(status, f"{name}_ns") for name in _TIMES}
        return times | {name: getattr(status, name) for name in _STATUS}

    def readdir(self, path, handle):
        return [".", "..", *os.listdir(self.find(path))]

    def rename(self, old, new):
        source, target = self.find(old), self.find(new)
        if source == target:
            target = os.path.join(os.path.dirname(target), os.path.basename(new))
        os.rename(source, target)

    def open(self, path, flags):
        return os.open(self.find(path), flags)

    def create(self, path, mode):
        return os.open(self.find(path), os.O_RDWR | os.O_CREAT, mode)

    def read(self, path, size, offset, handle):
        return os.pread(handle, size, offset)

    def write(self, path, data, offset, handle):
        return os.pwrite(handle, data, offset)

    def release(self, path, handle):
        os.close(handle)

    def truncate(self, path, size, handle=None):
        os.truncate(self.find(path), size)

    def mkdir(self, path, mode):
        os.mkdir(self.find(path), mode)

    def rmdir(self, path):
        os.rmdir(self.find(path))

    def unlink(self, path):
        os.unlink(self.find(path))

    def chmod(self, path, mode):
        os.chmod(self.find(path), mode)

    def utimens(self, path, times=None):
        os.utime(self.find(path), follow_symlinks=False, **({"ns": times} if times else {}))

    def readlink(self, path):
        return os.readlink(self.find(path))

    def symlink(self, path, target):
        os.symlink(target, self.find(path))


def run(mount, command):
    while not os.path.ismount(mount):
        time.sleep(0.02)
    os._exit(subprocess.call(command))


if __name__ == "__main__":
    folder, mount, *command = sys.argv[1:]
    threading.Thread(target=run, args=(mount, command), daemon=True).start()
    # The kernel would keep what it knows of each spelling apart, so it must keep nothing.
    uncached = {f"{name}_timeout": 0 for name in ("entry", "attr", "negative")}
    options = {"foreground": True, "nothreads": True, "use_ino": True, "hard_remove": True}
    FUSE(Disk(folder), mount, **options, **uncached)
