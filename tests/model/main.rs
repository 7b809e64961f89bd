//! The resolver, held against a naive reference that unpacks everything into a real directory and asks the C library.
//!
//! Each seed grows a random world of files, archives, links and mounts, and keeps changing it between opens. Other
//! threads use the tree all the while. `MODEL_SEEDS=1000` runs more seeds than CI does.
#![cfg(unix)]

mod node;
mod private;
mod world;

use node::Node;
use ppfile::os::Kind;
use ppfile::vfs::{Access, Reports, Tree};
use std::collections::BTreeSet;
use std::fs;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::Duration;
use world::World;

const ROUNDS: usize = 12;
const QUESTIONS: usize = 120;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Freshness {
    Stat,
    Reports,
    Default,
    Sealed,
}

fn seeds() -> std::ops::Range<u64> {
    let first = std::env::var("MODEL_FIRST_SEED").map_or(0, |seed| seed.parse().unwrap());
    first..first + std::env::var("MODEL_SEEDS").map_or(8, |count| count.parse().unwrap())
}

fn set_freshness(tree: &Tree, freshness: Freshness) {
    match freshness {
        Freshness::Stat => tree.set_reports(Reports::Never),
        Freshness::Reports => tree.set_reports(Reports::AtOnce),
        Freshness::Default => {}
        Freshness::Sealed => tree.seal(true),
    }
}

/// What a path is, or the `errno` of looking at it.
#[derive(Debug, PartialEq)]
enum Answer {
    File(Vec<u8>),
    Directory(BTreeSet<String>),
    Error(i32),
}

fn ask_the_system(path: &Path) -> Answer {
    match fs::metadata(path) {
        Ok(status) if status.is_dir() => {
            let names = fs::read_dir(path).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
            Answer::Directory(names.collect())
        }
        Ok(_) => Answer::File(fs::read(path).unwrap()),
        Err(error) => Answer::Error(error.raw_os_error().unwrap()),
    }
}

/// Asks by opening, by `stat` and by listing, and holds the three to one answer.
fn ask_the_tree(tree: &Tree, path: &str) -> Answer {
    let loaded = tree.load(path.as_bytes()).map_err(|error| error.errno());
    let status = tree.info(path.as_bytes()).map(|info| info.status).map_err(|error| error.errno());
    let listed = tree.read_dir(path.as_bytes()).map_err(|error| error.errno());
    match loaded {
        Ok(bytes) => {
            assert_eq!(status.map(|status| status.size), Ok(bytes.len() as u64), "stat of {path}");
            assert_eq!(listed, Err(libc::ENOTDIR), "listing of {path}");
            Answer::File(bytes.to_vec())
        }
        Err(libc::EISDIR) => {
            assert_eq!(status.map(|status| status.kind), Ok(Kind::Directory), "stat of {path}");
            let listed = listed.unwrap_or_else(|errno| panic!("listing of {path}: {errno}"));
            let names: BTreeSet<_> =
                listed.iter().map(|entry| String::from_utf8_lossy(&entry.name).to_lowercase()).collect();
            assert_eq!(names.len(), listed.len(), "a name is listed twice in {path}");
            Answer::Directory(names)
        }
        Err(errno) => {
            assert_eq!(status.err(), Some(errno), "stat of {path}");
            assert_eq!(listed.err(), Some(errno), "listing of {path}");
            Answer::Error(errno)
        }
    }
}

/// A directory that only an archive with an unusual suffix provides can be opened, but need not be listed.
fn allow_unlisted(expected: &mut Answer, got: &Answer) {
    if let (Answer::Directory(expected), Answer::Directory(got)) = (expected, got) {
        let all = expected.clone();
        expected.retain(|name| got.contains(name) || !all.contains(&format!("{name}.bak")));
    }
}

