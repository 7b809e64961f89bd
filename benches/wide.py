#!/usr/bin/env python3
"""Times each feature through each interface, beside stdio on loose files or the usual tool.

usage, from the project's root after `make`:  benches/wide.py [GROUP...]
Needs, besides what yardstick.py does, Debian's: unzip ruby luajit time. "huge" needs 15 GB of disk.
Each figure is the best of several fresh processes, taken in turns.
"""

import argparse
import os
import shutil
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from corpora import HERE, LINK, RELEASE, Bench, add_options, sh

Trial = Callable[[], tuple[float, str]]
"""Gives a figure, and a digest of what was read."""


class Wide:
    """Builds wide.c for stdio, for ppfile and with the drop-in header, and compares trials in a table."""

    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        self.root = bench.root
        self.dir = bench.root / "wide"
        self.dir.mkdir(exist_ok=True)
        os.environ.update(PATH=f"{RELEASE}:{os.environ['PATH']}", LD_LIBRARY_PATH=str(RELEASE))
        (self.dir / "key").write_text("0123456789abcdef" * 2)
        for name, flags in {"stdio": [], "ours": ["-DOURS"], "drop-in": ["-include", "ppfile_stdio.h"]}.items():
            sh("cc", "-O2", "-pthread", *flags, str(HERE / "wide.c"), "-o", str(self.dir / name), *LINK["ppfile"])

    def shell(self, command: str, where: Path | None = None) -> str:
        return sh("sh", "-ec", command, cwd=where or self.dir)

    def names(self, label: str, names: list[str]) -> Path:
        """Writes a list of paths for wide.c."""
        (self.dir / label).write_text("\n".join(names) + "\n")
        return self.dir / label

    def packed(self, label: str, data: Path, options: str = "") -> Path:
        """Makes the folder `label`, with `data` packed as its data.tre."""
        self.shell(f"mkdir -p {label}; ppak pack {options} {label}/data.tre {data}")
        return self.dir / label

    def call(self, program: str, workload: str, where: Path, names: Path, *more: str) -> Trial:
        """A trial that runs a workload of wide.c in the folder `where`, and gives nanoseconds per operation."""

        def trial() -> tuple[float, str]:
            figure, digest = sh(str(self.dir / program), workload, str(names), *more, cwd=where).split()
            return float(figure), digest

        return trial

    def command(self, command: str, before: str = "true", where: Path | None = None) -> Trial:
        """A trial that runs a shell command, and gives milliseconds. `before` is not timed."""

        def trial() -> tuple[float, str]:
            self.shell(before, where)
            start = time.perf_counter()
            self.shell(command, where)
            return (time.perf_counter() - start) * 1e3, ""

        return trial

    def row(self, label: str, ours: Trial, other: str, theirs: Trial, unit: str = "ns") -> None:
        runs = [(ours(), theirs()) for _ in range(self.bench.options.runs if unit == "ns" else 3)]
        if len({digest for run in runs for _, digest in run}) > 1:
            raise SystemExit(f"{label}: the two read different bytes")
        our_best = min(our_run[0] for our_run, _ in runs)
        their_best = min(their_run[0] for _, their_run in runs)
        speed = their_best / our_best
        print(f"| {label} | {our_best:,.1f} {unit} | {other} | {their_best:,.1f} | {speed:.2f}x |", flush=True)

    def versus_stdio(self, label: str, workload: str, where: Path, loose: Path, names: Path, *more: str) -> None:
        program = "drop-in" if "FILE *" in label else "ours"
        ours = self.call(program, workload, where, names, *more)
        theirs = self.call("stdio", workload, loose, names, *more)
        self.row(label, ours, "stdio", theirs)


def streams(wide: Wide) -> None:
    text = wide.dir / "text/data"
    text.mkdir(parents=True, exist_ok=True)
    (text / "lines").write_text("".join(f"{n} word{n * 7919 % 100003}_{'x' * (n % 40)}\n" for n in range(500_000)))
    loose = text.parent
    stored = wide.packed("text0", text, "--store")
    names = wide.names("lines", ["data/lines"])
    wide.versus_stdio("`ppfgets`, stored", "fgets", stored, loose, names)
    wide.versus_stdio("`ppfscanf`, stored", "fscanf", stored, loose, names)
    wide.versus_stdio("`ppfgets`, real file", "fgets", loose, loose, names)
    wide.versus_stdio("`ppfputc`, real file", "fputc", loose, loose, names)
    wide.versus_stdio("`ppfgetc` with a second thread, stored", "getc", stored, loose, names, "threaded")
    wide.versus_stdio("`getc` on a `FILE *`, drop-in, stored", "getc", stored, loose, names)

    big = wide.bench.corpus("big")
    stored = wide.packed("big0", big, "--store")
    wide.versus_stdio("Seek and read 4 KiB, stored", "seek", stored, big.parent, wide.root / "big/names")


