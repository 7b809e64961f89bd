"""Fills the working directory with the directories and archives that calls.c mounts."""

import io
import os
import random
import struct
import subprocess
import zipfile
from pathlib import Path

Files = dict[str, bytes]

NAMES = ["a", "b.txt", "B.TXT", "empty", "big", "d/a", "d/b.txt", "d/e/a", "d/e/big", "e/a", "m/a", "m/n/a", "é"]
MOMENT = 1_000_000_000
rng = random.Random(1)


def some_files(names: list[str] = NAMES) -> Files:
    sizes = {"empty": 0, "big": 150_000}
    chosen = rng.sample(names, len(names) * 3 // 4)
    return {name: rng.randbytes(sizes.get(Path(name).name, rng.randrange(1, 40))).hex().encode() for name in chosen}


def write_directory(root: str, files: Files) -> None:
    for name, content in files.items():
        path = Path(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        os.utime(path, (MOMENT, MOMENT))


def zipped(files: Files, method: int) -> bytes:
    result = io.BytesIO()
    with zipfile.ZipFile(result, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name, (2001, 2, 3, 4, 5, 6)), content, method)
    return result.getvalue()


def grp(files: Files) -> bytes:
    index = b"".join(struct.pack("<12sI", name.encode(), len(content)) for name, content in files.items())
    return b"KenSilverman" + struct.pack("<I", len(files)) + index + b"".join(files.values())


def pak(files: Files) -> bytes:
    index = b""
    offset = 12
    for name, content in files.items():
        index += struct.pack("<56sII", name.encode(), offset, len(content))
        offset += len(content)
    return b"PACK" + struct.pack("<II", offset, len(index)) + b"".join(files.values()) + index


def wad(files: Files) -> bytes:
    index = b""
    offset = 12
    for name, content in files.items():
        index += struct.pack("<II8s", offset, len(content), name.encode())
        offset += len(content)
    return b"PWAD" + struct.pack("<II", len(files), offset) + b"".join(files.values()) + index


def descent_record(name: str, content: bytes) -> bytes:
    return struct.pack("<13sI", name.encode(), len(content))


def hog(files: Files) -> bytes:
    return b"DHF" + b"".join(descent_record(name, content) + content for name, content in files.items())


def mvl(files: Files) -> bytes:
    index = b"".join(descent_record(name, content) for name, content in files.items())
    return b"DMVL" + struct.pack("<I", len(files)) + index + b"".join(files.values())


def slb(files: Files) -> bytes:
    index = b""
    offset = 12
    for name, content in files.items():
        index += struct.pack("<64sII", f"/{name}".replace("/", "\\").encode(), offset, len(content))
        offset += len(content)
    return struct.pack("<III", 0, len(files), offset) + b"".join(files.values()) + index


def vdf(files: Files) -> bytes:
    """The root holds one directory, `folder`, which holds the files."""
    is_directory = 0x8000_0000
    is_last = 0x4000_0000
    dos_time = (2001 - 1980) << 25 | 2 << 21 | 3 << 16 | 4 << 11 | 5 << 5 | 3
    index = struct.pack("<64s4I", b"folder".ljust(64), 1, 0, is_directory | is_last, 0)
    offset = 296 + 80 * (len(files) + 1)
    for number, (name, content) in enumerate(files.items(), start=1):
        flags = is_last if number == len(files) else 0
        index += struct.pack("<64s4I", name.encode().ljust(64), offset, len(content), flags, 0)
        offset += len(content)
    header = b"A comment".ljust(256, b"\x1a") + b"PSVDSC_V2.00\r\n\r\n"
    header += struct.pack("<6I", len(files) + 1, len(files), dos_time, offset, 296, 80)
    return header + index + b"".join(files.values())


def write_image(name: str, *options: str) -> None:
    """PhysicsFS takes a directory's own `.` for a loop, so those records and the root's `..` are pointed elsewhere."""
    command = ["xorrisofs", "-no-pad", "-input-charset", "UTF-8", *options, "disc"]
    image = bytearray(subprocess.run(command, check=True, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL).stdout)
    for sector in range(len(image) // 2048):
        own_location = struct.pack("<I", sector) + struct.pack(">I", sector)
        dot = sector * 2048
        dot_dot = dot + image[dot]
        for record in [dot, dot_dot]:
            if image[record + 2 : record + 10] == own_location:
                image[record + 2 : record + 10] = bytes(8)
    Path(name).write_bytes(image)


def write_with_tools() -> None:
    write_directory("disc", some_files())
    Path("disc/hollow").mkdir()
    subprocess.run(["7z", "a", "-bso0", "-bsp0", "../solid.7z", "."], cwd="disc", check=True)
    write_image("joliet.iso", "-J")
    write_image("plain.iso")


def write_locked_zip() -> None:
    """zip salts the member at random, and one salt in 256 lets a wrong password pass the format's check."""
    while True:
        Path("locked.zip").unlink(missing_ok=True)
        subprocess.run(["zip", "-q", "-P", "sesame", "../locked.zip", "locked"], cwd="secret", check=True)
        try:
            with zipfile.ZipFile("locked.zip") as archive:
                archive.open("locked", pwd=b"wrong").close()
        except RuntimeError:
            return


inner = {"inner.zip": zipped(some_files(), zipfile.ZIP_DEFLATED)}
write_directory("one", some_files() | inner)
write_directory("two", some_files(["a", "b.txt", "d", "m"]) | {"e/a/a": b"deep"})
write_directory("saves", {"a": b"saved", "d/a": b"saved below"})
write_directory("outside", {"a": b"outside"})
for directory in ["one", "saves"]:
    Path(directory, "link").symlink_to("../outside/a")
    Path(directory, "d", "link").symlink_to("../../outside")
    Path(directory, "dangling").symlink_to("nowhere/at/all")

archives = {
    "stored.zip": zipped(some_files() | inner, zipfile.ZIP_STORED),
    "deflated.dat": zipped(some_files() | inner | {"hollow/": b""}, zipfile.ZIP_DEFLATED),
    "known.zip": zipped({"known": b"known text"}, zipfile.ZIP_STORED),
    "flat.grp": grp({"a": b"in a group", "big": bytes(range(256)) * 400}),
    "deep.pak": pak({name: content for name, content in some_files().items() if content}),
    "own.toy": b"TOY!the one file of a toy archive",
    "own.other": b"TOY!under another extension",
    "damaged.toy": b"TOY?",
    "plain.txt": b"This file is no archive, however long it goes on.\n" * 3,
}
write_directory(".", archives)

# No call asks for these in another case, which only our library ignores.
flat_names = ["a", "empty", "big", "new", "link", "locked", "dangling", "absent"]
for suffix, pack in {"wad": wad, "hog": hog, "mvl": mvl, "vdf": vdf}.items():
    Path(f"flat.{suffix}").write_bytes(pack(some_files(flat_names)))
Path("deep.slb").write_bytes(slb(some_files()))
write_with_tools()

# These are three versions of a game, for the patches that beyond.c mounts.
kept = {"d/kept": b"kept"}
deleted = {"d/gone": b"gone", "old/a": b"old", "locked": b"open"}
write_directory("v1", kept | deleted | {"changed": b"first", "was-dir/a": b"inside", "was-file": b"file"})
write_directory("v2", kept | {"added": b"added", "changed": b"second", "was-dir": b"file", "was-file/a": b"inside"})
write_directory("v3", kept | {"d/gone": b"back", "locked": b"new"})

write_directory("secret", {"locked": b"behind a password"})
write_locked_zip()
Path("secret/inner").symlink_to("locked")
Path("secret/outer").symlink_to("../outside/a")
subprocess.run(["zip", "-qy", "../links.zip", "locked", "inner", "outer"], cwd="secret", check=True)
