"""Loads each file once through one library, for python.py. Prints "<nanoseconds per file> <digest>".

usage, in the game's folder:  python_reader.py open|zipfile|ppfile NAMES
"""

import sys
import time
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO

import ppfile


def main() -> None:
    library = sys.argv[1]
    names = Path(sys.argv[2]).read_text().splitlines()
    open_file: Callable[..., IO[bytes]] = open
    mode = "rb"
    # Neither archive reader is timed while it reads the index.
    if library == "zipfile":
        open_file = zipfile.ZipFile("data.zip").open
        mode = "r"
        names = [name.removeprefix("data/") for name in names]
    elif library == "ppfile":
        open_file = ppfile.open
        ppfile.exists("data/absent")

    start = time.perf_counter_ns()
    for name in names:
        with open_file(name, mode) as file:
            file.read()
    took = time.perf_counter_ns() - start

    digest = 0
    for name in names:
        with open_file(name, mode) as file:
            digest = zlib.crc32(file.read(), digest)
    print(took / len(names), digest)


if __name__ == "__main__":
    main()
