#!/usr/bin/env python3
"""Times stdio's calls on a stored member and on a real file, beside stdio itself on the real file.

usage, from the project's root after `make`:  benches/streams.py
Each figure is the best of five fresh processes, taken in turns. A speed under 1x is slower than stdio.
"""

import random
import tempfile
from pathlib import Path

from corpora import HERE, LINK, RELEASE, sh

RUNS = 5
PROGRAMS = {"stdio": [], "ours": ["-DOURS"], "drop-in": ["-include", "ppfile_stdio.h"]}

# What is timed, the program, its workload, the folder that it runs in, the files, and its options.
ROWS = [
    ("ppfgets, member", "ours", "fgets", "packed", "text", []),
    ("ppfgets, real file", "ours", "fgets", "loose", "text", []),
    ("ppfscanf, member", "ours", "fscanf", "packed", "text", []),
    ("ppfscanf, real file", "ours", "fscanf", "loose", "text", []),
    ("ppfgetc with a second thread, member", "ours", "getc", "packed", "text", ["threaded"]),
    ("ppfgetc with a second thread, real file", "ours", "getc", "loose", "text", ["threaded"]),
    ("ppfputc with a second thread, real file", "ours", "fputc", "loose", "text", ["threaded"]),
    ("Seek and read 4 KiB, member", "ours", "seek", "packed", "large", []),
    ("FILE *: fgets, member", "drop-in", "fgets", "packed", "text", []),
    ("FILE *: seek and read 4 KiB, member", "drop-in", "seek", "packed", "large", []),
    ("FILE *: load small members", "drop-in", "load", "packed", "small", []),
    ("FILE *: load a member of 25 MiB", "drop-in", "load", "packed", "large", []),
]


def make_data(work: Path) -> None:
    rng = random.Random(1)
    files = {
        "text": {"data/text": "".join(f"{rng.randrange(10**6)} word{i}\n" for i in range(300_000)).encode()},
        "large": {"data/large": rng.randbytes(25 << 20)},
        "small": {f"data/small/{i}": rng.randbytes(int(2 ** rng.uniform(7, 16))) for i in range(3000)},
    }
    (work / "loose/data/small").mkdir(parents=True)
    for group, contents in files.items():
        (work / group).write_text("\n".join(contents) + "\n")
        for name, content in contents.items():
            (work / "loose" / name).write_bytes(content)
    (work / "packed").mkdir()
    sh(str(RELEASE / "ppak"), "pack", "--store", "packed/data.tre", "loose/data", cwd=work)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        make_data(work)
        for name, flags in PROGRAMS.items():
            sh("cc", "-O2", "-pthread", *flags, str(HERE / "wide.c"), "-o", str(work / name), *LINK["ppfile"])
        print("| Work | ppfile | stdio | Speed |\n|---|--:|--:|--:|")
        for label, program, workload, folder, files, options in ROWS:
            arguments = [workload, str(work / files), *options]
            ours, theirs = [], []
            for _ in range(RUNS):
                our_time, our_digest = sh(str(work / program), *arguments, cwd=work / folder).split()
                their_time, their_digest = sh(str(work / "stdio"), *arguments, cwd=work / "loose").split()
                if our_digest != their_digest:
                    raise SystemExit(f"{label}: the two read different bytes")
                ours.append(float(our_time))
                theirs.append(float(their_time))
            speed = min(theirs) / min(ours)
            print(f"| {label} | {min(ours):,.1f} ns | {min(theirs):,.1f} ns | {speed:.2f}x |", flush=True)


if __name__ == "__main__":
    main()
