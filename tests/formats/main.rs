//! Every format but `.tre`, ZIP, TADS and scripts: how files are recognised, what they hold, and damage to them.

#[path = "../common/mod.rs"]
mod common;

mod blorb;
mod damage;
mod games;
mod recognition;
mod tools;
mod trees;
mod writers;

use ppfile::formats::{self, Archive, ReadOptions};
use ppfile::source::{Bytes, MemorySource, Source};
use std::sync::Arc;

fn named_source(name: &str, bytes: &[u8]) -> Arc<dyn Source> {
    Arc::new(MemorySource::new(name.as_bytes(), Bytes::new(bytes.to_vec())))
}

/// One of the archives that `tests/data/formats/make` wrote.
fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(common::project("tests/data/formats").join(name)).unwrap()
}

fn with_passwords(passwords: &[&str]) -> ReadOptions {
    let mut options = ReadOptions::default();
    for password in passwords {
        options.passwords.add(password.as_bytes());
    }
    options
}

fn open_with(bytes: &[u8], options: &ReadOptions) -> ppfile::Result<Arc<dyn Archive>> {
    formats::open(&named_source("input", bytes), options)
}

/// The names in a directory, in the order in which the archive lists them.
fn listing(archive: &Arc<dyn Archive>, directory: &str) -> Vec<String> {
    let mut names = Vec::new();
    let mut visit = |name: &[u8], _: &formats::Entry| {
        names.push(String::from_utf8(name.to_vec()).unwrap());
        Ok(())
    };
    archive.list(&archive.entry(directory.as_bytes()).unwrap(), &mut visit).unwrap();
    names
}

/// The error of a call whose success has nothing to print.
#[track_caller]
fn error_of<T>(outcome: ppfile::Result<T>) -> ppfile::Error {
    outcome.err().expect("the call should have failed")
}
