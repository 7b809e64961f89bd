#!/usr/bin/env python3
"""Times programs with and without the preload library.

usage, from the project's root after `make`:  benches/preload.py [--runs N] [--game PACKAGE]
Each figure is the best of several fresh processes, with a warm page cache.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from corpora import HERE, RELEASE, Bench, add_options, sh

PRELOADED = os.environ | {"LD_PRELOAD": str(RELEASE / "libppfile_preload.so")}


def microseconds(command: list[str], is_preloaded: bool, where: Path) -> float:
    start = time.perf_counter()
    subprocess.run(command, cwd=where, env=PRELOADED if is_preloaded else None, stdout=subprocess.DEVNULL, check=True)
    return (time.perf_counter() - start) * 1e6


def compare(row: str, command: list[str], places: tuple[Path, Path], goal: float, runs: int) -> bool:
    """Runs the command plainly in the first place, and preloaded in the second."""
    pairs = [(microseconds(command, False, places[0]), microseconds(command, True, places[1])) for _ in range(runs)]
    plain = min(pair[0] for pair in pairs)
    preloaded = min(pair[1] for pair in pairs)
    ratio = plain / preloaded
    verdict = "" if ratio >= goal else "  SHORT"
    print(f"{row:12}plain {plain:,.0f}  preloaded {preloaded:,.0f}  (us)  => {ratio:.2f}x, goal {goal}x{verdict}")
    return ratio >= goal


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_options(parser)
    options = parser.parse_args()
    data = Bench(options).corpus("game")
    loose = data.parent
    names = (loose.parent / "names").read_text().splitlines()

    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        packed = work / "packed"
        packed.mkdir()
        sh(str(RELEASE / "ppak"), "pack", "--store", str(packed / "data.tre"), str(data))
        sh("cc", "-O2", str(HERE / "preload.c"), "-o", str(work / "load"))

        rows = [
            ("find", ["find", "data"], loose, 0.9),
            ("find-stat", ["find", "data", "-size", "+1M"], loose, 0.9),
            ("tar", ["tar", "-cf", "/dev/zero", "data"], loose, 0.9),
            ("python", ["/usr/bin/python3", "-c", "pass"], loose, 0.9),
            ("fopen-game", [str(work / "load"), *names], packed, 1.0),
        ]
        met = [compare(row, command, (loose, place), goal, options.runs) for row, command, place, goal in rows]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
