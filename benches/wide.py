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
    def __init__(self, bench: Bench) -> None:
        self.bench, self.root = bench, bench.root
        self.dir = bench.root / "wide"
        self.dir.mkdir(exist_ok=True)
        os.environ.update(PATH=f"{RELEASE}:{os.environ['PATH']}", LD_LIBRARY_PATH=str(RELEASE))
        (self.dir / "key").write_text("0123456789abcdef" * 2)
        for name, flags in {"stdio": [], "ours": ["-DOURS"], "drop-in": ["-include", "ppfile_stdio.h"]}.items():
            sh("cc", "-O2", "-pthread", *flags, str(HERE / "wide.c"), "-o", str(self.dir / name), *LINK["ppfile"])

    def shell(self, command: str, where: Path | None = None) -> str:
        return sh("sh", "-ec", command, cwd=where or self.dir)

    def names(self, label: str, names: list[str]) -> Path:
        (self.dir / label).write_text("\n".join(names) + "\n")
        return self.dir / label

    def packed(self, label: str, data: Path, options: str = "") -> Path:
        self.shell(f"mkdir -p {label}; ppak pack {options} {label}/data.tre {data}")
        return self.dir / label

    def call(self, program: str, workload: str, where: Path, names: Path, *more: str) -> Trial:
        def trial() -> tuple[float, str]:
            figure, digest = sh(str(self.dir / program), workload, str(names), *more, cwd=where).split()
            return float(figure), digest

        return trial

    def command(self, command: str, before: str = "true", where: Path | None = None) -> Trial:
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
        best, their_best = (min(run[side][0] for run in runs) for side in (0, 1))
        print(f"| {label} | {best:,.1f} {unit} | {other} | {their_best:,.1f} | {their_best / best:.2f}x |", flush=True)

    def versus_stdio(self, label: str, workload: str, where: Path, loose: Path, names: Path, *more: str) -> None:
        program = "drop-in" if "FILE *" in label else "ours"
        ours, theirs = (
            self.call(program, workload, where, names, *more),
            self.call("stdio", workload, loose, names, *more),
        )
        self.row(label, ours, "stdio", theirs)


def streams(wide: Wide) -> None:
    text = wide.dir / "text/data"
    text.mkdir(parents=True, exist_ok=True)
    (text / "lines").write_text("".join(f"{n} word{n * 7919 % 100003}_{'x' * (n % 40)}\n" for n in range(500_000)))
    stored, names = wide.packed("text0", text, "--store"), wide.names("lines", ["data/lines"])
    for workload in "fgets", "fscanf":
        wide.versus_stdio(f"`pp{workload}`, stored", workload, stored, text.parent, names)
    wide.versus_stdio("`ppfgets`, real file", "fgets", text.parent, text.parent, names)
    wide.versus_stdio("`ppfputc`, real file", "fputc", text.parent, text.parent, names)
    wide.versus_stdio("`ppfgetc` with a second thread, stored", "getc", stored, text.parent, names, "threaded")
    wide.versus_stdio("`getc` on a `FILE *`, drop-in, stored", "getc", stored, text.parent, names)
    big = wide.bench.corpus("big")
    wide.versus_stdio(
        "Seek and read 4 KiB, stored", "seek", wide.packed("big0", big, "--store"), big.parent, wide.root / "big/names"
    )