/// Writes a file through the tree, as `fopen` with `w` does, and holds the outcome against the reference.
fn write_through_the_tree(tree: &Tree, world: &mut World) {
    let path = format!("{}/{}", world.random_directory(), world.pick(world::FILES));
    let expected = fs::metadata(world.in_reference(&path).with_file_name(".")).is_ok();
    let content = world.new_content();
    let typed = world.as_on_disk(&path);
    let written = tree.create_with(typed.as_bytes(), Access::Replace, |real| {
        let file = fs::File::create(std::ffi::OsStr::from_bytes(real));
        file.and_then(|mut file| file.write_all(&content)).map_err(|error| ppfile::Error::io(real, error))
    });
    assert_eq!(written.is_ok(), expected, "writing {typed}: {written:?}\n{}", world.history());
    world.note(format!("write {typed}"));
    world.unpack();
    if expected {
        assert_eq!(ask_the_tree(tree, &typed), Answer::File(content), "{typed}\n{}", world.history());
    }
}

fn run(seed: u64, freshness: Freshness) -> usize {
    let tree = Tree::over_real_files();
    let mut world = World::new(seed, seed % 4 == 3);
    tree.set_dos_paths(world.has_dos_paths);
    set_freshness(&tree, freshness);
    let mut files_found = 0;
    for round in 0..ROUNDS {
        // Another thread races with the changes. Its answers may be old or new, but it must leave no old one behind.
        let noise: Vec<_> = (0..QUESTIONS).map(|_| world.random_question().typed).collect();
        std::thread::scope(|scope| {
            scope.spawn(|| {
                for path in &noise {
                    let _ = tree.load(path.as_bytes());
                }
            });
            for _ in 0..if round == 0 { 60 } else { 3 } {
                world.change(&tree);
            }
            if round % 5 == 4 {
                tree.change_options(|options| Ok(options.passwords.add_lines(b"new"))).unwrap();
            }
        });
        if freshness == Freshness::Sealed {
            tree.refresh();
        }
        world.unpack();
        // `stat` checks cache nothing that has only just changed, so some rounds wait for that to pass.
        if round % 3 == 1 && freshness != Freshness::Reports {
            std::thread::sleep(Duration::from_millis(35));
        }
        for number in 0..QUESTIONS {
            if number == QUESTIONS / 2 && round % 2 == 0 {
                write_through_the_tree(&tree, &mut world);
            }
            let question = world.random_question();
            let got = ask_the_tree(&tree, &question.typed);
            let mut expected = ask_the_system(&question.in_reference);
            allow_unlisted(&mut expected, &got);
            assert_eq!(got, expected, "{} with seed {seed}, {freshness:?}\n{}", question.typed, world.history());
            files_found += usize::from(matches!(got, Answer::File(_)));
        }
    }
    files_found
}

/// This is one test because the working directory belongs to the whole process.
#[test]
fn the_merged_tree_answers_as_its_unpacked_copy_does() {
    for freshness in [Freshness::Stat, Freshness::Reports, Freshness::Default, Freshness::Sealed] {
        let files_found: usize = seeds().map(|seed| run(seed, freshness)).sum();
        assert!(
            files_found > seeds().count() * ROUNDS * QUESTIONS / 10,
            "too few questions led to a file: {files_found}"
        );
    }
}

#[test]
fn a_private_tree_answers_as_its_mounts_do_and_lets_no_name_out() {
    for freshness in [Freshness::Stat, Freshness::Reports, Freshness::Sealed] {
        let escapes: usize = seeds().map(|seed| private::run(seed, freshness)).sum();
        assert!(escapes > 0, "no question tried to leave the tree");
    }
}

/// Gives `node` as the content of the folder `path`.
fn at(path: &str, node: Node) -> Node {
    path.rsplit('/')
        .filter(|name| !name.is_empty())
        .fold(node, |inner, name| Node::Directory([(name.into(), inner)].into()))
}

/// A directory of the test's own. One in memory is much quicker to rewrite so often.
fn scratch_directory() -> tempfile::TempDir {
    tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir_in(std::env::temp_dir().canonicalize()?)).unwrap()
}
