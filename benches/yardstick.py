#!/usr/bin/env python3
"""Times ppfile beside its peers on the same work, and checks that all read the same bytes.

usage, from the project's root after `make`:  benches/yardstick.py [ROW...]
Needs Debian's: g++ zip libphysfs-dev libzip-dev libzzip-dev libzarchive-dev zarchive-tools libzstd-dev
Each figure is the best of several fresh processes, taken in turns, with a warm page cache.
Exits 1 when a row is short of its goal.
"""

import argparse
import sys
from typing import NamedTuple

from corpora import Bench, add_options


class Row(NamedTuple):
    """One comparison. `goal` is a multiple of the fastest peer's speed, and `setting` one of these:

    overlay  one file in 20 is also on disk, so that most packed directories are too
    mods     100 small archives are mounted over the game's
    dos      ppfile is given each name in capitals, with backslashes
    sealed   ppf_seal(1), and the peers do not look for real files at all
    cores    ppf_set_threads(2)
    relink   the reader for PhysicsFS runs on our libphysfs.so.1
    """

    corpus: str
    workload: str
    packing: str
    peers: list[str]
    goal: float
    setting: str = "default"


LOOSE = ["stdio:loose"]
STORED = ["stdio:loose", "physfs:zip0", "libzip:zip0"]
LAYERED = ["stdio:loose", "physfs:zip0"]
PACKED = ["physfs:zip", "libzip:zip", "zarchive:zar"]
ZIP_READERS = ["physfs:zip", "libzip:zip", "zziplib:zip"]
ROWS = {
    "first-open": Row("many", "first", "tre", PACKED, 20),
    "tiny-stored": Row("many", "load", "tre0", STORED, 2),
    "load-stored": Row("game", "load", "tre0", STORED, 2),
    "load-packed": Row("game", "load", "tre", PACKED, 2.5),
    "threads-packed": Row("game", "threads", "tre", ["physfs:zip", "zarchive:zar"], 5),
    "load-fast": Row("game", "load", "tre-fast", PACKED, 5),
    "miss": Row("game", "miss", "tre0", ["physfs:zip0"], 1.5),
    "getc": Row("big", "getc", "tre0", LAYERED, 2),
    "fread-4": Row("big", "words", "tre0", LAYERED, 2),
    "stream-packed": Row("big", "load", "tre", PACKED, 1),
    "stream-fast": Row("big", "load", "tre-fast", PACKED, 3),
    "seek-packed": Row("big", "seek", "tre", ["zarchive:zar"], 2),
    "getc-loose": Row("big", "getc", "loose", LOOSE, 0.9),
    "load-loose": Row("game", "load", "loose", LOOSE, 0.9),
    "zip-first-open": Row("many", "first", "zip", ["physfs:zip", "libzip:zip"], 10),
    "zip-load": Row("game", "load", "zip", ZIP_READERS, 2),
    "zip-stream": Row("big", "load", "zip", ZIP_READERS, 1.5),
    "zip-seek": Row("big", "seek", "zip", ["physfs:zip"], 20),
    "overlay": Row("game", "load", "tre0", LAYERED, 1.7, "overlay"),
    "mods": Row("game", "load", "tre0", LAYERED, 1.7, "mods"),
    "miss-loose": Row("game", "miss", "loose", LOOSE, 0.9),
    "dos-loose": Row("game", "load", "loose", LOOSE, 0.8, "dos"),
    "sealed-tiny": Row("many", "load", "tre0", STORED, 2.5, "sealed"),
    "sealed-load": Row("game", "load", "tre0", STORED, 2.5, "sealed"),
    "whole-cores": Row("big", "whole", "tre", PACKED, 2, "cores"),
    "relink-first": Row("many", "first", "zip", ["physfs:zip"], 50, "relink"),
    "relink-load": Row("game", "load", "zip", ["physfs:zip"], 2, "relink"),
}


def report(name: str, unit: str, figures: dict[str, float], ours: str, goal: float) -> bool:
    """Prints a row, in the form that chart.py reads, and says whether it meets its goal."""
    ratio = min(value for entrant, value in figures.items() if entrant != ours) / figures[ours]
    columns = "  ".join(f"{entrant} {value:,.2f}" for entrant, value in figures.items())
    verdict = "" if ratio >= goal else "  SHORT"
    print(f"{name:14} {columns}  ({unit})  => {ratio:.2f}x, goal {goal}x{verdict}", flush=True)
    return ratio >= goal


def read_row(bench: Bench, name: str) -> bool:
    row = ROWS[name]
    ours = f"ppfile:{row.packing}"
    _, expected = bench.read(row.corpus, row.workload, "stdio:loose")
    # PhysicsFS takes seconds for one run of zip-seek.
    runs = 1 if name == "zip-seek" else bench.options.runs
    best: dict[str, float] = {}
    for _ in range(runs):
        for entrant in [*row.peers, ours]:
            nanoseconds, digest = bench.read(row.corpus, row.workload, entrant, row.setting)
            if digest != expected:
                sys.exit(f"{name}: {entrant} read other bytes than stdio")
            best[entrant] = min(nanoseconds, best.get(entrant, nanoseconds))
    return report(name, "ns/op", best, ours, row.goal)


def pack_rows(bench: Bench) -> bool:
    """Default packing beside zip's: the time that it takes, and the archive's size."""
    all_met = True
    for corpus, size_goal in ("game", 1), ("big", 0.9):
        seconds = {}
        megabytes = {}
        for packing in "zip", "tre":
            seconds[packing], size = min(bench.pack(corpus, packing) for _ in range(2))
            megabytes[packing] = size / 1e6
        all_met &= report(f"pack-{corpus}", "s", seconds, "tre", 3)
        all_met &= report(f"size-{corpus}", "MB", megabytes, "tre", size_goal)
    return all_met


def main() -> int:
    names = [*ROWS, "pack"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=" ".join(names))
    add_options(parser)
    options = parser.parse_args()
    bench = Bench(options)
    short = []
    for name in options.rows or names:
        is_met = pack_rows(bench) if name == "pack" else read_row(bench, name)
        if not is_met:
            short.append(name)
    print(f"short: {' '.join(short)}" if short else "every goal is met")
    return 1 if short else 0


if __name__ == "__main__":
    sys.exit(main())