def opens(wide: Wide) -> None:
    game, names = wide.bench.corpus("game"), wide.root / "game/names"
    stored, loose, lines = wide.packed("game0", game, "--store"), game.parent, names.read_text().splitlines()
    baseline = wide.call("stdio", "load", loose, names)
    wide.versus_stdio("Load the game by `FILE *`, stored", "load", stored, loose, names)
    wide.versus_stdio("`ppf_load` the game, stored", "whole", stored, loose, names)
    wide.versus_stdio("`ppstat`, member", "stat", stored, loose, names)
    wide.versus_stdio("`ppstat`, real file", "stat", loose, loose, names)

    deep = wide.packed("a/b/c/d/e/f/g/h", game, "--store")
    wide.shell(f"ln -sfn {game} a/b/c/d/e/f/g/data")
    theirs = wide.call("stdio", "load", wide.dir, wide.names("deep.loose", [f"{deep.parent}/{name}" for name in lines]))
    wide.row(
        "Load by deep absolute paths",
        wide.call("ours", "load", wide.dir, wide.names("deep", [f"{deep}/{name}" for name in lines])),
        "stdio",
        theirs,
    )

    wide.shell(
        f"mkdir -p overlay; cp game0/data.tre overlay; cd {loose}; find data -type d | (cd {wide.dir}/overlay; xargs mkdir -p)"
    )
    wide.row(
        "Load with every directory also on disk",
        wide.call("ours", "load", wide.dir / "overlay", names),
        "stdio",
        baseline,
    )

    os.environ["PPFILE_DOS_PATHS"] = "1"
    shouted = wide.names("dos", [name.upper().replace("/", "\\") for name in lines])
    wide.row("Load by DOS paths, stored", wide.call("ours", "load", stored, shouted), "stdio", baseline)
    wide.row("Load by DOS paths, real files", wide.call("ours", "load", loose, shouted), "stdio", baseline)
    del os.environ["PPFILE_DOS_PATHS"]

    wide.shell("mkdir -p mods/in; echo x >mods/in/x; for n in $(seq 100); do ppak pack mods/$n.tre mods/in; done")
    for count, point, label in (10, "data", "over it"), (100, "data", "over it"), (100, "other", "elsewhere"):
        mounts = [word for n in range(count) for word in ("mount", f"../mods/{n + 1}.tre", point)]
        wide.row(
            f"Load with {count} mounts {label}", wide.call("ours", "load", stored, names, *mounts), "stdio", baseline
        )

    wide.shell("mkdir -p nest; cp game0/data.tre nest")
    inside = wide.names("nested", [f"data/{name}" for name in lines])
    wide.row(
        "Load from an archive in an archive",
        wide.call("ours", "load", wide.packed("nested0", wide.dir / "nest", "--store"), inside),
        "stdio",
        baseline,
    )

    def cold(trial: Trial, where: Path) -> Trial:
        def evicted() -> tuple[float, str]:
            os.sync()
            for path in filter(Path.is_file, where.rglob("*")):
                with path.open("rb") as file:
                    os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            return trial()

        return evicted

    packed = wide.packed("game", game)
    wide.row(
        "Load with a cold page cache, default packing",
        cold(wide.call("ours", "load", packed, names), packed),
        "stdio",
        cold(baseline, loose),
    )


def floor(wide: Wide) -> None:
    stored, names = wide.packed("many0", wide.bench.corpus("many"), "--store"), wide.root / "many/names"
    ours, calls = (wide.call("ours", workload, stored, names) for workload in ("load", "calls"))
    wide.row("Load 100,000 tiny files, stored", ours, "its three system calls alone", calls)


def directories(wide: Wide) -> None:
    flat = wide.dir / "flat/data"
    if not flat.exists():
        wide.shell("mkdir -p flat/data; cd flat/data; seq -f item%06g.dat 100000 | xargs touch")
    names, dirs = (
        wide.names("items", [f"data/item{n:06}.dat" for n in range(1, 100_001)]),
        wide.names("top", ["data"]),
    )
    wide.versus_stdio("List 100,000 members", "list", wide.packed("flat0", flat), flat.parent, dirs)
    wide.versus_stdio("List 100,000 real files", "list", flat.parent, flat.parent, dirs)
    wide.versus_stdio("Miss beside 100,000 real files", "miss", flat.parent, flat.parent, names)


