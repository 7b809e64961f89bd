//! What real tools write is read as it went in, and as PhysicsFS reads it.

use crate::common::{Files, Place, open, read, read_all, reader, sample, says};
use crate::games::LUMPS;
use crate::writers::GAME_FORMATS;
use crate::{error_of, listing, open_with, with_passwords};
use ppfile::formats::{self, ReadOptions};
use ppfile::os::{Kind, Output};
use ppfile::source::Source;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Makes the folder `in`, and gives what it holds.
fn make_tree(place: &Place) -> Files {
    let mut files = Files::new();
    for number in 0..120 {
        files.insert(format!("many/file{number}.txt"), sample(number, number as usize * 37));
    }
    files.insert("a/b/c/d/e/f/g/h/i/j/deep.txt".into(), b"deep".into());
    files.insert("Größe/ソード.png".into(), b"sword".into());
    files.insert(format!("{}/{}", "d".repeat(55), "f".repeat(55)), b"long".into());
    // Machine code gives the filters something to change.
    files.insert("program.exe".into(), std::fs::read("/bin/sh").unwrap());
    place.put_all("in", &files);
    files
}

/// The names of the files that differ. Printing whole contents would bury them.
fn differences(ours: &Files, expected: &Files) -> Vec<String> {
    ours.keys().chain(expected.keys()).filter(|&name| ours.get(name) != expected.get(name)).cloned().collect()
}

#[track_caller]
fn check_written_by(place: &Place, command: &str, archive: &str, expected: &Files) {
    place.ok(&format!("rm -f {archive}; cd in; LC_ALL=C.UTF-8 {command}"));
    let bytes = place.get(archive);
    let read_it = move || read_all(&open_with(&bytes, &with_passwords(&["sésame"])).unwrap());
    let ours = std::thread::Builder::new().stack_size(64 << 10).spawn(read_it).unwrap().join().unwrap();
    assert_eq!(differences(&ours, expected), [""; 0], "{command}");
}

#[test]
#[ignore = "needs 7z"]
fn what_7z_writes() {
    let place = Place::new();
    let files = make_tree(&place);
    let methods = ["LZMA", "LZMA2", "PPMd", "BZip2", "Deflate", "Copy"].map(|method| format!("-m0={method}"));
    let filters = ["BCJ", "BCJ2", "ARM", "ARMT", "ARM64", "PPC", "SPARC", "IA64", "RISCV", "Delta:4"];
    let filters = filters.map(|filter| format!("-mf={filter}"));
    let others = ["-ms=off", "-ms=10f", "-mx=9", "-mhc=off", "-psésame", "-psésame -mhe -ms=off", "-psésame -mx=0"];
    let combined = ["-m0=Copy -ms=on", "-psésame -mf=BCJ2", "-psésame -m0=PPMd"];
    for options in methods.iter().chain(&filters).map(String::as_str).chain(others).chain(combined) {
        check_written_by(&place, &format!("7z a {options} ../out.7z ."), "out.7z", &files);
    }

    place.ok("7z a -m0=Deflate64 other.7z in/program.exe; echo piped | 7z a -si piped.7z");
    let error = error_of(read(&open(&place.get("other.7z")).unwrap(), "in/program.exe"));
    assert_eq!(error.errno(), libc::ENOTSUP);
    says(&error.to_string(), &["in/program.exe", "DEFLATE64"]);
    assert_eq!(place.members("piped.7z").into_values().collect::<Vec<_>>(), [b"piped\n"]);
}

#[test]
#[ignore = "needs 7z"]
fn a_7z_may_have_a_password_for_each_file() {
    let place = Place::new();
    place.ok("echo one >one; echo two >two; 7z a -mx=0 -pfirst out.7z one; 7z a -mx=0 -psecond out.7z two");
    let both = open_with(&place.get("out.7z"), &with_passwords(&["first", "second"])).unwrap();
    assert_eq!(read(&both, "one").unwrap(), b"one\n");
    assert_eq!(read(&both, "two").unwrap(), b"two\n");
    let first = open_with(&place.get("out.7z"), &with_passwords(&["first"])).unwrap();
    assert_eq!(read(&first, "one").unwrap(), b"one\n");
    assert_eq!(read(&first, "two").unwrap_err().errno(), libc::EACCES);
}

/// Counts the bytes that are read from a source.
struct Counted {
    source: Arc<dyn Source>,
    bytes: AtomicU64,
}

impl Source for Counted {
    fn name(&self) -> &[u8] {
        self.source.name()
    }

    fn size(&self) -> u64 {
        self.source.size()
    }

    fn read_into<'a>(&self, offset: u64, into: &'a mut Output) -> ppfile::Result<&'a mut [u8]> {
        self.bytes.fetch_add(into.len() as u64, Relaxed);
        self.source.read_into(offset, into)
    }
}

#[test]
#[ignore = "needs 7z"]
fn a_solid_7z_larger_than_the_cache_is_decoded_once_in_stored_order() {
    const FILES: u64 = 80;
    let content = |number| [sample(number, 20_000), vec![0; 1 << 20]].concat();
    let place = Place::new();
    for number in 0..FILES {
        place.put(&format!("in/{number}"), content(number));
    }
    // BCJ2 is decoded from its start for each 64 MiB.
    for (options, passes) in [("", 1), ("-mf=BCJ2", 2)] {
        place.ok(&format!("rm -f out.7z; cd in; 7z a -mx=1 -ms=1g {options} ../out.7z ."));
        let counted = Arc::new(Counted { source: crate::common::source(&place.get("out.7z")), bytes: 0.into() });
        let archive = formats::open(&(counted.clone() as Arc<dyn Source>), &ReadOptions::default()).unwrap();
        assert!(archive.is_solid());
        let mut names = listing(&archive, "");
        names.sort_by_key(|name| archive.stored_position(&archive.entry(name.as_bytes()).unwrap()));
        for name in &names {
            assert!(read(&archive, name).unwrap() == content(name.parse().unwrap()), "{name}");
        }
        // The extra tenth allows for the header, which is read twice.
        let bytes_read = counted.bytes.load(Relaxed);
        assert!(bytes_read <= passes * counted.size() * 11 / 10, "{options}: {bytes_read} of {}", counted.size());
    }
}

