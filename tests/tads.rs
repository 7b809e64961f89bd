//! TADS bundles: the original loaders' answers through the C interface, and writing.
#![allow(unsafe_code)]

mod common;

use common::*;
use ppfile::formats::tads::{Bundle, Edit, Generation, Payload, Piece};
use ppfile::resources::{Options, ResourceSet};
use ppfile::source::Replacement;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::Path;

const TADS3_HEADER: usize = 69;

/// The start of the header's `ResInfo`, with room for the rest.
#[repr(C)]
struct ResInfo {
    offset: i64,
    size: i64,
    container: *const c_char,
    rest: [i64; 13],
}

unsafe extern "C" {
    fn res_set_open(path: *const c_char, options: *const c_void) -> *mut c_void;
    fn res_set_close(set: *mut c_void);
    fn res_lookup(set: *mut c_void, name: *const c_char, info: *mut ResInfo) -> c_int;
    fn res_fopen(set: *mut c_void, name: *const c_char) -> *mut c_void;
    fn ppfread(buffer: *mut u8, size: usize, count: usize, stream: *mut c_void) -> usize;
    fn ppfclose(stream: *mut c_void) -> c_int;
}

/// A resource through `res_fopen`, which must be what an old interpreter finds by `ResInfo`.
fn fetch(game: &Path, name: &str) -> Option<Vec<u8>> {
    let game = CString::new(bytes_of(game)).unwrap();
    let name = CString::new(name).unwrap();
    let mut info = ResInfo { offset: 0, size: 0, container: std::ptr::null(), rest: [0; 13] };
    // SAFETY: the calls are made as the header says.
    unsafe {
        let set = res_set_open(game.as_ptr(), std::ptr::null());
        assert!(!set.is_null(), "{game:?}");
        if res_lookup(set, name.as_ptr(), &mut info) != 0 {
            res_set_close(set);
            return None;
        }
        let container = std::fs::read(CStr::from_ptr(info.container).to_str().unwrap()).unwrap();

        let file = res_fopen(set, name.as_ptr());
        // One byte more is asked for, to see that the file ends where it should.
        let mut bytes = vec![0; info.size as usize + 1];
        let len = ppfread(bytes.as_mut_ptr(), 1, bytes.len(), file);
        bytes.truncate(len);
        assert_eq!(ppfclose(file), 0);
        res_set_close(set);

        assert!(container[info.offset as usize..][..info.size as usize] == bytes);
        Some(bytes)
    }
}

fn sample_file(name: &str) -> Vec<u8> {
    std::fs::read(project("tests/data/tads").join(name)).unwrap()
}

/// The names and digests in a bundle's tables, duplicates and all.
fn stored(bytes: &[u8]) -> Vec<(String, String)> {
    let mut found = Vec::new();
    for resource in Bundle::open(&source(bytes)).unwrap().unwrap().resources {
        if let Payload::Stored(place) = resource.payload {
            let digest = sha256(&bytes[place.start as usize..place.end as usize]);
            found.push((String::from_utf8(resource.name).unwrap(), digest));
        }
    }
    found
}

/// Holds each bundle in `dir` to its rows in `expected.tsv`: bundle, name, size and digest.
fn check_stored_resources(dir: &Path) {
    let all_rows = table(&dir.join("expected.tsv"));
    for rows in all_rows.chunk_by(|a, b| a[0] == b[0]) {
        let bytes = std::fs::read(dir.join(&rows[0][0])).unwrap();
        let expected: Vec<_> = rows.iter().map(|row| (row[1].clone(), row[3].clone())).collect();
        assert_eq!(stored(&bytes), expected);

        // The bundle is copied away from its numbered files, which could hide its resources.
        let place = Place::new();
        place.put("alone", &bytes);
        let archive = open(&bytes).unwrap();
        for (name, _) in &expected {
            let (_, winner) = expected.iter().rfind(|(other, _)| other.eq_ignore_ascii_case(name)).unwrap();
            assert_eq!(sha256(&fetch(&place.path("alone"), name).unwrap()), *winner, "{name}");
            assert_eq!(sha256(&read(&archive, name).unwrap()), *winner, "{name}");
        }
    }
}

