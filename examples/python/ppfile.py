"""ppfile for Python, through ctypes: `open` that also sees into archives.

with ppfile.open("data/settings.json") as file:
    settings = json.load(file)
"""

import ctypes
import io
import os
import sys
from ctypes import c_char_p, c_int, c_int64, c_size_t, c_void_p
from typing import IO, Any

_NAMES = {"win32": "ppfile.dll", "darwin": "libppfile.0.dylib"}
_lib = ctypes.CDLL(_NAMES.get(sys.platform, "libppfile.so.0"), use_errno=True)
for _name, _result, _arguments in [
    ("ppfopen", c_void_p, [c_char_p, c_char_p]),
    ("ppfread", c_size_t, [c_void_p, c_size_t, c_size_t, c_void_p]),
    ("ppfseeko", c_int, [c_void_p, c_int64, c_int]),
    ("ppftello", c_int64, [c_void_p]),
    ("ppferror", c_int, [c_void_p]),
    ("ppfclose", c_int, [c_void_p]),
    ("ppf_mount", c_int, [c_char_p, c_char_p]),
    ("ppf_last_error", c_char_p, []),
]:
    getattr(_lib, _name).restype, getattr(_lib, _name).argtypes = _result, _arguments

Path = str | bytes | os.PathLike[str]


def _error() -> OSError:
    return OSError(ctypes.get_errno(), _lib.ppf_last_error().decode())


def _encoded(path: Path) -> bytes:
    if b"\0" in (encoded := os.fsencode(path)):
        raise ValueError("embedded null byte")
    return encoded


class RawFile(io.RawIOBase):
    """A file that is open for reading."""

    _stream: int | None = None

    def __init__(self, path: Path) -> None:
        self.name = path
        self._stream = _lib.ppfopen(_encoded(path), b"rb")
        if not self._stream:
            raise _error()

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = memoryview(buffer).nbytes
        got: int = size and _lib.ppfread(ctypes.byref(ctypes.c_char.from_buffer(buffer)), 1, size, self._stream)
        if got == 0 < size and _lib.ppferror(self._stream):
            raise _error()
        return got

    def readall(self) -> bytes:
        """In few reads, where the base class would take 8 KiB at a time."""
        parts, size = [], 1 << 14
        while True:
            buffer = ctypes.create_string_buffer(size)
            got = _lib.ppfread(buffer, 1, size, self._stream)
            parts.append(memoryview(buffer)[:got])
            if got < size:
                break
            size *= 2
        if _lib.ppferror(self._stream):
            raise _error()
        return b"".join(parts)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        if _lib.ppfseeko(self._stream, offset, whence):
            raise _error()
        return self.tell()

    def tell(self) -> int:
        return int(_lib.ppftello(self._stream))

    def close(self) -> None:
        if self._stream:
            _lib.ppfclose(self._stream)
        self._stream = None
        super().close()


def open(path: Path, mode: str = "r", encoding: str = "utf-8") -> IO[Any]:
    """As the built-in, for the modes "r" and "rb"."""
    if mode not in ("r", "rt", "rb"):
        raise ValueError(f"archives are read-only: use the built-in open for the mode {mode!r}")
    binary = io.BufferedReader(RawFile(path))
    return binary if mode == "rb" else io.TextIOWrapper(binary, encoding)


def mount(archive: Path, directory: Path) -> None:
    """Makes an archive or a directory appear at `directory`."""
    if _lib.ppf_mount(_encoded(archive), _encoded(directory)):
        raise _error()