def with_cold_cache(trial: Trial, folder: Path) -> Trial:
    def cold_trial() -> tuple[float, str]:
        os.sync()
        for path in filter(Path.is_file, folder.rglob("*")):
            with path.open("rb") as file:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        return trial()

    return cold_trial


def opens(wide: Wide) -> None:
    game = wide.bench.corpus("game")
    loose = game.parent
    stored = wide.packed("game0", game, "--store")
    names = wide.root / "game/names"
    paths = names.read_text().splitlines()
    stdio = wide.call("stdio", "load", loose, names)

    def load_row(label: str, where: Path, path_list: Path, *more: str) -> None:
        wide.row(label, wide.call("ours", "load", where, path_list, *more), "stdio", stdio)

    wide.versus_stdio("Load the game by `FILE *`, stored", "load", stored, loose, names)
    wide.versus_stdio("`ppf_load` the game, stored", "whole", stored, loose, names)
    wide.versus_stdio("`ppstat`, member", "stat", stored, loose, names)
    wide.versus_stdio("`ppstat`, real file", "stat", loose, loose, names)

    deep = wide.packed("a/b/c/d/e/f/g/h", game, "--store")
    wide.shell(f"ln -sfn {game} a/b/c/d/e/f/g/data")
    ours = wide.call("ours", "load", wide.dir, wide.names("deep", [f"{deep}/{path}" for path in paths]))
    theirs = wide.call("stdio", "load", wide.dir, wide.names("deep.loose", [f"{deep.parent}/{path}" for path in paths]))
    wide.row("Load by deep absolute paths", ours, "stdio", theirs)

    overlay = wide.packed("overlay", game, "--store")
    for path in paths:
        (overlay / path).parent.mkdir(parents=True, exist_ok=True)
    load_row("Load with every directory also on disk", overlay, names)

    os.environ["PPFILE_DOS_PATHS"] = "1"
    dos_names = wide.names("dos", [path.upper().replace("/", "\\") for path in paths])
    load_row("Load by DOS paths, stored", stored, dos_names)
    load_row("Load by DOS paths, real files", loose, dos_names)
    del os.environ["PPFILE_DOS_PATHS"]

    wide.shell("mkdir -p mods/in; echo x >mods/in/x; for n in $(seq 100); do ppak pack mods/$n.tre mods/in; done")
    for count, point, label in (10, "data", "over it"), (100, "data", "over it"), (100, "other", "elsewhere"):
        mounts = [word for n in range(count) for word in ("mount", f"../mods/{n + 1}.tre", point)]
        load_row(f"Load with {count} mounts {label}", stored, names, *mounts)

    nested = wide.packed("nested0", stored, "--store")
    load_row("Load from an archive in an archive", nested, wide.names("nested", [f"data/{path}" for path in paths]))

    packed = wide.packed("game", game)
    ours = with_cold_cache(wide.call("ours", "load", packed, names), packed)
    wide.row("Load with a cold page cache, default packing", ours, "stdio", with_cold_cache(stdio, loose))


def floor(wide: Wide) -> None:
    stored = wide.packed("many0", wide.bench.corpus("many"), "--store")
    names = wide.root / "many/names"
    ours = wide.call("ours", "load", stored, names)
    system_calls = wide.call("ours", "calls", stored, names)
    wide.row("Load 100,000 tiny files, stored", ours, "its three system calls alone", system_calls)


def directories(wide: Wide) -> None:
    flat = wide.dir / "flat/data"
    if not flat.exists():
        wide.shell("mkdir -p flat/data; cd flat/data; seq -f item%06g.dat 100000 | xargs touch")
    loose = flat.parent
    files = wide.names("items", [f"data/item{n:06}.dat" for n in range(1, 100_001)])
    directory = wide.names("top", ["data"])
    wide.versus_stdio("List 100,000 members", "list", wide.packed("flat0", flat), loose, directory)
    wide.versus_stdio("List 100,000 real files", "list", loose, loose, directory)
    wide.versus_stdio("Miss beside 100,000 real files", "miss", loose, loose, files)