#[test]
fn every_stored_resource_is_found() {
    check_stored_resources(&project("tests/data/tads"));
}

#[test]
#[ignore = "needs the public samples"]
fn every_resource_of_the_public_games_is_found() {
    check_stored_resources(&public_samples("tads").expect("the public samples are beside the checkout"));
}

#[test]
fn lookups_and_links_match_the_original_loaders() {
    let dir = project("tests/data/tads");
    for row in [table(&dir.join("lookup.tsv")), table(&dir.join("links.tsv"))].concat() {
        let [game, name, .., expected] = &row[..] else { panic!("a short row: {row:?}") };
        let digest = fetch(&dir.join(game), name).map_or("-".into(), |bytes| sha256(&bytes));
        assert_eq!(digest, *expected, "{game}: {name}");
    }
}

#[test]
fn a_link_cannot_lead_out() {
    let place = Place::new();
    place.put("secret", "secret");
    for target in ["../secret", r"..\secret", place.path("secret").to_str().unwrap(), r"C:\secret"] {
        let body = [b"\x01\0\x01x", &[target.len() as u8][..], target.as_bytes()].concat();
        let block = [b"MREL", &(body.len() as u32).to_le_bytes()[..], &[0, 0], &body].concat();
        place.put("game/a.t3", [&sample_file("nothing.3r0")[..TADS3_HEADER], &block, b"EOF \0\0\0\0\x01\0"].concat());
        let set = ResourceSet::open(&bytes_of(&place.path("game/a.t3")), &Options::default()).unwrap();
        says(&set.lookup(b"x").err().unwrap().to_string(), &["x: it links to", "refused"]);
    }
}

#[test]
fn games_bound_into_executables() {
    let place = Place::new();
    let game = sample_file("set/game.gam");
    let mut chunked = b"MZ\x00\x00\x01\x00".repeat(100);
    for (tag, payload) in [(b"CLIB", &b"x"[..]), (b"TGAM", &game), (b"SAVX", b"yy")] {
        let lead = chunked.len() as u32;
        chunked.extend([&(!lead).to_le_bytes(), tag, payload].concat());
        chunked.extend([(!(chunked.len() as u32)).to_le_bytes(), *tag, lead.to_le_bytes()].concat());
    }
    let older = [&b"MZ\x58\x00\x02\x00".repeat(100)[..], &(604 + game.len() as u32).to_le_bytes(), &game].concat();
    place.put("play.rs9", sample_file("set/game.rs3"));
    for executable in [chunked, older] {
        place.put("play.exe", executable);
        assert_eq!(fetch(&place.path("play.exe"), "title.png").unwrap(), sample_file("assets/base/title.png"));
        assert_eq!(fetch(&place.path("play.exe"), "note.txt").unwrap(), sample_file("assets/r3/note.txt"));
        place.fails("ppak rm play.exe title.png", &["bound into an executable"]);
    }
}

#[test]
fn every_truncation_is_an_error() {
    for whole in ["set/game.gam", "set/game.t3", "links.t3", "xfcn.gam"].map(sample_file) {
        for len in 13..whole.len() {
            says(&Bundle::open(&source(&whole[..len])).err().unwrap().to_string(), &["memory: "]);
        }
    }
}

/// A place with a copy of the samples, and links to ppak under the old tools' names.
fn workshop() -> Place {
    let place = Place::new();
    place.ok(
        r#"cp -R "$PROJECT"/tests/data/tads/. .; ln -s "$(command -v ppak)" tadsrsc; ln -s "$(command -v ppak)" t3res"#,
    );
    place
}

