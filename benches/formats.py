#!/usr/bin/env python3
"""Times opening and loading every member of each format that PhysicsFS reads too, on the same file.

usage, from the project's root after `make`:  benches/formats.py [--runs N]
Needs Debian's: g++ libphysfs-dev p7zip-full freedoom
The members are Freedoom's lumps. Each figure is the best of several fresh processes, with a warm page cache.
"""

import argparse
import struct
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from corpora import HERE, LINK, sh

WAD = Path("/usr/share/games/doom/freedoom2.wad")
LIBRARIES = ("physfs", "ppfile")
Lumps = dict[str, bytes]


def read_lumps() -> Lumps:
    """The lumps that PhysicsFS can open: the last of each name, if it has no backslash."""
    wad = WAD.read_bytes()
    count, table = struct.unpack_from("<II", wad, 4)
    lumps = {}
    for offset, size, field in struct.iter_unpack("<II8s", wad[table : table + 16 * count]):
        name = field.rstrip(b"\0").decode()
        if size > 0 and "\\" not in name:
            lumps[name] = wad[offset : offset + size]
    return lumps


def grp(lumps: Lumps) -> bytes:
    table = b"".join(struct.pack("<12sI", name.encode(), len(lump)) for name, lump in lumps.items())
    return b"KenSilverman" + struct.pack("<I", len(lumps)) + table + b"".join(lumps.values())


def hog(lumps: Lumps) -> bytes:
    return b"DHF" + b"".join(struct.pack("<13sI", name.encode(), len(lump)) + lump for name, lump in lumps.items())


def pak(lumps: Lumps) -> bytes:
    table = bytearray()
    offset = 12
    for name, lump in lumps.items():
        table += struct.pack("<56sII", name.encode(), offset, len(lump))
        offset += len(lump)
    return b"PACK" + struct.pack("<II", offset, len(table)) + b"".join(lumps.values()) + table


def compare(row: str, archive: Path, names: list[str], goal: float, runs: int) -> bool:
    work = archive.parent.parent
    (work / "names").write_text("".join(f"data/{name}\n" for name in names))
    best = dict.fromkeys(LIBRARIES, float("inf"))
    digests = set()
    for _ in range(runs):
        for library in LIBRARIES:
            output = sh(str(work / library), "load", archive.name, str(work / "names"), "default", cwd=archive.parent)
            nanoseconds, digest = output.split()
            best[library] = min(best[library], float(nanoseconds))
            digests.add(digest)
    if len(digests) != 1:
        sys.exit(f"{row}: the two libraries read different bytes")
    ratio = best["physfs"] / best["ppfile"]
    figures = "  ".join(f"{library} {nanoseconds:,.0f}" for library, nanoseconds in best.items())
    print(f"{row:12}{figures}  (ns/member)  => {ratio:.2f}x, goal {goal}x{'' if ratio >= goal else '  SHORT'}")
    return ratio >= goal


def new_archive(work: Path, row: str, suffix: str) -> Path:
    (work / row).mkdir()
    return work / row / f"data.{suffix}"


def run(work: Path, runs: int) -> bool:
    for library in LIBRARIES:
        backend = f'-DBACKEND="backends/{library}.hpp"'
        sh("g++", "-std=c++20", "-O2", backend, str(HERE / "reader.cpp"), "-o", str(work / library), *LINK[library])
    lumps = read_lumps()
    writers: dict[str, Callable[[Lumps], bytes]] = {
        "wad": lambda _: WAD.read_bytes(),
        "grp": grp,
        "hog": hog,
        "pak": pak,
    }
    archives = {suffix: new_archive(work, suffix, suffix) for suffix in writers}
    for suffix, write in writers.items():
        archives[suffix].write_bytes(write(lumps))

    # PhysicsFS decodes a whole solid block for each file that it opens, so these archives are kept small.
    few = sorted(lumps)[::20]
    (work / "loose").mkdir()
    for name in few:
        (work / "loose" / name).write_bytes(lumps[name])
    for row, option in (("7z-separate", "-ms=off"), ("7z-solid", "-ms=on")):
        archives[row] = new_archive(work, row, "7z")
        sh("7z", "a", option, str(archives[row]), ".", cwd=work / "loose")

    met = [compare(suffix, archives[suffix], list(lumps), 2, runs) for suffix in writers]
    met.append(compare("7z-separate", archives["7z-separate"], few, 1, runs))
    met.append(compare("7z-solid", archives["7z-solid"], few, 1, 1))
    return all(met)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=7)
    runs = parser.parse_args().runs
    with tempfile.TemporaryDirectory() as work:
        return 0 if run(Path(work), runs) else 1


if __name__ == "__main__":
    sys.exit(main())
