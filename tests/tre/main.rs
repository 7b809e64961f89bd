//! The `.tre` format and the packer, through the library.

#[path = "../common/mod.rs"]
mod common;
mod editing;
mod patches;
mod repacking;
mod signed;
mod specification;

use common::{Place, bytes_of};
use ppfile::formats::tre::cipher::{self, Cipher};
use ppfile::formats::{Archive, Entry};
use ppfile::pack::{self, Input, Observer, Options, Totals};
use ppfile::{Error, Result};
use std::sync::Arc;

/// Fails the test at any warning but that of names which differ only in case.
struct Strict;

impl Observer for Strict {
    fn warn(&self, warning: &Error) {
        assert!(warning.to_string().contains("only in case"), "{warning}");
    }
}

/// Sets the key of the golden archives, and gives its cipher.
fn set_key() -> Option<(u32, Arc<dyn Cipher>)> {
    let builtin = cipher::builtin(b"golden key golden key golden key").unwrap();
    ppfile::vfs::change_options(|options| options.ciphers.add(cipher::BUILTIN, builtin.clone())).unwrap();
    Some((cipher::BUILTIN, builtin))
}

fn real_path(place: &Place, name: &str) -> Vec<u8> {
    bytes_of(&place.path(name))
}

fn input(place: &Place, name: &str) -> Input {
    Input::at(&real_path(place, name)).unwrap()
}

fn pack_with(place: &Place, archive: &str, inputs: &[&str], options: &Options) -> Result<Totals> {
    let inputs: Vec<_> = inputs.iter().map(|name| input(place, name)).collect();
    pack::pack(&real_path(place, archive), &inputs, options, &Strict)
}

fn pack(place: &Place, archive: &str, inputs: &[&str]) -> Result<Totals> {
    pack_with(place, archive, inputs, &Options::default())
}

fn diff(place: &Place, old: &str, new: &str, patch: &str) -> Result<Totals> {
    pack::diff(&input(place, old), &input(place, new), &real_path(place, patch), &Options::default(), &Strict)
}

fn archive(place: &Place, name: &str) -> Arc<dyn Archive> {
    common::open(&place.get(name)).unwrap()
}

fn entry(place: &Place, archive_name: &str, member: &str) -> Entry {
    archive(place, archive_name).entry(member.as_bytes()).unwrap()
}

fn is_executable(place: &Place, archive_name: &str, member: &str) -> bool {
    let permissions = archive(place, archive_name).permissions(&entry(place, archive_name, member)).unwrap();
    permissions.is_some_and(|mode| mode & 0o100 != 0)
}

/// Checks that `outcome` is an error with this `errno`, whose message has each of `words`.
#[track_caller]
fn refused(outcome: Result<Totals>, errno: i32, words: &[&str]) {
    let error = outcome.unwrap_err();
    assert_eq!(error.errno(), errno, "{error}");
    common::says(&error.to_string(), words);
}
