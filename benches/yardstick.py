#!/usr/bin/env python3
"""Times ppfile beside its peers on the same work, and checks that all read the same bytes.

usage, from the project's root after `make`:  benches/yardstick.py [ROW...]
Needs Debian's: g++ zip libphysfs-dev libzip-dev libzarchive-dev zarchive-tools libzstd-dev
Each figure is the best of several fresh processes, taken in turns, with a warm page cache.
Exits 1 when a row is short of its goal. Without a built project it prints the peers alone.
"""

import argparse
import sys

from corpora import RELEASE, Bench, add_options

STORED = ["stdio:loose", "physfs:zip0", "libzip:zip0"]
PACKED = ["physfs:zip", "libzip:zip", "zarchive:zar"]
ROWS = {  # row: (corpus, workload, ours, peers, goal as a multiple of the fastest peer's speed)
    "first-open": ("many", "first", "tre", PACKED, 20),
    "tiny-stored": ("many", "load", "tre0", STORED, 2),
    "load-stored": ("game", "load", "tre0", STORED, 2),
    "load-packed": ("game", "load", "tre", PACKED, 2.5),
    "threads-packed": ("game", "threads", "tre", ["physfs:zip", "zarchive:zar"], 5),
    "load-fast": ("game", "load", "tre-fast", PACKED, 5),
    "miss": ("game", "miss", "tre0", ["physfs:zip0"], 1.5),
    "getc": ("big", "getc", "tre0", ["stdio:loose", "physfs:zip0"], 2),
    "fread-4": ("big", "words", "tre0", ["stdio:loose", "physfs:zip0"], 2),
    "stream-packed": ("big", "load", "tre", PACKED, 1),
    "stream-fast": ("big", "load", "tre-fast", PACKED, 3),
    "seek-packed": ("big", "seek", "tre", ["zarchive:zar"], 2),
    "getc-loose": ("big", "getc", "loose", ["stdio:loose"], 0.9),
    "load-loose": ("game", "load", "loose", ["stdio:loose"], 0.9),
    "zip-first-open": ("many", "first", "zip", ["physfs:zip", "libzip:zip"], 10),
    "zip-load": ("game", "load", "zip", ["physfs:zip", "libzip:zip"], 2.5),
    "zip-seek": ("big", "seek", "zip", ["physfs:zip"], 20),
}


def report(row: str, unit: str, figures: dict[str, float], ours: str, goal: float) -> bool:
    line = f"{row:15}" + "  ".join(f"{who} {value:,.2f}" for who, value in figures.items()) + f"  ({unit})"
    if ours not in figures:
        print(line, flush=True)
        return False
    ratio = min(value for who, value in figures.items() if who != ours) / figures[ours]
    print(f"{line}  => {ratio:.2f}x, goal {goal}x{'' if ratio >= goal else '  SHORT'}", flush=True)
    return ratio >= goal


def read_row(bench: Bench, row: str, built: bool) -> bool:
    corpus, workload, packing, peers, goal = ROWS[row]
    ours = f"ppfile:{packing}"
    expected = bench.read(corpus, workload, "stdio:loose")[1]
    best: dict[str, float] = {}
    for _ in range(1 if row == "zip-seek" else bench.options.runs):
        for entrant in peers + [ours] * built:
            nanoseconds, digest = bench.read(corpus, workload, entrant)
            if digest != expected:
                sys.exit(f"{row}: {entrant} read other bytes than stdio")
            best[entrant] = min(nanoseconds, best.get(entrant, nanoseconds))
    return report(row, "ns/op", best, ours, goal)


def pack_rows(bench: Bench, built: bool) -> bool:
    """Default packing beside zip's: the time that it takes, and the archive's size."""
    held = True
    for corpus, size_goal in (("game", 1), ("big", 0.9)):
        packed = {p: min(bench.pack(corpus, p) for _ in range(2)) for p in ["zip"] + ["tre"] * built}
        held &= report(f"pack-{corpus}", "s", {p: v[0] for p, v in packed.items()}, "tre", 3)
        held &= report(f"size-{corpus}", "MB", {p: v[1] / 1e6 for p, v in packed.items()}, "tre", size_goal)
    return held


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=" ".join([*ROWS, "pack"]))
    add_options(parser)
    options = parser.parse_args()
    bench, built = Bench(options), (RELEASE / "ppak").exists()
    short = [
        row
        for row in options.rows or [*ROWS, "pack"]
        if not (pack_rows(bench, built) if row == "pack" else read_row(bench, row, built))
    ]
    print("ppfile is not built" if not built else f"short: {' '.join(short)}" if short else "every goal is met")
    return bool(short)


if __name__ == "__main__":
    sys.exit(main())
