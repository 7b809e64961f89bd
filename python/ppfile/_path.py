"""A path object for code that is written for importlib.resources."""

import io
import os
from collections.abc import Iterator
from importlib.resources.abc import Traversable
from pathlib import PurePosixPath
from typing import IO, Any, BinaryIO, Literal, overload

from ._tree import Stat, Tree, default_tree


class Path(Traversable):
    """A file or directory in `tree`, or else in the default tree.

    It is not os.PathLike, because a packed file has no path that the built-in open could use. Where a library needs
    one, importlib.resources.as_file makes a temporary copy.
    """

    def __init__(self, path: str | os.PathLike[str] = ".", tree: Tree = default_tree) -> None:
        self._path = PurePosixPath(os.fspath(path).replace(os.sep, "/"))
        self._tree = tree

    def __str__(self) -> str:
        return str(self._path)

    def __repr__(self) -> str:
        return f"ppfile.Path({str(self)!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Path) and self._path == other._path and self._tree is other._tree

    def __hash__(self) -> int:
        return hash(self._path)

    def __lt__(self, other: "Path") -> bool:
        return self._path < other._path

    @property
    def name(self) -> str:
        return self._path.name

    @property
    def stem(self) -> str:
        return self._path.stem

    @property
    def suffix(self) -> str:
        return self._path.suffix

    @property
    def parent(self) -> "Path":
        return Path(self._path.parent, self._tree)

    def joinpath(self, *descendants: str | os.PathLike[str]) -> "Path":
        return Path(self._path.joinpath(*descendants), self._tree)

    def __truediv__(self, child: str | os.PathLike[str]) -> "Path":
        return self.joinpath(child)

    def stat(self) -> Stat:
        return self._tree.stat(self._path)

    def exists(self) -> bool:
        return self._tree.exists(self._path)

    def is_dir(self) -> bool:
        return self._tree.isdir(self._path)

    def is_file(self) -> bool:
        return self._tree.isfile(self._path)

    def iterdir(self) -> Iterator["Path"]:
        return (self / name for name in self._tree.listdir(self._path))

    @overload
    def open(
        self,
        mode: Literal["r"] = "r",
        *,
        encoding: str | None = None,
        errors: str | None = None,
        newline: str | None = None,
    ) -> io.TextIOWrapper: ...

    @overload
    def open(self, mode: Literal["rb"]) -> BinaryIO: ...

    def open(self, mode: str = "r", **options: str | None) -> IO[Any]:
        return self._tree.open(self._path, mode, **options)

    def read_bytes(self) -> bytes:
        with self.open("rb") as file:
            return file.read()

    def read_text(self, encoding: str | None = None, errors: str | None = None) -> str:
        with self.open(encoding=encoding, errors=errors) as file:
            return file.read()
