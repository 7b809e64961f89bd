"""Tests the installed package. ppak must be on PATH; .ci/checks/python arranges both."""

import array
import contextlib
import errno
import gzip
import importlib.resources
import io
import json
import os
import pathlib
import pickle
import random
import re
import subprocess
import tarfile
import tempfile
import unittest
import wave
import zipfile
from concurrent.futures import ThreadPoolExecutor

import ppfile

PROJECT = pathlib.Path(__file__).resolve().parents[2]
TADS_SET = PROJECT / "tests/data/tads/set"
LARGE = bytes(random.Random(1).choices(b"abcdefgh \n", k=300_000))


def write_files(directory, files):
    for name, content in files.items():
        path = pathlib.Path(directory, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def pack(archive, files, *options):
    with tempfile.TemporaryDirectory() as directory:
        write_files(directory, files)
        subprocess.run(["ppak", "pack", *options, archive, directory], check=True, capture_output=True)


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def read(path, tree=ppfile):
    with tree.open(path, "rb") as file:
        return file.read()


class InEmptyDirectory(unittest.TestCase):
    def setUp(self):
        directory = self.enterContext(tempfile.TemporaryDirectory())
        self.enterContext(contextlib.chdir(directory))


class Files(InEmptyDirectory):
    def test_random_calls_give_what_the_built_in_gives(self):
        write_files("loose", {"large": LARGE})
        pack("packed.tre", {"large": LARGE})
        write_files(".", {"zipped.zip": zipped({"large": LARGE})})

        def read_into(file, size):
            buffer = array.array("H", [0]) * max(size, 0)
            return file.readinto(buffer), buffer

        calls = [
            lambda file, size: file.read(size),
            lambda file, size: file.readline(size),
            lambda file, size: file.readlines(size),
            lambda file, size: file.seek(abs(size)),
            lambda file, size: file.seek(abs(size), os.SEEK_CUR),
            lambda file, size: file.seek(-min(abs(size), len(LARGE)), os.SEEK_END),
            lambda file, size: next(file, None),
            lambda file, size: file.tell(),
            read_into,
        ]
        for path in "loose/large", "packed/large", "zipped/large":
            choices = random.Random(2)
            with self.subTest(path), ppfile.open(path, "rb") as ours, open("loose/large", "rb") as theirs:
                for _ in range(1000):
                    call = choices.choice(calls)
                    size = choices.choice([-1, 0, 1, 7, 4096, 65536, 65537, 200_000, 400_000])
                    self.assertTrue(call(ours, size) == call(theirs, size), (calls.index(call), size))

    def test_text_is_utf_8_with_universal_newlines(self):
        pack("data.tre", {"a.json": '{"name": "café"}'.encode(), "dos.txt": b"gr\x81n\r\nrot\r\n"})
        with ppfile.open("data/a.json") as file:
            self.assertEqual(json.load(file), {"name": "café"})
        with ppfile.open("data/dos.txt", encoding="cp437") as file:
            self.assertEqual(list(file), ["grün\n", "rot\n"])

    def test_the_standard_library_takes_our_files(self):
        with wave.open("a.wav", "wb") as sound:
            sound.setparams((1, 1, 8000, 0, "NONE", ""))
            sound.writeframes(LARGE)
        with tarfile.open("a.tgz", "w:gz") as archive:
            archive.add("a.wav")
        files = {name: pathlib.Path(name).read_bytes() for name in ("a.wav", "a.tgz")}
        files |= {"z.zip": zipped({"inner": LARGE}), "g.gz": gzip.compress(LARGE), "p": pickle.dumps([LARGE, 1])}
        pack("data.tre", files)

        with ppfile.open("data/a.wav", "rb") as file, wave.open(file) as sound:
            self.assertIsInstance(file, io.BufferedIOBase)
            sound.setpos(50_001)
            self.assertEqual(sound.readframes(9), LARGE[50_001:50_010])
        with ppfile.open("data/a.tgz", "rb") as file, tarfile.open(fileobj=file) as archive:
            self.assertEqual(archive.getnames(), ["a.wav"])
        with ppfile.open("data/z.zip", "rb") as file, zipfile.ZipFile(file) as archive:
            self.assertEqual(archive.read("inner"), LARGE)
        with ppfile.open("data/g.gz", "rb") as file:
            self.assertEqual(gzip.GzipFile(fileobj=file).read(), LARGE)
        with ppfile.open("data/p", "rb") as file:
            self.assertEqual(pickle.load(file), [LARGE, 1])

    def test_files_without_a_size_are_read_whole(self):
        self.assertEqual(read("/proc/self/cmdline"), pathlib.Path("/proc/self/cmdline").read_bytes())
        # The writer is a Python thread, so this also shows that open and read let other threads run.
        os.mkfifo("pipe")
        with ThreadPoolExecutor() as pool:
            pool.submit(pathlib.Path("pipe").write_bytes, LARGE)
            self.assertEqual(read("pipe"), LARGE)

    def test_threads_share_a_file(self):
        pack("data.tre", {"large": LARGE})
        with ppfile.open("data/large", "rb") as file, ThreadPoolExecutor(4) as pool:
            lines = [line for part in pool.map(list, [file] * 4) for line in part]
        self.assertEqual(sorted(lines), sorted(LARGE.splitlines(keepends=True)))

    def test_writing_goes_to_real_files(self):
        pack("data.tre", {"saves/first": b"packed"})
        for mode, number in ("r+b", errno.EROFS), ("a", errno.EROFS), ("x", errno.EEXIST):
            with self.assertRaises(OSError) as caught:
                ppfile.open("data/saves/first", mode)
            self.assertEqual(caught.exception.errno, number)
        with ppfile.open("data/saves/first", "w") as file:
            file.write("réel")
            self.assertFalse(os.get_inheritable(file.fileno()))
        self.assertEqual(pathlib.Path("data/saves/first").read_bytes(), "réel".encode())
        self.assertEqual(read("data/saves/first"), "réel".encode())

    def test_a_wrong_call_does_not_empty_the_file(self):
        write_files(".", {"save": b"kept"})
        with self.assertRaises(LookupError):
            ppfile.open("save", "w", encoding="no such encoding")
        for mode in "rw", "wbt", "ww", "wq", "":
            with self.assertRaises(ValueError):
                ppfile.open("save", mode)
        self.assertEqual(read("save"), b"kept")

    def test_errors_are_pythons(self):
        pack("data.tre", {"rooms/hall": b"hall"})
        os.mkdir("real")
        with self.assertRaises(FileNotFoundError) as caught:
            ppfile.open("data/absent")
        self.assertEqual(caught.exception.filename, "data/absent")
        for directory in "data/rooms", "real":
            self.assertRaises(IsADirectoryError, read, directory)
        self.assertRaises(ValueError, ppfile.open, "data/rooms/hall\0")
        self.assertRaises(TypeError, ppfile.open, None)
        with ppfile.open("data/rooms/hall", "rb") as file:
            self.assertRaises(io.UnsupportedOperation, file.write, b"x")
            self.assertRaises(io.UnsupportedOperation, file.fileno)
            self.assertRaises(TypeError, file.readinto, b"read-only")
            self.assertEqual(file.read(1 << 60), b"hall")
        self.assertRaises(ValueError, file.read)

    def test_damage_is_an_error_and_never_a_short_read(self):
        pack("data.tre", {"large": LARGE}, "--store")
        archive = bytearray(pathlib.Path("data.tre").read_bytes())
        archive[len(archive) // 2] ^= 1
        pathlib.Path("data.tre").write_bytes(archive)
        for method in "read", "readlines":
            with ppfile.open("data/large", "rb") as file, self.assertRaises(OSError) as caught:
                getattr(file, method)()
            self.assertEqual(caught.exception.errno, errno.EIO)


class Trees(InEmptyDirectory):
    def test_stat_and_listdir_merge_real_and_packed(self):
        odd_name = os.fsdecode(b"caf\xe9")
        pack("data.tre", {"both": b"packed", "rooms/hall": b"hall"})
        write_files("data", {"both": b"real", odd_name: b""})
        self.assertEqual(sorted(ppfile.listdir("data")), ["both", odd_name, "rooms"])
        self.assertEqual(ppfile.stat("data/both").st_mtime_ns, os.stat("data/both").st_mtime_ns)
        self.assertFalse(ppfile.stat(b"data/both").is_packed)
        self.assertTrue(ppfile.stat(pathlib.Path("data/rooms/hall")).is_packed)
        self.assertEqual(ppfile.stat("data/rooms/hall").st_size, 4)
        self.assertTrue(ppfile.isdir("data/rooms"))
        self.assertTrue(ppfile.isfile(f"data/{odd_name}"))
        self.assertFalse(ppfile.exists("data/rooms/hall/below"))

    def test_later_mounts_win_unless_they_are_behind(self):
        for name in "base", "mod", "fallback":
            pack(f"{name}.tre", {"who": name.encode()})
        ppfile.mount("base.tre", "game")
        ppfile.mount("mod.tre", "game")
        ppfile.mount("fallback.tre", "game", behind=True)
        for name in "mod", "base", "fallback":
            self.assertEqual(read("game/who"), name.encode())
            ppfile.unmount(f"{name}.tre")
        self.assertFalse(ppfile.exists("game/who"))

    def test_a_key_belongs_to_one_tree(self):
        key = bytes(range(32))
        write_files(".", {"key": key})
        pack("secret.tre", {"text": b"secret"}, "--key-file=key")
        tree = ppfile.Tree()
        tree.set_key(key)
        tree.mount("secret.tre")
        self.assertEqual(read("text", tree), b"secret")
        self.assertRaises(PermissionError, read, "secret/text")
        ppfile.set_key(key)
        self.assertEqual(read("secret/text"), b"secret")

    def test_a_private_tree_holds_only_its_mounts(self):
        write_files(".", {"outside": b"outside"})
        tree = ppfile.Tree()
        tree.mount_bytes("mod", zipped({"v2/maps/a": LARGE}), "mod", folder="v2")
        self.assertEqual(tree.listdir(), ["mod"])
        self.assertFalse(tree.exists("outside"))
        self.assertRaises(PermissionError, read, "../outside", tree)
        file = tree.open("mod/maps/a", "rb")
        del tree
        self.assertEqual(file.read(), LARGE)

    def test_a_private_tree_writes_in_its_write_directory(self):
        tree = ppfile.Tree()
        self.assertRaises(OSError, tree.open, "save", "w")
        os.mkdir("home")
        tree.set_write_dir("home")
        tree.mkdir("saves")
        with tree.open("saves/1", "w") as file:
            file.write("level 3\n")
        with tree.open("saves/1", "r+b") as file:
            self.assertEqual(file.read(6), b"level ")
            file.write(b"4")
            self.assertEqual(file.read(), b"\n")
        self.assertEqual(pathlib.Path("home/saves/1").read_text(), "level 4\n")
        tree.remove("saves/1")
        self.assertEqual(os.listdir("home/saves"), [])


class Paths(InEmptyDirectory):
    def test_a_path_is_a_traversable(self):
        pack("data.tre", {"rooms/hall.txt": b"hall", "rooms/cellar.txt": b"cellar"})
        rooms = ppfile.Path("data") / "rooms"
        self.assertIsInstance(rooms, importlib.resources.abc.Traversable)
        self.assertTrue(rooms.is_dir())
        self.assertEqual([room.read_text() for room in sorted(rooms.iterdir())], ["cellar", "hall"])
        hall = ppfile.Path().joinpath("data", "rooms/hall.txt")
        self.assertEqual(hall.parent, rooms)
        with importlib.resources.as_file(hall) as real:
            self.assertEqual(real.read_bytes(), b"hall")

    def test_a_path_stays_in_its_tree(self):
        tree = ppfile.Tree()
        tree.mount_bytes("mod", zipped({"a/b": b"b"}))
        [folder] = ppfile.Path(tree=tree).iterdir()
        self.assertEqual((folder / "b").read_bytes(), b"b")


class Resources(unittest.TestCase):
    def test_the_enums_are_those_of_the_header(self):
        header = (PROJECT / "include/ppfile.h").read_text()
        for prefix, enum in ("RES_MEDIA", ppfile.MediaType), ("RES_LAYER", ppfile.Layer):
            defined = re.findall(rf"#define {prefix}_(\w+) (\d+)", header)
            self.assertEqual([(member.name, str(member.value)) for member in enum], defined)

    def test_a_lookup_says_where_the_bytes_are(self):
        found = ppfile.res_lookup(TADS_SET / "game.t3", "title.png")
        self.assertEqual(found.media_type, ppfile.MediaType.PNG)
        self.assertEqual(found.layer, ppfile.Layer.RESOURCE_FILE)
        container = pathlib.Path(found.container).read_bytes()
        resources = ppfile.Resources(TADS_SET / "game.t3")
        with resources.open("title.png") as file:
            self.assertEqual(file.read(), container[found.offset : found.offset + found.size])
        self.assertIn("TITLE.PNG", resources.names())
        self.assertRaises(FileNotFoundError, resources.lookup, "absent.png")


if __name__ == "__main__":
    unittest.main()
