//! What other programs write.

use crate::common::*;
use crate::open_with;
use ppfile::formats::ReadOptions;

const PYTHON_WRITER: &str = "
import pathlib, sys, zipfile
with zipfile.ZipFile(sys.stdout.buffer, 'w', getattr(zipfile, sys.argv[1])) as archive:
    for path in filter(pathlib.Path.is_file, pathlib.Path().rglob('*')):
        with archive.open(str(path), 'w', force_zip64=True) as member:
            member.write(path.read_bytes())
";

const MANY_WRITER: &str = "
import zipfile
with zipfile.ZipFile('many.zip', 'w') as archive:
    for number in range(65536):
        archive.writestr(f'd/{number}', str(number))
";

#[test]
#[ignore = "needs zip, 7z, python3 and jar"]
fn every_writer_gives_the_same_files() {
    let large = sample(1, 100_003).repeat(22);
    let game = files([("a/ü.txt", b"u"), ("a/b/large", &large), ("empty", b""), ("small", &sample(2, 5000))]);
    let place = Place::new();
    place.put_all("game", &game);
    place.put("write.py", PYTHON_WRITER);
    let mut options = ReadOptions::default();
    options.passwords.add(b"sesame");
    for writer in [
        "zip -qr ../a.zip .",
        "zip -qr0D ../a.zip .",
        "zip -qr -fz ../a.zip .",
        "zip -qr - . | cat >../a.zip",
        "zip -qr -Z bzip2 ../a.zip .",
        "zip -qr -s 9m ../a.zip .",
        "zip -qr0 -P sesame ../a.zip .",
        "zip -qr -P sesame - . | cat >../a.zip",
        "echo comment | zip -qrz ../a.zip .",
        "zip -qr ../b.zip .; cat /bin/true ../b.zip >../a.zip",
        "zip -qr ../b.zip .; cat /bin/true ../b.zip /bin/true >../a.zip",
        "zip -qr ../b.zip .; cat /bin/true ../b.zip >../a.zip; zip -qA ../a.zip; cat /bin/true >>../a.zip",
        "zip -qr -fz ../b.zip .; cat /bin/true ../b.zip >../a.zip",
        "zip -qr -fz ../b.zip .; cat /bin/true ../b.zip /bin/true >../a.zip",
        "7z a -mx=1 ../a.zip .",
        "7z a -mx=0 -mcu=on ../a.zip .",
        "7z a -mx=1 -mm=Deflate64 ../a.zip .",
        "7z a -mx=1 -mm=LZMA ../a.zip .",
        "7z a -mx=1 -mm=LZMA:eos=off ../a.zip .",
        "7z a -mx=1 -mm=XZ ../a.zip .",
        "7z a -mx=1 -psesame ../a.zip .",
        "7z a -mx=0 -psesame -mem=AES256 ../a.zip .",
        "7z a -mx=1 -psesame -mem=AES128 -mm=Deflate64 ../a.zip .",
        "python3 ../write.py ZIP_DEFLATED | cat >../a.zip",
        "python3 ../write.py ZIP_BZIP2 >../a.zip",
        "python3 ../write.py ZIP_LZMA >../a.zip",
        "jar cfM ../a.zip .",
    ] {
        place.ok(&format!("export LC_ALL=C.UTF-8; rm -f a.zip b.zip; cd game; {writer}"));
        let archive = open_with(&place.get("a.zip"), &options);
        assert!(read_all(&archive) == game, "{writer}");
        let mut streamed = Vec::new();
        reader(&archive, "a/b/large").unwrap().copy_to(&mut streamed).unwrap();
        assert!(streamed == large, "{writer}");
    }
}

#[test]
#[ignore = "needs zip"]
fn the_extended_time_needs_no_time_zone() {
    let place = Place::new();
    place.ok("touch -d @1000000001 small; zip -q t.zip small");
    assert_eq!(place.json("TZ=EST5 ppak ls --json t.zip")[0]["mtime"], 1_000_000_001);
}

#[test]
#[ignore = "needs zip"]
fn a_split_zip_reads_once_it_is_joined_as_the_message_says() {
    let place = Place::new();
    place.put("big", sample(1, 200_000));
    place.ok("zip -q -s 64k parts.zip big");
    place.fails("ppak ls parts.zip", &["split ZIP", "zip -s 0"]);
    place.fails("ppak ls parts.z01", &["split ZIP"]);
    place.ok("zip -q -s 0 parts.zip --out joined.zip; ppak cat joined.zip big | cmp - big");
}

#[test]
#[ignore = "needs python3"]
fn more_entries_than_the_classic_count_holds() {
    let place = Place::new();
    place.put("write.py", MANY_WRITER);
    place.ok("python3 write.py");
    assert_eq!(place.ok("ppak cat many.zip d/65535"), "65535");
    assert_eq!(place.ok("ppak ls many.zip").lines().count(), 65_537);
}

#[test]
#[ignore = "needs 7z and ../shared/samples/public"]
fn public_samples_read_as_7z_extracts_them() {
    let Some(samples) = public_samples("formats") else {
        return eprintln!("skipped: ../shared/samples/public is missing");
    };
    for name in ["lorem-ipsum-deflate64", "testbzip2", "testfile-lzma", "testfile-xz", "COMPRESS-479"] {
        let place = Place::new();
        place.put("a.zip", std::fs::read(samples.join(format!("{name}.zip"))).unwrap());
        place.ok("export LC_ALL=C.UTF-8; 7z x -otheirs a.zip; ppak extract a.zip ours; diff -r theirs ours");
        assert!(!place.names("ours").is_empty(), "{name}");
    }
}
