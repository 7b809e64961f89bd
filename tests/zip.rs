//! ZIP: archives built here, field by field, and those that other tools write.

mod common;

use common::*;
use std::io::{Read, Seek, SeekFrom};

#[derive(Clone, Default)]
struct Item {
    name: Vec<u8>,
    stored: Vec<u8>,
    size: u32,
    checksum: u32,
    method: u16,
    flags: u16,
    mode: u32,
}

fn stored(name: impl AsRef<[u8]>, content: &[u8]) -> Item {
    Item {
        name: name.as_ref().into(),
        stored: content.into(),
        size: content.len() as u32,
        checksum: crc32fast::hash(content),
        ..Item::default()
    }
}

fn compressed(name: &str, content: &[u8], method: u16) -> Item {
    let mut packed = vec![0; content.len() * 2 + 1000];
    let len = match method {
        8 => libdeflater::Compressor::new(libdeflater::CompressionLvl::fastest())
            .deflate_compress(content, &mut packed)
            .unwrap(),
        _ => zstd_safe::compress(&mut packed[..], content, 1).unwrap(),
    };
    Item { stored: packed[..len].into(), method, ..stored(name, content) }
}

fn link(name: &str, target: &str) -> Item {
    Item { mode: 0o120777, ..stored(name, target.as_bytes()) }
}

fn zip(items: &[Item], comment: &[u8]) -> Vec<u8> {
    let halves = |numbers: &[u16]| numbers.iter().flat_map(|number| number.to_le_bytes()).collect::<Vec<_>>();
    let words = |numbers: &[u32]| numbers.iter().flat_map(|number| number.to_le_bytes()).collect::<Vec<_>>();
    let (mut body, mut directory) = (Vec::new(), Vec::new());
    for item in items {
        // 2001-02-03 04:05:06
        let start = halves(&[20, item.flags, item.method, 4 << 11 | 5 << 5 | 3, 21 << 9 | 2 << 5 | 3]);
        let shared =
            [start, words(&[item.checksum, item.stored.len() as u32, item.size]), halves(&[item.name.len() as u16, 0])]
                .concat();
        directory.extend(
            [b"PK\x01\x02\x14\x03", &shared[..], &[0; 6], &words(&[item.mode << 16, body.len() as u32]), &item.name]
                .concat(),
        );
        body.extend([b"PK\x03\x04", &shared[..], &item.name, &item.stored].concat());
    }
    let counts = halves(&[0, 0, items.len() as u16, items.len() as u16]);
    let end = [
        b"PK\x05\x06",
        &counts[..],
        &words(&[directory.len() as u32, body.len() as u32]),
        &halves(&[comment.len() as u16]),
        comment,
    ]
    .concat();
    [body, directory, end].concat()
}

#[test]
fn names_are_normalised_and_the_last_wins() {
    let mut items = [r"a\b", "/a/c", "./d", "twice", "ü1", "x/y/z"].map(|name| stored(name, b"1")).to_vec();
    items.extend([
        stored("twice", b"2"),
        stored(b"\x812", b"1"),
        Item { flags: 1 << 11, ..stored("ü3", b"1") },
        stored("a/", b""),
    ]);
    let archive = open(&[b"#!/bin/sh\n", &zip(&items, b"hello")[..]].concat()).unwrap();
    let all = read_all(&archive);
    assert_eq!(all.keys().collect::<Vec<_>>(), ["a/b", "a/c", "d", "twice", "x/y/z", "ü1", "ü2", "ü3"]);
    assert_eq!((&all["twice"][..], archive.entry(b"x/y").unwrap().kind), (&b"2"[..], ppfile::os::Kind::Directory));
    assert_eq!(archive.properties(), [("comment".into(), "hello".into())]);
    assert!(read_all(&open(&zip(&[], b"")).unwrap()).is_empty());
}

#[test]
fn nothing_leads_out() {
    let place = Place::new();
    let mut items = ["../evil", "a/../../evil", r"..\evil", "a/good"].map(|name| stored(name, b"x")).to_vec();
    items.extend([
        link("up", "../secret"),
        link("root", "/etc/passwd"),
        link("a/near", "../a/good"),
        link("dir", "a"),
        link("loop", "loop"),
    ]);
    place.put_all("in", &files([("data.pk3", &zip(&items, b"")), ("secret", b"secret")]));
    let load = |name: &str| {
        ppfile::vfs::load(&bytes_of(&place.path(name))).map(|bytes| bytes.to_vec()).map_err(|error| error.errno())
    };
    assert_eq!(
        ["a/near", "dir/good", "dir/near"].map(|name| load(&format!("in/data/{name}"))),
        [(); 3].map(|()| Ok(b"x".into()))
    );
    assert_eq!(
        ["up", "root", "loop", "evil"].map(|name| load(&format!("in/data/{name}"))),
        [libc::EACCES, libc::EACCES, libc::ELOOP, libc::ENOENT].map(Err)
    );
    place.fails("ppak extract in/data.pk3 in/out", &["../evil: the name", "up: not extracted"]);
    assert_eq!(place.ok("find in ! -type d | sort"), "in/data.pk3\nin/out/a/good\nin/out/a/near\nin/secret\n");
}

#[test]
fn an_unsupported_member_is_named_and_the_rest_read() {
    let archive = open(&zip(
        &[Item { flags: 1, ..stored("locked", b"x") }, Item { method: 12, ..stored("bz", b"x") }, stored("ok", b"x")],
        b"",
    ))
    .unwrap();
    says(&read(&archive, "locked").unwrap_err().to_string(), &["locked", "encrypted"]);
    says(&read(&archive, "bz").unwrap_err().to_string(), &["bz", "method 12"]);
    assert_eq!(read(&archive, "ok").unwrap(), b"x");
}

