//! ZIP: archives built here field by field, and those that other tools write.

#[path = "../common/mod.rs"]
mod common;

mod builder;
mod damage;
mod names;
mod passwords;
mod reading;
mod structure;
mod writers;

use ppfile::formats::{self, Archive, ReadOptions};
use std::sync::Arc;

fn open_with(bytes: &[u8], options: &ReadOptions) -> Arc<dyn Archive> {
    formats::open(&common::source(bytes), options).unwrap()
}

/// An archive that `tests/data/zip/make` wrote.
fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(common::project(&format!("tests/data/zip/{name}.zip"))).unwrap()
}

/// What the fixtures of methods and passwords hold.
fn fixture_files() -> common::Files {
    let line = b"The quick brown fox jumps over the lazy dog\n";
    common::files([("small", line), ("large", &line.repeat(50_000))])
}

/// Loads a file below `place` through the resolver, or gives the `errno`.
fn load(place: &common::Place, name: &str) -> Result<Vec<u8>, i32> {
    let loaded = ppfile::vfs::load(&common::bytes_of(&place.path(name)));
    loaded.map(|bytes| bytes.to_vec()).map_err(|error| error.errno())
}
