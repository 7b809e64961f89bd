#!/usr/bin/env python3
"""Times what encryption, healing, a large index and a second thread do to reading a .tre.

usage, from the project's root after `make`:  benches/tre.py
"""

import argparse
import random
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from corpora import HERE, LINK, RELEASE, Bench, add_options, sh

KEY = "0123456789abcdef0123456789abcdef"
FILES_PER_DIR = 1000


@dataclass
class Job:
    """One way to read the files that `names` lists from the archive in `folder`."""

    label: str
    folder: Path
    names: Path
    call: str = "read"
    threads: int = 1


def pack(folder: Path, data: Path, *options: str) -> Path:
    folder.mkdir()
    sh(str(RELEASE / "ppak"), "pack", *options, str(folder / "data.tre"), str(data))
    return folder


def compare(reader: Path, runs: int, ours: Job, peer: Job) -> None:
    def nanoseconds(job: Job) -> float:
        return float(sh(str(reader), job.call, str(job.names), str(job.threads), cwd=job.folder))

    rounds = [(nanoseconds(ours), nanoseconds(peer)) for _ in range(runs)]
    best = min(time for time, _ in rounds)
    peers_best = min(time for _, time in rounds)
    print(f"{ours.label:26}{best:14,.0f} ns   {peer.label:16}{peers_best:14,.0f} ns   {peers_best / best:.2f}x")


def many_files(work: Path, dirs: int) -> Job:
    """An archive of many tiny files, made of links to one directory, with 100,000 of its names in random order."""
    tiny = work / "tiny"
    tiny.mkdir(exist_ok=True)
    for number in range(FILES_PER_DIR):
        (tiny / f"item_{number:04}.dat").write_bytes(random.Random(number).randbytes(200))
    links = work / f"links{dirs}"
    links.mkdir()
    for number in range(dirs):
        (links / f"set{number}").symlink_to(tiny)

    count = dirs * FILES_PER_DIR
    chosen = (divmod(number, FILES_PER_DIR) for number in random.Random(1).sample(range(count), 100_000))
    names = work / f"names{dirs}"
    names.write_text("".join(f"data/set{folder}/item_{file:04}.dat\n" for folder, file in chosen))
    return Job(f"among {count:,}", pack(work / f"many{dirs}", links, "--store"), names)


def run_all(bench: Bench, runs: int, work: Path) -> None:
    reader = work / "reader"
    sh("cc", "-O2", str(HERE / "tre.c"), "-o", str(reader), *LINK["ppfile"])

    game = bench.corpus("game")
    names = bench.root / "game/names"
    (work / "key").write_text(KEY)
    encrypted = pack(work / "encrypted", game, "--key-file", str(work / "key"))
    compare(reader, runs, Job("encrypted", encrypted, names), Job("plain", pack(work / "plain", game), names))

    undamaged = pack(work / "undamaged", game, "--parity", "10")
    damaged = shutil.copytree(undamaged, work / "damaged")
    with open(damaged / "data.tre", "r+b") as archive:
        archive.seek(5 << 20)
        archive.write(bytes(1 << 20))
    compare(reader, runs, Job("1 MiB to heal", damaged, names), Job("undamaged", undamaged, names))

    big = pack(work / "big", bench.corpus("big"))
    names = bench.root / "big/names"
    for call in ("read", "load"):
        compare(reader, runs, Job(f"{call} on 2 threads", big, names, call, 2), Job("on 1", big, names, call))

    compare(reader, runs, many_files(work, 1000), many_files(work, 100))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        run_all(Bench(options), options.runs, Path(work))


if __name__ == "__main__":
    main()
