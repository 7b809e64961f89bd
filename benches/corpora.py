"""The data that the benchmarks read, its archives, and the readers of each library."""

import argparse
import os
import random
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
RELEASE = Path("target/release").resolve()
LINK = {
    "stdio": [],
    "physfs": ["-lphysfs"],
    "libzip": ["-lzip"],
    "zarchive": ["-lzarchive", "-lzstd"],
    "ppfile": [f"-I{Path('include').resolve()}", f"-L{RELEASE}", f"-Wl,-rpath,{RELEASE}", "-lppfile"],
}
PACKERS = {  # packing: (archive's name, command run inside the loose folder, {} being the archive)
    "zip0": ("data.zip", ["zip", "-qr0", "{}", "."]),
    "zip": ("data.zip", ["zip", "-qr", "{}", "."]),
    "zar": ("data.zar", ["zarchive", ".", "{}"]),
    "tre0": ("data.tre", [str(RELEASE / "ppak"), "pack", "--store", "{}", "."]),
    "tre-fast": ("data.tre", [str(RELEASE / "ppak"), "pack", "--fast", "{}", "."]),
    "tre": ("data.tre", [str(RELEASE / "ppak"), "pack", "{}", "."]),
}


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--game", default="freeciv-data", help="a Debian package of game data")
    parser.add_argument("--big", default="freedoom2.wad", help="a file of Debian's freedoom")
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir()) / "ppfile-yardstick")


def sh(*command: str, cwd: Path | str | None = None) -> str:
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.made: set[Path] = set()
        self.root: Path = options.work / f"{options.game}+{options.big}"
        self.root.mkdir(parents=True, exist_ok=True)

    def fresh(self, path: Path, ours: bool) -> bool:
        """The peers' files are kept between runs; ours are made anew once a run."""
        stale = not path.exists() or (ours and path not in self.made)
        self.made.add(path)
        return stale

    def debian(self, package: str, to: Path) -> None:
        with tempfile.TemporaryDirectory(dir=self.root) as scratch:
            os.chmod(scratch, 0o777)
            sh("apt-get", "-qq", "download", package, cwd=scratch)
            sh("dpkg", "-x", str(next(Path(scratch).glob("*.deb"))), str(to))
        for link in [p for p in to.rglob("*") if p.is_symlink()]:
            link.unlink()

    def corpus(self, name: str) -> Path:
        data, names = self.root / name / "loose/data", self.root / name / "names"
        if not names.exists():
            data.mkdir(parents=True, exist_ok=True)
            rng = random.Random(self.options.game)
            if name == "game":
                self.debian(self.options.game, data)
            elif name == "big":
                self.debian("freedoom", self.root / "freedoom")
                shutil.copy(next((self.root / "freedoom").rglob(self.options.big)), data / "big.wad")
            else:
                for i in range(100_000):
                    file = data / f"zone{i % 20}/set{i % 400}/item_{rng.getrandbits(24):06x}_{i}.dat"
                    file.parent.mkdir(parents=True, exist_ok=True)
                    file.write_bytes(rng.randbytes(rng.randrange(16, 256)).hex().encode())
            files = sorted(str(p.relative_to(data.parent)) for p in data.rglob("*") if p.is_file())
            rng.shuffle(files)
            (self.root / name / "first").write_text(files[0] + "\n")
            names.write_text("\n".join(files) + "\n")
        return data

    def pack(self, corpus: str, packing: str) -> tuple[float, int]:
        """Packs anew; returns the seconds that it took and the archive's size."""
        data, folder = self.corpus(corpus), self.root / corpus / packing
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        name, command = PACKERS[packing]
        start = time.perf_counter()
        sh(*[str(folder / name) if word == "{}" else word for word in command], cwd=data)
        return time.perf_counter() - start, (folder / name).stat().st_size

    def read(self, corpus: str, workload: str, entrant: str) -> tuple[float, str]:
        backend, packing = entrant.split(":")
        self.corpus(corpus)
        reader, folder = self.root / f"reader-{backend}", self.root / corpus / packing
        if self.fresh(reader, backend == "ppfile"):
            sh(
                "g++",
                "-std=c++20",
                "-O2",
                "-pthread",
                f'-DBACKEND="backends/{backend}.hpp"',
                str(HERE / "reader.cpp"),
                "-o",
                str(reader),
                *LINK[backend],
            )
        if packing != "loose" and self.fresh(folder, packing.startswith("tre")):
            self.pack(corpus, packing)
        names = self.root / corpus / ("first" if workload == "first" else "names")
        archive = PACKERS[packing][0] if packing != "loose" else "none"
        nanoseconds, digest = sh(str(reader), workload, archive, str(names), cwd=folder).split()
        return float(nanoseconds), digest