#[test]
fn damage_and_false_sizes_never_read_as_success() {
    for (len, method) in [1000, 2_200_000].into_iter().flat_map(|len| [0, 8, 93].map(|method| (len, method))) {
        let content = sample(1, len);
        let sound = if method == 0 { stored("f", &content) } else { compressed("f", &content, method) };
        assert!(read(&open(&zip(std::slice::from_ref(&sound), b"")).unwrap(), "f").unwrap() == content);
        let mut flipped = sound.clone();
        flipped.stored[sound.stored.len() / 2] ^= 1;
        let short = Item { size: sound.size - 1, checksum: crc32fast::hash(&content[..len - 1]), ..sound.clone() };
        for item in [flipped, short, Item { size: sound.size + 1, ..sound.clone() }, Item { checksum: 1, ..sound }] {
            let archive = open(&zip(&[item], b"")).unwrap();
            assert_eq!(read(&archive, "f").unwrap_err().errno(), libc::EIO, "{len}, {method}");
            let Ok(mut reader) = reader(&archive, "f") else { continue };
            assert!(len > 1000 || reader.fill().is_err(), "a small member gives no byte at all");
            assert!(
                reader.seek(SeekFrom::End(-1)).and_then(|_| reader.read(&mut [0])).is_err(),
                "nor does a seek reach the end"
            );
        }
    }
}

#[test]
fn a_damaged_directory_is_an_error() {
    let whole = zip(&[stored("b", b"bee"), stored("c", b"sea")], b"");
    assert_eq!(open(&whole[..whole.len() - 30]).err().unwrap().errno(), libc::EIO);
    let mut renamed = whole.clone();
    renamed[whole.len() - 23] = b'b';
    assert_eq!(read(&open(&renamed).unwrap(), "b").unwrap_err().errno(), libc::EIO);
}

#[test]
fn seeking_in_a_large_member_gives_the_right_bytes() {
    // Past 32 MiB, checkpoints are thinned out.
    let content = sample(2, 999_983).repeat(36);
    for (method, seeks) in [(0, 50), (8, 100), (93, 5)] {
        let item = if method == 0 { stored("f", &content) } else { compressed("f", &content, method) };
        let (mut reader, mut random) =
            (reader(&open(&zip(&[item], b"")).unwrap(), "f").unwrap(), fastrand::Rng::with_seed(3));
        for at in [5, content.len() - 9].into_iter().chain((0..seeks).map(|_| random.usize(..content.len()))) {
            let mut bytes = vec![0; (1 << (at % 20)).min(content.len() - at)];
            reader.seek(SeekFrom::Start(at as u64)).and_then(|_| reader.read_exact(&mut bytes)).unwrap();
            assert!(content[at..].starts_with(&bytes), "method {method} at {at}");
        }
    }
}

#[test]
fn times_are_local_and_survive_conversion() {
    let place = Place::new();
    place.put("a.zip", zip(&[compressed("a/b", b"bbbbbbbb", 8)], b""));
    assert_eq!(
        place.json("TZ=EST5 ppak pack a.tre a.zip >&2; ppak ls --json a.tre")[1]["mtime"],
        981_173_106 + 5 * 3600
    );
    assert_eq!(place.members("a.tre"), files([("a/b", b"bbbbbbbb")]));
}

#[test]
#[ignore = "needs zip, 7z, python3 and jar"]
fn what_other_tools_write() {
    let (place, game) = (
        Place::new(),
        files([("a/ü.txt", b"u"), ("a/b/large", &sample(1, 3_000_000)), ("empty", b""), ("small", &sample(2, 5000))]),
    );
    place.put_all("game", &game);
    let python = "import sys, zipfile, pathlib
with zipfile.ZipFile(sys.stdout.buffer, 'w', zipfile.ZIP_DEFLATED) as z:
    for p in filter(pathlib.Path.is_file, pathlib.Path().rglob('*')):
        with z.open(str(p), 'w', force_zip64=True) as f: f.write(p.read_bytes())";
    place.put("write.py", python);
    for writer in [
        "zip -qr ../a.zip .",
        "zip -qr0D ../a.zip .",
        "zip -qr -fz ../a.zip .",
        "zip -qr - . | cat >../a.zip",
        "echo comment | zip -qrz ../a.zip .",
        "zip -qr ../b.zip .; cat /bin/true ../b.zip >../a.zip",
        "zip -qr ../b.zip .; cat /bin/true ../b.zip >../a.zip; zip -qA ../a.zip",
        "zip -qr -fz ../b.zip .; cat /bin/true ../b.zip >../a.zip",
        "7z a ../a.zip .",
        "7z a -mx=0 -mcu=on ../a.zip .",
        "python3 ../write.py | cat >../a.zip",
        "jar cfM ../a.zip .",
    ] {
        place.ok(&format!("export LC_ALL=C.UTF-8; rm -f a.zip b.zip; cd game; {writer}"));
        assert!(place.members("a.zip") == game, "{writer}");
    }
    place.ok("touch -d @1000000001 game/small; zip -qj t.zip game/small; zip -qjP word t.zip game/a/b/large; 7z a -mm=LZMA l.zip ./game/small");
    assert_eq!(place.json("TZ=EST5 ppak ls --json t.zip")[1]["mtime"], 1_000_000_001);
    place.fails("ppak verify t.zip", &["large: it is encrypted"]);
    place.fails("ppak cat l.zip small", &["small: compression method 14"]);
    place.ok(r#"python3 -c "import zipfile; z = zipfile.ZipFile('many.zip', 'w'); [z.writestr(f'd/{n}', str(n)) for n in range(65536)]; z.close()""#);
    assert_eq!(place.ok("ppak cat many.zip d/65535; ppak ls many.zip | wc -l"), "6553565537\n");
}