def protection(wide: Wide) -> None:
    game = wide.bench.corpus("game")
    names = wide.root / "game/names"
    plain = wide.call("ours", "load", wide.packed("game", game), names)
    encrypted = wide.call("ours", "load", wide.packed("sealed", game, "--key-file key"), names, "key")
    wide.row("Load encrypted", encrypted, "unencrypted", plain)
    with_parity = wide.call("ours", "load", wide.packed("parity", game, "--parity 10"), names)
    wide.row("Load with parity, undamaged", with_parity, "no parity", plain)

    damage = """
        mkdir -p damaged
        cp parity/data.tre damaged
        dd if=/dev/zero of=damaged/data.tre bs=1M seek=9 count=1 conv=notrunc status=none
    """
    wide.shell(damage)
    wide.row("Load with 1 MiB to heal", wide.call("ours", "load", wide.dir / "damaged", names), "undamaged", plain)
    repair = wide.command("ppak repair damaged/data.tre", before=damage)
    copy = wide.command("cp parity/data.tre copy; sync copy")
    wide.row("`ppak repair`, 1 MiB burst", repair, "`cp; sync`", copy, "ms")


def tool(wide: Wide) -> None:
    for corpus, label in ("game", "the game"), ("many", "100,000 tiny files"):
        tre = wide.packed(corpus, wide.bench.corpus(corpus)) / "data.tre"
        zipped = wide.bench.game_folder(corpus, "zip") / "data.zip"
        for verb, our_arguments, unzip_arguments in (
            ("extract", f"{tre} out", f"-q {zipped} -d out"),
            ("verify", tre, f"-tq {zipped}"),
            ("ls", tre, f"-Z1 {zipped}"),
        ):
            ours = wide.command(f"ppak {verb} {our_arguments}", before="rm -rf out")
            theirs = wide.command(f"unzip {unzip_arguments}", before="rm -rf out")
            wide.row(f"`ppak {verb}`, {label}", ours, "`unzip`", theirs, "ms")