#[test]
fn the_samples_own_commands_give_the_same_resources() {
    let place = workshop();
    let recipe = String::from_utf8(sample_file("README.txt")).unwrap();
    let commands =
        recipe.lines().filter(|line| ["cp ", "t3res ", "tadsrsc "].iter().any(|tool| line.starts_with(tool)));
    // These two differ on purpose: names that differ only in case are an error here.
    for command in commands.filter(|command| !command.contains("dups") && !command.contains("xfcn")) {
        place.ok(&format!("PATH=.:$PATH; {command}"));
    }
    for name in
        ["embedded.t3", "embedded.gam", "set/game.3r1", "set/game.rs0", "twoblocks.t3", "updated.gam", "nothing.rs0"]
    {
        assert_eq!(place.members(name), read_all(&open(&sample_file(name)).unwrap()), "{name}");
    }
    assert!(place.get("embedded.t3") == sample_file("embedded.t3"));
    assert_eq!(place.get("embedded.gam").len(), sample_file("embedded.gam").len());
    // The header holds the date.
    assert_eq!(place.get("nothing.3r0")[TADS3_HEADER..], sample_file("nothing.3r0")[TADS3_HEADER..]);
    assert_eq!(place.get("nothing.rs0").len(), 57);
}

fn workshop_with_art() -> Place {
    let place = workshop();
    let art = files([("a.png", b"aaaa"), ("sub/b.bin", b"b"), (".hidden", b"h"), (".system/CoverArt.png", b"c")]);
    place.put_all("art", &art);
    place
}

#[test]
fn editing_leaves_the_code_alone_and_no_dead_bytes() {
    let place = workshop_with_art();
    for game in ["plain.t3", "plain.gam", "xfcn.gam"] {
        let mut expected = place.members(game);
        expected.extend(files([("art/a.png", b"aaaa"), ("art/sub/b.bin", b"b"), ("art/.system/CoverArt.png", b"c")]));
        place.ok(&format!("ppak add {game} ./art"));
        assert_eq!(place.members(game), expected);

        let size = place.get(game).len();
        says(&place.ok(&format!("ppak add {game} art/sub/b.bin=ART/A.PNG")), &["replaced ART/A.PNG"]);
        assert_eq!(place.get(game).len(), size - 3);
        assert_eq!(fetch(&place.path(game), "art/a.png").unwrap(), b"b");

        place.refuses(&format!("ppak rm {game} art/a.png absent"), game, &["absent: no such resource"]);
        place.ok(&format!("ppak rm {game} art/a.png art/sub/b.bin art/.system/CoverArt.png"));
        // A TADS 2 game keeps an empty table, in the place of its end mark of 9 bytes.
        let original = sample_file(game);
        let kept = if game == "plain.gam" { original.len() - 9 } else { original.len() };
        assert!(place.get(game)[..kept] == original[..kept], "{game}");
    }
}

#[test]
fn a_missing_resource_file_is_created() {
    let place = workshop_with_art();
    place.ok("ppak add new.3r0 art=");
    assert_eq!(stored(&place.get("new.3r0"))[0].0, "a.png");
    place.ok("ppak add new.RS9 art/sub=x/");
    assert_eq!(place.members("new.RS9"), files([("x/b.bin", b"b")]));
    place.fails("ppak add absent.t3 art", &["absent.t3: No such file"]);
}

#[test]
fn a_resource_replaces_a_link_and_other_links_stay() {
    let place = workshop_with_art();
    place.ok("ppak add links.t3 art/a.png=title.png");
    assert_eq!(fetch(&place.path("links.t3"), "title.png").unwrap(), b"aaaa");
    assert_eq!(fetch(&place.path("links.t3"), "Rooms/Cave.PNG").unwrap().len(), 79);
}

#[test]
fn a_refused_edit_changes_nothing() {
    let place = workshop();
    place.ok("truncate -s 4G huge");
    for game in ["embedded.t3", "embedded.gam"] {
        place.fails(
            &format!("ppak add {game} README.txt=dup.png links.tsv=DUP.png"),
            &["dup.png and DUP.png differ only in case"],
        );
        place.fails(&format!("ppak add {game} README.txt={}", "n".repeat(256)), &[game, "255 bytes"]);
        place.fails(&format!("ppak add {game} huge"), &[game, "4 GiB"]);
        place.fails(&format!("./t3res {game} README.txt absent"), &["absent: No such file"]);
        assert!(place.get(game) == sample_file(game));
    }
}