#[test]
#[ignore = "needs GNU tar"]
fn what_tar_writes() {
    let place = Place::new();
    let mut files = make_tree(&place);
    place.ok("ln in/many/file9.txt in/hard; ln -s many/file8.txt in/soft; mkfifo in/pipe");
    files.insert("hard".into(), files["many/file9.txt"].clone());
    files.insert("soft".into(), files["many/file8.txt"].clone());
    for options in ["-H gnu", "-H oldgnu", "-H ustar", "-H pax --pax-option=comment=x", "-V label", "-g ../state"] {
        check_written_by(&place, &format!("tar {options} -cf ../out.tar ."), "out.tar", &files);
    }
    files.retain(|name, _| name.starts_with("many/"));
    check_written_by(&place, "tar -H v7 -cf ../out.tar many", "out.tar", &files);
    files.insert("many/file1.txt".into(), b"new\n".into());
    let update = "tar -cf ../out.tar many; echo new >many/file1.txt; tar -rf ../out.tar many/file1.txt";
    check_written_by(&place, update, "out.tar", &files);
}

#[test]
#[ignore = "needs GNU tar and xorriso"]
fn a_file_that_is_not_stored_plainly_is_refused_and_never_misread() {
    let place = Place::new();
    place.ok("truncate -s 1M holes; echo end >>holes");
    for command in [
        "tar -S -H gnu -cf out holes",
        "tar -S -H pax -cf out holes",
        "tar -S -H pax --sparse-version=0.0 -cf out holes",
        "xorriso -outdev out -map holes /holes -set_filter --zisofs /holes --",
    ] {
        place.ok(&format!("rm -f out; {command}"));
        let archive = open(&place.get("out")).unwrap();
        assert_eq!(archive.entry(b"holes").unwrap().kind, Kind::File, "{command}");
        assert_eq!(error_of(reader(&archive, "holes")).errno(), libc::ENOTSUP, "{command}");
    }
}

#[test]
#[ignore = "needs xorriso and genisoimage"]
fn what_mkisofs_writes() {
    let place = Place::new();
    let mut files = make_tree(&place);
    check_written_by(&place, "xorrisofs --norock -J -o ../out.iso .", "out.iso", &files);

    // This name and this link do not fit in a directory record.
    let long = "n".repeat(250);
    place.ok(&format!("echo far >in/{long}; ln -s ./many/../{long} in/link"));
    files.insert(long, b"far\n".into());
    files.insert("link".into(), b"far\n".into());
    for command in ["xorrisofs -R", "xorrisofs -R -rr_reloc_dir rr_moved", "genisoimage -R", "genisoimage -R -XA"] {
        check_written_by(&place, &format!("{command} -o ../out.iso ."), "out.iso", &files);
        assert!(!listing(&open(&place.get("out.iso")).unwrap(), "").contains(&"rr_moved".into()), "{command}");
    }
}

fn files_under(place: &Place, folder: &str) -> Files {
    let paths = place.ok(&format!("cd {folder}; find . -type f"));
    paths.lines().map(|path| (path["./".len()..].into(), place.get(&format!("{folder}/{path}")))).collect()
}

#[test]
#[ignore = "needs 7z, libphysfs-dev and freedoom"]
fn physfs_reads_the_same_files() {
    let place = Place::new();
    make_tree(&place);
    place.ok(r#"
        export LC_ALL=C.UTF-8
        cc -Wall -Wextra -Werror -o extract "$PROJECT/tests/formats/physfs_extract.c" -lphysfs
        mkdir archives
        cp /usr/share/games/doom/freedoom?.wad archives
        7z a archives/solid.7z in"#);
    // PhysicsFS 3.0.2 lacks HOG2, and calls the ISO images of xorriso and genisoimage corrupt.
    for (format, suffix, write) in GAME_FORMATS.into_iter().filter(|(format, ..)| *format != "hog2") {
        place.put(&format!("archives/{format}.{suffix}"), write(LUMPS));
    }
    let options = ReadOptions { physfs_names: true, ..ReadOptions::default() };
    for name in place.names("archives") {
        place.ok(&format!("rm -rf theirs; ./extract archives/{name}"));
        let mut ours = read_all(&open_with(&place.get(&format!("archives/{name}")), &options).unwrap());
        ours.retain(|path, _| !path.contains('\\'));
        assert!(ours.len() >= 4, "{name}");
        assert_eq!(differences(&ours, &files_under(&place, "theirs")), [""; 0], "{name}");
    }
}

#[test]
#[ignore = "needs freedoom"]
fn every_lump_of_freedoom_is_reachable_in_order() {
    let bytes = std::fs::read("/usr/share/games/doom/freedoom2.wad").unwrap();
    let number_at = |offset: usize| u32::from_le_bytes(*bytes[offset..].first_chunk().unwrap()) as usize;
    let archive = open(&bytes).unwrap();
    let names = listing(&archive, "");
    assert_eq!(names.len(), number_at(4));
    for (index, name) in names.iter().enumerate() {
        let record = number_at(8) + 16 * index;
        assert!(read(&archive, name).unwrap() == bytes[number_at(record)..][..number_at(record + 4)], "{name}");
    }
    assert_eq!(names[..2], ["MAP01", "THINGS~1"]);
}