def tads(wide: Wide) -> None:
    wide.shell("rm -rf tads; mkdir tads; touch tads/empty")

    def lookups_among(count: int) -> Trial:
        names = [f"rooms/room{n:05}.png" for n in range(count)]
        game = f"tads/{count}.t3"
        contents = wide.names("tads/list", [f"tads/empty={name}" for name in names])
        wide.shell(f"ppak t3res -create {game} @{contents}")
        hundred_names = names[:: count // 100]
        return wide.call("ours", "lookup", wide.dir, wide.names(f"tads/{count}", [game, *hundred_names]))

    wide.row("`res_lookup` among 65,000", lookups_among(65_000), "among 100", lookups_among(100))


def scripts(wide: Wide) -> None:
    (wide.dir / "game.rb").write_text("require 'yaml'; YAML.safe_load(DATA.read).each_value { _1.unpack1('m') }\n")
    wide.shell(f"ppak embed game.rb {wide.bench.corpus('game')}")
    ours = wide.command("ppak verify game.rb")
    wide.row("Decode the game from a Ruby script", ours, "Ruby", wide.command("ruby game.rb"), "ms")


# Each loads the files that are named on standard input ten times, with the function that stands for %s.
RUBY_LOOP = "(STDIN.readlines(chomp: true) * 10).each { %s(_1) }"
LUA_LOOP = """
local ppfile = require("ppfile")
for name in io.lines() do
  for _ = 1, 10 do
    local file = %s(name)
    file:read("*a")
    file:close()
  end
end
"""


def bindings(wide: Wide) -> None:
    """Ruby, LuaJIT and a ported Lua. python.py times Python."""
    game = wide.bench.corpus("game")
    names = wide.root / "game/names"
    stored = wide.packed("game0", game, "--store")
    examples = HERE.parent / "examples"
    for language, interpreter, loop, our_call, their_call in (
        ("Ruby", f"ruby -I{examples}/ruby -rppfile", RUBY_LOOP, "PPFile.read", "File.binread"),
        ("LuaJIT", f"LUA_PATH='{examples}/luajit/?.lua' luajit", LUA_LOOP, "ppfile.open", "io.open"),
    ):
        ours = wide.command(f"{interpreter} -e '{loop % our_call}' <{names}", where=stored)
        theirs = wide.command(f"{interpreter} -e '{loop % their_call}' <{names}", where=game.parent)
        wide.row(f"{language}: load the game 10 times, stored", ours, "its own files", theirs, "ms")

    modules = wide.dir / "modules/data"
    modules.mkdir(parents=True, exist_ok=True)
    for n in range(5000):
        (modules / f"m{n}.lua").write_text(f"return {{ number = {n}, text = '{'x' * 500}' }}\n")
    (wide.dir / "require.lua").write_text(
        "package.path = './?.lua;data/?/init.lua;data/?.lua' for n = 0, 4999 do require('m' .. n) end"
    )
    for name, flags in {"lua": [], "lua-drop-in": ["-include", "ppfile_stdio.h"]}.items():
        sh(str(HERE.parent / "c-tests/ports/build-lua"), "5.4", str(wide.dir / name), *flags, *LINK["ppfile"])
    ours = wide.command("../lua-drop-in ../require.lua", where=wide.packed("modules0", modules, "--store"))
    theirs = wide.command("../lua ../require.lua", where=modules.parent)
    wide.row("Lua 5.4, drop-in: `require` 5,000 modules", ours, "loose", theirs, "ms")


def time_and_memory_row(wide: Wide, label: str, command: str) -> None:
    timed = ["/usr/bin/time", "-f", "%e %M", *command.split()]
    output = subprocess.run(timed, cwd=wide.dir, check=True, capture_output=True)
    seconds, kilobytes = output.stderr.split()[-2:]
    print(f"| {label} | {float(seconds):.1f} s, {int(kilobytes) / 1024:.0f} MiB at most | | | |", flush=True)


def million_files(wide: Wide) -> None:
    many = wide.bench.corpus("many")
    paths = (wide.root / "many/names").read_text().splitlines()
    wide.shell(f"mkdir -p million/data million0; for n in $(seq 0 9); do ln -sfn {many} million/data/$n; done")
    time_and_memory_row(wide, "Pack 1,000,000 files", "ppak pack --store million0/data.tre million/data")
    large = wide.dir / "million0"
    small = wide.packed("many0", many, "--store")
    spread = [f"data/{n % 10}/{path.removeprefix('data/')}" for n, path in enumerate(paths)]
    for label, count in ("First open", 1), ("Load 100,000", len(paths)):
        in_large = wide.call("ours", "load", large, wide.names("spread", spread[:count]))
        in_small = wide.call("ours", "load", small, wide.names("tenth", paths[:count]))
        wide.row(f"{label} among 1,000,000", in_large, "among 100,000", in_small)
    resident, _ = wide.call("ours", "memory", large, wide.names("spread", spread[:1]))()
    print(f"| Resident memory to read one of 1,000,000 | {resident:,.0f} KiB | | | |", flush=True)
    shutil.rmtree(large)


def five_gibibytes(wide: Wide) -> None:
    big = wide.bench.corpus("big")
    names = wide.root / "big/names"
    wide.shell("mkdir -p five/data five0")
    wide.shell(f"for n in $(seq 189); do cat {big}/big.wad; done | head -c 5G >five/data/big.wad")
    time_and_memory_row(wide, "Pack 5 GiB with parity", "ppak pack --parity 5 five0/data.tre five/data")
    time_and_memory_row(wide, "Verify it", "ppak verify five0/data.tre")
    small = wide.packed("big", big)
    for workload, label in ("load", "Stream 5 GiB"), ("seek", "Seek in 5 GiB"):
        in_large, _ = wide.call("ours", workload, wide.dir / "five0", names)()
        in_small, _ = wide.call("ours", workload, small, names)()
        print(f"| {label} | {in_large / 1e3:,.1f} µs | in 27 MiB | {in_small / 1e3:,.1f} | |", flush=True)
    shutil.rmtree(wide.dir / "five")
    shutil.rmtree(wide.dir / "five0")


def huge(wide: Wide) -> None:
    million_files(wide)
    five_gibibytes(wide)


def main() -> None:
    groups = {
        group.__name__: group
        for group in (streams, opens, floor, directories, protection, tool, tads, scripts, bindings, huge)
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=" ".join(groups))
    add_options(parser)
    options = parser.parse_args()
    wide = Wide(Bench(options))
    print("| Work | ppfile | Beside | That takes | Speed |\n|---|--:|---|--:|--:|")
    for name in options.groups or groups:
        groups[name](wide)


if __name__ == "__main__":
    main()