#[test]
fn more_resources_than_one_block_holds() {
    let place = Place::new();
    let path = bytes_of(&place.path("a.3r0"));
    let mut edit = Edit::create(&path, Generation::Tads3, &[b' '; 24]);
    for number in 0..66_000 {
        let name = number.to_string().into_bytes();
        edit.insert(&name, false, Piece::Bytes(name.clone())).unwrap();
    }
    edit.write(Replacement::new(&path).unwrap()).unwrap();
    for name in ["0", "65535", "65999"] {
        assert_eq!(fetch(&place.path("a.3r0"), name).unwrap(), name.as_bytes());
    }
}

#[test]
fn the_old_command_lines() {
    let place = workshop();
    place.put_all("art", &files([("a", b"a"), ("b.bin", b"bb"), ("sub/c", b"ccc")]));
    let names = |file: &str| place.members(file).into_keys().collect::<Vec<_>>().join(" ");
    assert_eq!(place.ok("./tadsrsc plain art"), ". adding art/a (HTML)\n. adding art/b.bin (HTML)\n");
    says(
        &place.ok("./tadsrsc plain -ADD art/b.bin=art/a -delete art/b.bin absent -replace -recurse art/sub"),
        &["is kept", "absent: no such"],
    );
    assert_eq!(place.members("plain.gam"), files([("art/a", b"a"), ("art/sub/c", b"ccc")]));
    place.ok("./tadsrsc plain.gam -type xfcn art/b.bin=native");
    says(
        &place.ok("./tadsrsc plain.gam"),
        &["\n\nFile type:     TADS game file\n", "\nXFCN          2   native\nHTML          1   art/a\n"],
    );
    says(
        &place.ok("./tadsrsc -create new.rs0; ./tadsrsc new.rs0"),
        &["TADS resource file", "No user resources found."],
    );

    assert_eq!(
        place.ok("./t3res plain -norecurse art=x -recurse art/sub="),
        "+ art/a (x/a)\n+ art/b.bin (x/b.bin)\n+ art/sub/c (c)\n"
    );
    place.ok("./t3res plain.t3 -delete art/a c");
    assert_eq!(names("plain.t3"), "x/a x/b.bin");
    place.put("list", "\u{feff}-type html\r\n\r\nart\\sub\\c\r\n art/a=my name \r\n");
    place.ok("ppak tadsrsc -create new.rs1 @list");
    assert_eq!(names("new.rs1"), "art/sub/c my name");
}

#[test]
#[ignore = "needs Gargoyle"]
fn a_real_interpreter_reads_what_we_wrote() {
    let place = workshop();
    let big = sample(1, 70_000);
    place.put_all("art", &files([("big.wav", &big), ("sub/a.png", b"game"), ("b.txt", b"old")]));
    place.put("names.txt", "big.wav\nSUB/A.PNG\nb.txt\ntitle.png\n");
    place.ok(
        "cp embedded.t3 game.t3; ppak add game.t3 art=; ppak rm game.t3 title.png; ppak add game.3r0 names.txt=b.txt",
    );
    place.run(r#"QT_QPA_PLATFORM=offscreen SDL_AUDIODRIVER=dummy /usr/libexec/gargoyle/tadsr "$PWD/game.t3" </dev/null >/dev/null 2>&1 &
        for _ in $(seq 300); do grep -qs END result.txt && break; sleep 0.1; done; kill -9 $!"#);
    let result = String::from_utf8(place.get("result.txt")).unwrap();
    says(&result, &[&sha256(&big), &sha256(b"game"), &sha256(&place.get("names.txt")), "title.png\tMISSING", "END"]);
}
