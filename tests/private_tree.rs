//! Private trees through the Rust interface. `c-tests/tree*.c` go through the same code in more detail.
#![cfg(all(feature = "private", feature = "tar"))]

use ppfile::private_tree::{CustomFormat, Mount, Tree};
use std::io::{Read, Write};
use std::path::Path;

fn tar_of(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, content) in files {
        let mut header = tar::Header::new_ustar();
        header.set_size(content.len() as u64);
        header.set_mode(0o644);
        builder.append_data(&mut header, name, *content).unwrap();
    }
    builder.into_inner().unwrap()
}

#[test]
fn mounts_are_searched_in_order() {
    let inner = tar_of(&[("a", b"inner"), ("b", b"inner")]);
    let outer = tar_of(&[("data/a", b"outer"), ("data/inner.tar", &inner), ("hidden", b"")]);
    let tree = Tree::new();
    tree.mount(Mount::memory("outer", outer).folder("data").at("game")).unwrap();
    tree.mount(Mount::inside(&tree, "game/inner.tar").unwrap().at("game").behind()).unwrap();

    assert_eq!(tree.read("game/a").unwrap(), b"outer");
    assert_eq!(tree.which("game/b").unwrap().as_deref(), Some(Path::new("game/inner.tar")));
    assert_eq!(tree.metadata("game/b").unwrap().status.size, 5);
    assert_eq!(tree.read_dir("game").unwrap().len(), 3);
    assert_eq!(tree.read("game/../hidden").unwrap_err().errno(), libc::ENOENT);

    tree.unmount("outer").unwrap();
    assert_eq!(tree.read("game/a").unwrap(), b"inner");
}

#[test]
fn what_is_written_can_be_read_back() {
    let saves = tempfile::tempdir().unwrap();
    let tree = Tree::new();
    tree.set_write_dir(Some(saves.path())).unwrap();
    tree.mount(Mount::path(saves.path())).unwrap();
    tree.create_dir("slots").unwrap();
    tree.create("slots/mod.tar").unwrap().write_all(&tar_of(&[("a", b"saved")])).unwrap();
    assert_eq!(tree.create("../escaped").unwrap_err().errno(), libc::EACCES);

    let file = std::fs::File::open(saves.path().join("slots/mod.tar")).unwrap();
    tree.mount(Mount::file("mod", file).unwrap()).unwrap();
    let mut text = String::new();
    tree.open("a").unwrap().read_to_string(&mut text).unwrap();
    assert_eq!(text, "saved");
}

#[test]
fn a_format_of_the_programs_own_is_read() {
    let format = CustomFormat::new("rev", |source, index| {
        if source.size() < 3 || source.read_array(0)? != *b"REV" {
            return Ok(false);
        }
        let size = source.size() - 3;
        index.add("forwards", 3, size)?;
        index.add_encoded("backwards", 3, size, size, 1)?;
        index.add_encoded("huge", 3, size, 1 << 40, 1)?;
        index.set_decoder(|_, stored, decoded| {
            decoded.copy_from_slice(stored);
            decoded.reverse();
            true
        });
        Ok(true)
    });
    let tree = Tree::new();
    tree.register_format(format).unwrap();
    tree.mount(Mount::memory("word", b"REVdrawer")).unwrap();
    assert_eq!(tree.read("forwards").unwrap(), b"drawer");
    assert_eq!(tree.read("backwards").unwrap(), b"reward");
    assert_eq!(tree.read("huge").unwrap_err().errno(), libc::EFBIG);
}
