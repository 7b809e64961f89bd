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
    "zziplib": ["-lzzip"],
    "zarchive": ["-lzarchive", "-lzstd"],
    "ppfile": [f"-I{Path('include').resolve()}", f"-L{RELEASE}", f"-Wl,-rpath,{RELEASE}", "-lppfile"],
}
MOD_COUNT = 100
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


def sh(*command: str, cwd: Path | str | None = None, env: dict[str, str] | None = None) -> str:
    return subprocess.run(command, cwd=cwd, env=env, check=True, stdout=subprocess.PIPE, text=True).stdout


def run_packer(packing: str, folder: Path, archive: Path) -> None:
    command = PACKERS[packing][1]
    sh(*[str(archive) if word == "{}" else word for word in command], cwd=folder)


def copy_files(names: list[str], source: Path, destination: Path) -> None:
    for name in names:
        (destination / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source / name, destination / name)


class Bench:
    """Keeps its files in `root`: CORPUS/loose/data, CORPUS/PACKING/data.*, and the shuffled list CORPUS/names."""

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
        """The folder of a corpus: "game" is a game's data, "big" one large file, and "many" 100,000 tiny ones."""
        data = self.root / name / "loose/data"
        names = self.root / name / "names"
        if names.exists():
            return data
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
        files = sorted(str(path.relative_to(data.parent)) for path in data.rglob("*") if path.is_file())
        rng.shuffle(files)
        (self.root / name / "first").write_text(files[0] + "\n")
        names.write_text("\n".join(files) + "\n")
        return data

    def pack(self, corpus: str, packing: str) -> tuple[float, int]:
        """Packs anew; returns the seconds that it took and the archive's size."""
        data = self.corpus(corpus)
        folder = self.root / corpus / packing
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        archive = folder / PACKERS[packing][0]
        start = time.perf_counter()
        run_packer(packing, data, archive)
        return time.perf_counter() - start, archive.stat().st_size

    def game_folder(self, corpus: str, packing: str, setting: str = "default") -> Path:
        """The folder to run in. The settings "overlay" and "mods" add copies of some files, loose or in archives."""
        self.corpus(corpus)
        loose = self.root / corpus / "loose"
        if packing == "loose":
            return loose
        is_ours = packing.startswith("tre")
        packed = self.root / corpus / packing
        if self.fresh(packed, is_ours):
            self.pack(corpus, packing)
        if setting not in ("overlay", "mods"):
            return packed

        folder = self.root / corpus / f"{packing}-{setting}"
        if not self.fresh(folder, is_ours):
            return folder
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(packed, folder)
        names = (self.root / corpus / "names").read_text().splitlines()
        if setting == "overlay":
            copy_files(names[::20], loose, folder)
            return folder
        (folder / "mods").mkdir()
        for number in range(MOD_COUNT):
            with tempfile.TemporaryDirectory() as scratch:
                copy_files(names[number::400], loose, Path(scratch))
                run_packer(packing, Path(scratch, "data"), folder / f"mods/{number}{PACKERS[packing][0]}")
        return folder

    def reader(self, backend: str) -> Path:
        """reader.cpp, compiled for one library."""
        program = self.root / f"reader-{backend}"
        if self.fresh(program, True):
            flags = ["-std=c++20", "-O2", "-pthread", f'-DBACKEND="backends/{backend}.hpp"']
            sh("g++", *flags, str(HERE / "reader.cpp"), "-o", str(program), *LINK[backend])
        return program

    def read(self, corpus: str, workload: str, entrant: str, setting: str = "default") -> tuple[float, str]:
        """Runs a workload through "LIBRARY:PACKING"; returns the nanoseconds per operation and a digest of the bytes."""
        backend, packing = entrant.split(":")
        folder = self.game_folder(corpus, packing, setting)
        names = self.root / corpus / ("first" if workload == "first" else "names")
        environment = dict(os.environ)
        if backend == "ppfile" and setting == "relink":
            backend = "physfs"
            # If ours were missing, the system's PhysicsFS would be timed under our name.
            environment["LD_LIBRARY_PATH"] = str((RELEASE / "physfs/libphysfs.so.1").resolve(strict=True).parent)
        if backend == "ppfile" and setting == "dos":
            dos_names = names.with_name("dos-names")
            dos_names.write_bytes(names.read_bytes().upper().replace(b"/", b"\\"))
            names = dos_names
        archive = "none" if packing == "loose" else PACKERS[packing][0]
        output = sh(str(self.reader(backend)), workload, archive, str(names), setting, cwd=folder, env=environment)
        nanoseconds, digest = output.split()
        return float(nanoseconds), digest
