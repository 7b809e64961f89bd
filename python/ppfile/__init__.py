"""open() that also sees into archives. If data/settings.json is not on disk, it comes from data.tre or data.zip.

The functions here act on the default tree, which is the file system with archives seen through. A `Tree` is private: it
holds only what is mounted in it.
"""

import io

from ._native import File, set_threads, version
from ._path import Path
from ._resources import Layer, MediaType, Resource, Resources, res_lookup
from ._tree import Stat, Tree, default_tree

io.BufferedIOBase.register(File)

__version__ = version()

open = default_tree.open
stat = default_tree.stat
exists = default_tree.exists
isdir = default_tree.isdir
isfile = default_tree.isfile
listdir = default_tree.listdir
mount = default_tree.mount
mount_bytes = default_tree.mount_bytes
unmount = default_tree.unmount
set_key = default_tree.set_key
set_password = default_tree.set_password
set_name_encoding = default_tree.set_name_encoding
set_dos_paths = default_tree.set_dos_paths
seal = default_tree.seal
refresh = default_tree.refresh

__all__ = [
    "File",
    "Layer",
    "MediaType",
    "Path",
    "Resource",
    "Resources",
    "Stat",
    "Tree",
    "exists",
    "isdir",
    "isfile",
    "listdir",
    "mount",
    "mount_bytes",
    "open",
    "refresh",
    "res_lookup",
    "seal",
    "set_dos_paths",
    "set_key",
    "set_name_encoding",
    "set_password",
    "set_threads",
    "stat",
    "unmount",
]
