"""Trees of files: the default one, and private ones."""

import builtins
import errno
import io
import os
from dataclasses import dataclass
from stat import S_ISDIR, S_ISREG
from typing import IO, Any, BinaryIO, Literal, cast, overload

from . import _native

AnyPath = str | bytes | os.PathLike[str] | os.PathLike[bytes]
BinaryMode = Literal["rb", "wb", "ab", "xb", "r+b", "w+b", "a+b", "x+b", "rb+", "wb+", "ab+", "xb+"]
TextMode = Literal["r", "w", "a", "x", "rt", "wt", "at", "xt", "r+", "w+", "a+", "x+"]

# The bits of ppStat.flags.
PACKED = 1
COMPRESSED = 2
ENCRYPTED = 4


@dataclass(frozen=True, slots=True)
class Stat:
    """What is known of a file. The st_ fields are as in os.stat_result."""

    st_size: int
    st_mode: int
    st_mtime_ns: int
    is_packed: bool
    is_compressed: bool
    is_encrypted: bool

    @property
    def st_mtime(self) -> float:
        return self.st_mtime_ns / 1e9


def stdio_mode(mode: str) -> str:
    """Checks a mode of the built-in open, and translates it into one of fopen."""
    letters = set(mode)
    access = letters & set("rwax")
    if len(access) != 1 or len(letters) != len(mode) or not letters <= set("rwaxbt+") or letters >= set("bt"):
        raise ValueError(f"invalid mode: {mode!r}")
    update = "+" if "+" in letters else ""
    if access == {"x"}:
        return f"w{update}bx"
    return f"{access.pop()}{update}b"


class Tree:
    """A private tree. It starts empty, and holds only what is mounted in it; no name or link leads outside."""

    def __init__(self) -> None:
        self._native = _native.Tree(private=True)

    @overload
    def open(self, path: AnyPath, mode: BinaryMode) -> BinaryIO: ...

    @overload
    def open(
        self,
        path: AnyPath,
        mode: TextMode = "r",
        *,
        encoding: str | None = None,
        errors: str | None = None,
        newline: str | None = None,
    ) -> io.TextIOWrapper: ...

    @overload
    def open(
        self,
        path: AnyPath,
        mode: str,
        *,
        encoding: str | None = None,
        errors: str | None = None,
        newline: str | None = None,
    ) -> IO[Any]: ...

    def open(
        self,
        path: AnyPath,
        mode: str = "r",
        *,
        encoding: str | None = None,
        errors: str | None = None,
        newline: str | None = None,
    ) -> IO[Any]:
        """As the built-in open, except that text is UTF-8 unless `encoding` says otherwise."""
        if "b" in mode:
            if encoding is not None or errors is not None or newline is not None:
                raise ValueError("binary mode takes no encoding, errors or newline")
            return self._native.open(path, "rb") if mode == "rb" else self._open_binary(path, mode)
        # A wrong encoding or newline must be refused before "w" has emptied the file.
        encoding = encoding or "utf-8"
        if mode != "r":
            io.TextIOWrapper(io.BytesIO(), encoding, errors, newline)
        binary = self._open_binary(path, mode)
        try:
            return io.TextIOWrapper(binary, encoding, errors, newline)
        except BaseException:
            binary.close()
            raise

    def _open_binary(self, path: AnyPath, mode: str) -> BinaryIO:
        file = self._native.open(path, stdio_mode(mode))
        if "a" in mode:
            file.seek(0, os.SEEK_END)
        return file

    def stat(self, path: AnyPath) -> Stat:
        """Describes a file or a directory."""
        size, mode, modified, flags = self._native.stat(path)
        return Stat(size, mode, modified, bool(flags & PACKED), bool(flags & COMPRESSED), bool(flags & ENCRYPTED))

    def _mode_of(self, path: AnyPath) -> int:
        """The st_mode of `path`, or 0 if it is absent. A damaged or locked archive is an error, as in pathlib."""
        try:
            return self._native.stat(path)[1]
        except OSError as error:
            if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP):
                return 0
            raise

    def exists(self, path: AnyPath) -> bool:
        return self._mode_of(path) != 0

    def isdir(self, path: AnyPath) -> bool:
        return S_ISDIR(self._mode_of(path))

    def isfile(self, path: AnyPath) -> bool:
        return S_ISREG(self._mode_of(path))

    def listdir(self, path: AnyPath = ".") -> list[str]:
        """The names in a directory, each once, whichever archives and folders have it."""
        return self._native.listdir(path)

    def mount(self, archive: AnyPath, at: AnyPath = ".", *, folder: str | None = None, behind: bool = False) -> None:
        """Makes an archive or a directory, or one `folder` of it, appear at `at`.

        It wins over earlier mounts, unless it is put `behind` them.
        """
        self._native.mount(archive, at, folder, behind)

    def mount_bytes(
        self, name: str, data: bytes, at: AnyPath = ".", *, folder: str | None = None, behind: bool = False
    ) -> None:
        """Mounts a copy of the archive in `data`. `name` is for messages and for unmount."""
        self._native.mount_bytes(name, data, at, folder, behind)

    def unmount(self, archive: AnyPath) -> None:
        """Undoes every mount of `archive`. Files that are open stay readable."""
        self._native.unmount(archive)

    def set_write_dir(self, path: AnyPath | None) -> None:
        """Sets the real directory in which a private tree writes. Mount it too, to read back what is written."""
        self._native.set_write_dir(path)

    def mkdir(self, path: AnyPath) -> None:
        """Makes a directory in the write directory, with its parents."""
        self._native.mkdir(path)

    def remove(self, path: AnyPath) -> None:
        """Removes a file or an empty directory from the write directory."""
        self._native.remove(path)

    def set_key(self, key: bytes) -> None:
        """Adds a key of 32 bytes for encrypted .tre archives."""
        self._native.set_key(key)

    def set_password(self, password: str | bytes) -> None:
        """Adds a password for ZIP and 7z archives."""
        self._native.set_password(password.encode() if isinstance(password, str) else password)

    def set_name_encoding(self, label: str) -> None:
        """Names the encoding, such as "shift_jis", of member names that do not state theirs."""
        self._native.set_name_encoding(label)

    def set_dos_paths(self, on: bool) -> None:
        """While on, letter case is ignored and a backslash separates names."""
        self._native.set_dos_paths(on)

    def seal(self, sealed: bool = True) -> None:
        """While sealed, what has been seen of the disk is trusted until refresh, which makes opening faster."""
        self._native.seal(sealed)

    def refresh(self) -> None:
        """Makes a sealed tree look at the disk again."""
        self._native.refresh()


class DefaultTree(Tree):
    """The file system, with archives seen through."""

    def __init__(self) -> None:
        self._native = _native.Tree(private=False)

    def _open_binary(self, path: AnyPath, mode: str) -> BinaryIO:
        if stdio_mode(mode) == "rb":
            return self._native.open(path, "rb")
        # Only real files are written, so these can be Python's own, with fileno and truncate.
        binary_mode = mode.replace("t", "").replace("b", "") + "b"
        return cast(BinaryIO, builtins.open(path, binary_mode, opener=_native.open_descriptor))


default_tree: Tree = DefaultTree()
