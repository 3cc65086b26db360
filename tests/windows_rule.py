"""Windows refuses to delete a file that is mapped. This makes Linux do the same."""

import os
from pathlib import Path


def strict_unlink(refused, unlink=os.unlink):
    """A stand-in for `os.unlink`, which adds the files that it refuses to a list."""

    def strict(path, *, dir_fd=None):
        name = os.path.realpath(path if dir_fd is None else f"/proc/self/fd/{dir_fd}/{path}")
        if f" {name}\n" in Path("/proc/self/maps").read_text():
            refused.append(name)
            raise PermissionError(13, "The file is in use", name)
        unlink(path, dir_fd=dir_fd)

    return strict
