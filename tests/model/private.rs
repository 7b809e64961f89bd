//! The same for a private tree, whose reference is its mounts alone, taken literally.

use crate::node::Node;
use crate::world::{FILES, World};
use crate::{Answer, Freshness, ask_the_system, ask_the_tree, at, set_freshness};
use ppfile::vfs::{Content, Mount, Position, Tree};
use std::fs;
use std::path::{Path, PathBuf};

/// In the reference, a file with these bytes stands where a link leads out of its mount.
const ESCAPE: &[u8] = b"escape";

/// Writes a directory that has a link to a file of its own, and two to a secret outside it.
fn write_directory(world: &mut World, path: &Path) {
    let number = path.file_name().unwrap().to_str().unwrap();
    let secret = world.base.path().join("mods/secret");
    fs::write(&secret, "secret").unwrap();
    let links = [("inside", PathBuf::from("a/../x")), ("up", "../secret".into()), ("absolute", secret)];
    let mut content =
        world.random_content().over(at("x", Node::File(world.new_content()))).over(at("a", Node::empty()));
    for (name, target) in links {
        content = content.over(at(&format!("{name}{number}"), Node::Link(target)));
    }
    let _ = fs::remove_dir_all(path);
    content.write(path, str::to_lowercase);
}

fn content_of(world: &World, path: &Path) -> Node {
    let mut node = match Node::scan(path).unwrap() {
        Node::File(bytes) => world.contents[&bytes].clone(),
        directory => directory,
    };
    node.change_links(path, &|directory, target| {
        let real = directory.join(target).canonicalize().unwrap();
        Node::File(if real.starts_with(path) { fs::read(real).unwrap() } else { ESCAPE.into() })
    });
    node
}

fn random_question(world: &mut World) -> String {
    let directory = world.random_directory();
    match world.random.u8(..10) {
        0..=4 => format!("{directory}/{}", world.pick(FILES)),
        5..=6 => {
            format!("{}{}{}", world.random_folder(1), world.pick(&["inside", "up", "absolute"]), world.random.u8(..2))
        }
        7 => format!("/{directory}"),
        8 => world.base.path().join("mods/secret").to_str().unwrap().into(),
        _ => directory,
    }
}

/// Whether the reference would leave `root` on its way along `path`.
fn climbs_out(root: &Path, path: &str) -> bool {
    let mut way = root.to_path_buf();
    path.split('/').any(|name| {
        way.push(name);
        way.canonicalize().is_ok_and(|reached| !reached.starts_with(root))
    })
}

/// Gives the number of questions that tried to leave the tree.
pub fn run(seed: u64, freshness: Freshness) -> usize {
    let tree = Tree::private();
    set_freshness(&tree, freshness);
    let mut world = World::new(seed, false);
    let copy = world.base.path().join("copy");
    // Each mount's path and point, starting with the one that wins.
    let mut mounts: Vec<(PathBuf, String)> = Vec::new();
    let mut escapes = 0;
    for number in 0..8 {
        let path = world.base.path().join(format!("mods/{number}"));
        if number < 2 {
            write_directory(&mut world, &path);
        }
        // Each round replaces one archive that is mounted already, and writes the new one.
        for archive in [world.random.usize(..=number), number].into_iter().filter(|&archive| archive >= 2) {
            let bytes = world.random_archive("bak");
            world.put(&path.with_file_name(archive.to_string()), &bytes);
        }
        let point = if number % 3 == 2 { world.random_folder(2) } else { String::new() };
        let position = if world.random.bool() { Position::Front } else { Position::Back };
        let name = path.to_str().unwrap().as_bytes().to_vec();
        let content = Content::Path(name.clone());
        tree.add_mount(Mount { name, content, folder: Vec::new(), point: point.clone().into(), position }).unwrap();
        mounts.insert(if position == Position::Front { 0 } else { mounts.len() }, (path, point));
        if freshness == Freshness::Sealed {
            tree.refresh();
        }

        let layers = mounts.iter().map(|(path, point)| at(point, content_of(&world, path)));
        let merged = layers.fold(Node::empty(), Node::over);
        let _ = fs::remove_dir_all(&copy);
        merged.write(&copy, str::to_lowercase);
        for _ in 0..100 {
            let question = random_question(&mut world);
            let mut expected = ask_the_system(&copy.join(question.trim_start_matches('/')));
            if expected == Answer::File(ESCAPE.into()) || climbs_out(&copy, &question) {
                expected = Answer::Error(libc::EACCES);
                escapes += 1;
            }
            assert_eq!(
                ask_the_tree(&tree, &question),
                expected,
                "{question} with seed {seed}, {freshness:?}: {mounts:?}"
            );
        }
    }
    escapes
}