def protection(wide: Wide) -> None:
    game, names = wide.bench.corpus("game"), wide.root / "game/names"
    plain = wide.call("ours", "load", wide.packed("game", game), names)
    wide.row(
        "Load encrypted",
        wide.call("ours", "load", wide.packed("sealed", game, "--key-file key"), names, "key"),
        "unencrypted",
        plain,
    )
    wide.row(
        "Load with parity, undamaged",
        wide.call("ours", "load", wide.packed("parity", game, "--parity 10"), names),
        "no parity",
        plain,
    )
    hurt = "mkdir -p hurt; cp parity/data.tre hurt; dd if=/dev/zero of=hurt/data.tre bs=1M seek=9 count=1 conv=notrunc status=none"
    wide.shell(hurt)
    wide.row("Load with 1 MiB to heal", wide.call("ours", "load", wide.dir / "hurt", names), "undamaged", plain)
    wide.row(
        "`ppak repair`, 1 MiB burst",
        wide.command("ppak repair hurt/data.tre", hurt),
        "`cp; sync`",
        wide.command("cp parity/data.tre copy; sync copy"),
        "ms",
    )


def tool(wide: Wide) -> None:
    for corpus, label in ("game", "the game"), ("many", "100,000 tiny files"):
        wide.packed(corpus, wide.bench.corpus(corpus))
        if not (wide.root / corpus / "zip").exists():
            wide.bench.pack(corpus, "zip")
        tre, zipped = f"{corpus}/data.tre", wide.root / corpus / "zip/data.zip"
        for verb, ours, theirs in (
            ("extract", f"{tre} out", f"-q {zipped} -d out"),
            ("verify", tre, f"-tq {zipped}"),
            ("ls", tre, f"-Z1 {zipped}"),
        ):
            trials = [wide.command(command, "rm -rf out") for command in (f"ppak {verb} {ours}", f"unzip {theirs}")]
            wide.row(f"`ppak {verb}`, {label}", trials[0], "`unzip`", trials[1], "ms")


