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


def write_locked_zip() -> None:
    """zip salts the member at random, and one salt in 256 lets a wrong password pass the format's check."""
    while True:
        Path("locked.zip").unlink(missing_ok=True)
        subprocess.run(["zip", "-q", "-P", "sesame", "../locked.zip", "locked"], cwd="secret", check=True)
        try:
            zipfile.ZipFile("locked.zip").open("locked", pwd=b"wrong")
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

write_directory("secret", {"locked": b"behind a password"})
write_locked_zip()
Path("secret/inner").symlink_to("locked")
Path("secret/outer").symlink_to("../outside/a")
subprocess.run(["zip", "-qy", "../links.zip", "locked", "inner", "outer"], cwd="secret", check=True)
