#!/usr/bin/env python3
"""Times loading a game through the Python package, beside the built-in open on loose files and zipfile.

usage, from the project's root after `make`:  benches/python.py
It first installs the package in target/python-bench, which takes a release build of it.
Each figure is the best of several fresh processes, taken in turns, with a warm page cache.
"""

import argparse
import os
import sys
import venv
from pathlib import Path

from corpora import HERE, Bench, add_options, sh
from yardstick import report

ROWS = [  # the name, our packing, the peer, and the goal as a multiple of the peer's speed
    ("python-stored", "tre0", "open:loose", 1),
    ("python-fast", "tre-fast", "open:loose", 1),
    ("python-packed", "tre", "zipfile:zip", 3),
    ("python-zip", "zip", "zipfile:zip", 2),
    ("python-loose", "loose", "open:loose", 1),
]


def install_package() -> Path:
    """Returns an interpreter that has the package."""
    environment = Path("target/python-bench").resolve()
    if not environment.exists():
        venv.create(environment, with_pip=True)
    python = environment / "bin/python"
    settings = {**os.environ, "CARGO_TARGET_DIR": str(Path("target/python").resolve())}
    sh(str(python), "-m", "pip", "install", "-q", "--disable-pip-version-check", ".", env=settings)
    return python


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--python", type=Path, help="an interpreter that has the package already")
    add_options(parser)
    options = parser.parse_args()
    bench = Bench(options)
    python = options.python or install_package()

    all_met = True
    for name, packing, peer, goal in ROWS:
        ours = f"ppfile:{packing}"
        best: dict[str, float] = {}
        digests = set()
        for entrant in [peer, ours] * options.runs:
            library, its_packing = entrant.split(":")
            folder = bench.game_folder("game", its_packing)
            output = sh(
                str(python), str(HERE / "python_reader.py"), library, str(bench.root / "game/names"), cwd=folder
            )
            nanoseconds, digest = output.split()
            best[entrant] = min(float(nanoseconds), best.get(entrant, float("inf")))
            digests.add(digest)
        if len(digests) != 1:
            sys.exit(f"{name}: {ours} and {peer} read different bytes")
        all_met &= report(name, "ns/op", best, ours, goal)
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
