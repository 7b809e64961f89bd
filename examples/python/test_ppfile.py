"""The standard library takes our files. Run it with ppak and the library installed."""

import json
import os
import subprocess
import tempfile
import unittest
import wave
import zipfile

import ppfile


class PackedFiles(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        os.chdir(cls.enterClassContext(tempfile.TemporaryDirectory()))
        os.mkdir("in")
        with open("in/a.json", "w", encoding="utf-8") as file:
            file.write('{"name": "café"}')
        with wave.open("in/a.wav", "wb") as sound:
            sound.setparams((1, 1, 8000, 0, "NONE", ""))
            sound.writeframes(bytes(range(250)) * 400)
        with zipfile.ZipFile("in/a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("inner", "text" * 1000)
        subprocess.run(["ppak", "pack", "data.tre", "in"], check=True, stdout=subprocess.DEVNULL)

    def test_json(self):
        with ppfile.open("data/a.json") as file:
            self.assertEqual(json.load(file), {"name": "café"})

    def test_wave(self):
        with ppfile.open("data/a.wav", "rb") as file, wave.open(file) as sound:
            sound.setpos(50_001)
            self.assertEqual(sound.readframes(2), b"\1\2")
            file.seek(44)
            self.assertEqual(file.read(), bytes(range(250)) * 400)

    def test_zipfile(self):
        ppfile.mount("data.tre", "elsewhere")
        with ppfile.open("elsewhere/a.zip", "rb") as file, zipfile.ZipFile(file) as archive:
            self.assertEqual(archive.read("inner"), b"text" * 1000)

    def test_absent(self):
        with self.assertRaisesRegex(FileNotFoundError, "data/b.json"):
            ppfile.open("data/b.json")


if __name__ == "__main__":
    unittest.main()
