"""A FUSE file system that keeps the spelling of names but ignores case and Unicode form, as a Mac's disk does.

`python folding_disk.py STORE MOUNT_POINT` serves until its standard input ends, and then unmounts.
"""

import os
import signal
import sys
import threading
import unicodedata

import mfusepy

# libfuse renames a file that is deleted while it is open. In its own folder, it would keep that from being removed.
DELETED = ".fuse_hidden"


def folded(name):
    return unicodedata.normalize("NFD", name).casefold()


class FoldingDisk(mfusepy.Operations):
    use_ns = True

    def __init__(self, store):
        self.store, self.root = store, f"{store}/root"
        os.makedirs(self.root)

    def stored(self, path):
        """Where the path is kept. A name that does not exist yet stays as it is spelled."""
        folder, name = os.path.split(path)
        if name.startswith(DELETED):
            return f"{self.store}/{name}"
        if os.path.lexists(self.root + path):
            return self.root + path
        parent = self.stored(folder)
        names = os.listdir(parent) if os.path.isdir(parent) else []
        wanted = folded(name)
        return os.path.join(parent, next((other for other in names if folded(other) == wanted), name))

    def init_with_config(self, conn_info, config_3):
        # The kernel would remember a name under one spelling after it was removed under another.
        config_3.entry_timeout = config_3.negative_timeout = config_3.attr_timeout = 0
        config_3.use_ino = 1

    def getattr(self, path, fh=None):
        status = os.lstat(self.stored(path))
        plain = {key: getattr(status, key) for key in ("st_mode", "st_ino", "st_nlink", "st_uid", "st_gid", "st_size")}
        return plain | {key: getattr(status, f"{key}_ns") for key in ("st_atime", "st_mtime", "st_ctime")}

    def readdir(self, path, fh):
        # A listing that gives an entry no inode number hides it from some programs.
        entries = os.scandir(self.stored(path))
        return [".", "..", *((entry.name, {"st_ino": entry.inode()}, 0) for entry in entries)]

    def rename(self, old, new):
        source, target = self.stored(old), self.stored(new)
        if source == target:
            target = os.path.join(os.path.dirname(target), os.path.basename(new))
        os.rename(source, target)

    def create(self, path, mode, flags=os.O_RDWR):
        return os.open(self.stored(path), flags | os.O_CREAT, mode)

    def open(self, path, flags):
        return os.open(self.stored(path), flags)

    def read(self, path, size, offset, fh):
        return os.pread(fh, size, offset)

    def write(self, path, data, offset, fh):
        return os.pwrite(fh, data, offset)

    def release(self, path, fh):
        os.close(fh)

    def truncate(self, path, length, fh=None):
        os.truncate(self.stored(path), length)

    def mkdir(self, path, mode):
        os.mkdir(self.stored(path), mode)

    def rmdir(self, path):
        os.rmdir(self.stored(path))

    def unlink(self, path):
        os.unlink(self.stored(path))

    def link(self, target, source):
        os.link(self.stored(source), self.stored(target))

    def symlink(self, target, source):
        os.symlink(source, self.stored(target))

    def readlink(self, path):
        return os.readlink(self.stored(path))

    def chmod(self, path, mode):
        os.chmod(self.stored(path), mode)

    def chown(self, path, uid, gid):
        os.lchown(self.stored(path), uid, gid)

    def utimens(self, path, times=None):
        os.utime(self.stored(path), **({"ns": times} if times else {}), follow_symlinks=False)


def stop_when_input_ends():
    sys.stdin.read()
    signal.pthread_kill(threading.main_thread().ident, signal.SIGTERM)


if __name__ == "__main__":
    store, mount_point = sys.argv[1:]
    threading.Thread(target=stop_when_input_ends, daemon=True).start()
    mfusepy.FUSE(FoldingDisk(store), mount_point, foreground=True, nothreads=True)