def tads(wide: Wide) -> None:
    wide.shell("rm -rf tads; mkdir tads; touch tads/x")
    trials = []
    for count in 65_000, 100:
        names = [f"rooms/room{n:05}.png" for n in range(count)]
        wide.shell(
            f"ppak t3res -create tads/{count}.t3 @{wide.names('tads/list', [f'tads/x={name}' for name in names])}"
        )
        trials.append(
            wide.call(
                "ours", "lookup", wide.dir, wide.names(f"tads/{count}", [f"tads/{count}.t3", *names[:: count // 100]])
            )
        )
    wide.row("`res_lookup` among 65,000", trials[0], "among 100", trials[1])


def scripts(wide: Wide) -> None:
    wide.shell(
        f"echo \"require 'yaml'; YAML.safe_load(DATA.read).each_value {{ _1.unpack1('m') }}\" >game.rb; ppak embed game.rb {wide.bench.corpus('game')}"
    )
    wide.row(
        "Decode the game from a Ruby script",
        wide.command("ppak verify game.rb"),
        "Ruby",
        wide.command("ruby game.rb"),
        "ms",
    )


def bindings(wide: Wide) -> None:
    game, names, examples = wide.bench.corpus("game"), wide.root / "game/names", HERE.parent / "examples"
    stored = wide.packed("game0", game, "--store")
    loops = {
        "Python": (
            f"PYTHONPATH={examples}/python python3 -Bc 'import ppfile\nfor n in open(0).read().splitlines() * 10:\n with %s(n, \"rb\") as f: f.read()'",
            "ppfile.open",
            "open",
        ),
        "Ruby": (
            f"ruby -I{examples}/ruby -rppfile -e '(STDIN.readlines(chomp: true) * 10).each {{ %s(_1) }}'",
            "PPFile.read",
            "File.binread",
        ),
        "LuaJIT": (
            f"LUA_PATH='{examples}/luajit/?.lua' luajit -e 'ppfile = require(\"ppfile\") for n in io.lines() do for _ = 1, 10 do local f = %s(n); f:read(\"*a\"); f:close() end end'",
            "ppfile.open",
            "io.open",
        ),
    }
    for language, (loop, ours, theirs) in loops.items():
        trials = (
            wide.command(f"{loop % ours} <{names}", where=stored),
            wide.command(f"{loop % theirs} <{names}", where=game.parent),
        )
        wide.row(f"{language}: load the game 10 times, stored", trials[0], "its own files", trials[1], "ms")

    modules = wide.dir / "modules/data"
    modules.mkdir(parents=True, exist_ok=True)
    for n in range(5000):
        (modules / f"m{n}.lua").write_text(f"return {{ number = {n}, text = '{'x' * 500}' }}\n")
    (wide.dir / "require.lua").write_text(
        "package.path = './?.lua;data/?/init.lua;data/?.lua' for n = 0, 4999 do require('m' .. n) end"
    )
    for name, flags in {"lua": [], "lua-drop-in": ["-include", "ppfile_stdio.h"]}.items():
        sh(str(HERE.parent / "c-tests/ports/build-lua"), "5.4", str(wide.dir / name), *flags, *LINK["ppfile"])
    packed = wide.command("../lua-drop-in ../require.lua", where=wide.packed("modules0", modules, "--store"))
    wide.row(
        "Lua 5.4, drop-in: `require` 5,000 modules",
        packed,
        "loose",
        wide.command("../lua ../require.lua", where=modules.parent),
        "ms",
    )


def huge(wide: Wide) -> None:
    many, names = wide.bench.corpus("many"), (wide.root / "many/names").read_text().splitlines()
    wide.shell(f"mkdir -p million/data tenfold; for n in $(seq 0 9); do ln -sfn {many} million/data/$n; done")

    def peak(label: str, command: str) -> None:
        output = subprocess.run(
            ["/usr/bin/time", "-f", "%e %M", *command.split()], cwd=wide.dir, check=True, capture_output=True
        )
        seconds, kilobytes = output.stderr.split()[-2:]
        print(f"| {label} | {float(seconds):.1f} s, {int(kilobytes) / 1024:.0f} MiB at most | | | |", flush=True)

    peak("Pack 1,000,000 files", "ppak pack --store tenfold/data.tre million/data")
    tenfold, tenth = wide.dir / "tenfold", wide.packed("many0", many, "--store")
    spread = [f"data/{n % 10}/{name[5:]}" for n, name in enumerate(names)]
    for label, count in ("First open", 1), ("Load 100,000", len(names)):
        ours, theirs = (
            wide.call("ours", "load", tenfold, wide.names("spread", spread[:count])),
            wide.call("ours", "load", tenth, wide.names("tenth", names[:count])),
        )
        wide.row(f"{label} among 1,000,000", ours, "among 100,000", theirs)
    resident = wide.call("ours", "memory", tenfold, wide.names("spread", spread[:1]))()[0]
    print(f"| Resident memory to read one of 1,000,000 | {resident:,.0f} KiB | | | |", flush=True)

    wide.shell(
        f"mkdir -p five/data five0; for n in $(seq 189); do cat {wide.bench.corpus('big')}/big.wad; done | head -c 5G >five/data/big.wad"
    )
    peak("Pack 5 GiB with parity", "ppak pack --parity 5 five0/data.tre five/data")
    peak("Verify it", "ppak verify five0/data.tre")
    for workload, label in ("load", "Stream 5 GiB"), ("seek", "Seek in 5 GiB"):
        ours, theirs = (
            wide.call("ours", workload, where, wide.root / "big/names")
            for where in (wide.dir / "five0", wide.packed("big", wide.bench.corpus("big")))
        )
        print(f"| {label} | {ours()[0] / 1e3:,.1f} µs | in 27 MiB | {theirs()[0] / 1e3:,.1f} | |", flush=True)
    for name in "five", "five0", "tenfold":
        shutil.rmtree(wide.dir / name)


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
