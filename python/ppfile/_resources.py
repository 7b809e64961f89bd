"""Resources by name, from a TADS game, a Blorb or a Tetragon tree."""

from dataclasses import dataclass
from enum import IntEnum
from typing import BinaryIO

from . import _native
from ._tree import AnyPath


class Layer(IntEnum):
    """Where a resource was found: RES_LAYER_* of ppfile.h."""

    LOOSE = 0
    GAME = 1
    RESOURCE_FILE = 2
    LINK = 3
    PACKAGE = 4


class MediaType(IntEnum):
    """What a resource holds: RES_MEDIA_* of ppfile.h."""

    UNKNOWN = 0
    JPEG = 1
    PNG = 2
    MNG = 3
    MIDI = 4
    WAV = 5
    MPEG_AUDIO = 6
    OGG_VORBIS = 7
    AIFF = 8
    MOD = 9
    SONG = 10
    GIF = 11
    RECTANGLE = 12
    TEXT = 13
    BINARY = 14
    ZCODE = 15
    GLULX = 16


@dataclass(frozen=True, slots=True)
class Resource:
    """Where a resource is. If `is_direct`, the file `container` has its `size` bytes at `offset`."""

    container: str
    offset: int
    size: int
    is_direct: bool
    layer: Layer
    file_number: int | None
    media_type: MediaType


class Resources:
    """A game's resources. The options are those of ResOptions in ppfile.h."""

    def __init__(
        self,
        game: AnyPath,
        *,
        resource_dir: AnyPath | None = None,
        loose_dir: AnyPath | None = None,
        locale: str | None = None,
    ) -> None:
        self._native = _native.ResourceSet(game, resource_dir, loose_dir, locale)

    def lookup(self, name: str) -> Resource:
        """Finds a resource, or raises FileNotFoundError."""
        container, offset, size, is_direct, layer, number, media_type = self._native.lookup(name)
        file_number = number if number >= 0 else None
        return Resource(container, offset, size, is_direct, Layer(layer), file_number, MediaType(media_type))

    def open(self, name: str) -> BinaryIO:
        """Opens what lookup finds."""
        return self._native.open(name)

    def names(self) -> list[str]:
        """The names of the resources that are bundled or indexed."""
        return self._native.names()


def res_lookup(game: AnyPath, name: str) -> Resource:
    """Finds one resource. To find many, keep a Resources."""
    return Resources(game).lookup(name)
